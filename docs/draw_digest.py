"""Draw images/digest.png: the real digest of a synthetic mailbox, on a phone, light and dark."""

import io
import tempfile
from pathlib import Path
from unittest import mock

from PIL import Image

from junkd.daemon.app.synthetic_mail import HOME, WORK, Writer
from tests.support.browser import chromium
from tests.support.clients import MaildirClient
from tests.support.commands import Commands, with_header
from tests.support.junkd import Junkd
from tests.support.notices import body, notices

WIDTH, GAP = 390, 16


def digest(home: Path) -> str:
    writer, mail, run = Writer(), MaildirClient(home / "Maildir"), Commands(Junkd(home))
    run.settle_in(mail, writer, digest="weekly")
    for number in range(60):
        mail.deliver(writer.good() if number % 4 else writer.spam())
    for topic, sender, subject in (
        (WORK, "bookings@clinic.example", "Your appointment on Thursday"),
        (HOME, HOME.senders[0], "Photos from the weekend"),
    ):
        raw = with_header(with_header(writer.write(topic), "From", sender), "Subject", subject)
        mail.deliver(raw, "Junk")
    run.catch_up()
    with mock.patch("socket.gethostname", return_value="laptop"):
        run("digest", "--send")
    return body(notices(mail)[0], "html")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        page, shots = Path(scratch) / "digest.html", []
        page.write_text(digest(Path(scratch)))
        for scheme in ("light", "dark"):
            browser.open(page, WIDTH, scheme)
            height = browser.evaluate("document.body.offsetHeight")
            shots.append(Image.open(io.BytesIO(browser.screenshot())).crop((0, 0, WIDTH, height)))
    picture = Image.new("RGB", (2 * WIDTH + 3 * GAP, height + 2 * GAP), "#999")
    for number, shot in enumerate(shots):
        picture.paste(shot, (GAP + number * (WIDTH + GAP), GAP))
    picture.save(Path(__file__).parent / "images/digest.png", optimize=True)


if __name__ == "__main__":
    main()

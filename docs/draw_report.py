"""Make images/report.png: junkd at work on six weeks of synthetic mail, in Chromium.

Run it from the repository's root: python -m docs.draw_report
"""

import random
import tempfile
import time
from pathlib import Path

from junkd.daemon.app.synthetic_mail import HOME, PRIZES, SEMINARS, WORK, Topic, Writer
from junkd.daemon.base.durations import DAY
from junkd.daemon.mailboxes.identity import identify
from junkd.daemon.store.store import Store
from tests.support.browser import chromium
from tests.support.clients import MaildirClient
from tests.support.commands import Commands
from tests.support.junkd import Junkd
from tests.support.waiting import wait_until

DAYS = 42
RAFFLE = Topic(
    ("raffle@village-hall.test",),
    ("Claim your raffle prize", "You have won in the village raffle"),
    PRIZES.sentences[3:] + HOME.sentences[:2],
)
"""Good mail that reads like spam."""


def live_a_day(run: Commands, client: MaildirClient, writer: Writer, day: int) -> None:
    chance, start = random.Random(day), time.time() - (DAYS - day) * DAY
    dates = {}

    def deliver(write, count, folder="INBOX"):
        times = [start + chance.random() * DAY for _ in range(count)]
        written = [client.deliver(write(at), folder) for at in times]
        dates.update(zip(written, times, strict=True))
        return written

    deliver(writer.good, chance.randint(2, 4) if day % 7 > 4 else chance.randint(7, 13))
    deliver(writer.spam, chance.randint(3, 8))
    deliver(writer.spam, chance.randint(0, 3), "Junk")
    deliver(lambda at: writer.write((WORK, HOME)[day % 2], at), day in (29, 38), "Junk")
    seminars = deliver(lambda at: writer.write(SEMINARS, at), chance.choice((0, 0, 1, 2)))
    raffles = deliver(lambda at: writer.write(RAFFLE, at), day == 9)
    run.catch_up()
    for written, wrong, right in ((seminars, "INBOX", "Junk"), (raffles, "Junk", "INBOX")):
        for raw in set(written) & set(client.messages(wrong)):
            client.move(raw, wrong, right)

    # The day took a second, so its mail is dated back.
    with Store.open(run.junkd.state_dir) as store, store.transaction():
        for raw, at in dates.items():
            values = [at, identify(raw).fingerprint]
            store.sql.execute("UPDATE arrivals SET at = ? WHERE fingerprint = ?", values)
            store.sql.execute("UPDATE messages SET dated_at = ? WHERE fingerprint = ?", values)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        home, writer = Path(scratch), Writer()
        client, run = MaildirClient(home / "Maildir"), Commands(Junkd(home))
        run.settle_in(client, writer, brakes=False)
        for day in range(DAYS):
            live_a_day(run, client, writer, day)
        with run.junkd.running():
            wait_until(lambda: "Watching for new mail" in run.junkd.log)
            run("report", "--output", home / "report.html")
        browser.open(home / "report.html", 1100, "light")
        (Path(__file__).parent / "images/report.png").write_bytes(browser.screenshot())


if __name__ == "__main__":
    main()

"""How a digest of hostile mail looks in a real browser and a real mail client."""

import re

import pytest

from junkd.daemon.app.notices.letter import BREAK, inert
from tests.support.browser import chromium
from tests.support.commands import with_header
from tests.support.notices import body, notices
from tests.support.panes import pane

SUBJECTS = [
    "<img src=http://127.0.0.1:9/x><a href=x>Pay</a> `now`",
    "See www.evil.test/" + "w" * 300,
    "=?utf-8?q?Call_+1_(555)_010-9999=0D=0ABcc:_x=1B[2J=E2=80=AE?=",
]


@pytest.fixture
def digest(run, maildir, writer):
    run.settle_in(maildir, writer)
    for subject in SUBJECTS:
        maildir.deliver(with_header(writer.good(), "Subject", subject), "Junk")
    run.catch_up()
    run("digest", "--send")
    return notices(maildir)[0]


@pytest.mark.parametrize(
    "text",
    ["https://a.example/x", "ann@a.example", "a。example", "tel:+15550109999", "555 010 9999"],
)
def test_an_address_reads_the_same_and_is_no_link(text):
    shown = inert(text, 100)
    assert shown.replace(BREAK, "") == text
    assert not re.search(r"\w[.。@]|[.。@]\w|:/|\d{3}", shown.replace(BREAK, "!"))


def test_it_fits_a_phone_in_light_and_dark_and_loads_nothing(digest, tmp_path):
    page = tmp_path / "digest.html"
    page.write_text(body(digest, "html"))
    with chromium() as browser:
        for scheme, ink in (("light", "rgb(0, 0, 0)"), ("dark", "rgb(255, 255, 255)")):
            browser.open(page, 390, scheme)
            assert browser.evaluate("getComputedStyle(document.querySelector('b')).color") == ink
            assert browser.evaluate("document.documentElement.scrollWidth") <= 390
            assert browser.evaluate("document.querySelectorAll('a, img, [src], b *').length") == 0
            assert SUBJECTS[0] in browser.evaluate("document.body.innerText").replace(BREAK, "")
            assert browser.requests == [page.as_uri()]


def test_neomutt_shows_it(digest, run, maildir):
    assert not re.search("[\x1b\u202e]", body(digest) + body(digest, "html"))
    command = f"neomutt -n -F /dev/null -R -f {maildir.root} -e 'push <limit>~fjunkd<enter><enter>'"
    (run.junkd.home / "Mail").mkdir()
    with pane(command, run.junkd.environment | {"LANG": "C.UTF-8"}) as mutt:
        mutt.wait_for("other filters filed 3")
        assert SUBJECTS[0] in mutt.screen and "Call +1 (555) 010-9999 Bcc: x" in mutt.screen

"""Thunderbird as it comes, with its own filter trained and no add-on, beside a running junkd.

In the flags, "a" is the keyword Junk and "b" is NonJunk. Thunderbird's filter takes family mail
for spam and passes everything else, so the two filters always disagree.
"""

import json
import time
from contextlib import closing
from dataclasses import replace

import pytest

from junkd.daemon.app.synthetic_mail import HOME, PILLS, PRIZES, SEMINARS, WORK, Writer
from junkd.daemon.policy.actors import CROSSING_SECONDS, CROSSING_SECONDS_EACH
from tests.support.clients import ImapClient
from tests.support.junkd import Junkd, fill
from tests.support.thunderbird import Thunderbird
from tests.support.waiting import wait_until

LIST = replace(WORK, senders=("talk@lists.example",))
LIST_SPAM = replace(PRIZES, senders=("promo@lists.test",))


@pytest.fixture(scope="module")
def trained(tmp_path_factory, dovecots):
    home, writer = Junkd(tmp_path_factory.mktemp("home")), Writer(seed=1)
    with closing(ImapClient(dovecots())) as imap, Thunderbird(home) as thunderbird:
        topics = [HOME] * 4 + [WORK, PILLS, SEMINARS] * 4
        mail = [imap.deliver(writer.write(topic), "INBOX", "S") for topic in topics]
        thunderbird.start()
        thunderbird.add_account(imap)
        for command, some in (("cmd_markAsJunk", mail[:4]), ("cmd_markAsNotJunk", mail[4:])):
            thunderbird.call("select", "INBOX", *some)
            thunderbird.call("press", command)
        wait_until(lambda: all(flags != "S" for *_, flags in imap.live("INBOX")), "the marks")
        thunderbird.call("untilTrained", len(mail))
        thunderbird.call("removeAccount")
        yield thunderbird


@pytest.fixture
def thunderbird(trained, imap, writer):
    fill(imap, writer)
    imap.create("Lists")
    imap.imap.subscribe_folder("Lists")
    trained.add_account(imap)
    yield trained
    trained.call("removeAccount")


def lies_in(imap, raw, folder, flags=None):
    def condition():
        found = [each for _, held, each in imap.live(folder) if held == raw]
        return found and flags in (None, *found) and imap.where(raw) == [folder]

    wait_until(condition, f"a message in {folder} with the flags {flags}")
    return raw


def arrives(thunderbird, imap, raw, flags, folder="INBOX"):
    thunderbird.get_mail(imap.deliver(raw), folder)
    return lies_in(imap, raw, folder, flags)


def verdicts(junkd):
    """Every lesson since the first run."""
    junkd.wait_for_daemon()
    entries = map(json.loads, junkd("log", "--json").out.splitlines())
    lessons = (e for e in entries if e["event"] == "lesson" and e["reason"] != "first-run")
    return [lesson["verdict"] for lesson in lessons]


def be_slower_than_a_filter(arrivals):
    """Before Not Spam on unread mail, as a person is."""
    time.sleep(CROSSING_SECONDS + CROSSING_SECONDS_EACH * arrivals)


def test_its_marks_teach_nothing_and_its_buttons_are_verdicts(junkd, thunderbird, imap, writer):
    junkd.configure(imap)
    junkd.catch_up()
    passed = arrives(thunderbird, imap, writer.write(PILLS), "b")
    with junkd.running():
        lies_in(imap, passed, "Junk")
        missed = arrives(thunderbird, imap, writer.write(SEMINARS), "b")
        wronged = arrives(thunderbird, imap, writer.write(HOME), "a")
        assert verdicts(junkd) == []
        be_slower_than_a_filter(arrivals=3)

        thunderbird.press("cmd_markAsJunk", missed)
        lies_in(imap, missed, "Junk", "Sa")
        thunderbird.press("cmd_markAsNotJunk", wronged)
        lies_in(imap, wronged, "INBOX", "b")
        assert verdicts(junkd) == ["junk", "not-junk"]

        thunderbird.press("cmd_markAsNotJunk", missed, "Junk")
        lies_in(imap, missed, "INBOX", "b")
        assert verdicts(junkd) == ["junk", "not-junk", "not-junk"]
        assert "summit" not in (rules := junkd("senders").out) and "forum" not in rules

        thunderbird.press("cmd_markAsNotJunk", passed, "Junk")
        lies_in(imap, passed, "INBOX", "b")
        assert verdicts(junkd) == ["junk", "not-junk", "not-junk", "not-junk"]
        assert not thunderbird.takes_for_spam(passed)


def test_its_moves_are_opinions_and_a_press_that_moves_counts_once(
    junkd, thunderbird, imap, writer
):
    junkd.configure(imap)
    thunderbird.call("moveSpam")
    with junkd.running():
        wronged = arrives(thunderbird, imap, writer.write(HOME), None, "Junk")
        missed = arrives(thunderbird, imap, writer.write(SEMINARS), "b")
        assert verdicts(junkd) == []

        thunderbird.press("cmd_markAsJunk", missed)
        lies_in(imap, missed, "Junk")
        assert verdicts(junkd) == ["junk"]
        thunderbird.call("press", "cmd_undo")
        lies_in(imap, missed, "INBOX")
        assert verdicts(junkd) == ["junk", "not-junk"]
        assert junkd("senders").out == ""

        thunderbird.press("cmd_markAsNotJunk", wronged, "Junk")
        lies_in(imap, wronged, "INBOX", "b")
        assert verdicts(junkd) == ["junk", "not-junk", "not-junk"]
        assert imap.where(missed) == ["INBOX"]
        assert junkd.status()["moves"] == {"junk": 1, "not_junk": 2}


def test_what_a_filter_or_sieve_sorts_is_judged_and_not_praised(junkd, thunderbird, imap, writer):
    junkd.configure(imap, account={"folders": {"watch": ["*"]}})
    thunderbird.call("addFilter", "@lists.", "Lists")
    sieve = 'require "fileinto"; if address :contains "from" "@lists." { fileinto "Lists"; }'
    with junkd.running():
        arrives(thunderbird, imap, writer.write(LIST), None, "Lists")
        arrives(thunderbird, imap, writer.write(LIST_SPAM), None, "Junk")
        lies_in(imap, imap.server.deliver(imap.user, writer.write(LIST), sieve), "Lists")
        lies_in(imap, imap.server.deliver(imap.user, writer.write(LIST_SPAM), sieve), "Junk")
        assert verdicts(junkd) == []


def test_a_flag_shows_as_spam_and_not_spam_rescues(junkd, thunderbird, imap, writer):
    junkd.configure(imap, account={"action": "flag"})
    junkd.catch_up()
    passed_first = arrives(thunderbird, imap, writer.write(PILLS), "b")
    with junkd.running():
        raced = imap.deliver(writer.write(PILLS))
        for raw in (passed_first, raced):
            wait_until(lambda raw=raw: thunderbird.takes_for_spam(raw), "the flag to show")
        be_slower_than_a_filter(arrivals=2)
        assert verdicts(junkd) == []

        thunderbird.press("cmd_markAsRead", raced)
        for raw in (passed_first, raced):
            thunderbird.press("cmd_markAsNotJunk", raw)
        wait_until(lambda: verdicts(junkd) == ["not-junk"] * 2, "both rescues")
        imap.imap.select_folder("INBOX", readonly=True)
        assert imap.imap.search("OR KEYWORD $Junk KEYWORD Junk") == []
        assert not any(map(thunderbird.takes_for_spam, (passed_first, raced)))


def test_its_filter_rescues_nothing_of_a_batch_that_junkd_flags(junkd, thunderbird, imap, writer):
    junkd.configure(imap, account={"action": "flag"}, brakes=False)
    junkd.catch_up()
    with junkd.running():
        batch = [imap.deliver(writer.write(PILLS)) for _ in range(20)]
        for raw in batch:
            thunderbird.get_mail(raw)
        wait_until(lambda: all(map(thunderbird.takes_for_spam, batch)), "the flags to show")
        assert verdicts(junkd) == []

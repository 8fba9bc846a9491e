from dataclasses import replace

import pytest

from junkd.daemon.app.status import AccountHealth, Condition, unwatched_advice
from junkd.daemon.app.synthetic_mail import SEMINARS
from junkd.daemon.base.config import Config
from junkd.daemon.mailboxes.thunderbird import SOURCE_PREFIX
from junkd.daemon.store.overview import Totals
from junkd.daemon.store.store import Store
from tests.support.commands import with_header

ACCOUNT = AccountHealth("home", "connected", None, None, 1.0)
QUIET = Totals(0, 0, 0, 0, 0, 0)
WELL = Condition(True, False, [ACCOUNT], 200, 200, Totals(400, 95, 5, 1, 0, 0), None)


def test_it_says_how_well_junkd_and_the_provider_are_doing(run, maildir, writer):
    run.settle_in(maildir, writer)
    for write in (writer.spam, writer.spam, writer.good):
        maildir.deliver(write())
    missed = maildir.deliver(with_header(writer.write(SEMINARS), "From", "build@office.example"))
    lost, _ = (maildir.deliver(write(), "Junk") for write in (writer.good, writer.spam))
    run.catch_up()
    said = run("status").stdout
    assert "filed 2, of which you rescued none" in said and "caught" not in said
    assert "left 2, of which you junked none. It knows of a miss only if" in said
    maildir.move(missed, "INBOX", "Junk")
    maildir.move(lost, "Junk", "INBOX")
    run.catch_up()

    said = run("status").stdout
    assert said.count("you junked 1") == 1 and "you moved" not in said
    assert "provider or client put 2 more into Junk, of which you rescued 1" in said
    assert run.json("status")[0]["recent"] == {
        "days": 30,
        "arrivals": 4,
        "filed": 2,
        "missed": 1,
        "rescued": 0,
        "provider_filed": 2,
        "provider_rescued": 1,
        "watched": 0,
    }


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({}, None),
        ({"junk": 30}, None),
        ({"junk": 0, "recent": QUIET}, "expect it to miss some"),
        ({"junk": 3, "recent": QUIET}, "expect it to miss some"),
        ({"not_junk": 4}, "6 more good messages"),
        ({"recent": Totals(400, 95, 5, 9, 0, 0)}, "a lower `tolerance`"),
        ({"recent": Totals(400, 50, 50, 0, 0, 0)}, "a higher `tolerance`"),
        ({"collapse": "Filing has collapsed."}, "junkd lessons --doubtful"),
    ],
)
def test_the_advice_fits_the_record(change, advice):
    given = list(replace(WELL, **change).advice())
    assert [advice in each for each in given] == [True] * bool(advice)


def test_what_a_watched_account_would_have_filed_is_no_miss(run, maildir, writer):
    run.settle_in(maildir, writer)
    config = run.junkd.config_file
    config.write_text(config.read_text() + 'action = "watch"\n')
    maildir.deliver(writer.spam())
    run.catch_up()
    said = run("status").stdout
    assert "would have filed 1" in said and "left 0" in said


def test_spam_in_a_folder_that_is_not_watched_is_told_of(run, maildir, writer):
    maildir.create("Lists")
    run.settle_in(maildir, writer)
    maildir.deliver(writer.spam(), "Lists")
    maildir.deliver(writer.good(), "Lists")
    run.catch_up()
    for command in ("status", "digest"):
        said = " ".join(run(command).stdout.split())
        assert "1 likely spam came to Lists" in said and 'watch = ["INBOX", "Lists"]' in said
    log = run("log").stdout
    assert "left in Lists, which is not watched: junk" in log and "left in Lists: not-junk" in log


def test_an_account_of_the_addon_is_told_of_no_config(run, maildir, writer):
    maildir.create("Lists")
    run.settle_in(maildir, writer)
    maildir.deliver(writer.spam(), "Lists")
    run.catch_up()
    with Store.open(run.junkd.state_dir) as store:
        with store.transaction():
            store.sql.execute("UPDATE accounts SET source = ?", [f"{SOURCE_PREFIX}p:1"])
        (advice,) = unwatched_advice(Config(), store, "home", 0)
    assert "came to Lists" in advice and "config" not in advice

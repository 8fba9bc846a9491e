from dataclasses import replace

import pytest

from junkd.daemon.report.condition import AccountHealth, Condition
from junkd.daemon.store.overview import Totals
from junkd.daemon.synthetic_mail import SEMINARS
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
    assert "2 of 2 known spams. It knows of a miss only if" in run("status").stdout
    maildir.move(missed, "INBOX", "Junk")
    maildir.move(lost, "Junk", "INBOX")
    run.catch_up()

    said = run("status").stdout
    assert "caught 2 of 3 known spams" in said and "provider put 2 more" in said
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


def test_what_a_watched_account_would_have_filed_counts_as_caught(run, maildir, writer):
    run.settle_in(maildir, writer)
    config = run.junkd.config_file
    config.write_text(config.read_text() + 'action = "watch"\n')
    maildir.deliver(writer.spam())
    run.catch_up()
    said = run("status").stdout
    assert "caught 1 of 1" in said and "left 1 of them" in said

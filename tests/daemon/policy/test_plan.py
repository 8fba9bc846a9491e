"""Cases that are hard to bring about on a real mailbox."""

from dataclasses import replace

import pytest

from junkd.daemon.app.synthetic_mail import Writer
from junkd.daemon.base.durations import DAY, HOUR
from junkd.daemon.mailboxes.identity import identify
from junkd.daemon.policy.facts import (
    Due,
    Flag,
    Intent,
    Observation,
    Origin,
    Purpose,
    Role,
    Sighting,
)
from junkd.daemon.policy.old_mail import server_lag
from junkd.daemon.policy.plan import CONFIRMING_SECONDS, plan

NOW = 1000.0 * DAY
RAW = Writer().spam(NOW)


def appearance(folder, uid, raw=RAW):
    return Sighting(folder, uid, Flag.NONE, identify(raw), NOW - 60)


ORIGINAL = replace(appearance("INBOX", "7").as_copy(Origin.DELIVERED, NOW - 60), id=1)
CUT_SHORT = Intent(
    1, Purpose.JUNK, ORIGINAL, "INBOX", "Junk", "50", NOW - 30, False, results={"50"}
)


def planned(*appeared, intent=CUT_SHORT, now=NOW, **facts):
    roles = {"INBOX": Role.INBOX, "Junk": Role.JUNK, "Trash": Role.TRASH}
    facts = {"related": [intent.copy], "intents": [intent], **facts}
    return plan(Observation(now=now, roles=roles, appeared=list(appeared), **facts))


def test_a_marked_copy_confirms_a_move_and_the_original_may_go():
    result = planned(appearance("Junk", "50"))
    assert (result.completed, result.unfinished, result.moves) == ([CUT_SHORT], [ORIGINAL], [])


@pytest.mark.parametrize(
    "other",
    [
        appearance("Junk", "49"),
        appearance("Junk", "50", RAW + b"Other text.\n"),
        appearance("Junk", "50", b"Received: another delivery\n" + RAW),
    ],
    ids=["older twin", "same headers", "second delivery"],
)
def test_nothing_else_lets_the_original_go(other):
    result = planned(other)
    assert (result.completed, result.unfinished) == ([], [])
    assert result.changed[1].due is Due.JUDGE


def test_a_uid_from_before_a_renumbering_is_never_removed():
    gone_earlier = replace(CUT_SHORT, copy=replace(ORIGINAL, gone_at=NOW - 10))
    assert planned(appearance("Junk", "50"), intent=gone_earlier).unfinished == []

    renumbered = {"vanished": [ORIGINAL], "renumbered": {"INBOX"}}
    assert planned(appearance("Junk", "50"), **renumbered).unfinished == []
    result = planned(appearance("Junk", "50"), appearance("INBOX", "2"), **renumbered)
    assert [copy.uid for copy in result.unfinished] == ["2"] and result.added == []


def test_a_rescue_by_upload_after_a_cut_short_copy_is_a_rescue():
    result = planned(replace(appearance("INBOX", "8"), received_at=NOW))
    assert [move.lesson for move in result.moves] == [Due.LEARN_RESCUE]
    assert result.unfinished == [ORIGINAL]


def test_an_original_that_the_user_has_read_outlasts_its_copy_in_trash():
    assert planned(appearance("Trash", "1")).unfinished == [ORIGINAL]
    assert planned(appearance("Trash", "1"), reflagged=[(ORIGINAL, Flag.SEEN)]).unfinished == []


def test_a_move_that_shows_no_result_is_awaited_and_never_repeated():
    sent = replace(CUT_SHORT, sent=True)
    assert planned(intent=sent).abandoned == []
    result = planned(intent=sent, now=NOW + CONFIRMING_SECONDS)
    assert (result.abandoned, result.changed) == ([sent], {})


def test_a_move_is_not_repeated_while_its_result_cannot_be_read():
    assert planned(unreadable={("Junk", "50")}, now=NOW + DAY).abandoned == []


def test_only_a_steady_delay_is_a_wrong_clock():
    assert server_lag([(NOW, NOW - 3 * HOUR), (NOW + HOUR, NOW - 2 * HOUR)]) == 3 * HOUR
    assert server_lag([(NOW, NOW - 3 * HOUR), (NOW + 1, NOW - 3 * HOUR)]) == 0
    assert server_lag([(NOW, NOW - 3 * HOUR), (NOW + HOUR, NOW - 3 * HOUR)]) == 0

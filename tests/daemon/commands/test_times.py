from datetime import UTC, datetime

import pytest

from junkd.daemon.base.errors import UsageError
from junkd.daemon.commands.common import parse_time

NOW = datetime(2026, 3, 10, 15, 0)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("90m", datetime(2026, 3, 10, 13, 30)),
        (" 2H ", datetime(2026, 3, 10, 13, 0)),
        ("1 day ago", datetime(2026, 3, 9, 15, 0)),
        ("Yesterday", datetime(2026, 3, 9)),
        ("today", datetime(2026, 3, 10)),
        ("9:05", datetime(2026, 3, 10, 9, 5)),
        ("2026-03-01", datetime(2026, 3, 1)),
        ("2026-03-01 14:30", datetime(2026, 3, 1, 14, 30)),
        ("2026-03-01T14:30:00Z", datetime(2026, 3, 1, 14, 30, tzinfo=UTC)),
    ],
)
def test_times_as_people_type_them(typed, meant):
    assert parse_time(typed, NOW.timestamp()) == meant.timestamp()


@pytest.mark.parametrize("typed", ["", "5", "2 months", "-2h", "25:00", "2026-13-01", "soon"])
def test_anything_else_is_refused_with_examples(typed):
    with pytest.raises(UsageError, match="yesterday"):
        parse_time(typed, NOW.timestamp())

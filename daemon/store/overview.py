"""What `status`, the report and the digest read: the mail in Junk, and how arrivals fared."""

from collections.abc import Sequence
from dataclasses import dataclass

from junkd.daemon.policy.actors import HANDLED_FLAGS
from junkd.daemon.policy.slips import UndoneSlips
from junkd.daemon.store.database import Sql


@dataclass(frozen=True)
class InJunk:
    """A message that lies in Junk, or that junkd set aside or flagged."""

    fingerprint: str
    account: str
    folder: str
    dated_at: float
    filed: bool
    """junkd put it there, or flagged it, so `undo` can take it back."""
    copy_id: int


@dataclass(frozen=True)
class Arrival:
    """How one new message fared."""

    at: float
    score: float
    in_junk: bool
    """It came straight to Junk."""
    filed: bool
    watched: bool
    """It would have been filed, but its account is only watched."""
    missed: bool
    rescued: bool
    """It was filed, by junkd or the provider, and the user says that it is good."""
    withheld: bool
    """The user's verdict on it was kept from the model."""


@dataclass(frozen=True)
class Totals:
    """How many arrivals fared in each way. Only the provider's came straight to Junk."""

    arrivals: int
    filed: int
    missed: int
    rescued: int
    provider_filed: int
    provider_rescued: int
    watched: int = 0

    @property
    def spam(self) -> int:
        """As far as the user's moves tell."""
        return self.filed - self.rescued + self.watched + self.missed


def mail_in_junk(sql: Sql) -> list[InJunk]:
    """Newest first, with what junkd set aside or flagged, and without what the user called junk."""
    rows = sql.execute(
        """SELECT c.fingerprint, c.account, c.folder, dated_at, c.origin != 'moved' AND coalesce((
                SELECT purpose NOT IN ('undo', 'return') AND target = c.folder FROM filings
                WHERE copy = c.id AND state = 'done' ORDER BY id DESC), 0), c.id
        FROM copies c JOIN folders f ON f.account = c.account AND f.name = c.folder
        JOIN messages m ON m.fingerprint = c.fingerprint
        WHERE gone_at IS NULL AND (role IN ('junk', 'unsure') OR (role = 'inbox' AND was_junk))
            AND NOT EXISTS (SELECT 1 FROM verdicts v WHERE v.fingerprint = c.fingerprint AND junk)
        ORDER BY dated_at DESC, c.id DESC"""
    )
    return [InJunk(*row) for row in rows]


def doubted_in_inbox(sql: Sql, since: float, limit: int) -> list[tuple[int, str, float]]:
    """Copy, fingerprint and chance of spam, for what junkd left in doubt and the user left too."""
    return sql.execute(
        """SELECT c.id, c.fingerprint, probability FROM arrivals a
        JOIN copies c ON c.id = a.copy AND c.folder = a.folder AND gone_at IS NULL
        WHERE place = 'inbox' AND a.at >= ? AND NOT flags & ?
            AND (action IN ('held', 'watched', 'not-new') OR (action, verdict) = ('left', 'unsure'))
            AND NOT EXISTS (SELECT 1 FROM verdicts v WHERE v.fingerprint = c.fingerprint)
        ORDER BY a.id DESC LIMIT ?""",
        [since, HANDLED_FLAGS, limit],
    ).fetchall()


def count_unscored_in_junk(sql: Sql) -> int:
    """How much of the mail there junkd knows by its headers alone."""
    (count,) = sql.execute(
        """SELECT count(*) FROM copies c
        JOIN folders f ON f.account = c.account AND f.name = c.folder
        WHERE gone_at IS NULL AND role IN ('junk', 'unsure') AND fingerprint IS NULL"""
    ).fetchone()
    return int(count)


def arrivals_since(sql: Sql, since: float, account: str | None = None) -> list[Arrival]:
    """A miss is whatever the user junked that junkd had left. Tidying Junk is no rescue."""
    rows = sql.execute(
        """SELECT a.at, score, place = 'junk', action IN ('filed', 'flagged'), action = 'watched',
            place = 'inbox' AND action NOT IN ('filed', 'flagged', 'watched') AND junk IS 1,
            (action IN ('filed', 'flagged') OR place = 'junk') AND junk IS 0
                AND withheld IS NOT 'tidying',
            withheld IS NOT NULL
        FROM arrivals a LEFT JOIN verdicts v USING (fingerprint)
        WHERE place IN ('inbox', 'junk') AND a.at >= ? AND account = coalesce(?, account)
            AND NOT EXISTS (  -- a program may have moved it on
                SELECT 1 FROM arrivals b WHERE b.copy = a.copy AND b.id > a.id AND place != 'sweep')
        ORDER BY a.at""",
        [since, account],
    )
    return [Arrival(at, score, *map(bool, marks)) for at, score, *marks in rows]


def spam_in_unwatched(sql: Sql, since: float) -> list[tuple[str, str, int]]:
    """Account, folder and count of what looks like spam and still lies where it was delivered."""
    return sql.execute(
        """SELECT a.account, a.folder, count(*) FROM arrivals a
        JOIN copies c ON c.id = a.copy AND c.folder = a.folder AND gone_at IS NULL
        JOIN folders f ON f.account = a.account AND f.name = a.folder AND role != 'inbox'
        WHERE action = 'unwatched' AND at >= ? AND a.fingerprint NOT IN rescued
        GROUP BY 1, 2 ORDER BY 3 DESC""",
        [since],
    ).fetchall()


def totals(arrivals: Sequence[Arrival]) -> Totals:
    inbox = [each for each in arrivals if not each.in_junk]
    return Totals(
        arrivals=len(inbox),
        filed=sum(each.filed for each in inbox),
        missed=sum(each.missed for each in inbox),
        rescued=sum(each.rescued for each in inbox),
        provider_filed=len(arrivals) - len(inbox),
        provider_rescued=sum(each.rescued for each in arrivals if each.in_junk),
        watched=sum(each.watched for each in inbox),
    )


def filed_during_undone_drags(sql: Sql) -> set[int]:
    """The copies that junkd filed between a move into Junk and the user's taking it back."""
    moves = sql.execute(
        """SELECT copy, m.at, role = 'junk' OR m.junk, NOT v.junk FROM moves m
        LEFT JOIN folders f ON f.account = m.account AND f.name = m.target
        LEFT JOIN verdicts v USING (fingerprint) WHERE mover = 'user' ORDER BY m.id"""
    )
    if not (slips := UndoneSlips(moves)):
        return set()
    rows = sql.execute(
        """SELECT copy, at FROM filings JOIN copies c ON c.id = copy AND c.folder = target
        WHERE state = 'done' AND purpose IN ('junk', 'unsure', 'flag') AND gone_at IS NULL"""
    )
    return {copy_id for copy_id, at in rows if slips.lasted_at(at)}

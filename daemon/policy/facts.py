"""What the policy is told, and what it answers."""

from dataclasses import dataclass, field
from enum import IntFlag, StrEnum

from junkd.daemon.base.durations import HOUR


class Flag(IntFlag):
    """The marks on a message that matter to junkd. The values are stored."""

    NONE = 0
    SEEN = 1
    ANSWERED = 2
    FLAGGED = 4
    DELETED = 8
    JUNK = 16
    NOT_JUNK = 32
    NAMED_BY_JUNKD = 64
    """Its file name shows that a junkd has moved it at some time."""


class Role(StrEnum):
    """What a folder is for. The values are stored."""

    INBOX = "inbox"
    """A watched folder."""
    JUNK = "junk"
    UNSURE = "unsure"
    """The Unsure folder, and the review folder of `sweep`."""
    ARCHIVE = "archive"
    ORDINARY = "ordinary"
    SENT = "sent"
    TRASH = "trash"
    ALL = "all"
    """A view of mail that also lies elsewhere, such as Gmail's All Mail."""
    DRAFTS = "drafts"
    IGNORED = "ignored"


GOOD_ROLES = frozenset({Role.INBOX, Role.ARCHIVE, Role.ORDINARY})
UNTRACKED_ROLES = frozenset({Role.DRAFTS, Role.IGNORED})


@dataclass(frozen=True, slots=True)
class Identity:
    """What tells one message from another, wherever it lies."""

    digest: bytes
    """Of the identity headers, so that it needs no body."""
    fingerprint: str | None
    """Of those headers and the start of the body; None where only headers were read."""
    trace: bytes | None
    """Of the newest Received header, which tells two deliveries of one message apart."""
    delivered_at: float | None
    """The date in that header."""
    has_message_id: bool


class Actor(StrEnum):
    """Who did a thing. Only the user gives verdicts. The values are stored."""

    USER = "user"
    CLIENT = "client"
    """The spam filter of a mail client."""
    RULE = "rule"
    """A rule on the server or in a client, which sorts by address and not by merit."""
    JUNKD = "junkd"
    """This one or another."""


class Origin(StrEnum):
    """How a copy came to be in its folder."""

    FOUND = "found"
    """It was there at the account's first scan."""
    DELIVERED = "delivered"
    OLD = "old"
    """It came from nowhere that junkd knows, but shows signs of having been moved here."""
    COPIED = "copied"
    """It came while its twin lay in another folder, so it may be the first half of a move."""
    MOVED = "moved"
    JUNKD = "junkd"


class Due(StrEnum):
    """Work that a copy is waiting for. It is stored with what caused it, so no kill loses it."""

    JUDGE = "judge"
    LEARN_JUNK = "learn-junk"
    LEARN_RESCUE = "learn-rescue"
    LEARN_FOUND = "learn-found"
    LEARN_HANDLED = "learn-handled"
    MARK_READ = "mark-read"
    MARK_UNREAD = "mark-unread"
    UNFLAG = "unflag"
    FLAG_AGAIN = "flag-again"
    FOLLOW_JUNK = "follow-junk"
    FOLLOW_RESCUE = "follow-rescue"


VERDICTS_DUE = (Due.LEARN_JUNK, Due.LEARN_RESCUE)
FOLLOWS_DUE = (Due.FOLLOW_JUNK, Due.FOLLOW_RESCUE)


class Purpose(StrEnum):
    """Why junkd moves or flags a message."""

    JUNK = "junk"
    UNSURE = "unsure"
    FLAG = "flag"
    RETURN = "return"
    SWEEP = "sweep"
    UNDO = "undo"
    FOLLOW_JUNK = "follow-junk"
    """The user has marked it as spam, and their client did not move it."""
    FOLLOW_RESCUE = "follow-rescue"


ASKED_FOR = (Purpose.SWEEP, Purpose.UNDO)
FOLLOWING = (Purpose.FOLLOW_JUNK, Purpose.FOLLOW_RESCUE)


@dataclass(frozen=True, slots=True, kw_only=True)
class Copy:
    """One copy of a message. It keeps its id when it moves."""

    id: int = 0
    folder: str
    uid: str
    digest: bytes
    fingerprint: str | None
    trace: bytes | None
    flags: Flag
    received_at: float
    delivered_at: float | None
    seen_at: float
    """When junkd first saw it in this folder."""
    origin: Origin
    gone_at: float | None = None
    was_junk: bool = False
    """It left Junk without a rescue, as for Trash; or junkd flagged it as junk."""
    due: Due | None = None
    staying_since: float | None = None
    """Set while staying here may yet teach something."""
    marked_at: float | None = None
    """When junkd flagged it, or last saw a spam mark or a verdict by a mark."""

    @property
    def dated_at(self) -> float:
        return min(self.received_at, self.delivered_at or self.received_at)


@dataclass(frozen=True, slots=True)
class Sighting:
    """A copy that a folder shows and the store does not know there."""

    folder: str
    uid: str
    flags: Flag
    identity: Identity
    received_at: float

    def as_copy(self, origin: Origin, now: float) -> Copy:
        return Copy(
            folder=self.folder,
            uid=self.uid,
            digest=self.identity.digest,
            fingerprint=self.identity.fingerprint,
            trace=self.identity.trace,
            flags=self.flags,
            received_at=self.received_at,
            delivered_at=self.identity.delivered_at,
            seen_at=now,
            origin=origin,
        )


@dataclass(frozen=True)
class Intent:
    """A move that junkd has begun and not yet seen the result of."""

    id: int
    purpose: Purpose
    copy: Copy
    source: str
    target: str
    receipt: str
    """Only the mailbox can read it."""
    at: float
    sent: bool
    """The mailbox accepted every command of the move."""
    may_have_arrived: bool = True
    results: set[str] = field(default_factory=set)
    """The UIDs that have appeared in the target and that this move may have made."""


@dataclass(kw_only=True)
class Observation:
    """How the folders differ from the store."""

    now: float
    roles: dict[str, Role]
    """Also of folders that no longer exist."""
    inbox: str = ""
    """The folder whose changes wake junkd. The others are polled."""
    appeared: list[Sighting] = field(default_factory=list)
    vanished: list[Copy] = field(default_factory=list)
    reflagged: list[tuple[Copy, Flag]] = field(default_factory=list)
    related: list[Copy] = field(default_factory=list)
    """Stored copies, live or gone, with the digest of one that appeared or vanished."""
    intents: list[Intent] = field(default_factory=list)
    new_folders: set[str] = field(default_factory=set)
    lost_folders: set[str] = field(default_factory=set)
    """Also those whose name another folder has taken."""
    renumbered: set[str] = field(default_factory=set)
    unreadable: set[tuple[str, str]] = field(default_factory=set)
    """Folder and UID of what appeared but could not be read."""
    found_earlier: set[tuple[str, str]] = field(default_factory=set)
    """Folder and UID of what the first scan listed but could not read."""
    backlog_before: float | None = None
    """Set while mail that the first scan listed is unread: that was received before this time."""
    unseen: dict[str, list[range]] = field(default_factory=dict)
    """By folder, the UIDs of mail that came and went between two looks."""
    other_junkd_since: float | None = None
    """Set while another junkd is on duty: when this one first noticed."""
    recent_arrivals: int = 0
    """How many messages a client's filter may still be working through."""
    client_filters: bool = False
    """Whether a client's filter marks this account's mail. Set only beside a spam mark."""
    surely_good: set[int] = field(default_factory=set)
    """Of the copies that now show a spam mark, those that junkd had judged to be surely good."""
    last_scan_at: float | None = None
    dates_deliveries: bool = False
    server_lag: float = 0
    moves_in_one_step: bool = False
    mark_read: bool = False
    returns_good_mail: bool = False

    def watched_for(self, since: float) -> float:
        """For how long after that time junkd saw nothing change."""
        return (self.last_scan_at or since) - since

    def is_old(self, received_at: float) -> bool:
        """Whether a message was delivered clearly before junkd last looked, clocks aside."""
        if not self.dates_deliveries or self.last_scan_at is None:
            return False
        # A scan that lies in the future was dated by a clock that has been put back since.
        return received_at + self.server_lag + HOUR < self.last_scan_at <= self.now + HOUR


@dataclass(frozen=True)
class Move:
    """A move that this junkd did not make, or a verdict by a mark, which stays in its folder."""

    copy: Copy
    """As it is after the move."""
    source: str
    actor: Actor
    lesson: Due | None = None
    """The verdict that it gives, unless the user had given that already."""


@dataclass
class Plan:
    """What an observation means, as changes to the store."""

    added: list[Copy] = field(default_factory=list)
    changed: dict[int, Copy] = field(default_factory=dict)
    merged: list[int] = field(default_factory=list)
    """Copies that turned out to be another one after its move."""
    moves: list[Move] = field(default_factory=list)
    completed: list[Intent] = field(default_factory=list)
    abandoned: list[Intent] = field(default_factory=list)
    unfinished: list[Copy] = field(default_factory=list)
    """Originals to remove, because junkd was stopped after it had copied them."""

"""Two junkds on one account: one is on duty and files, and the other stands by.

The one on duty has its name on an empty folder. The other takes that folder over once spam has
lain unfiled for a while, since then the first is asleep or gone.
"""

import hashlib
from pathlib import Path

from junkd.daemon.engine.session import Session
from junkd.daemon.store.accounts import standby_key

STANDBY_SECONDS = 30.0
"""How long new mail is left to the junkd on duty, which takes about a second."""
HANDOVER_SECONDS = 5.0
"""How long a move that the other junkd had already begun is given to end."""


class Duty:
    """Whether this junkd files, or stands by."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._signature = _signature(session.config.state_dir)
        self._on_duty: frozenset[str] | None = None
        self._other_since: float | None = None
        self._other_moved_at = 0.0
        self._took_over_at = 0.0

    def other_since(self) -> float | None:
        """When this junkd noticed that another is on duty, if one is."""
        session = self._session
        if session.layout.on_duty != self._on_duty:
            self._on_duty, self._other_since = session.layout.on_duty, None
            if self._on_duty - {self._signature}:
                self._other_since = session.now()
                session.log.info("Another junkd is on duty. This one takes over if that stops.")
            with session.store.transaction():
                session.store.meta.set(standby_key(session.name), int(bool(self._other_since)))
        return self._other_since

    def other_may_move_since(self) -> float | None:
        """As `other_since`, but the last moves of a junkd that was relieved show only later."""
        just_relieved = 0 <= self._session.now() - self._took_over_at <= STANDBY_SECONDS
        return self.other_since() or (self._took_over_at if just_relieved else None)

    def note_others_move(self) -> None:
        self._other_moved_at = self._session.now()

    def seconds_to_wait(self, seen_at: float) -> float:
        """Before this junkd may act on what it saw at that time."""
        if (other_since := self.other_since()) is None or self._session.account.action != "move":
            since, seconds = self._took_over_at, HANDOVER_SECONDS
        else:
            since = max(seen_at, other_since, self._other_moved_at)
            seconds = STANDBY_SECONDS
        waited = self._session.now() - since
        return seconds - waited if 0 <= waited < seconds else 0

    def may_file(self) -> bool:
        """Ask right before each move, of mail that has waited. It takes over where need be."""
        session, takes_over = self._session, self.other_since() is not None
        on_duty = session.mailbox.take_duty(self._signature, from_other=takes_over)
        if on_duty and not takes_over:
            return True
        session.find_folders()
        if on_duty and self.other_since() is None:
            session.log.info("Spam lay unfiled, so this junkd has taken over from the other.")
            self._took_over_at = session.now()
            return False
        return on_duty


def _signature(state_dir: Path) -> str:
    """Names this junkd. It is not stored, or a restored or copied state would share it."""
    machine = b"".join(path.read_bytes() for path in Path("/etc").glob("machine-id"))
    return hashlib.sha256(b"junkd %b %d" % (machine, state_dir.stat().st_ino)).hexdigest()[:8]

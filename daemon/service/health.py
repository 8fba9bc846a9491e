"""Record each account's health, and show an outside monitor that all is well."""

import logging
import threading
import time
from dataclasses import replace

from junkd.daemon.base.durations import MINUTE
from junkd.daemon.base.errors import JunkdError
from junkd.daemon.base.system import run_command
from junkd.daemon.base.text import printable
from junkd.daemon.store.accounts import AccountState
from junkd.daemon.store.store import Store

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 5 * MINUTE


class Health:
    """Records one account's health. It is kept in memory too, since the disk may be full."""

    def __init__(self, store: Store, account: str) -> None:
        self._store, self._account = store, account
        self.state: AccountState | None = None
        """None until the first check."""

    @property
    def is_well(self) -> bool:
        state = self.state
        return state is not None and state.failing_since is None and state.paused_since is None

    def check(self, problem: JunkdError | None, now: float) -> None:
        stored = self._store.accounts.find(self._account)
        known = stored or AccountState(self._account, "")
        text = printable(str(problem), 1000) if problem else None
        since = ((self.state or known).failing_since or now) if problem else None
        self.state = replace(known, problem=text, failing_since=since)
        if stored and stored != self.state:
            with self._store.transaction():
                self._store.accounts.update(self._account, problem=text, failing_since=since)


class Heartbeat:
    """Runs `heartbeat_command` at intervals, so that its silence tells an outside monitor."""

    def __init__(self) -> None:
        self._next_at = 0.0
        self._thread: threading.Thread | None = None
        self._failure = ""

    def beat(self, command: str | None) -> None:
        if command and time.monotonic() >= self._next_at:
            self._next_at = time.monotonic() + HEARTBEAT_SECONDS
            self._thread = threading.Thread(target=self._run, args=[command], daemon=True)
            self._thread.start()

    def finish(self) -> None:
        if self._thread is not None:
            self._thread.join()

    def _run(self, command: str) -> None:
        try:
            run_command(command)
            self._failure = ""
        except OSError as error:
            if str(error) != self._failure:
                log.warning("The heartbeat_command %s. Run it by hand to see why.", error)
            self._failure = str(error)

"""Each account's health: recording it, finding it out, and telling of trouble that lasts."""

import contextlib
import logging
import os
import tempfile
import threading
import time
from collections.abc import Iterable
from pathlib import Path

from junkd.daemon.config import Config
from junkd.daemon.errors import JunkdError, LoginRejectedError, StateError
from junkd.daemon.policy.facts import HOUR, MINUTE
from junkd.daemon.policy.telling import OUTAGE_SECONDS
from junkd.daemon.service import control, notifications
from junkd.daemon.store.database import reporting
from junkd.daemon.store.store import Store
from junkd.daemon.system import run_command
from junkd.daemon.text import printable

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 5 * MINUTE
_PROBE_BYTES = 256 * 1024


def live_problems(state_dir: Path, accounts: Iterable[str]) -> dict[str, JunkdError]:
    """What is wrong with each account now, including what the store could not record."""
    shared: JunkdError | None = disk_problem(state_dir)
    try:
        reported = control.current_problems(state_dir) or {}
    except TimeoutError:
        reported, shared = {}, JunkdError("junkd is running but does not answer", "Restart it.")
    return {name: problem for name in accounts if (problem := shared or reported.get(name))}


def disk_problem(state_dir: Path) -> StateError | None:
    """Try a write to a nameless file, which also finds a quota or a read-only disk."""
    try:
        with reporting(state_dir):
            if state_dir.is_dir():
                with tempfile.TemporaryFile(dir=state_dir) as probe:
                    probe.write(os.urandom(_PROBE_BYTES))
    except StateError as error:
        return error
    return None


class Health:
    """Records one account's health. It is kept in memory too, since the disk may be full."""

    def __init__(self, store: Store, account: str) -> None:
        self._store, self._account = store, account
        state = store.accounts.find(account)
        self._failing_since = state.failing_since if state else None
        self._alerted = bool(state and state.alerted)
        self._undelivered_at: float | None = None
        self.is_well = False
        self._notifying: threading.Thread | None = None

    def check(self, problem: JunkdError | None, config: Config, now: float) -> None:
        state = self._store.accounts.find(self._account)
        text = printable(str(problem), 1000) if problem else None
        self._failing_since = (self._failing_since or now) if problem else None
        paused_since = state.paused_since if state else None
        self.is_well = problem is None and paused_since is None
        since = self._failing_since or paused_since or now
        is_due = isinstance(problem, LoginRejectedError) or now - since >= OUTAGE_SECONDS
        if self.is_well and self._alerted:
            self._alerted = False
            self._notify(config, "recovered", "junkd is working again.", now)
        elif is_due and not self._alerted and self._may_notify(config, now):
            self._alerted = True
            reason = text or f"Filing is paused: {state.pause_reason if state else ''}."
            self._notify(config, "failing" if problem else "paused", reason, now)

        wanted = (text, self._failing_since, self._alerted)
        if state and (state.problem, state.failing_since, state.alerted) != wanted:
            with self._store.transaction():
                self._store.accounts.update(
                    self._account,
                    problem=text,
                    failing_since=self._failing_since,
                    alerted=self._alerted,
                )

    def finish(self) -> None:
        if self._notifying is not None:
            self._notifying.join()
        if self._undelivered_at is not None and not self._alerted:  # the next run tries again
            with contextlib.suppress(StateError), reporting(self._store.state_dir):
                self._store.accounts.update(self._account, alerted=False)

    def _may_notify(self, config: Config, now: float) -> bool:
        failed_at = self._undelivered_at
        return notifications.is_set_up(config) and (not failed_at or abs(now - failed_at) >= HOUR)

    def _notify(self, config: Config, state: str, message: str, now: float) -> None:
        def send() -> None:
            delivered = notifications.send_or_log(config, self._account, state, message)
            if not delivered and state != "recovered":
                self._undelivered_at, self._alerted = now, False

        self._notifying = threading.Thread(target=send, daemon=True)
        self._notifying.start()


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

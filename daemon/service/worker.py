"""The thread that serves one account: connect, work, wait, and after a failure back off."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable

from junkd.daemon.base.config import Account, Config
from junkd.daemon.base.durations import HOUR, MINUTE
from junkd.daemon.base.errors import (
    ConnectionLostError,
    JunkdError,
    LoginRejectedError,
    MailboxError,
    NotYetError,
    ThrottledError,
    unexpected,
)
from junkd.daemon.base.system import Wakeup
from junkd.daemon.engine.observer import Depth
from junkd.daemon.engine.rounds import Rounds
from junkd.daemon.engine.session import Session, Shared
from junkd.daemon.mailboxes.opening import open_mailbox
from junkd.daemon.store.store import Store

STALL_SECONDS = 15 * MINUTE
THOROUGH_SECONDS = HOUR
STEADY_SECONDS = MINUTE
"""A shorter session counts as a failure, so a server that drops each one is not hammered."""


def backoff_seconds(error: JunkdError, failures: int) -> float:
    if isinstance(error, LoginRejectedError):
        return float(min(5 * MINUTE * 2 ** min(failures - 1, 9), 2 * HOUR))
    usual = float(min(2 ** min(failures - 1, 9), MINUTE))
    return max(usual, error.seconds) if isinstance(error, ThrottledError) else usual


class _StoppedError(Exception):
    """Unwinds a worker's thread when it is told to stop."""


class Worker:
    """Serves one account. `guard` raises a JunkdError once it may no longer touch mail."""

    def __init__(
        self,
        config: Config,
        account: Account,
        shared: Shared,
        on_change: Callable[[], None],
        guard: Callable[[], None] = lambda: None,
    ) -> None:
        self.account = account
        self.busy = True
        self.problem: JunkdError | None = None
        self.connected = False
        self.served = -1
        """The last request that it has caught up with, or failed at."""
        self._config, self._shared, self._on_change = config, shared, on_change
        self._guard = guard
        self._log = logging.getLogger("junkd.account").getChild(account.name)
        self._wakeup = Wakeup()
        self._wanted = 0
        self._stopping = False
        self._has_new_secret = False
        self._failures = 0
        self._rejections = 0
        self._alive_until = time.monotonic() + STALL_SECONDS
        self._thread = threading.Thread(target=self._run, name=account.name, daemon=True)

    @property
    def stalled(self) -> bool:
        """Whether the thread hangs. Waiting for a server and backing off do not count."""
        return time.monotonic() > self._alive_until or not self._thread.is_alive()

    @property
    def needs_the_user(self) -> bool:
        """Whether it has a problem of a kind that, unlike an outage, seldom passes by itself."""
        reached = self.connected or self.account.maildir is not None
        problem = self.problem
        return isinstance(problem, LoginRejectedError) or (
            reached and isinstance(problem, MailboxError) and not isinstance(problem, NotYetError)
        )

    def start(self, request: int) -> None:
        self._wanted = request
        self._thread.start()

    def wake(self, request: int = 0) -> None:
        self._wanted = max(self._wanted, request)
        self._wakeup.set()

    def retry_login(self) -> None:
        """The secret has changed, so the wait after a failed login is over."""
        self._has_new_secret = True
        self._wakeup.set()

    def stop(self) -> None:
        self._stopping = True
        self._wakeup.set()

    def join(self, seconds: float) -> bool:
        self._thread.join(max(seconds, 0))
        return not self._thread.is_alive()

    def _run(self) -> None:
        with contextlib.suppress(_StoppedError):
            while True:
                request = self._wanted
                try:
                    self._connect_and_serve()
                except _StoppedError:
                    raise
                except JunkdError as error:
                    self._back_off(error, request)
                except Exception as error:
                    self._back_off(unexpected(error), request)

    def _connect_and_serve(self) -> None:
        self._beat()
        self.busy, self._has_new_secret = True, False
        with (
            Store.open(self._config.state_dir) as store,
            contextlib.closing(open_mailbox(self.account)) as mailbox,
        ):
            session = Session(self._config, self.account, store, mailbox, self._shared, self._beat)
            self.connected, self._rejections = True, 0
            rounds = Rounds(session)
            connected_at = next_full = next_thorough = time.monotonic()
            request = -1
            while True:
                self._beat()
                now, depth = time.monotonic(), Depth.QUICK
                if now >= next_thorough or request != self._wanted:
                    depth, request = Depth.THOROUGH, self._wanted
                    next_thorough = now + THOROUGH_SECONDS
                if now >= next_full or depth:
                    depth, next_full = max(depth, Depth.FULL), now + self.account.poll_seconds
                outcome = rounds.run(depth)
                if not outcome.busy:
                    store.release_memory()
                self._report(outcome.problem, outcome.busy, request if outcome.caught_up else -1)
                if now - connected_at > STEADY_SECONDS:
                    self._failures = 0
                if not outcome.busy:
                    seconds = min(next_full - time.monotonic(), outcome.again_in or HOUR)
                    mailbox.wait(session.layout.inbox, seconds, self._wakeup)

    def _back_off(self, error: JunkdError, request: int) -> None:
        # Counted apart, so that an outage neither lengthens nor shortens a rejection's wait.
        if isinstance(error, LoginRejectedError):
            failures = self._rejections = self._rejections + 1
        else:
            failures = self._failures = self._failures + 1
        # Providers end sessions as a matter of course, as when a token expires.
        routine = type(error) is ConnectionLostError and self.connected and failures == 1
        throttled = isinstance(error, ThrottledError)
        self.connected = False
        if not routine:
            self._report(error, False, request)
        deadline = time.monotonic() + backoff_seconds(error, failures)
        while (left := deadline - time.monotonic()) > 0:
            if self._has_new_secret and not throttled:
                self._rejections = 0
                return
            if self._wanted > self.served:
                if not throttled and not isinstance(error, LoginRejectedError):
                    return
                self._report(error, False, self._wanted)  # a retry could lock the account
            self._wakeup.wait(min(left, MINUTE))
            self._beat()

    def _report(self, problem: JunkdError | None, busy: bool, served: int) -> None:
        changed = str(problem) != str(self.problem)
        if changed and problem is not None:
            self._log.error("%s", problem)
        elif changed:
            self._log.info("Working again.")
        news = changed or busy or self.busy or served > self.served
        self.problem, self.busy, self.served = problem, busy, max(served, self.served)
        if news:
            self._on_change()

    def _beat(self) -> None:
        """Called between steps of the work, and before each move."""
        try:
            self._guard()
        except JunkdError:
            self._stopping = True
            self._on_change()  # the supervisor then finds the same, and ends the daemon
        if self._stopping:
            raise _StoppedError
        self._alive_until = time.monotonic() + STALL_SECONDS

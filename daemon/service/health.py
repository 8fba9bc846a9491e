"""Keep each account's health in the store, and tell the user of trouble that lasts."""

import logging
import threading

from junkd.daemon.errors import JunkdError
from junkd.daemon.policy.facts import HOUR
from junkd.daemon.store.store import Store
from junkd.daemon.system import run_command
from junkd.daemon.text import printable

log = logging.getLogger(__name__)

ALERT_SECONDS = HOUR


class Health:
    """It goes by memory where it must, for the trouble may be that the store cannot be written."""

    def __init__(self, store: Store, account: str) -> None:
        self._store, self._account = store, account
        state = store.accounts.find(account)
        self._failing_since = state.failing_since if state else None
        self._alerted = bool(state and state.alerted)
        self._notifying: threading.Thread | None = None

    def check(self, problem: JunkdError | None, command: str | None, now: float) -> None:
        state = self._store.accounts.find(self._account)
        text = printable(str(problem), 1000) if problem else None
        self._failing_since = (self._failing_since or now) if problem else None
        paused_since = state.paused_since if state else None
        since = self._failing_since or paused_since
        if since is None and self._alerted:
            self._alerted = False
            self._notify(command, "recovered", "junkd is working again.")
        elif since is not None and not self._alerted and now - since >= ALERT_SECONDS and command:
            self._alerted = True
            reason = text or f"Filing is paused: {state.pause_reason if state else ''}."
            self._notify(command, "failing" if problem else "paused", reason)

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

    def _notify(self, command: str | None, state: str, message: str) -> None:
        # In the environment and never in the command, so that no shell reads a server's words.
        environment = {
            "JUNKD_ACCOUNT": self._account,
            "JUNKD_STATE": state,
            "JUNKD_MESSAGE": f"{self._account}: {message}",
        }

        def run(command: str) -> None:
            try:
                run_command(command, environment)
            except OSError as error:
                log.error("The notify_command %s. Run it by hand to see why.", error)

        if command:
            self._notifying = threading.Thread(target=run, args=[command], daemon=True)
            self._notifying.start()

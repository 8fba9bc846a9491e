"""The daemon's main loop: signals, systemd, requests from commands, the model and housekeeping."""

import contextlib
import logging
import signal
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial

from junkd.daemon.app import running
from junkd.daemon.app.addon.accounts import with_addon_accounts
from junkd.daemon.app.notices.trouble import Trouble, find_trouble
from junkd.daemon.base.config import Config
from junkd.daemon.base.durations import DAY, MINUTE
from junkd.daemon.base.errors import JunkdError, LoginRejectedError, StateError
from junkd.daemon.base.system import Clock, Wakeup
from junkd.daemon.base.text import counted, printable
from junkd.daemon.engine.model.live_model import LiveModel
from junkd.daemon.engine.model.upkeep import clear_out
from junkd.daemon.engine.parser import Parser
from junkd.daemon.engine.session import Shared
from junkd.daemon.mailboxes.thunderbird import AddonAccount, own_accounts
from junkd.daemon.service import process
from junkd.daemon.service.health import Health, Heartbeat
from junkd.daemon.service.judging import judge_request
from junkd.daemon.service.listener import Listener, StateGuard
from junkd.daemon.service.messenger import Messenger, Notifier
from junkd.daemon.service.trainer import Trainer
from junkd.daemon.service.worker import Worker
from junkd.daemon.store import database
from junkd.daemon.store.store import Store
from junkd.models.evidence import enough_to_file

log = logging.getLogger(__name__)

STOP_SECONDS = 5.0
_GUARD_SECONDS = 1.0


def serve(
    config: Config,
    *,
    once: bool = False,
    reload: Callable[[], Config] | None = None,
    judge_new_mail: bool = True,
    dry_run: Callable[[str], None] | None = None,
    clock: Callable[[], float] | None = None,
) -> bool:
    """Run until stopped or, with `once`, until caught up. Returns False if some work failed."""
    process.map_large_blocks()
    with (
        running.state_lock(config.state_dir),
        contextlib.closing(Listener(config.state_dir)) as listener,
        Store.open(config.state_dir) as store,
        contextlib.closing(Parser()) as parser,
    ):
        store.check_integrity()
        shared = Shared(LiveModel(), parser, clock or Clock(), judge_new_mail, dry_run)
        return _Supervisor(config, store, shared, reload).run(listener, once)


class _Supervisor:
    """Starts a worker for each account, and does the work that belongs to none of them."""

    def __init__(
        self,
        config: Config,
        store: Store,
        shared: Shared,
        reload: Callable[[], Config] | None,
    ) -> None:
        self._config, self._store, self._shared = config, store, shared
        self._reload = reload
        self._guard = StateGuard(config.state_dir)
        self._wakeup = Wakeup()
        self._systemd = process.Systemd()
        self._trainer = Trainer(shared.model, store, self._wakeup.set)
        self._messenger = Messenger(store, shared, self._wakeup.set)
        self._notifier = Notifier(store, self._wakeup.set)
        self._heartbeat = Heartbeat()
        self._workers: list[Worker] = []
        self._retired: list[Worker] = []
        self._health: dict[str, Health] = {}
        self._signals: set[int] = set()
        self._poked = False
        # Requests to catch up are numbered. Once the daemon ends, `_served` is None.
        self._request = 0
        self._served: int | None = 0
        self._progress = threading.Condition()
        self._was_busy = False
        self._announced = False
        self._status = ""
        self._reload_failed = False
        self._pinged_at = 0.0
        self._pruned_at: float | None = None
        self._state_problem: StateError | None = None

    def run(self, listener: Listener, once: bool) -> bool:
        with process.catching_signals(self._signals, self._wakeup):
            self._register_accounts()
            if not once:
                self._note_serving(True)
            self._systemd.send("READY=1")
            try:
                self._start_workers()
                listener.serve(
                    {
                        "look": self._look,
                        "health": self._problems,
                        "settings": lambda _: running.settings_digest(self._config),
                        "catch-up": self._catch_up,
                        "login": self._retry_login,
                        "judge": partial(judge_request, self._config.state_dir, self._shared),
                    }
                )
                while not self._signals & {signal.SIGTERM, signal.SIGINT}:
                    caught_up = self._tick()
                    if caught_up and once:
                        self._note_serving(False)
                        return not any(self._problem(worker) for worker in self._workers)
                    if caught_up and not self._announced:
                        self._announce()
                    self._ping()
                    self._rest(min(self._systemd.watchdog_seconds / 4 or MINUTE, MINUTE))
                if once and signal.SIGINT in self._signals:
                    raise KeyboardInterrupt
                self._note_serving(False)
                return True
            finally:
                self._systemd.send("STOPPING=1")
                self._note_served(None)
                self._stop_workers()
                self._trainer.stop()
                with contextlib.suppress(StateError, OSError, sqlite3.Error):  # only a cache
                    self._guard.check()
                    self._shared.model.save(self._store, at_least=1)
                self._notifier.finish()
                self._heartbeat.finish()

    def _rest(self, seconds: float) -> None:
        """A deleted lock keeps no second daemon out, so even an idle one must soon notice."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if self._wakeup.wait(min(left, _GUARD_SECONDS)):
                return
            self._guard.check()

    def _look(self, _: bytes) -> bytes:
        self._poked = True
        self._wakeup.set()
        return b""

    def _retry_login(self, _: bytes) -> bytes:
        for worker in self._workers:
            worker.retry_login()
        return b""

    def _problems(self, _: bytes) -> bytes:
        return running.encode({w.account.name: self._problem(w) for w in self._workers})

    def _catch_up(self, data: bytes) -> bytes:
        with self._progress:
            request = self._request = self._request + 1
            self._look(data)
            self._progress.wait_for(lambda: self._served is None or self._served >= request)
            return b"" if self._served is None else self._problems(data)

    def _note_served(self, request: int | None) -> None:
        with self._progress:
            self._served = request
            self._progress.notify_all()

    def _tick(self) -> bool:
        """Returns whether everything has caught up."""
        self._guard.check()
        if signal.SIGHUP in self._signals:
            self._signals.discard(signal.SIGHUP)
            self._reload_config()
        self._follow_thunderbird()
        if self._retired and all(worker.join(0) for worker in self._retired):
            self._retired = []
            self._start_workers()
        if poked := self._poked:
            self._poked = False
        request = self._request
        if poked:
            self._wake_workers(request)
        # Read before the trainer looks, so that it has seen every lesson of theirs.
        served = min((worker.served for worker in self._workers), default=-1)
        busy = any(worker.busy for worker in self._workers)
        with self._surviving_state_errors():
            new_model = self._trainer.tend(self._config, accounts_busy=busy)
            if new_model:
                self._wake_workers(request)
            if new_model or (self._was_busy and not busy):
                self._store.release_memory()
                process.release_freed_memory()
            self._was_busy = busy
            self._prune(busy or served < request)
        done = bool(self._state_problem or self._trainer.problem) and not busy
        done = done or (served >= request and self._trainer.settled)
        self._publish_health()
        troubles = self._notify_of_trouble()
        if self._shared.judge_new_mail:  # and not when `undo` or `sweep` only catches up
            done = done and (busy or self._tend_notices(troubles))
            well = (self._health[w.account.name].is_well and not w.stalled for w in self._workers)
            if self._workers and (done or self._announced) and all(well):
                self._heartbeat.beat(self._config.heartbeat_command)
        if done:
            self._note_served(request)
        return done

    def _notify_of_trouble(self) -> list[Trouble]:
        """Returns all the trouble that there is."""
        now, states = self._shared.clock(), [h.state for h in self._health.values() if h.state]
        well = [name for name, health in self._health.items() if health.is_well]
        rejected = [w.account.name for w in self._workers if type(w.problem) is LoginRejectedError]
        troubles = []
        with self._surviving_state_errors(clears=False):
            troubles = list(find_trouble(self._store, states, now))
            self._notifier.tend(self._config, troubles, well, rejected, now)
        return troubles

    def _tend_notices(self, troubles: list[Trouble]) -> bool:
        """Returns whether none is under way."""
        connected = sorted((w for w in self._workers if w.connected), key=lambda w: bool(w.problem))
        urgent = [worker.account.name for worker in self._workers if worker.needs_the_user]
        with self._surviving_state_errors(clears=False):
            working = [w.account for w in connected if not isinstance(w.account, AddonAccount)]
            return self._messenger.tend(self._config, working, troubles, urgent)
        return True

    def _wake_workers(self, request: int) -> None:
        for worker in self._workers:
            worker.wake(request)

    def _note_serving(self, serving: bool) -> None:
        """If this is still set when no daemon runs, `status` knows that one has died."""
        with self._surviving_state_errors(clears=False):
            if self._store.meta.number("serving") != serving:
                with self._store.transaction():
                    self._store.meta.set("serving", int(serving))

    def _announce(self) -> None:
        if any(not self._problem(worker) for worker in self._workers):
            self._announced = True
            junk, not_junk = self._store.examples.counts()
            ready = enough_to_file(junk, not_junk)
            log.info(
                "Watching for new mail, with %d junk and %d good examples.%s",
                junk,
                not_junk,
                "" if ready else " That is too few to file: `junkd status` says what is missing.",
            )

    def _problem(self, worker: Worker) -> JunkdError | None:
        return worker.problem or self._state_problem or self._trainer.problem

    def _publish_health(self) -> None:
        failing = [worker.account.name for worker in self._workers if self._problem(worker)]
        status = f"Watching {counted(len(self._workers), 'account')}"
        if failing:
            status += f"; failing: {printable(', '.join(failing))}"
        elif not self._shared.model.loaded:
            status += "; learning"
        status += "; the changed config was refused" * self._reload_failed
        if status != self._status:
            self._status = status
            self._systemd.send(f"STATUS={status}")
        for worker in self._workers:
            if worker.served >= 0 or worker.connected or self._problem(worker):
                with self._surviving_state_errors(clears=False):
                    self._health[worker.account.name].check(
                        self._problem(worker), self._shared.clock()
                    )

    def _prune(self, busy: bool) -> None:
        now = self._shared.clock()
        if not busy and (self._pruned_at is None or abs(now - self._pruned_at) > DAY):
            self._pruned_at = now
            clear_out(self._store, self._config, now, self._ping)

    def _ping(self) -> None:
        interval, now = self._systemd.watchdog_seconds / 4, time.monotonic()
        stalled = any(worker.stalled for worker in self._workers)
        if interval and now - self._pinged_at >= interval and not stalled:
            self._pinged_at = now
            self._systemd.send("WATCHDOG=1")

    def _reload_config(self) -> None:
        self._systemd.send("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")
        try:
            config = self._reload() if self._reload else self._config
            if config.state_dir != self._config.state_dir:
                raise JunkdError("`state_dir` has changed", "That takes a restart.")
            self._switch_to(config)
            self._reload_failed = False
            log.info("Reloaded the config.")
        except JunkdError as error:
            self._reload_failed = True
            log.error("%s The old config stays in force.", error)
        self._systemd.send("READY=1")

    def _follow_thunderbird(self) -> None:
        """Its accounts come and go with it, and a daemon that had no others ends."""
        with self._surviving_state_errors(clears=False):
            if changed := (config := with_addon_accounts(self._config)) != self._config:
                self._switch_to(config)
            if (changed and not config.accounts) or self._is_in_the_way():
                self._signals.add(signal.SIGTERM)
                self._wakeup.set()

    def _is_in_the_way(self) -> bool:
        """It was started for Thunderbird alone, and the user has since set up their own service."""
        if self._reload is None or own_accounts(self._config):
            return False
        try:
            return bool(own_accounts(self._reload()))
        except JunkdError:
            return False

    def _switch_to(self, config: Config) -> None:
        """No account is served twice: the new workers start when the old ones have ended."""
        self._retired += self._stop_workers()
        self._config, self._workers = config, []
        with self._surviving_state_errors(clears=False):
            self._register_accounts()
        if not self._retired:
            self._start_workers()

    def _register_accounts(self) -> None:
        self._health = {a.name: Health(self._store, a.name) for a in self._config.accounts}
        with self._store.transaction():
            for account in self._config.accounts:
                self._store.accounts.add(account.name, account.source)

    def _start_workers(self) -> None:
        self._workers = [
            Worker(self._config, account, self._shared, self._wakeup.set, self._guard.check)
            for account in self._config.accounts
        ]
        for worker in self._workers:
            worker.start(self._request)

    def _stop_workers(self) -> list[Worker]:
        """Returns those that are still inside a slow call. Leaving them is as safe as a kill."""
        deadline = time.monotonic() + STOP_SECONDS
        for worker in self._workers:
            worker.stop()
        return [w for w in self._workers if not w.join(deadline - time.monotonic())]

    @contextlib.contextmanager
    def _surviving_state_errors(self, *, clears: bool = True) -> Iterator[None]:
        """Note a full disk or a locked database and go on, since both can pass."""
        try:
            with database.reporting(self._config.state_dir):
                yield
        except StateError as error:
            if str(error) != str(self._state_problem):
                log.error("%s", error)
            self._state_problem = error
        else:
            if clears:
                self._state_problem = None

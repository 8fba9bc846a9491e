"""The daemon's main loop: signals, systemd, requests from commands, the model and housekeeping."""

import contextlib
import logging
import signal
import time
from collections.abc import Callable, Iterator

from junkd.daemon.config import Config
from junkd.daemon.engine.session import Shared
from junkd.daemon.errors import JunkdError, StateError
from junkd.daemon.model.live_model import LiveModel
from junkd.daemon.model.parser import Parser
from junkd.daemon.policy.facts import DAY, MINUTE
from junkd.daemon.service import memory
from junkd.daemon.service.control import Listener, state_lock
from junkd.daemon.service.health import Health
from junkd.daemon.service.signals import catching_signals
from junkd.daemon.service.systemd import Notifier
from junkd.daemon.service.trainer import Trainer
from junkd.daemon.service.worker import Worker
from junkd.daemon.store import database, pruning
from junkd.daemon.store.store import Store
from junkd.daemon.system import Clock, Wakeup
from junkd.daemon.text import counted, printable
from junkd.models.evidence import enough_to_file

log = logging.getLogger(__name__)

STOP_SECONDS = 5.0


def serve(
    config: Config,
    *,
    once: bool = False,
    reload: Callable[[], Config] | None = None,
    judge_new_mail: bool = True,
    dry_run: Callable[[str], None] | None = None,
) -> bool:
    """Run until stopped or, with `once`, until caught up. Returns False if some work failed."""
    memory.map_large_blocks()
    with (
        state_lock(config.state_dir),
        Store.open(config.state_dir) as store,
        contextlib.closing(Listener(config.state_dir)) as listener,
        contextlib.closing(Parser()) as parser,
    ):
        store.check_integrity()
        shared = Shared(LiveModel(), parser, Clock(), judge_new_mail, dry_run)
        return _Supervisor(config, store, shared, listener, reload).run(once)


class _Supervisor:
    def __init__(
        self,
        config: Config,
        store: Store,
        shared: Shared,
        listener: Listener,
        reload: Callable[[], Config] | None,
    ) -> None:
        self._config, self._store, self._shared = config, store, shared
        self._listener, self._reload = listener, reload
        self._wakeup = Wakeup()
        self._systemd = Notifier()
        self._trainer = Trainer(shared.model, store, self._wakeup.set)
        self._workers: list[Worker] = []
        self._retired: list[Worker] = []
        self._health: dict[str, Health] = {}
        self._signals: set[int] = set()
        self._request = 0
        self._was_busy = False
        self._announced = False
        self._status = ""
        self._pinged_at = 0.0
        self._pruned_at: float | None = None
        self._state_problem: StateError | None = None

    def run(self, once: bool) -> bool:
        with catching_signals(self._signals, self._wakeup):
            self._register_accounts()
            self._request = self._store.meta.number("requested")
            if not once:
                self._note_serving(True)
            self._systemd.send("READY=1")
            try:
                self._start_workers()
                self._shared.parser.start()
                while not self._signals & {signal.SIGTERM, signal.SIGINT}:
                    caught_up = self._tick()
                    if caught_up and once:
                        self._note_serving(False)
                        return not any(self._problem(worker) for worker in self._workers)
                    if caught_up and not self._announced:
                        self._announce()
                    self._ping()
                    pause = self._systemd.watchdog_seconds / 4 or MINUTE
                    self._wakeup.wait(min(pause, MINUTE), self._listener)
                if once and signal.SIGINT in self._signals:
                    raise KeyboardInterrupt
                self._note_serving(False)
                return True
            finally:
                self._systemd.send("STOPPING=1")
                self._stop_workers()
                with self._surviving_state_errors():
                    self._trainer.close()
                for health in self._health.values():
                    health.finish()

    def _tick(self) -> bool:
        """Returns whether everything has caught up."""
        if signal.SIGHUP in self._signals:
            self._signals.discard(signal.SIGHUP)
            self._reload_config()
        if self._retired and all(worker.join(0) for worker in self._retired):
            self._retired = []
            self._start_workers()
        poked = self._listener.was_poked()
        # Read before the trainer looks, so that it has seen every lesson of theirs.
        served = min((worker.served for worker in self._workers), default=-1)
        busy = any(worker.busy for worker in self._workers)
        with self._surviving_state_errors():
            if poked:
                self._request = self._store.meta.number("requested")
            new_model = self._trainer.tend(self._config, accounts_busy=busy)
            if new_model or poked:
                for worker in self._workers:
                    worker.wake(self._request)
            if new_model or (self._was_busy and not busy):
                memory.release_freed()
            self._was_busy = busy
            self._prune(busy)
        done = bool(self._state_problem or self._trainer.problem) and not busy
        done = done or (served >= self._request and self._trainer.settled)
        with self._surviving_state_errors(clears=False):
            self._publish_health()
            if done and self._store.meta.number("served") < self._request:
                with self._store.transaction():
                    self._store.meta.set("served", self._request)
        return done

    def _note_serving(self, serving: bool) -> None:
        """A mark that outlasts the daemon tells `status` that it has died."""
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
        if status != self._status:
            self._status = status
            self._systemd.send(f"STATUS={status}")
        for worker in self._workers:
            if worker.served >= 0 or worker.connected or self._problem(worker):
                self._health[worker.account.name].check(
                    self._problem(worker), self._config.notify_command, self._shared.clock()
                )

    def _prune(self, busy: bool) -> None:
        now = self._shared.clock()
        if not busy and (self._pruned_at is None or abs(now - self._pruned_at) > DAY):
            self._pruned_at = now
            pruning.prune(self._store, now)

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
            # No account is served twice: the new workers start when the old ones have ended.
            self._retired += self._stop_workers()
            self._config, self._workers = config, []
            with self._surviving_state_errors(clears=False):
                self._register_accounts()
            if not self._retired:
                self._start_workers()
            log.info("Reloaded the config.")
        except JunkdError as error:
            log.error("%s The old config stays in force.", error)
        self._systemd.send("READY=1")

    def _register_accounts(self) -> None:
        self._health = {a.name: Health(self._store, a.name) for a in self._config.accounts}
        with self._store.transaction():
            for account in self._config.accounts:
                self._store.accounts.register(account.name, account.source)

    def _start_workers(self) -> None:
        self._workers = [
            Worker(self._config, account, self._shared, self._wakeup.set)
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
        """A full disk or a locked database passes, so the daemon waits for that."""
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

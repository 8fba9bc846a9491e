"""Keep the daemon's model current."""

import logging
import time
from collections.abc import Callable

from junkd.daemon.base.config import Config
from junkd.daemon.base.durations import MINUTE
from junkd.daemon.base.errors import JunkdError
from junkd.daemon.engine.model.building import wanted_settings
from junkd.daemon.engine.model.live_model import MATURE, LiveModel
from junkd.daemon.policy.facts import Due
from junkd.daemon.service.builder import Builder
from junkd.daemon.store.store import Store

log = logging.getLogger(__name__)

LESSONS_PER_SAVE = 50


class Trainer:
    """Feeds lessons to the live model, and starts a rebuild when one is due."""

    def __init__(self, model: LiveModel, store: Store, wake: Callable[[], None]) -> None:
        self._model, self._store, self._wake = model, store, wake
        model.take_up(store)  # before any account, whose first lessons need the model's opinion
        self._builder: Builder | None = None
        self._needed_since: float | None = None
        self._retry_at = 0.0
        self.problem: JunkdError | None = None
        self.settled = False
        """It has nothing left to learn or build, or has failed to."""

    def tend(self, config: Config, *, accounts_busy: bool) -> bool:
        """Returns whether a new generation was taken up."""
        store, model = self._store, self._model
        self.settled = False
        built = self._builder is not None and self._builder.finished
        is_new = model.take_up(store)
        if built:
            self._collect(is_new)
        if model.catch_up(store):
            self._wake()
        elif self._builder is None:
            self._rebuild_if_needed(config, accounts_busy)
        return is_new

    def stop(self) -> None:
        if self._builder is not None:
            self._builder.stop()

    def _collect(self, loaded: bool) -> None:
        assert self._builder is not None
        failure, self._builder = self._builder.failure, None
        if not failure and not loaded and not self._model.loaded:
            failure = "The new model could not be loaded."
        if failure:
            self._fail(JunkdError("Cannot rebuild the model", failure))
        else:
            self.problem = None

    def _fail(self, problem: JunkdError) -> None:
        if str(problem) != str(self.problem):
            log.error("%s", problem)
        self.problem, self._retry_at = problem, time.monotonic() + MINUTE

    def _rebuild_if_needed(self, config: Config, accounts_busy: bool) -> None:
        store, model, now = self._store, self._model, time.monotonic()
        if now < self._retry_at:
            self.settled = True
            return
        try:
            settings = wanted_settings(store, config)
        except JunkdError as error:
            self._fail(error)
            self.settled = True
            return
        urgent = not model.mature and sum(store.examples.counts()) >= MATURE
        # A first run judges nothing until the model is mature, even if it has a smaller one.
        awaited = urgent and any(
            store.copies.count_due(account.name, Due.LEARN_FOUND) for account in config.accounts
        )
        if not awaited and not model.needs_rebuild(store, settings):
            self._needed_since, self.problem, self.settled = None, None, True
            if not accounts_busy:
                model.save(store, at_least=LESSONS_PER_SAVE)
            return
        self._needed_since = self._needed_since or now
        # While lessons pour in, build only to get a first model or after a long wait.
        if not accounts_busy or urgent or now - self._needed_since > MINUTE:
            self._needed_since = None
            self._builder = Builder(store.state_dir, settings, self._wake)

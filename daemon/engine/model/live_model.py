"""The daemon's one model, which all accounts share and which follows the store's lessons."""

import contextlib
import threading
import time
from collections.abc import Iterator

from junkd.daemon.engine.collapse import shows_in_recall
from junkd.daemon.engine.model import model_file
from junkd.daemon.engine.model.building import is_outgrown, note_recall
from junkd.daemon.engine.model.model_file import MAX_REPLAY, Model
from junkd.daemon.store.store import Store
from junkd.models.filter import Settings, SpamFilter

MATURE = 500
"""A generation built from this many examples can go on judging while the next is built."""

_CATCH_UP_SECONDS = 0.5


class LiveModel:
    """Safe to share between threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._model: Model | None = None
        self._tried_generation = ""
        self._saved_lesson = 0

    @property
    def loaded(self) -> bool:
        return self._model is not None

    @property
    def mature(self) -> bool:
        return self._model is not None and self._model.header.founders >= MATURE

    def usable(self, store: Store) -> bool:
        """False while mail had better wait a moment for the generation that is being built."""
        model = self._model
        if model is None:
            return False
        return self.mature or sum(store.examples.counts()) <= 2 * model.header.founders + 20

    @contextlib.contextmanager
    def borrow(self) -> Iterator[SpamFilter]:
        """Only once `usable` has said yes."""
        with self._lock:
            assert self._model is not None
            yield self._model.filter

    def catch_up(self, store: Store) -> bool:
        """Learn new lessons for a moment. Returns whether some are left."""
        if self._model is None or not 0 < self._model.backlog(store) <= MAX_REPLAY:
            return False
        deadline = time.monotonic() + _CATCH_UP_SECONDS
        while time.monotonic() < deadline:
            with self._lock:
                if not self._model.learn_next(store):
                    if shows_in_recall(store):  # these lessons may have mended it
                        note_recall(store, self._model.filter)
                    return False
            time.sleep(0)  # a thread that waits to judge gets its turn
        return True

    def take_up(self, store: Store) -> bool:
        """Switch to the saved generation if it is a new one."""
        saved = model_file.read_header(store.state_dir)
        if saved is None or saved.generation == self._tried_generation:
            return False
        self._tried_generation = saved.generation
        if (model := model_file.load_caught_up(store)) is None:
            return False
        self._saved_lesson = saved.lesson
        self.adopt(model)
        return True

    def adopt(self, model: Model) -> None:
        with self._lock:
            self._model = model

    def needs_rebuild(self, store: Store, settings: Settings) -> bool:
        with self._lock:
            model = self._model
            if model is None or not model.belongs_to(store):
                return True
            return not self.usable(store) or is_outgrown(model, store, settings)

    def save(self, store: Store, at_least: int) -> None:
        """Save once that many lessons are new, so that no later start need learn them again."""
        with self._lock:
            if self._model and self._model.header.lesson - self._saved_lesson >= at_least:
                self._saved_lesson = self._model.header.lesson
                model_file.save_progress(store, self._model)

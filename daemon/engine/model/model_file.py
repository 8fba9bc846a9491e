"""The saved model: a line of JSON that says what it has learned, then the filter's arrays."""

import contextlib
import math
import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import msgspec

from junkd.daemon.base.private_files import locked
from junkd.daemon.engine.model.stored_mail import DamagedMessageError, Reading, to_mail
from junkd.daemon.store.store import Store
from junkd.models.errors import InvalidInputError
from junkd.models.filter import Example, SpamFilter

MODEL_NAME = "model"
MAX_REPLAY = 500
"""Past this many new lessons, building afresh is better than learning them one by one."""


class Header(msgspec.Struct):
    """What a saved model has learned, and from which database."""

    epoch: str
    generation: str
    founders: int
    """The number of examples that the generation was built from."""
    lesson: int
    """The last lesson that the model has learned."""


@dataclass
class Model:
    """A filter, and how far it has followed the lessons."""

    header: Header
    filter: SpamFilter
    read: Reading = to_mail
    met_damage: bool = False
    """A lesson could not be read, which only a rebuild mends."""

    def backlog(self, store: Store) -> int:
        return store.examples.count_since(self.header.lesson)

    def learn_next(self, store: Store) -> bool:
        """Take in the next lesson from the store, if there is one."""
        change = store.examples.next_change(self.header.lesson)
        if change is None:
            return False
        number, message, label = change
        try:
            key, mail = message.fingerprint, self.read(message)
            if label is None:
                self.filter.unlearn(key, mail)
            else:
                self.filter.learn(Example(key, mail, label.junk, label.evidence))
        except (DamagedMessageError, InvalidInputError):  # or its text is not what was learned
            self.met_damage = True
        self.header.lesson = number
        return True

    def catch_up(self, store: Store, seconds: float = math.inf) -> bool:
        """Take in the new lessons for at most that long. Returns whether that was all of them."""
        deadline = time.monotonic() + seconds
        while self.learn_next(store):
            if time.monotonic() > deadline:
                return False
        return True

    def belongs_to(self, store: Store) -> bool:
        """False after `forget` or `restore`, and if an older database was copied into place."""
        header = self.header
        return header.epoch == store.meta.epoch and header.lesson <= store.examples.last_lesson()


def read_header(state_dir: Path) -> Header | None:
    with contextlib.suppress(OSError, ValueError), (state_dir / MODEL_NAME).open("rb") as file:
        return _header(file)
    return None


def load(store: Store) -> Model | None:
    """None if the file is missing, damaged or outdated: it is a cache, to be built again."""
    path = store.state_dir / MODEL_NAME
    with contextlib.suppress(OSError, ValueError), path.open("rb") as file:
        model = Model(_header(file), SpamFilter.load(file))
        return model if model.belongs_to(store) else None
    return None


def load_caught_up(store: Store, seconds: float | None = None) -> Model | None:
    """The saved model with the lessons since, unless they are so many that a rebuild is due.

    With a time limit, it learns what it can of any number, and saves that for the next caller.
    """
    if (model := load(store)) is None:
        return None
    if seconds is not None:
        if not model.catch_up(store, seconds):
            save_progress(store, model)
    elif model.backlog(store) <= MAX_REPLAY:
        model.catch_up(store)
    return model


def write(state_dir: Path, model: Model) -> None:
    """Call it while holding `writing`."""
    draft = state_dir / f"{MODEL_NAME}.new"
    try:
        with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(msgspec.json.encode(model.header) + b"\n")
            model.filter.save(file)
        draft.replace(state_dir / MODEL_NAME)
    finally:
        draft.unlink(missing_ok=True)


def remove(state_dir: Path) -> None:
    with writing(state_dir):
        for name in (MODEL_NAME, f"{MODEL_NAME}.new"):
            (state_dir / name).unlink(missing_ok=True)


def save_progress(store: Store, model: Model) -> None:
    """Save the lessons learned since loading, unless a newer generation is there or coming."""
    with contextlib.suppress(BlockingIOError), writing(store.state_dir, wait=False):
        saved = read_header(store.state_dir)
        if model.belongs_to(store) and (not saved or saved.generation == model.header.generation):
            write(store.state_dir, model)


def writing(state_dir: Path, *, wait: bool = True) -> contextlib.AbstractContextManager[None]:
    return locked(state_dir / f"{MODEL_NAME}.lock", wait=wait)


def _header(file: BinaryIO) -> Header:
    return msgspec.json.decode(file.readline(1024), type=Header)

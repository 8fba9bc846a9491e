"""Build a new generation of the model from SQLite alone, here or in a child process."""

import logging
import os
import secrets
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec

from junkd.daemon.config import Config
from junkd.daemon.errors import JunkdError
from junkd.daemon.model import model_file
from junkd.daemon.model.history import Reading, held_examples, set_aside, to_mail
from junkd.daemon.model.model_file import Header, Model
from junkd.daemon.model.proof import fill_in_journeys
from junkd.daemon.policy.deafness import FEWEST_EXAMPLES
from junkd.daemon.store import hearing, pruning
from junkd.daemon.store.store import Store
from junkd.daemon.system import how_it_ended
from junkd.models.errors import ModelError
from junkd.models.filter import DEFAULT_TOLERANCE, Settings, SpamFilter

MAX_REPLAY = 500
"""Past this many new lessons, building afresh is better than learning them one by one."""

_TUNED = ("kernel", "C", "gamma", "degree")


def wanted_settings(store: Store, config: Config) -> Settings:
    if config.embeddings and not config.embedding_dir.is_dir():
        raise JunkdError(
            "The config turns embeddings on, but their model is not there",
            "Run `junkd download-embeddings`, or set `embeddings = false`.",
        )
    tuned = msgspec.json.decode(store.meta.text("tuned") or "{}", type=Settings)
    folder = str(config.embedding_dir) if config.embeddings else None
    return msgspec.structs.replace(tuned, embedding_model=folder)


def keep_tuned(store: Store, settings: Settings) -> None:
    tuned = {name: getattr(settings, name) for name in _TUNED}
    with store.transaction():
        store.meta.set("tuned", msgspec.json.encode(tuned).decode())


def build(
    store: Store,
    settings: Settings,
    progress: Callable[[], None] = lambda: None,
    read: Reading = to_mail,
) -> Model:
    pruning.evict_examples(store)
    fill_in_journeys(store)
    damaged: list[str] = []
    with store.frozen():
        header = Header(
            epoch=store.meta.epoch,
            generation=secrets.token_hex(8),
            founders=sum(store.examples.counts()),
            lesson=store.examples.last_lesson(),
        )
        examples = partial(held_examples, store, damaged, read)
        # Not in /tmp, which is often memory.
        built = SpamFilter.build(examples, settings, progress, scratch=store.state_dir)
    set_aside(store, damaged)
    note_reach(store, built)
    return Model(header, built, read)


def note_reach(store: Store, spam_filter: SpamFilter) -> None:
    """Record how much of its own junk the model would file, so that a collapse shows at once."""
    keys = store.examples.junk_keys()
    if len(keys) >= FEWEST_EXAMPLES:
        scores, threshold = spam_filter.held_out_scores(), spam_filter.threshold(DEFAULT_TOLERANCE)
        filed = sum(scores.get(key, threshold) > threshold for key in keys)
        hearing.note_reach(store, filed / len(keys))


def rebuild(store: Store, settings: Settings, progress: Callable[[], None] = lambda: None) -> Model:
    """Safe beside a daemon, which loads the result and learns the lessons that came meanwhile."""
    with model_file.writing(store.state_dir):
        model = build(store, settings, progress)
        model_file.write(store.state_dir, model)
        pruning.drop_withdrawn(store, model.header.lesson)
    return model


def is_outgrown(model: Model, store: Store, settings: Settings) -> bool:
    return (
        model.filter.needs_rebuild
        or model.met_damage
        or model.filter.settings != settings
        or model.backlog(store) > MAX_REPLAY
    )


def current_model(
    store: Store, config: Config, progress: Callable[[], None] = lambda: None
) -> Model:
    """The model with every lesson in it, for a command that has no daemon to keep one."""
    settings = wanted_settings(store, config)
    model = model_file.load(store)
    if model is not None and not is_outgrown(model, store, settings):
        while model.learn_next(store):
            pass
        if not is_outgrown(model, store, settings):
            note_reach(store, model.filter)
            return model
    return rebuild(store, settings, progress)


class Builder:
    """Rebuilds in a child process, which holds up no filing and gives its memory back."""

    def __init__(self, state_dir: Path, settings: Settings, on_exit: Callable[[], None]) -> None:
        self.failure = ""
        self.finished = False
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, state_dir, msgspec.json.encode(settings)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        threading.Thread(target=self._wait, args=[on_exit], daemon=True).start()

    def stop(self) -> None:
        self._process.kill()

    def _wait(self, on_exit: Callable[[], None]) -> None:
        with self._process as process:
            said = process.stderr.read().decode(errors="replace") if process.stderr else ""
            last_words = said.strip().rpartition("\n")[2]
            if status := process.wait():
                self.failure = (
                    last_words if status > 0 and last_words else f"It {how_it_ended(status)}."
                )
            elif said:
                logging.getLogger(__name__).warning("%s", said.strip())
        self.finished = True
        on_exit()


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def _main(state_dir: str, settings: str) -> None:
    os.nice(10)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        with Store.open(Path(state_dir)) as store:
            rebuild(store, msgspec.json.decode(settings, type=Settings))
    except (JunkdError, ModelError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _main(*sys.argv[1:])

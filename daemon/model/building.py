"""Build a new generation of the model from SQLite alone."""

import secrets
from collections.abc import Callable

import msgspec

from junkd.daemon.config import Config
from junkd.daemon.errors import JunkdError
from junkd.daemon.model import model_file
from junkd.daemon.model.history import held_examples
from junkd.daemon.model.model_file import Header, Model
from junkd.daemon.store import pruning
from junkd.daemon.store.store import Store
from junkd.models.filter import Settings, SpamFilter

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


def rebuild(store: Store, settings: Settings, progress: Callable[[], None] = lambda: None) -> Model:
    """Safe beside a daemon, which loads the result and learns the lessons that came meanwhile."""
    with model_file.writing(store.state_dir):
        pruning.evict_examples(store)
        with store.frozen():
            header = Header(
                epoch=store.meta.epoch,
                generation=secrets.token_hex(8),
                founders=sum(store.examples.counts()),
                lesson=store.examples.last_lesson(),
            )
            built = SpamFilter.build(lambda: held_examples(store), settings, progress)
        model = Model(header, built)
        model_file.write(store.state_dir, model)
        pruning.drop_withdrawn(store, header.lesson)
    return model


def is_outgrown(model: Model, store: Store, settings: Settings) -> bool:
    return (
        model.filter.needs_rebuild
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
        if not model.filter.needs_rebuild:
            return model
    return rebuild(store, settings, progress)

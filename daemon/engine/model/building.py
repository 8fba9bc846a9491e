"""Build a new generation of the model from SQLite alone."""

import secrets
from collections.abc import Callable
from functools import partial

import msgspec

from junkd.daemon.base.config import Config
from junkd.daemon.base.errors import JunkdError
from junkd.daemon.engine import collapse
from junkd.daemon.engine.model import model_file
from junkd.daemon.engine.model.model_file import MAX_REPLAY, Header, Model
from junkd.daemon.engine.model.proof import fill_in_journeys
from junkd.daemon.engine.model.stored_mail import Reading, held_examples, set_aside, to_mail
from junkd.daemon.policy.collapse import FEWEST_EXAMPLES
from junkd.daemon.store import pruning
from junkd.daemon.store.store import Store
from junkd.models.filter import DEFAULT_TOLERANCE, Settings, SpamFilter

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
    note_recall(store, built)
    return Model(header, built, read)


def note_recall(store: Store, spam_filter: SpamFilter) -> None:
    """Record how much of its own junk the model would file, so that a collapse shows at once."""
    keys = store.examples.junk_keys()
    if len(keys) >= FEWEST_EXAMPLES:
        scores, threshold = spam_filter.held_out_scores(), spam_filter.threshold(DEFAULT_TOLERANCE)
        filed = sum(scores.get(key, threshold) > threshold for key in keys)
        collapse.record_recall(store, filed / len(keys))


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
    model = model_file.load_caught_up(store)
    if model is None or is_outgrown(model, store, settings):
        return rebuild(store, settings, progress)
    note_recall(store, model.filter)
    return model

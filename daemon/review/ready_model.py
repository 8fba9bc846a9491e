"""A model for a caller that cannot wait for a rebuild."""

import time

from junkd.daemon.config import Config
from junkd.daemon.errors import JunkdError
from junkd.daemon.model import model_file
from junkd.daemon.model.building import wanted_settings
from junkd.daemon.model.history import held_examples
from junkd.daemon.store.store import Store
from junkd.models.filter import SpamFilter

MOST_TO_BUILD = 300

_LEARNING_SECONDS = 1.0


def model_at_hand(store: Store, config: Config) -> SpamFilter:
    """The saved model, however outgrown, with as many new lessons as a moment allows."""
    model = model_file.load(store)
    if model is None:
        if sum(store.examples.counts()) > MOST_TO_BUILD:
            raise JunkdError("The model has to be built again", "Run `junkd retrain`.")
        # Only in memory, since saving would wait for any rebuild that is under way.
        return SpamFilter.build(lambda: held_examples(store), wanted_settings(store, config))
    deadline = time.monotonic() + _LEARNING_SECONDS
    while model.learn_next(store):
        if time.monotonic() > deadline:
            model_file.save_progress(store, model)  # the next delivery goes on from here
            break
    return model.filter

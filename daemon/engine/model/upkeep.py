"""The daily clearing out, after which nothing readable is left of deleted good mail."""

import contextlib
from collections.abc import Callable

from junkd.daemon.base.config import Config
from junkd.daemon.base.durations import DAY
from junkd.daemon.engine.model.proof import fill_in_journeys
from junkd.daemon.engine.model.stored_mail import DamagedMessageError, to_mail
from junkd.daemon.store import backups, forgetting, pruning
from junkd.daemon.store.store import Store

_SECONDS_BETWEEN_SCRUBS = 7 * DAY


def clear_out(store: Store, config: Config, now: float, progress: Callable[[], None]) -> None:
    fill_in_journeys(store)  # while there is a text to take them from
    for fingerprint in pruning.deleted_good_mail(store, [a.name for a in config.accounts], now):
        _erase_text(store, fingerprint)
        progress()
    pruning.prune(store, now)
    backups.remove_old_set_aside(store.state_dir, now)
    # A scrub rewrites the whole database, which is too much for every day.
    waited = abs(now - store.meta.number("scrubbed_at")) >= _SECONDS_BETWEEN_SCRUBS
    if waited and store.meta.number(forgetting.UNSCRUBBED):
        forgetting.scrub(store)
        with store.transaction():
            store.meta.set("scrubbed_at", int(now))


def _erase_text(store: Store, fingerprint: str) -> None:
    with store.transaction():
        if message := store.messages.get(fingerprint):
            imprint = None
            if store.examples.is_in_model(fingerprint):
                with contextlib.suppress(DamagedMessageError):
                    imprint = to_mail(message).imprint()
            store.messages.erase_text(message, imprint)
            store.meta.set(forgetting.UNSCRUBBED, 1)

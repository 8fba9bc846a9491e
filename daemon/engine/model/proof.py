"""Reads a message's proof by what the mailbox has shown of its server."""

from collections.abc import Iterator
from functools import cache, partial

from junkd.daemon.policy.journeys import habits_shown_by, journey_of, server_of
from junkd.daemon.policy.standing import traits_of
from junkd.daemon.store.journeys import save_journey
from junkd.daemon.store.store import Store
from junkd.models.mail.authentication import as_delivered
from junkd.models.mail.extract import Extract
from junkd.models.mail.own_headers import ServerHabits


def as_received(store: Store, message: Extract, account: str | None) -> Extract:
    """A file has no account."""
    return as_delivered(message, lambda: _habits(store, server_of(message), account))


def fill_in_journeys(store: Store) -> None:
    """Learn the server's habits from what an earlier release stored, and renew its traits.

    The extracts stay as they are, since a model may have learned them.
    """
    missing = store.journeys.missing()
    for fingerprint, message in _extracts(store, missing):
        _describe(store, fingerprint, message)
    habits = cache(lambda server: _habits(store, server, None))
    for fingerprint, message in _extracts(store, missing):
        if (received := as_delivered(message, partial(habits, server_of(message)))) is not message:
            _describe(store, fingerprint, received)


def _describe(store: Store, fingerprint: str, message: Extract) -> None:
    with store.transaction():
        save_journey(store.sql, fingerprint, journey_of(message), anew=True)
        store.messages.save_traits(fingerprint, traits_of(message, store.messages))


def _habits(store: Store, server: int, account: str | None) -> ServerHabits:
    return habits_shown_by(store.journeys.witnesses(server, account))


def _extracts(store: Store, fingerprints: list[str]) -> Iterator[tuple[str, Extract]]:
    for stored in filter(None, map(store.messages.get, fingerprints)):
        try:
            yield stored.fingerprint, Extract.from_bytes(stored.extract or b"")
        except ValueError:  # The build sets a damaged one aside.
            continue

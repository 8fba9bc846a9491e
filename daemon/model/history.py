"""Messages and examples, between their stored form and the form that the filter takes."""

from collections.abc import Iterator

from junkd.daemon.config import Config
from junkd.daemon.errors import StateError
from junkd.daemon.store.examples import Label
from junkd.daemon.store.messages import StoredMessage, message_id
from junkd.daemon.store.store import Store
from junkd.models.filter import Example, Mail
from junkd.models.mail.extract import Extract


def to_stored(
    store: Store, fingerprint: str, extract: Extract, dated_at: float, packed: bytes | None = None
) -> StoredMessage:
    """`packed` spares packing an extract that came packed."""
    known_sender = store.messages.is_correspondent(extract.sender, dated_at)
    packed = packed or extract.to_bytes()
    return StoredMessage(
        fingerprint, extract.sender, extract.subject, dated_at, known_sender, packed
    )


def to_mail(message: StoredMessage) -> Mail:
    try:
        return Mail(Extract.from_bytes(message.extract or b""), bool(message.known_sender))
    except ValueError as error:
        shown = message_id(message.fingerprint)
        raise StateError(
            f"The stored text of message {shown} is damaged", f"Run `junkd forget {shown}`."
        ) from error


def to_example(message: StoredMessage, label: Label) -> Example:
    return Example(message.fingerprint, to_mail(message), label.junk, label.evidence)


def held_examples(store: Store) -> Iterator[Example]:
    """In the order of arrival."""
    return (to_example(message, label) for message, label in store.examples.held())


def stored_examples(config: Config) -> list[Example]:
    with Store.read(config.state_dir) as store, store.frozen():
        return list(held_examples(store))

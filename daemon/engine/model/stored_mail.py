"""Messages and examples, between their stored form and the form that the filter takes."""

import contextlib
import logging
import time
from collections.abc import Callable, Iterator, Sequence

from junkd.daemon.base.errors import StateError
from junkd.daemon.engine.model.proof import as_received
from junkd.daemon.policy.journeys import journey_of
from junkd.daemon.policy.lessons import STRONG, Cause, Label
from junkd.daemon.policy.standing import is_subscribed, traits_of
from junkd.daemon.policy.weighing import Lesson, weigh
from junkd.daemon.store.messages import StoredMessage, message_id
from junkd.daemon.store.store import Store
from junkd.models.filter import Example, Mail
from junkd.models.mail.extract import Extract

Reading = Callable[[StoredMessage], Mail]


class DamagedMessageError(StateError):
    """One stored message cannot be read, although the database is sound."""


def to_stored(
    store: Store,
    fingerprint: str,
    extract: Extract,
    dated_at: float,
    packed: bytes | None = None,
    account: str | None = None,
) -> StoredMessage:
    """`packed` spares packing an extract that came packed."""
    if (received := as_received(store, extract, account)) is not extract:
        extract, packed = received, None
    known_sender = store.messages.is_correspondent(extract.sender, dated_at)
    traits = traits_of(extract, store.messages)
    return StoredMessage(
        fingerprint,
        extract.sender,
        extract.subject,
        dated_at,
        known_sender,
        packed or extract.to_bytes(),
        traits.answers is not None,
        traits=traits,
        journey=journey_of(extract),
    )


def to_mail(message: StoredMessage) -> Mail:
    try:
        if message.imprint and not message.extract:
            return Mail.from_imprint(message.imprint)
        extract = Extract.from_bytes(message.extract or b"")
    except ValueError as error:
        shown = message_id(message.fingerprint)
        raise DamagedMessageError(
            f"The stored text of message {shown} is damaged", "`junkd retrain` sets it aside."
        ) from error
    return Mail(extract, bool(message.known_sender), bool(message.answers_user))


def to_example(message: StoredMessage, label: Label) -> Example:
    return Example(message.fingerprint, to_mail(message), label.junk, label.evidence)


def is_whole(message: StoredMessage) -> bool:
    try:
        to_mail(message)
    except DamagedMessageError:
        return False
    return True


def held_examples(
    store: Store, damaged: list[str] | None = None, read: Reading = to_mail
) -> Iterator[Example]:
    """In the order of arrival. Damaged ones are left out, and their fingerprints noted."""
    for message, label in store.examples.held():
        with contextlib.suppress(DamagedMessageError):
            if label is not None:
                yield Example(message.fingerprint, read(message), label.junk, label.evidence)
                continue
        if damaged is not None:
            damaged.append(message.fingerprint)


def damaged_examples(store: Store) -> list[str]:
    return [m.fingerprint for m, label in store.examples.held() if not (label and is_whole(m))]


def set_aside(store: Store, damaged: Sequence[str]) -> None:
    for fingerprint in damaged:
        with store.transaction():
            store.examples.set_aside(fingerprint, time.time())
            store.messages.drop_extract(fingerprint)
        logging.getLogger(__name__).warning(
            "The stored example %s was damaged, and is set aside. The rest are whole.",
            message_id(fingerprint),
        )


def teach_by_command(
    store: Store,
    messages: Sequence[StoredMessage],
    junk: bool,
    now: float,
    cause: Cause = Cause.LEARN,
) -> int:
    """Call it inside a transaction. Returns how many of the lessons were new."""
    label, lessons = Label(junk, STRONG), []
    for message in messages:
        store.messages.save(message, None, now)
        traits = message.traits or traits_of(to_mail(message).extract, store.messages)
        # Saying it again overrules a guess at what the first act meant.
        subscribed = not store.verdicts.get(message.fingerprint) and is_subscribed(
            traits, message.fingerprint, store.verdicts
        )
        lessons.append(Lesson(label, message.sender, subscribed=subscribed))
    return sum(
        store.examples.teach(message.fingerprint, label, cause, None, now, weight)
        for message, weight in zip(messages, weigh(lessons), strict=True)
    )

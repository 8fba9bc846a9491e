"""Turn the lessons that copies are waiting for into examples."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from junkd.daemon.engine.reader import Reader
from junkd.daemon.engine.session import Session
from junkd.daemon.policy import lessons
from junkd.daemon.policy.facts import DAY, VERDICTS_DUE, Copy, Due
from junkd.daemon.policy.lessons import Label
from junkd.daemon.store.messages import message_id

BATCH = 50
"""Small, so that new mail never waits long behind it."""


class Teacher:
    """Each method works through one batch, and returns how many copies that was."""

    def __init__(self, session: Session, reader: Reader) -> None:
        self._session = session
        self._reader = reader

    def teach_verdicts(self) -> int:
        return self._teach(self._due(VERDICTS_DUE), self._label_when_due)

    def teach_first_examples(self) -> int:
        return self._teach(self._due([Due.LEARN_FOUND]), self._label_when_due)

    def teach_handled(self) -> int:
        return self._teach(self._due([Due.LEARN_HANDLED]), self._label_when_due)

    def teach_settled(self) -> int:
        session = self._session
        if not session.config.learn_from_staying:
            return 0
        since = session.now() - session.config.settle_days * DAY
        copies = session.store.copies.staying(session.name, since, self._limit())
        return self._teach(self._reader.readable(copies), self._label_for_staying)

    def has_first_examples_left(self) -> bool:
        return bool(self._due([Due.LEARN_FOUND]))

    def _due(self, kinds: Sequence[Due]) -> list[Copy]:
        copies = self._session.store.copies.due(self._session.name, kinds, self._limit())
        return self._reader.readable(copies)

    def _limit(self) -> int:
        return BATCH + len(self._reader.retries)

    def _label_when_due(self, copy: Copy) -> Label | None:
        return lessons.label_when_due(copy, self._session.role(copy.folder))

    def _label_for_staying(self, copy: Copy) -> Label | None:
        on_arrival = self._session.store.arrivals.decision(copy.id)
        return lessons.label_for_staying(copy, self._session.role(copy.folder), on_arrival)

    def _teach(self, copies: list[Copy], label_of: Callable[[Copy], Label | None]) -> int:
        if not copies:
            return 0
        session, store = self._session, self._session.store
        labels = {copy.id: label for copy in copies if (label := label_of(copy))}
        loaded = self._reader.load([copy for copy in copies if copy.id in labels])
        with store.transaction():
            for copy in copies:
                if copy.id not in labels:
                    store.copies.save(_done(copy))
            for copy, message in loaded:
                label, cause, now = labels[copy.id], lessons.CAUSES[copy.due], session.now()
                store.messages.save(message, session.name, now)
                store.examples.teach(message.fingerprint, label, cause, session.name, now)
                store.copies.save(_done(copy))
        for copy, message in loaded:
            if copy.due in VERDICTS_DUE:
                session.log.info(
                    "Learned that %s from %s is %s.",
                    message_id(message.fingerprint),
                    message.sender or "an unknown sender",
                    "junk" if copy.due is Due.LEARN_JUNK else "not junk",
                )
        return len(copies)


def _done(copy: Copy) -> Copy:
    return replace(copy, due=None, staying_since=None)

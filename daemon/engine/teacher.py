"""Turn the lessons that copies are waiting for into examples."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from junkd.daemon.engine.reader import Reader
from junkd.daemon.engine.session import Session
from junkd.daemon.policy.facts import DAY, GOOD_ROLES, VERDICTS_DUE, Copy, Due, Flag, Origin, Role
from junkd.daemon.policy.settling import lesson_for_staying
from junkd.daemon.store.examples import Cause, Label
from junkd.daemon.store.messages import message_id
from junkd.models.evidence import Evidence

BATCH = 50
"""Small, so that new mail never waits long behind it."""

_CAUSES = {
    Due.LEARN_JUNK: Cause.MOVE,
    Due.LEARN_RESCUE: Cause.MOVE,
    Due.LEARN_FOUND: Cause.FIRST_RUN,
    Due.LEARN_HANDLED: Cause.HANDLED,
    None: Cause.STAYED,
}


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
        if copy.due in VERDICTS_DUE:
            return Label(copy.due is Due.LEARN_JUNK, Evidence.VERDICT)
        in_junk = self._session.role(copy.folder) is Role.JUNK
        if Flag.JUNK in copy.flags and not in_junk:
            return None
        return Label(in_junk, Evidence.FOUND if copy.due is Due.LEARN_FOUND else Evidence.HANDLED)

    def _label_for_staying(self, copy: Copy) -> Label | None:
        role = self._session.role(copy.folder)
        in_junk = role in (Role.JUNK, Role.UNSURE)
        if not in_junk and (role not in GOOD_ROLES or Flag.JUNK in copy.flags):
            return None
        decision = self._session.store.arrivals.decision(copy.id)
        lesson = lesson_for_staying(
            in_junk=in_junk,
            filed_by_junkd=copy.origin is Origin.JUNKD,
            read=Flag.SEEN in copy.flags,
            verdict=decision.verdict if decision else None,
            surely_good=bool(decision and decision.surely_good),
        )
        return Label(*lesson) if lesson else None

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
                label, cause, now = labels[copy.id], _CAUSES[copy.due], session.now()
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

"""Turn the lessons that copies are waiting for into examples."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from junkd.daemon.base.durations import DAY
from junkd.daemon.engine.model.deciding import held_out_score
from junkd.daemon.engine.reader import Reader
from junkd.daemon.engine.session import Session
from junkd.daemon.policy import lessons
from junkd.daemon.policy.facts import GOOD_ROLES, VERDICTS_DUE, Copy, Due, Role
from junkd.daemon.policy.lessons import Cause, Label
from junkd.daemon.policy.standing import (
    is_familiar,
    is_own_device,
    is_subscribed,
    tie_of,
    traits_of,
)
from junkd.daemon.policy.weighing import (
    CLEAR_OUT_SIZE,
    SLIP_SECONDS,
    Lesson,
    Weight,
    Withheld,
    weigh,
)
from junkd.daemon.store.messages import StoredMessage, message_id

BATCH = 50
"""Small, so that new mail never waits long behind it."""

_ACTS = (*VERDICTS_DUE, Due.LEARN_HANDLED)


class Teacher:
    """Each method works through one batch, and returns how many copies that was."""

    def __init__(self, session: Session, reader: Reader) -> None:
        self._session = session
        self._reader = reader

    def teach_verdicts(self) -> int:
        # A large act is weighed in large parts, lest its last few messages pass for a small one.
        due = self._acts(VERDICTS_DUE, 2 * CLEAR_OUT_SIZE)
        part = due if len(due) < 2 * CLEAR_OUT_SIZE else due[:CLEAR_OUT_SIZE]
        return self._teach(part, self._label_when_due)

    def teach_first_examples(self) -> int:
        return self._teach(self._due([Due.LEARN_FOUND]), self._label_when_due)

    def teach_handled(self) -> int:
        return self._teach(self._acts([Due.LEARN_HANDLED]), self._label_when_due)

    def teach_settled(self) -> int:
        session = self._session
        if not session.config.learn_from_staying:
            return 0
        since = session.now() - session.config.settle_days * DAY
        copies = session.store.copies.staying(session.name, since, self._limit())
        return self._teach(self._reader.readable(copies), partial(self._label_for_staying, set()))

    def has_first_examples_left(self) -> bool:
        return bool(self._due([Due.LEARN_FOUND]))

    def waits_for_model(self) -> bool:
        return not self._session.shared.model.loaded and bool(self._due(_ACTS))

    def _acts(self, kinds: Sequence[Due], batch: int = BATCH) -> list[Copy]:
        """Weighing an act takes the model, which an upgrade has to build anew."""
        return self._due(kinds, batch) if self._session.shared.model.loaded else []

    def _due(self, kinds: Sequence[Due], batch: int = BATCH) -> list[Copy]:
        copies = self._session.store.copies.due(self._session.name, kinds, self._limit(batch))
        return self._reader.readable(copies)

    def _limit(self, batch: int = BATCH) -> int:
        return batch + len(self._reader.retries)

    def _label_when_due(self, copy: Copy) -> Label | None:
        said = self._session.store.verdicts.get(copy.fingerprint or "")
        tidied = said is not None and not said[0] and said[1].withheld is not None
        return lessons.label_when_due(copy, self._session.role(copy.folder), tidied=tidied)

    def _label_for_staying(self, in_batch: set[int], copy: Copy) -> Label | None:
        """`in_batch` gathers the senders whose lessons are not stored yet."""
        store, role = self._session.store, self._session.role(copy.folder)
        if store.floods.of(copy.id):
            return None  # the user neither asked for it, nor is it what spam looks like
        sender = store.verdicts.proven_sender_of(copy.fingerprint or "")
        has_taught = sender in in_batch or store.verdicts.has_example(sender)
        on_arrival = store.arrivals.decision(copy.id)
        label = lessons.label_for_staying(copy, role, on_arrival, sender_has_taught=has_taught)
        if label and sender:
            in_batch.add(sender)
        return label

    def _teach(self, copies: list[Copy], label_of: Callable[[Copy], Label | None]) -> int:
        if not copies:
            return 0
        session, store = self._session, self._session.store
        labels = {copy.id: label for copy in copies if (label := label_of(copy))}
        loaded = self._reader.load([copy for copy in copies if copy.id in labels])
        weights = self._weigh(loaded, labels)
        rescued_senders = set()
        with store.transaction():
            for copy in copies:
                if copy.id not in labels:
                    store.copies.save(_done(copy))
            for (copy, message), weight in zip(loaded, weights, strict=True):
                label, cause, now = labels[copy.id], lessons.CAUSES[copy.due], session.now()
                store.messages.save(message, session.name, now)
                store.examples.teach(message.fingerprint, label, cause, session.name, now, weight)
                # Moving tidied mail on to the inbox can still rescue it.
                if weight.withheld is Withheld.TIDYING:
                    copy = replace(copy, was_junk=session.role(copy.folder) is not Role.INBOX)
                elif copy.due is Due.LEARN_RESCUE and weight.stands and message.sender:
                    rescued_senders.add(message.sender)
                role = session.role(copy.folder)
                store.copies.save(lessons.after_lesson(copy, role, session.account.action))
            store.senders.look_again_in_junk(rescued_senders, session.now())
        for (copy, message), weight in zip(loaded, weights, strict=True):
            if copy.due in VERDICTS_DUE:
                session.log.info(
                    "%s that %s from %s is %s.%s",
                    "Noted" if weight.withheld else "Learned",
                    message_id(message.fingerprint),
                    message.sender or "an unknown sender",
                    "junk" if copy.due is Due.LEARN_JUNK else "not junk",
                    f" {weight.withheld.sentence}" if weight.withheld else "",
                )
        return len(copies)

    def _weigh(
        self, loaded: list[tuple[Copy, StoredMessage]], labels: dict[int, Label]
    ) -> list[Weight]:
        """Only what the user did can be ambiguous."""
        if not any(copy.due in _ACTS for copy, _ in loaded):
            return [Weight()] * len(loaded)
        session, verdicts = self._session, self._session.store.verdicts
        together, acts = {message.fingerprint for _, message in loaded}, []
        junked_from = session.store.filings.junked_from(
            [copy.id for copy, _ in loaded if copy.due is Due.LEARN_RESCUE],
            session.now() - SLIP_SECONDS,
        )
        for copy, message in loaded:
            session.beat()
            mail = session.shared.read(message)
            with session.shared.model.borrow() as spam_filter:
                score = held_out_score(spam_filter, message.fingerprint, mail)
            traits = traits_of(mail.extract, session.store.messages)
            written_to = tie_of(mail.extract, session.store.messages) is not None
            flood = session.store.floods.of(copy.id)
            acts.append(
                Lesson(
                    labels[copy.id],
                    message.sender,
                    lessons.meant_for(copy, session.role(copy.folder)),
                    copy.flags,
                    score,
                    familiar=written_to or is_familiar(traits, together, verdicts),
                    bulk=traits.newsletter is not None,
                    subscribed=is_subscribed(traits, message.fingerprint, verdicts),
                    put_back=junked_from.get(copy.id) == copy.folder,
                    takes_back=copy.id in junked_from,
                    own_device=is_own_device(mail.extract, traits),
                    flooded=flood is not None,
                    flood_has_taught=bool(
                        flood and session.store.floods.has_taught(session.name, flood)
                    ),
                )
            )
        return weigh(acts)


def unlearn_folder(session: Session, folder: str, now: float) -> None:
    """Withdraw what a folder taught under its earlier role. Call it inside a transaction."""
    store, account = session.store, session.name
    for fingerprint, junk in store.filings.last_moved_into(account, folder):
        if junk is not None:
            store.examples.take_back(fingerprint, junk, account, now)
        elif (label := store.examples.label(fingerprint)) and not label.junk:
            store.examples.withdraw_weak(fingerprint, Cause.FOLDER_ROLE, account, now)
    for copy in store.copies.live(account, folder):
        label = store.examples.label(copy.fingerprint or "")
        if copy.fingerprint and label and label.junk == (session.role(folder) in GOOD_ROLES):
            store.examples.withdraw_weak(copy.fingerprint, Cause.FOLDER_ROLE, account, now)
        store.copies.save(_done(copy))


def _done(copy: Copy) -> Copy:
    return replace(copy, due=None, staying_since=None)

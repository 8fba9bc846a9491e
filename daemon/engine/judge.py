"""Score the mail that has arrived, and decide what is to be filed."""

from dataclasses import dataclass, field, replace

from junkd.daemon.engine.brake import Brake
from junkd.daemon.engine.mover import Order
from junkd.daemon.engine.reader import Reader
from junkd.daemon.engine.session import Session
from junkd.daemon.model.deciding import Decider
from junkd.daemon.model.history import to_mail
from junkd.daemon.policy import filing
from junkd.daemon.policy.brakes import restore_cutoff
from junkd.daemon.policy.facts import Copy, Due, Origin, Purpose, Role
from junkd.daemon.policy.lessons import HANDLED_FLAGS
from junkd.daemon.policy.verdicts import Reason
from junkd.daemon.store.arrivals import Action, Decision, Place

BATCH = 250
TWIN_SECONDS = 30.0
"""How long a copy waits for its twin to vanish, which would make it a move."""


@dataclass
class Judged:
    count: int = 0
    orders: list[Order] = field(default_factory=list)
    waits_for_burst: bool = False
    waits_for_twin: bool = False


class Judge:
    def __init__(self, session: Session, reader: Reader) -> None:
        self._session = session
        self._reader = reader
        self._decider = Decider(session.config, session.store)
        self._brake = Brake(session)

    def has_work(self) -> bool:
        return bool(self._session.store.copies.due(self._session.name, [Due.JUDGE], 1))

    def judge(self) -> Judged:
        """One batch. A copy stays due until its order is carried out, so no failure drops it."""
        session, store = self._session, self._session.store
        held = self._brake.held()
        due = store.copies.due(
            session.name, [Due.JUDGE], BATCH + len(held) + len(self._reader.retries)
        )
        waiting = {copy.id for copy in due if self._waits_for_twin(copy)}
        ready = self._reader.readable(c for c in due if c.id not in held and c.id not in waiting)
        fresh, restored = self._brake.sort_out_restore(ready)
        judged = Judged(
            count=len(fresh) + restored,
            waits_for_burst=len(fresh) + restored < len(ready),
            waits_for_twin=bool(waiting),
        )
        if not fresh:
            return judged

        session.shared.model.catch_up(store)
        decided = []
        for copy, message in self._reader.load(fresh):
            session.beat()
            mail = to_mail(message)
            with session.shared.model.borrow() as spam_filter:
                decision = self._decider.decide(spam_filter, message.fingerprint, mail)
                ready_to_file = spam_filter.ready or decision.reason is Reason.BLOCK
            decided.append((copy, message, decision, ready_to_file))

        with store.transaction():
            for copy, message, decision, _ in decided:
                store.messages.save(message, session.name, session.now())
                store.arrivals.record(
                    session.name, copy, self._place(copy), decision, session.now()
                )
            paused = self._brake.update(len(decided))
            for copy, message, decision, ready_to_file in decided:
                outcome = self._choose(copy, decision, paused) if ready_to_file else Action.LEFT
                if isinstance(outcome, Purpose):
                    judged.orders.append(Order(copy, outcome, message.sender))
                    store.copies.save(copy)
                    continue
                store.arrivals.set_action(copy.id, self._place(copy), outcome)
                store.copies.save(copy if outcome is Action.HELD else self._left(copy))
        return judged

    def _waits_for_twin(self, copy: Copy) -> bool:
        return (
            copy.origin is Origin.COPIED and abs(self._session.now() - copy.seen_at) < TWIN_SECONDS
        )

    def _place(self, copy: Copy) -> Place:
        return Place.JUNK if self._session.role(copy.folder) is Role.JUNK else Place.INBOX

    def _choose(self, copy: Copy, decision: Decision, paused: bool) -> Purpose | Action:
        session = self._session
        role = session.role(copy.folder)
        predates_restore = self._predates_restore(copy)
        if role is Role.JUNK:
            returns = filing.should_return(copy, decision.surely_good, session.account)
            return Purpose.RETURN if returns and not predates_restore else Action.LEFT
        purpose = filing.purpose_in_inbox(decision.verdict, session.account)
        if purpose is None or role is not Role.INBOX:
            return Action.LEFT
        rescued = session.store.examples.was_rescued(copy.fingerprint or "")
        if rescued or predates_restore or not filing.is_untouched(copy):
            return Action.NOT_NEW
        if session.account.action == "watch":
            return Action.WATCHED
        return Action.HELD if paused and decision.reason is Reason.MODEL else purpose

    def _predates_restore(self, copy: Copy) -> bool:
        """A restored database does not know what the user has decided since its backup."""
        store = self._session.store
        if not (restored_at := store.meta.number("restored_at")):
            return False
        # What was delivered before the first scan is in the backup, unless it has only just come.
        first_scan_at = store.accounts.get(self._session.name).first_scan_at or 0
        by_header = restore_cutoff(first_scan_at) <= (copy.delivered_at or 0) < restored_at
        return by_header or copy.received_at < restored_at

    def _left(self, copy: Copy) -> Copy:
        handled = copy.flags & HANDLED_FLAGS and self._place(copy) is Place.INBOX
        return replace(copy, due=Due.LEARN_HANDLED if handled else None)

"""Score the mail that has arrived, and ask the policy what becomes of it."""

from dataclasses import dataclass, field, replace

from junkd.daemon.base.text import counted
from junkd.daemon.engine.duty import Duty
from junkd.daemon.engine.model.deciding import Decider
from junkd.daemon.engine.mover import Order
from junkd.daemon.engine.reader import Reader
from junkd.daemon.engine.session import Session
from junkd.daemon.policy import brakes, filing, floods, old_mail
from junkd.daemon.policy.facts import Copy, Due, Origin, Purpose, Role
from junkd.daemon.policy.filing import Action, Place
from junkd.daemon.policy.verdicts import Decision

BATCH = 250

_BURST_POLL_SECONDS = 0.25


@dataclass
class Judged:
    """What came of one batch."""

    count: int = 0
    orders: list[Order] = field(default_factory=list)
    again_in: float | None = None
    """Set if some mail has to wait, for that many seconds."""


class Judge:
    """A copy stays due until its order is carried out, so no failure drops it."""

    def __init__(self, session: Session, reader: Reader, duty: Duty) -> None:
        self._session = session
        self._reader = reader
        self._duty = duty
        self._decider = Decider(session.config, session.store)

    def has_work(self) -> bool:
        return bool(self._session.store.copies.due(self._session.name, [Due.JUDGE], 1))

    def judge(self) -> Judged:
        session, store, model = self._session, self._session.store, self._session.shared.model
        held = self._held()
        due = store.copies.due(
            session.name, [Due.JUDGE], BATCH + len(held) + len(self._reader.retries)
        )
        waits = {c.id: self._duty.seconds_to_wait(c.seen_at) for c in due if c.id not in held}
        ready = self._reader.readable(copy for copy in due if waits.get(copy.id) == 0)
        fresh, restored = self._sort_out_burst(ready)
        judged = Judged(len(fresh) + restored, [], min(filter(None, waits.values()), default=None))
        if judged.count < len(ready):
            judged.again_in = _BURST_POLL_SECONDS
        if not fresh:
            return judged

        model.catch_up(store)
        decided = []
        for copy, message in self._reader.load(fresh):
            session.beat()
            mail = session.shared.read(message)
            with model.borrow() as spam_filter:
                decision = self._decider.decide(spam_filter, message.fingerprint, mail)
                decided.append((copy, message, decision, spam_filter.ready))

        with store.transaction():
            for copy, message, decision, _ in decided:
                store.messages.save(message, session.name, session.now())
                store.arrivals.record(
                    session.name, copy, self._place(copy), decision, session.now()
                )
            self._note_flood()
            paused = self._update_brake(len(decided))
            for copy, message, decision, model_ready in decided:
                choice = self._choose(copy, decision, model_ready, paused)
                if isinstance(choice, Purpose):
                    judged.orders.append(Order(copy, choice, message.sender))
                else:
                    store.arrivals.set_action(copy.id, self._place(copy), choice)
                    if choice is not Action.HELD:
                        copy = filing.after_being_left(copy, session.role(copy.folder), decision)
                store.copies.save(copy)
        return judged

    def _place(self, copy: Copy) -> Place:
        return filing.place_of(self._session.role(copy.folder))

    def _choose(
        self, copy: Copy, decision: Decision, model_ready: bool, paused: bool
    ) -> Purpose | Action:
        session, store = self._session, self._session.store
        role, restored_at = session.role(copy.folder), store.meta.number("restored_at")
        first_scan_at = store.accounts.get(session.name).first_scan_at or 0
        return filing.choose(
            copy,
            role,
            decision,
            session.account,
            model_ready=model_ready,
            rescued=store.examples.was_rescued(copy.fingerprint or ""),
            predates_restore=old_mail.predates_restore(copy, first_scan_at, restored_at),
            paused=paused,
        )

    def _held(self) -> set[int]:
        """The copies that must wait until filing resumes."""
        session, store = self._session, self._session.store
        if store.accounts.get(session.name).paused_since is None:
            return set()
        if session.config.brakes:
            return store.arrivals.held(session.name)
        with store.transaction():
            store.accounts.resume(session.name)
        return set()

    def _note_flood(self) -> None:
        session, store, now = self._session, self._session.store, self._session.now()
        since = now - floods.WINDOW_SECONDS - floods.MARGIN_SECONDS
        recent = store.floods.recent(session.name, since)
        if not floods.flooded(recent, earlier=0):  # spares the count
            return
        earlier = store.floods.count_arrivals(session.name, since - floods.USUAL_SECONDS, since)
        if flooded := floods.flooded(recent, earlier):
            noticed_at = next((each.flood for each in flooded if each.flood), None)
            store.floods.add([each for each in flooded if not each.flood], noticed_at or now)
            if noticed_at is None:
                session.log.warning("A flood of mail from strangers may be burying a real alert.")

    def _update_brake(self, just_arrived: int) -> bool:
        """Pause or resume by the latest arrivals, and return whether filing is paused."""
        session, store = self._session, self._session.store
        if not session.config.brakes:
            return False
        state, window = store.accounts.get(session.name), max(brakes.WINDOW, just_arrived)
        arrivals = store.arrivals.latest(session.name, brakes.HISTORY + window)
        if state.paused_since is not None:
            verdicts = store.arrivals.verdicts_on_wave(session.name, state.brake_from)
            if not brakes.may_resume(arrivals, window, state.brake_from, verdicts):
                return True
            store.accounts.resume(session.name)
            session.log.info("The wave was spam, so filing resumes.")
        elif pause := brakes.pause_for(arrivals, window, state.brake_from):
            store.accounts.update(
                session.name,
                pause_reason=pause.reason,
                paused_since=session.now(),
                brake_from=pause.after,
            )
            session.log.warning(
                "Filing is paused: %s. `junkd resume` files them now.", pause.reason
            )
            return True
        return False

    def _sort_out_burst(self, copies: list[Copy]) -> tuple[list[Copy], int]:
        """Return the copies to judge now, and how many were set aside as a burst of old mail."""
        session, store, now = self._session, self._session.store, self._session.now()
        if not copies or not session.config.brakes:
            return copies, 0
        cutoff = old_mail.cutoff(min(store.accounts.get(session.name).first_scan_at or 0, now))
        inboxes = [name for name, role in session.layout.roles.items() if role is Role.INBOX]
        late = {
            c.id: c for c in copies if c.folder in inboxes and (c.delivered_at or cutoff) < cutoff
        }
        if not late:
            return copies, 0
        others = [copy for copy in copies if copy.id not in late]
        first_at = min(copy.seen_at for copy in late.values())
        count, last_at = store.copies.arrived_late(
            session.name, inboxes, first_at - old_mail.BURST_SECONDS, cutoff
        )
        if count < old_mail.BURST_SIZE:
            wait = old_mail.burst_may_follow(len(late), first_at, last_at, now)
            return (others if wait else copies), 0
        with store.transaction():
            for copy in late.values():
                store.copies.save(replace(copy, origin=Origin.OLD, due=None))
        session.log.info(
            "Left %s alone: old mail in such numbers is a restore or a first sync.",
            counted(len(late), "message"),
        )
        return others, len(late)

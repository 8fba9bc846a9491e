"""Apply the planner's brakes to one account."""

from dataclasses import replace

from junkd.daemon.engine.session import Session
from junkd.daemon.policy import brakes
from junkd.daemon.policy.facts import Copy, Origin, Role
from junkd.daemon.text import counted


class Brake:
    def __init__(self, session: Session) -> None:
        self._session = session

    def held(self) -> set[int]:
        """The copies that must wait until filing resumes."""
        session, store = self._session, self._session.store
        if store.accounts.get(session.name).paused_since is None:
            return set()
        if session.config.brakes:
            return store.arrivals.held(session.name)
        with store.transaction():
            store.accounts.resume(session.name)
        return set()

    def update(self, just_arrived: int) -> bool:
        """Pause or resume by the latest arrivals, and return whether filing is paused."""
        session, store = self._session, self._session.store
        if not session.config.brakes:
            return False
        state = store.accounts.get(session.name)
        window = max(brakes.WINDOW, just_arrived)
        arrivals = store.arrivals.latest(session.name, brakes.HISTORY + window)
        recent = [junk for number, junk in arrivals[-window:] if number > state.brake_from]
        # What came during a pause must not pass for usual.
        before = arrivals[:-window]
        if state.paused_since is not None:
            before = [arrival for arrival in before if arrival[0] <= state.brake_from]
        usual = brakes.usual_share([junk for _, junk in before])

        if state.paused_since is not None:
            if not recent or not brakes.is_calm(recent, usual):
                return True
            store.accounts.resume(session.name)
            session.log.info("Arrivals are normal again, so filing resumes.")
        elif brakes.is_unusual(recent, usual) and not brakes.is_calm(recent, usual):
            reason = (
                f"{sum(recent)} of the last {len(recent)} arrivals look like junk, "
                f"where about {usual:.0%} is usual"
            )
            store.accounts.update(
                session.name,
                pause_reason=reason,
                paused_since=session.now(),
                brake_from=arrivals[-len(recent)][0] - 1,
            )
            session.log.warning("Filing is paused: %s. `junkd resume` files them now.", reason)
            return True
        return False

    def sort_out_restore(self, copies: list[Copy]) -> tuple[list[Copy], int]:
        """Return the copies to judge now, and how many were set aside as a restore."""
        session, store = self._session, self._session.store
        if not copies or not session.config.brakes:
            return copies, 0
        first_scan_at = store.accounts.get(session.name).first_scan_at or 0
        cutoff = brakes.restore_cutoff(min(first_scan_at, session.now()))
        inboxes = [name for name, role in session.layout.roles.items() if role is Role.INBOX]
        late = {
            c.id: c for c in copies if c.folder in inboxes and (c.delivered_at or cutoff) < cutoff
        }
        if not late:
            return copies, 0
        others = [copy for copy in copies if copy.id not in late]
        first_at, now = min(copy.seen_at for copy in late.values()), session.now()
        count, last_at = store.copies.arrived_late(
            session.name, inboxes, first_at - brakes.RESTORE_SECONDS, cutoff
        )
        if count < brakes.RESTORE_SIZE:
            flowing = abs(now - last_at) < brakes.restore_gap(len(late))
            return (others if flowing and now - first_at < brakes.RESTORE_SECONDS else copies), 0
        with store.transaction():
            for copy in late.values():
                store.copies.save(replace(copy, origin=Origin.OLD, due=None))
        session.log.info(
            "Left %s alone: old mail in such numbers is a restore or a first sync.",
            counted(len(late), "message"),
        )
        return others, len(late)

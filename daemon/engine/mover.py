"""The only place that changes a mailbox: commit the intent, move, and let a look confirm it."""

from dataclasses import dataclass, replace
from itertools import groupby

from junkd.daemon.engine.session import Session
from junkd.daemon.policy.facts import Copy, Due, Flag, Purpose
from junkd.daemon.policy.filing import Action, Place
from junkd.daemon.store.filings import Filing
from junkd.daemon.store.messages import message_id

_ACTIONS = {
    Purpose.JUNK: (Place.INBOX, Action.FILED),
    Purpose.UNSURE: (Place.INBOX, Action.SET_ASIDE),
    Purpose.FLAG: (Place.INBOX, Action.FLAGGED),
    Purpose.RETURN: (Place.JUNK, Action.RETURNED),
    Purpose.SWEEP: (Place.SWEEP, Action.SWEPT),
}


@dataclass(frozen=True)
class Order:
    """A copy that is to be moved or flagged."""

    copy: Copy
    purpose: Purpose
    sender: str
    request: Filing | None = None
    """Set where a command asked for it."""

    def __str__(self) -> str:
        return (
            f"{message_id(self.copy.fingerprint or '')} from {self.sender or 'an unknown sender'}"
        )


class Mover:
    """Carries out orders. In a dry run it only tells of them."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def requested(self) -> list[Order]:
        """What `undo` and `sweep` have asked for, as far as it is still there."""
        store = self._session.store
        orders = []
        for filing in store.filings.requested(self._session.name):
            copy = store.copies.get(filing.copy_id)
            if copy and copy.gone_at is None and copy.folder == filing.source:
                message = store.messages.get(filing.fingerprint)
                orders.append(
                    Order(copy, filing.purpose, message.sender if message else "", filing)
                )
            else:
                with store.transaction():
                    store.filings.cancel(filing.id)
        return orders

    def carry_out(self, orders: list[Order]) -> None:
        def route(order: Order) -> tuple[str, Purpose, str]:
            return order.copy.folder, order.purpose, order.request.target if order.request else ""

        for (source, purpose, wanted), group in groupby(sorted(orders, key=route), key=route):
            self._session.beat()
            if self._session.shared.dry_run:
                self._pretend(list(group))
            elif purpose is Purpose.FLAG or wanted == source:
                self._flag(list(group), source, on=purpose is Purpose.FLAG)
            else:
                self._move(list(group), source, self._target(purpose, wanted))

    def mark(self) -> int:
        """Mark filed mail as read, or undo that. Returns how many copies were waiting."""
        session, store = self._session, self._session.store
        copies = store.copies.due(session.name, [Due.MARK_READ, Due.MARK_UNREAD])
        live = [copy for copy in copies if copy.gone_at is None and not session.shared.dry_run]
        for folder, due in {(copy.folder, copy.due) for copy in live}:
            uids = [copy.uid for copy in live if (copy.folder, copy.due) == (folder, due)]
            session.mailbox.set_flag(folder, uids, Flag.SEEN, on=due is Due.MARK_READ)
        if copies:
            with store.transaction():
                for copy in copies:
                    store.copies.save(replace(copy, due=None))
        return len(copies)

    def _target(self, purpose: Purpose, wanted: str) -> str:
        session, layout = self._session, self._session.layout
        if purpose is Purpose.JUNK:
            if layout.junk is None:
                raise session.missing_folder("Junk")
            return layout.junk
        if purpose in (Purpose.RETURN, Purpose.UNDO):
            return wanted if wanted in layout.roles else layout.inbox
        name = wanted or session.account.folders.unsure or ""
        if (folder := layout.find(name)) is None:
            folder = session.mailbox.create_folder(name)
            session.find_folders()
        return folder

    def _move(self, orders: list[Order], source: str, target: str) -> None:
        session, store = self._session, self._session.store
        receipt = session.mailbox.prepare_move(source, target)
        with store.transaction(durable=True):
            filings = [self._open_filing(order, target) for order in orders]
            for order, filing_id in zip(orders, filings, strict=True):
                store.filings.intend(filing_id, target, receipt, session.now())
                store.copies.save(replace(order.copy, due=None))
        uids, receipt = session.mailbox.move(
            source, [o.copy.uid for o in orders], target, receipt, orders[0].purpose
        )
        moved = set(uids)
        with store.transaction():
            for order, filing_id in zip(orders, filings, strict=True):
                if order.copy.uid in moved:
                    store.filings.intend(filing_id, target, receipt, session.now())
                    self._note_done(order, filing_id, "sent")
                else:
                    store.filings.cancel(filing_id)
        for order in orders:
            if order.copy.uid in moved:
                session.log.info("Moved %s to %s.", order, target)

    def _flag(self, orders: list[Order], folder: str, *, on: bool) -> None:
        session, store = self._session, self._session.store
        held = session.mailbox.set_flag(folder, [o.copy.uid for o in orders], Flag.JUNK, on=on)
        with store.transaction():
            for order in orders:
                flags = order.copy.flags | Flag.JUNK if on else order.copy.flags & ~Flag.JUNK
                if held or not on:
                    store.copies.save(replace(order.copy, flags=flags, was_junk=on, due=None))
                    self._note_done(order, self._open_filing(order, folder), "done")
                    session.log.info("%s %s.", "Flagged" if on else "Took the flag off", order)
                else:
                    store.copies.save(replace(order.copy, due=None))
                    store.arrivals.set_action(order.copy.id, Place.INBOX, Action.WATCHED)
        if on and not held:
            session.warn_once(
                f'{folder} cannot hold the flag $Junk, so it is only watched. Use action = "move".'
            )

    def _pretend(self, orders: list[Order]) -> None:
        session, store = self._session, self._session.store
        assert session.shared.dry_run is not None
        for order in orders:
            target = {
                Purpose.JUNK: session.layout.junk or "Junk",
                Purpose.UNSURE: session.account.folders.unsure,
            }.get(order.purpose, order.request.target if order.request else session.layout.inbox)
            what = "flag {}" if order.purpose is Purpose.FLAG else "move {} to {}"
            session.shared.dry_run(f"{session.name}: would {what.format(order, target)}")
            with store.transaction():
                store.copies.save(replace(order.copy, due=None))
                if order.request:
                    store.filings.cancel(order.request.id)

    def _open_filing(self, order: Order, target: str) -> int:
        session = self._session
        if order.request is not None:
            return order.request.id
        filings = session.store.filings
        return filings.request(session.name, order.copy, order.purpose, target, session.now())

    def _note_done(self, order: Order, filing_id: int, state: str) -> None:
        self._session.store.filings.set_state(filing_id, state)
        if order.purpose in _ACTIONS:
            self._session.store.arrivals.set_action(order.copy.id, *_ACTIONS[order.purpose])

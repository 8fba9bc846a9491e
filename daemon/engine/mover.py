"""The only place that changes a mailbox: commit the intent, move, and let a look confirm it."""

from dataclasses import dataclass, replace
from itertools import groupby

from junkd.daemon.base.errors import ConnectionLostError, MailboxError
from junkd.daemon.engine.duty import Duty
from junkd.daemon.engine.session import Session
from junkd.daemon.policy.facts import (
    ASKED_FOR,
    FOLLOWS_DUE,
    GOOD_ROLES,
    UNTRACKED_ROLES,
    Copy,
    Due,
    Flag,
    Purpose,
)
from junkd.daemon.policy.filing import ACTIONS, Action, Place
from junkd.daemon.policy.lessons import FOLLOW_SECONDS
from junkd.daemon.store.filings import Filing
from junkd.daemon.store.messages import message_id

_MARKINGS = (Due.MARK_READ, Due.MARK_UNREAD, Due.UNFLAG, Due.FLAG_AGAIN)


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

    def __init__(self, session: Session, duty: Duty) -> None:
        self._session = session
        self._duty = duty
        self._old_keywords_tried = False

    def requested(self) -> list[Order]:
        """What `undo` and `sweep` have asked for, as far as it is still there."""
        store = self._session.store
        orders = []
        for filing in store.filings.requested(self._session.name):
            copy = store.copies.get(filing.copy_id)
            if copy and copy.gone_at is None and copy.folder == filing.source:
                orders.append(Order(copy, filing.purpose, self._sender(copy.fingerprint), filing))
            else:
                with store.transaction():
                    store.filings.cancel(filing.id)
        return orders

    def following(self) -> tuple[list[Order], float | None]:
        """The moves that the user's marks call for, and how long until more of them are due."""
        session, orders, waits = self._session, [], []
        for copy in session.store.copies.due(session.name, FOLLOWS_DUE):
            marked_at = copy.marked_at or 0
            left = FOLLOW_SECONDS - abs(session.now() - marked_at)
            if copy.gone_at is not None:
                continue
            if (wait := max(left, self._duty.seconds_to_wait(marked_at))) > 0:
                waits.append(wait)
            else:
                orders.append(Order(copy, Purpose(copy.due or ""), self._sender(copy.fingerprint)))
        return orders, min(waits, default=None)

    def _sender(self, fingerprint: str | None) -> str:
        message = self._session.store.messages.get(fingerprint or "")
        return message.sender if message else ""

    def carry_out(self, orders: list[Order]) -> None:
        def route(order: Order) -> tuple[str, Purpose, str]:
            return order.copy.folder, order.purpose, order.request.target if order.request else ""

        for (source, purpose, wanted), group in groupby(sorted(orders, key=route), key=route):
            self._session.beat()
            if self._session.shared.dry_run:
                self._pretend(list(group))
            elif purpose is Purpose.FLAG:
                self._flag(list(group), source)
            elif wanted == source:
                self._undo_flag(list(group), source)
            else:
                self._move(list(group), source, self._target(purpose, wanted))

    def mark(self) -> int:
        """Set and clear the flags that filings and rescues call for. Returns on how many copies."""
        session, store = self._session, self._session.store
        copies = store.copies.due(session.name, _MARKINGS)
        live = [copy for copy in copies if copy.gone_at is None and not session.shared.dry_run]
        for folder, due in {(copy.folder, copy.due) for copy in live}:
            group = [copy for copy in live if (copy.folder, copy.due) == (folder, due)]
            if due is Due.UNFLAG:
                self._unflag(folder, group)
            elif due is Due.FLAG_AGAIN:
                flagged = self._mark_junk(folder, group)
                with store.transaction():
                    for copy in flagged:
                        store.copies.save(copy)
            else:
                uids = [copy.uid for copy in group]
                session.mailbox.set_flag(folder, uids, Flag.SEEN, on=due is Due.MARK_READ)
        if copies:
            with store.transaction():
                for copy in copies:
                    store.copies.clear_due(copy.id)
        return len(copies)

    def remove_old_keywords(self) -> None:
        """Once for each account. Thunderbird took rescued mail that had them for spam."""
        session, store = self._session, self._session.store
        key = f"old-keywords-removed:{session.name}"
        if self._old_keywords_tried or session.shared.dry_run or store.meta.number(key):
            return
        self._old_keywords_tried = complete = True
        for folder, role in session.layout.roles.items():
            session.beat()
            try:
                uids = (
                    session.mailbox.remove_old_keywords(folder)
                    if role not in UNTRACKED_ROLES
                    else []
                )
                if uids and role in GOOD_ROLES:
                    copies = store.copies.live(session.name, folder, uids)
                    good = [c for c in copies if not c.was_junk and Flag.JUNK not in c.flags]
                    self._mark_good(folder, good)
            except ConnectionLostError:
                raise
            except MailboxError as error:  # it is tried again with the next connection
                session.warn_once(str(error))
                complete = False
        with store.transaction():
            store.meta.set(key, int(complete))

    def _mark_junk(self, folder: str, copies: list[Copy]) -> list[Copy]:
        """Returns them with their new flags, or none if the folder cannot hold the flag."""
        mailbox = self._session.mailbox
        if not mailbox.set_flag(folder, [c.uid for c in copies], Flag.JUNK, on=True):
            return []
        # A filter's "not junk" would hide the flag in its client.
        if passed := [c.uid for c in copies if Flag.NOT_JUNK in c.flags]:
            mailbox.set_flag(folder, passed, Flag.NOT_JUNK, on=False)
        return [replace(c, flags=c.flags & ~Flag.NOT_JUNK | Flag.JUNK) for c in copies]

    def _unflag(self, folder: str, copies: list[Copy]) -> None:
        self._session.mailbox.set_flag(folder, [c.uid for c in copies], Flag.JUNK, on=False)
        self._mark_good(folder, [replace(c, flags=c.flags & ~Flag.JUNK) for c in copies])

    def _mark_good(self, folder: str, copies: list[Copy]) -> None:
        """Thunderbird remembers a junk keyword that has been removed, until it sees this one."""
        session = self._session
        held = session.mailbox.set_flag(folder, [c.uid for c in copies], Flag.NOT_JUNK, on=True)
        with session.store.transaction():  # stored now, or the next look takes it for the user's
            for copy in copies:
                flags = copy.flags | Flag.NOT_JUNK if held else copy.flags
                session.store.copies.save(replace(copy, flags=flags))

    def _target(self, purpose: Purpose, wanted: str) -> str:
        session, layout = self._session, self._session.layout
        if purpose in (Purpose.JUNK, Purpose.FOLLOW_JUNK):
            if layout.junk is None:
                raise session.missing_folder("Junk")
            return layout.junk
        if purpose in (Purpose.RETURN, Purpose.UNDO, Purpose.FOLLOW_RESCUE):
            return wanted if wanted in layout.roles else layout.inbox
        name = wanted or session.account.folders.unsure or ""
        if (folder := layout.find(name)) is None:
            folder = session.mailbox.create_folder(name)
            session.find_folders()
        return folder

    def _move(self, orders: list[Order], source: str, target: str) -> None:
        session, store = self._session, self._session.store
        ready, receipt = session.mailbox.prepare_move(source, [o.copy.uid for o in orders], target)
        orders = [order for order in orders if order.copy.uid in ready]
        if orders[0].purpose not in ASKED_FOR and not self._duty.may_file():
            return
        with store.transaction(durable=True):
            filings = [self._open_filing(order, target) for order in orders]
            for order, filing_id in zip(orders, filings, strict=True):
                store.filings.intend(filing_id, target, receipt, session.now())
                store.copies.save(replace(order.copy, due=None))
        uids, receipt = session.mailbox.move(source, ready, target, receipt)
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

    def _undo_flag(self, orders: list[Order], folder: str) -> None:
        session = self._session
        self._unflag(folder, [replace(order.copy, was_junk=False, due=None) for order in orders])
        with session.store.transaction():
            for order in orders:
                self._note_done(order, self._open_filing(order, folder), "done")
                session.log.info("Took the flag off %s.", order)

    def _flag(self, orders: list[Order], folder: str) -> None:
        session, store = self._session, self._session.store
        flagged = {copy.id: copy for copy in self._mark_junk(folder, [o.copy for o in orders])}
        with store.transaction():
            for order in orders:
                if copy := flagged.get(order.copy.id):
                    now = session.now()
                    store.copies.save(replace(copy, was_junk=True, marked_at=now, due=None))
                    self._note_done(order, self._open_filing(order, folder), "done")
                    session.log.info("Flagged %s.", order)
                else:
                    store.copies.save(replace(order.copy, due=None))
                    store.arrivals.set_action(order.copy.id, Place.INBOX, Action.WATCHED)
        if not flagged:
            session.warn_once(
                f'{folder} cannot hold the flag $Junk, so it is only watched. Use action = "move".'
            )

    def _pretend(self, orders: list[Order]) -> None:
        session, store = self._session, self._session.store
        assert session.shared.dry_run is not None
        for order in orders:
            target = {
                Purpose.JUNK: session.layout.junk or "Junk",
                Purpose.FOLLOW_JUNK: session.layout.junk or "Junk",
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
        if order.purpose in ACTIONS:
            self._session.store.arrivals.set_action(order.copy.id, *ACTIONS[order.purpose])

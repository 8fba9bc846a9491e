"""Compare the folders with the store, and record what the policy makes of the difference."""

from collections.abc import Callable
from dataclasses import replace
from enum import IntEnum

from junkd.daemon.base.durations import HOUR
from junkd.daemon.base.errors import ConnectionLostError, MailboxError
from junkd.daemon.engine.duty import Duty
from junkd.daemon.engine.reader import Reader, Retries
from junkd.daemon.engine.session import Session
from junkd.daemon.engine.survey import FIRST_RUN_EXAMPLES, unread_at_first_scan
from junkd.daemon.engine.teacher import unlearn_folder
from junkd.daemon.mailboxes.base import Changes
from junkd.daemon.policy import old_mail
from junkd.daemon.policy.actors import FILTER_MEMORY_SECONDS, PROMPT_SECONDS
from junkd.daemon.policy.facts import (
    FOLLOWS_DUE,
    UNTRACKED_ROLES,
    Actor,
    Flag,
    Observation,
    Plan,
    Role,
    Sighting,
)
from junkd.daemon.policy.filing import ACTIONS
from junkd.daemon.policy.lessons import has_changed_sides
from junkd.daemon.policy.plan import PAIRING_SECONDS, plan
from junkd.daemon.store.accounts import FolderState

MAX_WEAK_WORK = 5_000

_FEW = 200
_JUDGED_ROLES = (Role.INBOX, Role.JUNK)
_QUICK_ROLES = (*_JUDGED_ROLES, Role.UNSURE)


class Depth(IntEnum):
    """How much of the mailbox a look takes in."""

    QUICK = 0
    """The inbox and Junk, and the rest only if mail may have gone there or come from there."""
    FULL = 1
    THOROUGH = 2
    """Also what a folder's cheap check cannot show."""


class Observer:
    """Looks at one account, and remembers how far each folder has been read."""

    def __init__(self, session: Session, reader: Reader, duty: Duty) -> None:
        self._session = session
        self._reader = reader
        self._duty = duty
        self._folders = session.store.accounts.folders(session.name)
        self._last_scan_at = session.store.accounts.get(session.name).last_scan_at
        self._found_earlier = unread_at_first_scan(session)
        self._retries = Retries()
        self._listed: dict[str, FolderState] = {}
        self._doubt_is_fresh = True

    def look(self, depth: Depth) -> bool:
        """Returns whether another look should follow at once."""
        seen = self._observe(depth)
        result = plan(seen)
        self._finish_moves(result)
        if result != Plan() or seen.unseen or self._folders_differ():
            self._record(seen, result)
        self._folders |= self._listed
        self._last_scan_at = seen.now
        if any(move.actor is Actor.JUNKD for move in result.moves):
            self._duty.note_others_move()
        self._doubt_is_fresh = bool(result.added or result.abandoned or result.moves)
        return result != Plan() or any(self._retry_is_due(name) for name, _ in seen.unreadable)

    def _observe(self, depth: Depth) -> Observation:
        session = self._session
        seen = Observation(
            now=session.now(),
            roles={},
            intents=session.store.filings.intents(session.name),
            found_earlier=self._found_earlier,
            last_scan_at=self._last_scan_at,
            dates_deliveries=session.mailbox.dates_deliveries,
            moves_in_one_step=session.mailbox.moves_in_one_step,
            mark_read=session.account.mark_read,
            returns_good_mail=session.account.return_good_mail,
        )
        self._listed = {}
        doubtful = {name for i in seen.intents if not i.sent for name in (i.source, i.target)}
        # The user may take a mark back before junkd has followed it with a move.
        doubtful |= {copy.folder for copy in session.store.copies.due(session.name, FOLLOWS_DUE)}
        if depth or self._doubt_is_fresh:
            since = seen.now - PAIRING_SECONDS
            doubtful |= session.store.copies.folders_in_doubt(session.name, since)
        cut_short = any(not intent.sent for intent in seen.intents)

        if depth is Depth.QUICK and not cut_short:
            roles = session.layout.roles
            quick = [name for name in roles if roles[name] in _QUICK_ROLES or name in doubtful]
            self._look_at(quick, seen, doubtful)
            if seen.appeared:  # a bounce comes seconds after the message that it names
                self._look_at([name for name in roles if roles[name] is Role.SENT], seen, doubtful)
        if depth or cut_short or not self._explains_itself(seen):
            self._look_everywhere(seen, None if depth is Depth.THOROUGH else doubtful)
            if seen.lost_folders:
                # One may have been renamed since the folders were listed.
                self._look_everywhere(seen, doubtful)
            self._note_lost_folders(seen)
            if seen.vanished and not self._duty.other_since():
                session.find_folders()  # another junkd may have gone on duty during the look

        seen.roles = {name: folder.role for name, folder in (self._folders | self._listed).items()}
        seen.other_junkd_since = self._duty.other_may_move_since()
        digests = {new.identity.digest for new in seen.appeared}
        digests |= {copy.digest for copy in seen.vanished}
        seen.related = session.store.copies.with_digests(session.name, digests)
        if seen.appeared and session.store.copies.has_unidentified(session.name):
            first_scan_at = session.store.accounts.get(session.name).first_scan_at
            seen.backlog_before = old_mail.cutoff(first_scan_at or seen.now)
        if seen.reflagged or seen.vanished:
            since = seen.now - PROMPT_SECONDS
            seen.recent_arrivals = session.store.copies.count_delivered(session.name, since)
        self._look_into_spam_marks(seen)
        self._read_bodies_to_compare(seen)
        self._ask_about_intents(seen)
        return seen

    def _explains_itself(self, seen: Observation) -> bool:
        """Whether all that changed is new mail and junkd's own moves."""
        ours = {intent.copy.id for intent in seen.intents}
        if seen.unseen or any(copy.id not in ours for copy in seen.vanished):
            return False
        if seen.appeared and self._session.store.copies.has_unidentified(self._session.name):
            return False  # it may be mail of the first run's backlog, from any folder
        digests = {new.identity.digest for new in seen.appeared}
        if any(intent.copy.digest not in digests for intent in seen.intents):
            return False
        twins = self._session.store.copies.with_digests(self._session.name, digests)
        return all(twin.id in ours for twin in twins)

    def _look_everywhere(self, seen: Observation, doubtful: set[str] | None) -> None:
        self._session.find_folders()
        roles = self._session.layout.roles
        # Views last, so that they are no staler than the folders that they show.
        folders = sorted(roles, key=lambda name: roles[name] is Role.ALL)
        self._look_at(folders, seen, set(roles) if doubtful is None else doubtful)

    def _look_at(self, folders: list[str], seen: Observation, doubtful: set[str]) -> None:
        session = self._session
        for name in folders:
            role = session.role(name)
            if role in UNTRACKED_ROLES or name in self._listed:
                continue
            session.beat()
            known = self._folders.get(name)
            trusted = known and known.present and not self._retry_is_due(name)
            try:
                cursor = known.cursor if known and trusted else None
                listing = session.mailbox.changes(name, cursor, thorough=name in doubtful)
                if listing is not None:
                    self._compare(name, listing, seen)
                    self._listed[name] = FolderState(name, role, listing.validity, listing.cursor)
                elif known is not None:
                    self._listed[name] = replace(known, role=role)
            except MailboxError as error:
                if isinstance(error, ConnectionLostError) or session.layout.is_vital(name):
                    raise
                session.warn_once(str(error))  # an unreadable folder is not an empty one

    def _compare(self, name: str, listing: Changes, seen: Observation) -> None:
        copies, account = self._session.store.copies, self._session.name
        known = self._folders.get(name)
        renumbered = known is not None and known.validity != listing.validity
        if renumbered:
            self._reader.left_out.clear()
        some = listing.flags if listing.all_uids is None else None
        stored = {} if renumbered else copies.flags(account, name, some)

        gone = set(stored) - listing.all_uids if listing.all_uids is not None else set()
        new, reflagged = {}, {}
        for uid, flags in listing.flags.items():
            if stored.get(uid) == flags or uid in gone:
                continue
            if Flag.DELETED in flags:
                gone.add(uid)
                if uid in stored and Flag.JUNK in flags:  # marked as spam, and then deleted
                    reflagged[uid] = flags & ~Flag.DELETED
            elif uid in stored:
                reflagged[uid] = flags
            elif (name, uid) not in self._reader.left_out:
                new[uid] = flags

        appeared = self._identify(name, new, seen, rematching=renumbered or known is None)
        seen.appeared += appeared
        seen.vanished += copies.live(account, name, None if renumbered else gone)
        seen.reflagged += [(c, reflagged[c.uid]) for c in copies.live(account, name, reflagged)]
        seen.found_earlier = seen.found_earlier | {(name, uid) for uid in listing.moved_here}
        if listing.unseen:
            seen.unseen[name] = list(listing.unseen)
        if renumbered:
            seen.renumbered.add(name)
        if renumbered or listing.replaced:
            seen.lost_folders.add(name)
        if known is None or not known.present:
            seen.new_folders.add(name)
        unread = new.keys() - {each.uid for each in appeared}
        unread -= {uid for uid in unread if (name, uid) in self._reader.left_out}
        self._note_unreadable(name, unread, seen)

    def _identify(
        self, folder: str, new: dict[str, Flag], seen: Observation, *, rematching: bool
    ) -> list[Sighting]:
        """Mail that is about to be judged is read whole, and the rest by its headers."""
        if not new:
            return []
        judged = self._session.role(folder) in _JUDGED_ROLES
        if judged and seen.dates_deliveries:
            seen.server_lag = self._server_lag()
        found = self._reader.identify(folder, new, headers_only=not judged or len(new) > _FEW)
        if judged and not rematching:
            return self._read_whole(found, lambda each: not seen.is_old(each.received_at))
        return found

    def _server_lag(self) -> float:
        session = self._session
        arrivals = session.store.copies.latest_arrivals(session.name, old_mail.LAG_ARRIVALS)
        if (lag := old_mail.server_lag(arrivals)) > HOUR:
            session.warn_once(
                f"The server dates new mail about {lag / HOUR:.0f} hours early, and junkd allows "
                "for that. Check the clock of this machine."
            )
        return lag

    def _look_into_spam_marks(self, seen: Observation) -> None:
        """Gather what tells a filter's mark from the user's."""
        session, store = self._session, self._session.store
        came = {new.identity.digest for new in seen.appeared if Flag.JUNK in new.flags}
        marked = [copy.id for copy in seen.related if copy.digest in came]
        marked += [copy.id for copy, flags in seen.reflagged if Flag.JUNK in flags]
        if came or marked:
            seen.inbox = session.layout.inbox
            since = seen.now - FILTER_MEMORY_SECONDS
            seen.client_filters = store.copies.has_delivered(session.name, since, Flag.NOT_JUNK)
            decisions = {each: store.arrivals.decision(each) for each in marked}
            seen.surely_good = {each for each, was in decisions.items() if was and was.surely_good}

    def _read_bodies_to_compare(self, seen: Observation) -> None:
        """Equal headers do not prove equal mail, so compare bodies where one is on record."""
        whole = {copy.digest for copy in seen.related if copy.fingerprint}
        rematched = seen.renumbered | seen.new_folders
        if len(seen.appeared) <= _FEW:
            rematched = set()
        seen.appeared = self._read_whole(
            seen.appeared, lambda new: new.identity.digest in whole and new.folder not in rematched
        )

    def _read_whole(
        self, appeared: list[Sighting], wanted: Callable[[Sighting], bool]
    ) -> list[Sighting]:
        by_folder: dict[str, dict[str, Flag]] = {}
        for new in appeared:
            if new.identity.fingerprint is None and wanted(new):
                by_folder.setdefault(new.folder, {})[new.uid] = new.flags
        whole = {
            (folder, new.uid): new
            for folder, flags in by_folder.items()
            for new in self._reader.identify(folder, flags, headers_only=False)
        }
        return [whole.get((new.folder, new.uid), new) for new in appeared]

    def _note_unreadable(self, folder: str, uids: set[str], seen: Observation) -> None:
        seen.unreadable |= {(folder, uid) for uid in uids}
        if not uids and self._retry_is_due(folder):
            self._retries.succeeded(folder)
        elif uids and self._retries.failed(folder, seen.now):
            for uid in sorted(uids)[:10]:
                self._reader.report_unreadable(folder, uid)

    def _retry_is_due(self, folder: str) -> bool:
        return folder in self._retries and not self._retries.must_wait(folder, self._session.now())

    def _note_lost_folders(self, seen: Observation) -> None:
        session = self._session
        for name, folder in self._folders.items():
            if folder.present and session.role(name) in UNTRACKED_ROLES:
                seen.lost_folders.add(name)
                seen.vanished += session.store.copies.live(session.name, name)
                self._listed[name] = replace(folder, cursor=None, present=False)

    def _ask_about_intents(self, seen: Observation) -> None:
        """Have the mailbox say which of the new copies each move may have made."""
        session = self._session
        places = {(new.folder, new.uid) for new in seen.appeared} | seen.unreadable
        results: dict[tuple[str, str], set[str] | None] = {}
        for target, receipt in {(intent.target, intent.receipt) for intent in seen.intents}:
            uids = {uid for folder, uid in places if folder == target}
            # A receipt says nothing once its folder has been renumbered or has gone.
            valid = target in session.layout.roles and target not in seen.renumbered
            results[target, receipt] = (
                session.mailbox.results_of(target, receipt, uids) if valid else uids
            )
        seen.intents = [
            replace(intent, may_have_arrived=uids_made is not None, results=uids_made or set())
            for intent in seen.intents
            for uids_made in [results[intent.target, intent.receipt]]
        ]

    def _finish_moves(self, result: Plan) -> None:
        session = self._session
        for folder in {copy.folder for copy in result.unfinished} & session.layout.roles.keys():
            if not session.shared.dry_run:
                uids = [copy.uid for copy in result.unfinished if copy.folder == folder]
                session.mailbox.finish_move(folder, uids)

    def _folders_differ(self) -> bool:
        """A cursor alone is not worth a write to the disk."""
        return any(
            name not in self._folders or replace(self._folders[name], cursor=new.cursor) != new
            for name, new in self._listed.items()
        )

    def _record(self, seen: Observation, result: Plan) -> None:
        session = self._session
        store = session.store
        with store.transaction():
            for folder in self._listed.values():
                # With mail left unread, the next start must list the folder in full.
                cursor = None if folder.name in self._retries else folder.cursor
                store.accounts.save_folder(session.name, replace(folder, cursor=cursor))
            for copy_id in result.merged:
                store.copies.remove(copy_id)
            for copy in result.changed.values():
                store.copies.save(copy)
            for copy in result.added:
                store.copies.add(session.name, copy)
            for intent in result.completed:
                store.filings.complete(session.name, intent, seen.now)
                if not intent.sent and intent.purpose in ACTIONS:  # a kill cut the move short
                    store.arrivals.set_action(intent.copy.id, *ACTIONS[intent.purpose])
            for intent in result.abandoned:
                store.filings.abandon(intent)
            for move in result.moves:
                store.filings.record_move(session.name, move, seen.now)
            for folder in self._listed.values():
                if has_changed_sides(self._folders.get(folder.name, folder).role, folder.role):
                    unlearn_folder(session, folder.name, seen.now)
                    store.copies.choose_first_examples(
                        session.name, FIRST_RUN_EXAMPLES, folder.name
                    )
            if len(result.added) + len(result.changed) > _FEW:
                store.copies.trim_weak_work(session.name, MAX_WEAK_WORK)
            store.accounts.update(session.name, last_scan_at=seen.now, last_activity_at=seen.now)

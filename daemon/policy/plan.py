"""Explain an observation: which copies moved, who moved them, and which are new.

A move is one copy vanishing and one appearing. The halves may come in either order and scans
apart, so a vanished copy is remembered, and a copy that appears beside a live twin is marked.
Each sighting takes the first explanation that fits:

1. the result of a move that junkd began;
2. a copy of the same folder, renumbered, renamed or back after an absence;
3. a move by somebody else;
4. a copy of a message that still lies elsewhere;
5. an arrival.

A copy that vanishes and reappears nowhere teaches nothing.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from junkd.daemon.base.durations import DAY, MINUTE
from junkd.daemon.policy import lessons
from junkd.daemon.policy.facts import (
    ASKED_FOR,
    FOLLOWING,
    VERDICTS_DUE,
    Actor,
    Copy,
    Due,
    Flag,
    Intent,
    Move,
    Observation,
    Origin,
    Plan,
    Role,
    Sighting,
)
from junkd.daemon.policy.filing import is_untouched
from junkd.daemon.policy.unseen_rescues import possible_rescues

PAIRING_SECONDS = DAY
"""How far apart the two halves of a move may be."""
CONFIRMING_SECONDS = 10 * MINUTE
"""How long to wait for the result of a move that the mailbox accepted."""

_VIEW_LAG = 2 * MINUTE  # more than a view such as All Mail trails the folders by
_RIVAL_SECONDS = 10 * MINUTE  # after this, a live twin is a likelier source than a vanished one


def plan(observation: Observation) -> Plan:
    return _Planner(observation).run()


def same_delivery(one: Copy, other: Copy) -> bool:
    """Whether nothing known of the two tells them apart."""
    return (
        one.digest == other.digest
        and not (one.fingerprint and other.fingerprint and one.fingerprint != other.fingerprint)
        and not (one.trace and other.trace and one.trace != other.trace)
    )


def same_date(one: Copy, other: Copy) -> bool:
    """Moving and copying keep the received date; delivering again does not."""
    return abs(one.received_at - other.received_at) < 0.001


class Twins:
    """Stored copies, indexed so that thousands with equal headers stay cheap to search."""

    def __init__(self, copies: Iterable[Copy]) -> None:
        self._groups: dict[bytes, dict[str | None, dict[int, Copy]]] = defaultdict(dict)
        for copy in copies:
            self.add(copy)

    def add(self, copy: Copy) -> None:
        self._groups[copy.digest].setdefault(copy.fingerprint, {})[copy.id] = copy

    def of(self, copy: Copy) -> Iterator[Copy]:
        groups = self._groups.get(copy.digest, {})
        for fingerprint in (copy.fingerprint, None) if copy.fingerprint else groups:
            for twin in groups.get(fingerprint, {}).values():
                if twin.id != copy.id and same_delivery(copy, twin):
                    yield twin

    def discard(self, copy: Copy) -> None:
        self._groups.get(copy.digest, {}).get(copy.fingerprint, {}).pop(copy.id, None)


def _surely_same_delivery(one: Copy, other: Copy) -> bool:
    """For twins. Without this proof, one may be the same message sent a second time."""
    return same_date(one, other) or (one.trace is not None and one.trace == other.trace)


class _Planner:
    """Works through one observation, in the order that the top of this file gives."""

    def __init__(self, seen: Observation) -> None:
        self.seen = seen
        self.plan = Plan()
        for copy, flags in seen.reflagged:
            self._reflag(copy, flags)
        for copy in seen.vanished:
            self._store(replace(self._current(copy), gone_at=seen.now))
        related = [self._current(copy) for copy in seen.related]
        self.gone = Twins(copy for copy in related if copy.gone_at is not None)
        self.live = Twins(copy for copy in related if copy.gone_at is None)
        # A view shows a message whenever a real folder does, so real folders choose first.
        self.unexplained = dict(
            enumerate(
                sorted(
                    seen.appeared,
                    key=lambda new: (seen.roles[new.folder] is Role.ALL, new.received_at),
                )
            )
        )
        self.emptied = seen.lost_folders - {
            new.folder
            for new in seen.appeared
            if new.folder in seen.lost_folders
            and any(old.folder == new.folder for old in self.gone.of(self._as_copy(new)))
        }
        """Folders that may have been renamed: none of their mail is under the old name."""
        self.backlog_has_lost = any(not copy.digest for copy in seen.vanished)
        self.possible_rescues = possible_rescues(seen)
        in_junk = (new for new in seen.appeared if seen.roles[new.folder] is Role.JUNK)
        self.new_in_junk = Twins(
            replace(self._as_copy(new), id=-number) for number, new in enumerate(in_junk, 1)
        )
        self.doubted: set[int] = set()
        """Copies that may be junkd's original, or the user's rescue of it."""

    def run(self) -> Plan:
        self._resolve_intents()
        for key, new in list(self.unexplained.items()):
            if self._is_renumbered(new):
                del self.unexplained[key]
        for new in self.unexplained.values():
            if not self._has_moved(new):
                self._add(new)
        for copy in self.seen.vanished:
            if self._current(copy).gone_at is not None:
                self._find_first_half(self._current(copy))
        return self.plan

    def _resolve_intents(self) -> None:
        by_digest: dict[bytes, list[int]] = {}
        for key, new in self.unexplained.items():
            by_digest.setdefault(new.identity.digest, []).append(key)

        def candidates(intent: Intent) -> dict[int, Copy]:
            keys = (key for key in by_digest.get(intent.copy.digest, ()) if key in self.unexplained)
            copies = {key: self._as_copy(self.unexplained[key]) for key in keys}
            return {key: new for key, new in copies.items() if same_delivery(intent.copy, new)}

        unconfirmed = []
        for intent in self.seen.intents:
            if intent.copy.folder != intent.source:
                self.plan.abandoned.append(intent)  # the user was faster
                continue
            if not intent.sent and intent.source in self.seen.renumbered | self.emptied:
                self._find_original(intent, candidates(intent))
            if not self._confirm(intent, candidates(intent)):
                unconfirmed.append(intent)
        for intent in unconfirmed:
            if not self._follow_user(intent, candidates(intent)):
                self._give_up_if_due(intent)

    def _find_original(self, intent: Intent, candidates: dict[int, Copy]) -> None:
        """A move was cut short, and its source has been renumbered or renamed since."""
        source = self._current(intent.copy)
        renamed = source.folder in self.emptied
        names = self.seen.new_folders - {intent.target} if renamed else {source.folder}
        here = {key: new for key, new in candidates.items() if new.folder in names}
        twins = [
            twin
            for twin in self.gone.of(source)
            if twin.folder == source.folder and twin.gone_at == self.seen.now
        ]
        if source.gone_at == self.seen.now and len(here) > len(twins):
            key = min(here, key=lambda key: abs(here[key].received_at - source.received_at))
            del self.unexplained[key]
            self._carry_over(source, here[key])
            if intent.may_have_arrived:
                self.doubted.add(source.id)

    def _confirm(self, intent: Intent, candidates: dict[int, Copy]) -> bool:
        renumbered = intent.target in self.seen.renumbered
        for key, new in candidates.items():
            if new.folder == intent.target and new.uid in intent.results:
                if renumbered and self._is_renumbered(self.unexplained[key], intent.copy.id):
                    del self.unexplained[key]  # an older twin
                    continue
                del self.unexplained[key]
                moved = self._complete(intent, new)
                source = self.seen.roles.get(intent.source)
                self._store(
                    lessons.after_filing(moved, intent.purpose, source, self.seen.mark_read)
                )
                return True
        return False

    def _follow_user(self, intent: Intent, candidates: dict[int, Copy]) -> bool:
        """junkd moved it, and the user moved it on before junkd saw the result."""
        if not intent.may_have_arrived:
            return False
        source = self._current(intent.copy)
        if self.seen.moves_in_one_step and source.gone_at is None:
            return False
        for key, new in candidates.items():
            if self._role(new) is Role.ALL and source.gone_at is None:
                continue
            if new.folder == intent.target and not intent.sent:
                continue  # the move did not make it, so the user put it there
            kept = source.gone_at is None and not intent.sent and not is_untouched(source)
            if kept and self._role(new) is Role.TRASH:
                continue  # the user saw it twice, and chose the original
            copied = _surely_same_delivery(source, new)
            if source.gone_at is None and not intent.sent and not copied:
                continue  # perhaps a second delivery, and then the original must stay
            if self._is_renumbered(self.unexplained[key], other_than=source.id):
                del self.unexplained[key]  # an older twin
                continue
            del self.unexplained[key]
            in_target = replace(self._complete(intent, new), folder=intent.target)
            self._move(in_target, replace(in_target, folder=new.folder))
            return True
        return False

    def _complete(self, intent: Intent, new: Copy) -> Copy:
        source = self._current(intent.copy)
        self.plan.completed.append(intent)
        # Only a UID that this look has vouched for may be removed: any other could by now
        # name another message.
        just_gone = source.gone_at == self.seen.now and source.folder not in self.seen.renumbered
        if not intent.sent and (source.gone_at is None or just_gone):
            self.plan.unfinished.append(source)
        self.gone.discard(source)
        self.live.discard(source)
        return replace(self._relocate(source, new), origin=Origin.JUNKD, was_junk=False, due=None)

    def _give_up_if_due(self, intent: Intent) -> None:
        if any((intent.target, uid) in self.seen.unreadable for uid in intent.results):
            return
        source = self._current(intent.copy)
        waiting = intent.may_have_arrived and (intent.sent or source.gone_at is not None)
        if waiting and abs(self.seen.now - intent.at) < CONFIRMING_SECONDS:
            return
        self.plan.abandoned.append(intent)
        if not (intent.sent or waiting or intent.purpose in ASKED_FOR or source.id in self.doubted):
            again = Due(intent.purpose) if intent.purpose in FOLLOWING else Due.JUDGE
            self._store(replace(source, due=again))

    def _is_renumbered(self, sighting: Sighting, other_than: int = 0) -> bool:
        new, seen = self._as_copy(sighting), self.seen
        renamed = new.folder in seen.new_folders
        if self._role(new) is Role.ALL and not (renamed or new.folder in seen.renumbered):
            return False  # Gmail's view drops what lies in Spam, and shows it anew on a rescue
        for old in self.gone.of(new):
            same_folder = old.folder == new.folder or (renamed and old.folder in self.emptied)
            if same_folder and old.gone_at == seen.now and old.id != other_than:
                self._carry_over(old, new)
                return True
        return False

    def _has_moved(self, sighting: Sighting) -> bool:
        new = self._as_copy(sighting)
        sources = [
            old
            for old in self.gone.of(new)
            if self.seen.now - (old.gone_at or 0) < PAIRING_SECONDS
            or _surely_same_delivery(old, new)
            or (old.folder, old.uid) == (new.folder, new.uid)
        ]
        if not sources:
            return False
        old = max(sources, key=lambda old: (old.gone_at, self._role(old) is not Role.ALL))
        returned = (old.folder, old.uid) == (new.folder, new.uid)
        long_gone = self.seen.now - (old.gone_at or 0) > _RIVAL_SECONDS
        if (long_gone or old.folder == new.folder) and not returned and self._live_twins(new):
            return False
        if old.folder == new.folder:
            self._carry_over(old, new)
        else:
            self.gone.discard(old)
            self._move(old, self._relocate(self._current(old), new))
        return True

    def _live_twins(self, new: Copy) -> list[Copy]:
        return [
            twin
            for twin in self.live.of(new)
            if twin.folder != new.folder and self._role(twin) is not Role.ALL
        ]

    def _add(self, sighting: Sighting) -> None:
        new, role = self._as_copy(sighting), self.seen.roles[sighting.folder]
        if self._live_twins(new) or (role is Role.INBOX and any(self.new_in_junk.of(new))):
            self.plan.added.append(replace(new, origin=Origin.COPIED))
            return
        from_archive = role is Role.INBOX and any(
            self._role(twin) is Role.ALL and twin.seen_at < self.seen.now - _VIEW_LAG
            for twin in self.live.of(new)
        )
        moved_before = (
            Flag.NAMED_BY_JUNKD in new.flags or (new.folder, new.uid) in self.possible_rescues
        )
        # Mail of the backlog cannot be known again, so whatever may be such mail is not new.
        of_backlog = self.backlog_has_lost or new.received_at < (self.seen.backlog_before or 0)
        if of_backlog or (new.folder, new.uid) in self.seen.found_earlier:
            new = replace(new, origin=Origin.FOUND)
        elif self.seen.is_old(new.received_at) or from_archive or moved_before:
            new = replace(new, origin=Origin.OLD)
        self.plan.added.append(lessons.after_arrival(new, role, self.seen))

    def _find_first_half(self, old: Copy) -> None:
        """A copy vanished: was it copied somewhere first?"""
        source = self._role(old)
        for twin in sorted(self.live.of(old), key=lambda twin: self._role(twin) is Role.ALL):
            in_view = self._role(twin) is Role.ALL
            if in_view and source is Role.INBOX:
                # Gmail archives by taking the inbox label away.
                self._store(replace(twin, due=twin.due or Due.LEARN_HANDLED))
                return
            # Time in which junkd did not look does not count.
            waited = (self.seen.last_scan_at or self.seen.now) - twin.seen_at
            is_rescue = source is Role.JUNK and self._role(twin) is Role.INBOX
            if (
                twin.origin is Origin.COPIED
                and source is not Role.ALL
                and twin.folder != old.folder
                and twin.seen_at >= old.seen_at + (_VIEW_LAG if in_view else 0)
                and (waited < PAIRING_SECONDS or is_rescue)
            ):
                self.live.discard(twin)
                self.plan.changed.pop(twin.id, None)
                self.plan.merged.append(twin.id)
                self._move(old, self._relocate(old, twin))
                return

    def _carry_over(self, old: Copy, new: Copy) -> None:
        self.gone.discard(old)
        old = self._current(old)
        same = replace(self._relocate(old, new), flags=old.flags, seen_at=old.seen_at)
        if self._role(old) is not self._role(new):
            # Mail of a Junk that was renamed, or emptied into a new folder, can still be rescued.
            was_junk = self._role(old) is Role.JUNK and self._role(new) is not Role.INBOX
            same = replace(same, due=None, staying_since=None, was_junk=was_junk or same.was_junk)
        self._reflag(same, new.flags)
        self.live.add(self._current(same))

    def _reflag(self, copy: Copy, flags: Flag) -> None:
        after = lessons.after_flag_change(copy, flags, self._role(copy), self.seen)
        if after.due in VERDICTS_DUE and after.due is not copy.due:
            self.plan.moves.append(Move(after, copy.folder, Actor.USER, after.due))
        self._store(after)

    def _move(self, before: Copy, after: Copy) -> None:
        move = lessons.after_move(before, after, self.seen)
        self.plan.moves.append(move)
        self._store(move.copy)

    def _relocate(self, old: Copy, new: Copy) -> Copy:
        return replace(
            old,
            folder=new.folder,
            uid=new.uid,
            fingerprint=new.fingerprint or old.fingerprint,
            trace=new.trace or old.trace,
            flags=new.flags,
            received_at=new.received_at,
            seen_at=self.seen.now,
            gone_at=None,
        )

    def _as_copy(self, sighting: Sighting) -> Copy:
        return sighting.as_copy(Origin.DELIVERED, self.seen.now)

    def _current(self, copy: Copy) -> Copy:
        return self.plan.changed.get(copy.id, copy)

    def _store(self, copy: Copy) -> None:
        self.plan.changed[copy.id] = copy

    def _role(self, copy: Copy) -> Role:
        return self.seen.roles.get(copy.folder, Role.IGNORED)

"""What an ambiguous act most likely meant, and so whether the model should learn from it.

The mail always stays where the user put it, and the act is stored. A withheld lesson only leaves
the model as it was. `python -m benchmarks slips` measures these rules.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from junkd.daemon.base.durations import DAY
from junkd.daemon.policy.actors import HANDLED_FLAGS, TOUCHED_FLAGS
from junkd.daemon.policy.facts import Flag, Role
from junkd.daemon.policy.lessons import STRONG, Cause, Label
from junkd.models.evidence import Evidence

SURE = 3.0
"""Log-odds of 20 to 1, either way. Of a heap of good mail, two thirds or more lay under −3 on
four corpora, even with no junk example; of a heap of spam learned as good, at most a third."""
CERTAIN = 2 * SURE
"""When ten spams above this score were moved to the inbox together and all learned as good, the
spam that was filed fell from 65 of 70 to 10."""
FEW = 3
MANY = 20
CLEAR_OUT_SIZE = 50
SLIP_SECONDS = 7 * DAY
"""How long a move into Junk can be taken back by reversing it: from one digest to the next."""


class Withheld(StrEnum):
    """Why the model does not learn from a lesson. The values are stored."""

    TIDYING = "tidying"
    GO_AWAY = "go-away"
    CLEAR_OUT = "clear-out"
    NEWSLETTER = "newsletter"
    HEAP = "heap"
    FLOOD = "flood"
    OWN_ADDRESS = "own-address"

    @property
    def sentence(self) -> str:
        return _SENTENCES[self]


_SENTENCES = {
    Withheld.TIDYING: "It looks like spam, so junkd took its move out of Junk for tidying.",
    Withheld.GO_AWAY: "It looks like spam and was archived unread, so it is not taken for good.",
    Withheld.CLEAR_OUT: "It went to Junk with much good mail, so junkd took that for a clear-out.",
    Withheld.NEWSLETTER: "It is a newsletter, so junking it counts against that newsletter alone.",
    Withheld.HEAP: "It came back with much that looks like spam, so it only shields its sender.",
    Withheld.FLOOD: "It came in a flood, and a flood teaches at most as one message.",
    Withheld.OWN_ADDRESS: "Spam forges your address too, so it only shields mail that comes alike.",
}


@dataclass(frozen=True)
class Lesson:
    """One message of an act, with what bears on its meaning."""

    label: Label
    sender: str
    role: Role | None = None
    """Of the folder that it now lies in. None for the `learn` command."""
    flags: Flag = Flag.NONE
    score: float = 0.0
    """The model's log-odds without this message's own earlier lesson."""
    familiar: bool = False
    """The user writes to the sender, or keeps other mail of theirs."""
    bulk: bool = False
    subscribed: bool = False
    """The user had been getting this newsletter."""
    put_back: bool = False
    """It is back in the folder from which the user junked it, within SLIP_SECONDS."""
    takes_back: bool = False
    """The user had junked it within SLIP_SECONDS, so it says nothing new of its sender."""
    own_device: bool = False
    """It comes unproven from the user's own address, as blackmail does."""
    flooded: bool = False
    """It came in a flood."""
    flood_has_taught: bool = False
    """The user has junked some of that flood before."""

    @property
    def looks_good(self) -> bool:
        return self.familiar or self.score < -SURE

    @property
    def is_meant(self) -> bool:
        """As a "good" lesson, it is believed whatever came with it."""
        handled = bool(self.flags & HANDLED_FLAGS)
        # Of mail that is put back, the model has learned the slip, so its score says nothing.
        return self.role is None or self.looks_good or handled or self.put_back


@dataclass(frozen=True)
class Weight:
    """How far a lesson reaches."""

    withheld: Withheld | None = None
    stands: bool = True
    """As a verdict, it may block or shield other mail."""


def weigh(lessons: Sequence[Lesson]) -> list[Weight]:
    """For lessons that came together. Verdicts with one label and destination are one act."""
    acts: dict[tuple[Label, bool], list[Lesson]] = {}
    for each in lessons:
        acts.setdefault((each.label, each.role is Role.INBOX), []).append(each)
    wholesale = {key: _is_wholesale(act) for key, act in acts.items()}
    sizes = {key: _size(act) for key, act in acts.items()}
    weights = []
    for each in lessons:
        key = each.label, each.role is Role.INBOX
        withheld = _withheld(each, wholesale[key])
        if each.label.junk and each.flooded:
            teaches = _speaks_for_flood(each, acts[key])
            weights.append(Weight(None if teaches else Withheld.FLOOD, stands=False))
        elif each.label.junk:
            weights.append(Weight(withheld, stands=withheld is not Withheld.CLEAR_OUT))
        elif withheld:
            weights.append(Weight(withheld, stands=withheld is Withheld.HEAP))
        elif each.own_device and each.label.evidence is STRONG:
            weights.append(Weight(Withheld.OWN_ADDRESS, stands=not each.takes_back))
        else:  # nobody vouches for each sender of a whole archive
            heap = sizes[key] > FEW and _is_one_too_many(each, acts[key])
            stands = sizes[key] < MANY and not each.takes_back
            weights.append(Weight(Withheld.HEAP if heap else None, stands))
    return weights


def is_new_lesson(
    label: Label,
    cause: Cause,
    weight: Weight,
    trained: Label | None,
    said: tuple[bool, Weight] | None,
    *,
    by_button: bool,
) -> bool:
    """`said` is the user's last verdict on the message, and `by_button` how they gave it."""
    if label.evidence != STRONG:
        return said is None and label.replaces(trained)
    if said is None or said[0] != label.junk:
        return True
    # The move that carries out a button's verdict is the same act, so it is not weighed again.
    if by_button and cause in (Cause.MOVE, Cause.UNDO):
        return False
    return said[1] != weight or (not weight.withheld and trained != label)


def _speaks_for_flood(lesson: Lesson, act: Sequence[Lesson]) -> bool:
    """Of a flood, the model learns the one stranger's message that looks most like spam, if it is
    certain of that. After learning one ordinary confirmation as junk, it filed the next one."""
    strangers = (each for each in act if each.flooded and not each.familiar)
    worst = max(strangers, key=lambda each: each.score, default=None)
    return lesson is worst and lesson.score > CERTAIN and not lesson.flood_has_taught


def _is_one_too_many(lesson: Lesson, act: Sequence[Lesson]) -> bool:
    """Of the sure spam that one act rescues, the model learns the few likeliest mistakes."""
    if lesson.label.evidence is not STRONG or lesson.is_meant or lesson.score <= CERTAIN:
        return False
    sure = [each for each in act if each.score > SURE and not each.is_meant]
    return not any(each is lesson for each in sorted(sure, key=lambda each: each.score)[:FEW])


def _size(act: Sequence[Lesson]) -> int:
    """All the mail of one sender is one decision."""
    return 1 if act[0].sender and len({each.sender for each in act}) == 1 else len(act)


def _is_wholesale(act: Sequence[Lesson]) -> bool:
    """Whether the user moved a heap, and cannot have meant each message."""
    first, size = act[0], _size(act)
    if first.label.junk:
        return size >= CLEAR_OUT_SIZE and 2 * sum(each.looks_good for each in act) >= size
    sure = sum(each.score > SURE for each in act)
    if first.role is Role.INBOX:  # there, a run of true rescues must be believed
        return size >= MANY and 2 * sure >= size
    return size >= FEW and 3 * sure >= size


def _withheld(lesson: Lesson, wholesale: bool) -> Withheld | None:
    label = lesson.label
    if label == Label(True, STRONG):
        if lesson.score > SURE:
            return None
        if wholesale and lesson.role:
            return Withheld.CLEAR_OUT
        wanted_once = lesson.subscribed or (lesson.bulk and lesson.looks_good)
        return Withheld.NEWSLETTER if wanted_once else None
    if lesson.is_meant:
        return None
    if label == Label(False, STRONG):
        if lesson.role is Role.INBOX:
            return Withheld.HEAP if wholesale else None
        return Withheld.TIDYING if wholesale or lesson.score > SURE else None
    unread = not lesson.flags & TOUCHED_FLAGS
    if label.evidence is Evidence.HANDLED and unread and lesson.score > 0:
        return Withheld.GO_AWAY
    return None

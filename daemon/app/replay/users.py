"""Simulated users. Each sends a corpus through a mailbox, and yields how every arrival fared."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from junkd.daemon.app.replay.simulation import Outcome, Sample, Simulation
from junkd.daemon.base.durations import MINUTE
from junkd.daemon.policy.facts import Flag
from junkd.models.bayes import MultinomialNB

EXISTING_OF_EACH_CLASS = 50
NEWCOMERS_GOOD_MAIL = 60
SPAM_AMONG_READ_MAIL = 0.05
MOVES_BEFORE_COUNTING = 10
PROVIDER_TAKES_SPAM = 0.95
PROVIDER_TAKES_GOOD = 0.005
MISFILED_WHILE_ABSENT = 0.02


@dataclass(frozen=True)
class Habits:
    """How a user treats mail. Shares are chances, drawn for each message."""

    delay: int = 0
    """How many more messages arrive before a mistake is moved."""
    moves_missed_spam: float = 1.0
    deletes_unmoved_spam: float = 0.0
    rescues_good_mail: float = 1.0
    reads_good_mail: float = 1.0
    archives_missed_spam: float = 0.0
    swipes_filed_spam: float = 0.0
    junks_list_mail: float = 0.0


DILIGENT = Habits()
LAZY = Habits(delay=20, moves_missed_spam=0.7, deletes_unmoved_spam=2 / 3, rescues_good_mail=0.5)
ABSENT = Habits(rescues_good_mail=0)
UNTIDY = Habits(reads_good_mail=0.6)
CLUMSY = Habits(archives_missed_spam=0.2, swipes_filed_spam=0.03, junks_list_mail=0.02)


def teacher(samples: Sequence[Sample], junkd: Simulation, seed: int = 0) -> Iterator[Outcome]:
    """Start empty, and give the true label after every message, as in the TREC spam track."""
    junkd.first_run([])
    for sample in samples:
        yield junkd.deliver(sample)
        junkd.learn(sample)
        junkd.delete(sample)


def owner(
    habits: Habits, samples: Sequence[Sample], junkd: Simulation, seed: int = 0
) -> Iterator[Outcome]:
    """Start from a small, tidy mailbox, and from then on only move mistakes."""
    start = existing_count(samples)
    junkd.first_run((sample, sample.junk) for sample in samples[:start])
    yield from live_with(habits, samples[start:], junkd, random.Random(seed))


def newcomer(samples: Sequence[Sample], junkd: Simulation, seed: int = 0) -> Iterator[Outcome]:
    """Start with the first good mail. The spam of that time is gone, as Junk has been emptied."""
    good_places = [at for at, sample in enumerate(samples) if not sample.junk]
    start = max(good_places[:NEWCOMERS_GOOD_MAIL], default=-1) + 1
    junkd.first_run((sample, False) for sample in samples[:start] if not sample.junk)
    yield from live_with(DILIGENT, samples[start:], junkd, random.Random(seed))


def untidy(samples: Sequence[Sample], junkd: Simulation, seed: int = 0) -> Iterator[Outcome]:
    """Junk starts empty, some of the read mail is spam, and much good mail is never opened.

    The existing mailbox reaches to the first third of the good mail. Arrivals count from the
    user's tenth move on.
    """
    chance = random.Random(seed)
    good_places = [at for at, sample in enumerate(samples) if not sample.junk]
    start = good_places[len(good_places) // 3] if good_places else 0
    existing = samples[:start]
    read = {s.key for s in existing if not s.junk and chance.random() < UNTIDY.reads_good_mail}
    spam = [sample.key for sample in existing if sample.junk]
    wanted = round(len(read) * SPAM_AMONG_READ_MAIL / (1 - SPAM_AMONG_READ_MAIL))
    read.update(chance.sample(spam, min(wanted, len(spam))))
    junkd.first_run((sample, False) for sample in existing if sample.key in read)

    moves = 0
    for outcome in live_with(UNTIDY, samples[start:], junkd, chance):
        if moves >= MOVES_BEFORE_COUNTING:
            yield outcome
        moves += outcome.filed != outcome.junk


def behind_provider(
    samples: Sequence[Sample], junkd: Simulation, seed: int = 0
) -> Iterator[Outcome]:
    """A provider puts the easiest spam, and a little good mail, straight in Junk.

    Only what it lets through counts. The user is diligent, about the provider's mistakes too.
    """
    start = existing_count(samples)
    junkd.first_run((sample, sample.junk) for sample in samples[:start])
    taken = _taken_by_provider(samples[start:])
    yield from live_with(DILIGENT, samples[start:], junkd, random.Random(seed), taken)


def absent(samples: Sequence[Sample], junkd: Simulation, seed: int = 0) -> Iterator[Outcome]:
    """As diligent, but never opens Junk, where a provider puts some good mail."""
    chance, start = random.Random(seed), existing_count(samples)
    junkd.first_run((sample, sample.junk) for sample in samples[:start])
    good = [sample.key for sample in samples[start:] if not sample.junk]
    taken = frozenset(chance.sample(good, round(MISFILED_WHILE_ABSENT * len(good))))
    yield from live_with(ABSENT, samples[start:], junkd, chance, taken)


def two_filters(samples: Sequence[Sample], junkd: Simulation, seed: int = 0) -> Iterator[Outcome]:
    """As diligent, with a textbook Naive Bayes in the client that marks each arrival, before or
    after junkd looks. The user presses Spam, which marks and does not move."""
    chance, start = random.Random(seed), existing_count(samples)
    junkd.first_run((sample, sample.junk) for sample in samples[:start])
    rows, labels = _token_rows(samples)
    client = MultinomialNB(smoothing=0.2).fit(rows[:start], labels[:start])
    for at, sample in enumerate(samples[start:], start):
        marked = client.decision_function(rows[at : at + 1])[0] > 0
        mark, is_first = Flag.JUNK if marked else Flag.NOT_JUNK, chance.random() < 0.5
        yield (outcome := junkd.deliver(sample, flags=mark if is_first else Flag.NONE))
        if not outcome.filed:
            junkd.mark(sample, mark)
        junkd.wait(10 * MINUTE)
        if outcome.filed and sample.junk:
            continue
        if outcome.filed:
            junkd.move(sample, "INBOX")
        elif marked != sample.junk:
            client.partial_fit(rows[at : at + 1], labels[at : at + 1])
            junkd.mark(sample, Flag.SEEN | (Flag.NOT_JUNK if marked else Flag.JUNK), remove=mark)
        else:
            junkd.mark(sample, Flag.SEEN)
            if sample.junk:  # it is marked already, so the client offers no Spam button
                junkd.move(sample, "Junk")


class User(Protocol):
    """What the users above have in common."""

    def __call__(
        self, samples: Sequence[Sample], junkd: Simulation, seed: int = 0
    ) -> Iterator[Outcome]: ...


USERS: dict[str, User] = {
    "teacher": teacher,
    "diligent": partial(owner, DILIGENT),
    "lazy": partial(owner, LAZY),
    "clumsy": partial(owner, CLUMSY),
    "newcomer": newcomer,
    "untidy": untidy,
    "behind-provider": behind_provider,
    "two-filters": two_filters,
    "absent": absent,
}


def existing_count(samples: Sequence[Sample]) -> int:
    """The length of the shortest prefix with enough of each class, or of everything."""
    seen = [0, 0]
    for count, sample in enumerate(samples, 1):
        seen[sample.junk] += 1
        if min(seen) >= EXISTING_OF_EACH_CLASS:
            return count
    return len(samples)


def live_with(
    habits: Habits,
    arrivals: Sequence[Sample],
    junkd: Simulation,
    chance: random.Random,
    taken_by_provider: frozenset[str] = frozenset(),
) -> Iterator[Outcome]:
    """Deliver each message. What the provider puts in Junk is not junkd's to file, and has no
    outcome. Nor has the mail of a list that the user has junked: it is of neither class."""
    agenda: defaultdict[int, list[Callable[[], None]]] = defaultdict(list)
    junked_lists: set[str] = set()
    misfiled_senders: set[str] = set()
    for now, sample in enumerate(arrivals):
        by_provider = sample.key in taken_by_provider
        outcome = junkd.deliver(sample, "Junk" if by_provider else "INBOX")
        list_name, sender = _list_of(sample), sample.mail.extract.sender
        if not by_provider and list_name not in junked_lists:
            yield replace(outcome, follows_misfiling=sender in misfiled_senders)
        if outcome.filed and sender and not sample.junk:
            misfiled_senders.add(sender)
        # Drawn for every message, so that one changed verdict does not change all later draws.
        moving, deleting, reading, slipping = (chance.random() for _ in range(4))
        misplaced = outcome.filed != sample.junk
        moves = habits.moves_missed_spam if sample.junk else habits.rescues_good_mail
        slips = habits.archives_missed_spam if misplaced else habits.swipes_filed_spam
        if sample.junk and slipping < slips:
            junkd.move(sample, "Archive")
        elif list_name and not outcome.filed and slipping < habits.junks_list_mail:
            junked_lists.add(list_name)
            junkd.move(sample, "Junk")
        elif outcome.filed and list_name in junked_lists:
            pass
        elif misplaced and moving < moves:
            target = "Junk" if sample.junk else "INBOX"
            agenda[now + habits.delay].append(partial(junkd.move, sample, target))
        elif misplaced and sample.junk and deleting < habits.deletes_unmoved_spam:
            junkd.delete(sample)
        elif not outcome.filed and (sample.junk or reading < habits.reads_good_mail):
            junkd.mark(sample, Flag.SEEN)
        for act in agenda.pop(now, []):
            act()


def _list_of(sample: Sample) -> str | None:
    """The mailing list or newsletter that a good message belongs to."""
    message = sample.mail.extract
    if sample.junk or not (message.header("list-id") or message.header("list-unsubscribe")):
        return None
    return message.header("list-id") or message.sender


def _token_rows(samples: Sequence[Sample]) -> tuple[csr_array, NDArray[np.int64]]:
    """Each message's tokens and its label, for another filter to learn from."""
    tokens = [sample.mail.tokens for sample in samples]
    vocabulary, columns = np.unique(np.concatenate([np.zeros(0), *tokens]), return_inverse=True)
    starts = np.cumsum([0, *map(len, tokens)])
    rows = csr_array((np.ones(len(columns)), columns, starts), (len(samples), len(vocabulary)))
    return rows, np.array([1 if sample.junk else -1 for sample in samples])


def _taken_by_provider(samples: Sequence[Sample]) -> frozenset[str]:
    """The provider is a textbook Naive Bayes, which judges each half after learning the other."""
    (rows, labels), log_odds = _token_rows(samples), np.zeros(len(samples))
    for known, judged in permutations((slice(0, None, 2), slice(1, None, 2))):
        provider = MultinomialNB(smoothing=0.2).fit(rows[known], labels[known])
        log_odds[judged] = provider.decision_function(rows[judged])
    scores = dict(
        zip([s.key for s in samples], log_odds / np.sqrt(np.diff(rows.indptr) + 1), strict=True)
    )
    taken: list[str] = []
    for junk, share in ((True, PROVIDER_TAKES_SPAM), (False, PROVIDER_TAKES_GOOD)):
        keys = sorted((s.key for s in samples if s.junk == junk), key=lambda key: -scores[key])
        taken += keys[: round(share * len(keys))]
    return frozenset(taken)

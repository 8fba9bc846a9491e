"""How much of the filing is left after a careless act, at once and after `retrain`.

Each mailbox has 120 junk and 160 good examples. The user then slips, and the spam that
follows in the corpus is judged. Filing is counted against the same mailbox before the slip.
"""

import random
from collections import defaultdict
from pathlib import Path

import click

from benchmarks.corpora import indexes_argument
from junkd.daemon.app.replay.corpus import read_corpus, read_index
from junkd.daemon.app.replay.simulation import simulate
from junkd.daemon.base.config import Config
from junkd.daemon.engine.model.deciding import Decider
from junkd.daemon.policy.facts import Flag

JUNK, GOOD, TESTED = 120, 160, 100


def together(junkd, samples, folder):
    junkd.mailbox.create_folder(folder)
    for sample in samples:
        junkd.move(sample, folder)
    junkd.settle()


def one_by_one(junkd, samples, folder):
    for sample in samples:
        together(junkd, [sample], folder)


def archive_missed(junkd, spam, read):
    for sample in spam:
        if not junkd.deliver(sample).filed:
            if read:
                junkd.mark(sample, Flag.SEEN)
            one_by_one(junkd, [sample], "Archive")


def newsletters(good):
    bulk = [sample for sample in good if sample.mail.extract.header("list-unsubscribe")]
    return (bulk or good)[:5]


SLIPS = {
    "ten spams archived from Junk": lambda j, junk, good, missed: together(j, junk[:10], "Archive"),
    "the same, one by one": lambda j, junk, good, missed: one_by_one(j, junk[:10], "Archive"),
    "ten spams moved to the inbox": lambda j, junk, good, missed: together(j, junk[:10], "INBOX"),
    "Junk tidied into a folder": lambda j, junk, good, missed: together(j, junk, "Old"),
    "five missed spams archived": lambda j, junk, good, missed: archive_missed(j, missed, False),
    "the same, read first": lambda j, junk, good, missed: archive_missed(j, missed, True),
    "five newsletters junked": lambda j, junk, good, missed: one_by_one(
        j, newsletters(good), "Junk"
    ),
    "most good mail junked": lambda j, junk, good, missed: together(j, good[:80], "Junk"),
}


def filed(junkd, samples):
    decider = Decider(Config(), junkd.store)
    with junkd.model.borrow() as spam_filter:
        return [s for s in samples if decider.decide(spam_filter, "", s.mail).verdict == "junk"]


def measure(samples, seed):
    """For each slip: spam filed before, at once and after retraining, and good mail before and
    after."""
    samples = random.Random(seed).sample(samples, len(samples))
    spam, ham = ([s for s in samples if s.junk == junk] for junk in (True, False))
    # A small corpus keeps a third of each class for the test.
    junk, good = spam[: min(JUNK, 2 * len(spam) // 3)], ham[: min(GOOD, 3 * len(ham) // 4)]
    later, later_good = spam[len(junk) :], ham[len(good) :][:TESTED]
    for name, slip in SLIPS.items():
        with simulate() as junkd:
            junkd.first_run((sample, sample.junk) for sample in junk + good)
            junkd.retrain()
            caught = {sample.key for sample in filed(junkd, later[: 3 * TESTED])}
            missed = [s for s in later[: 3 * TESTED] if s.key not in caught][:5]
            tested = [sample for sample in later if sample not in missed][:TESTED]
            counts = [len(filed(junkd, tested))]
            lost = len(filed(junkd, later_good))
            slip(junkd, junk, good, missed)
            counts.append(len(filed(junkd, tested)))
            junkd.retrain()
            yield name, (*counts, len(filed(junkd, tested)), lost, len(filed(junkd, later_good)))


@click.command()
@indexes_argument
@click.option("--shuffles", default=5)
def main(indexes: tuple[Path, ...], shuffles: int) -> None:
    """How much of the filing is left after a careless act."""
    for index in indexes:
        lines = read_index(index)
        samples = list(read_corpus(random.Random(0).sample(lines, min(len(lines), 1500))))
        results = defaultdict(list)
        for seed in range(shuffles):
            for name, counts in measure(samples, seed):
                results[name].append(counts)
        print(f"{index}\n{'':<32}before  kept at once  after retrain  good mail filed")
        for name, rows in results.items():
            before, at_once, retrained, lost, lost_after = map(sum, zip(*rows, strict=True))
            kept = f"{at_once / max(before, 1):>14.0%}{retrained / max(before, 1):>15.0%}"
            print(f"{name:<32}{before:>6}{kept}  {lost} before, {lost_after} after", flush=True)

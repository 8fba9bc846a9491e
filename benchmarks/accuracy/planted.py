"""Whether a few spams turn junkd against all mail of their language or template."""

import random
from pathlib import Path

import click

from benchmarks.accuracy.constants import set_option
from benchmarks.accuracy.slips import filed
from benchmarks.corpora import INDEX
from junkd.daemon.app.replay.corpus import read_corpus, read_index
from junkd.daemon.app.replay.simulation import Sample, simulate


@click.command()
@click.argument("learned", type=INDEX)
@click.argument("kind", type=INDEX)
@click.option("--only", default="", help="Only the messages of KIND with this in their path.")
@click.option("--spams", "counts", multiple=True, default=[0, 1, 5, 10], help="How many to plant.")
@click.option("--draws", default=3)
@set_option
def main(learned: Path, kind: Path, only: str, counts: tuple[int, ...], draws: int) -> None:
    """Learn LEARNED, junk a few spams of KIND, and judge the good mail of KIND.

    If KIND has no spam, some of its good mail is junked instead, as a forgery of it would be.
    """
    mailbox = list(read_corpus(read_index(learned)))
    lines = [line for line in read_index(kind) if only in str(line.path)]
    samples = [Sample(f"kind {s.key}", s.mail, s.junk) for s in read_corpus(lines)]
    spam = [sample for sample in samples if sample.junk] or samples
    for count in counts:
        lost, judged = [], 0
        for draw in range(draws if count else 1):
            planted = random.Random(draw).sample(spam, count)
            good = [sample for sample in samples if not sample.junk and sample not in planted]
            with simulate() as junkd:
                junkd.first_run((sample, sample.junk) for sample in mailbox)
                for sample in planted:
                    junkd.deliver(sample)
                    junkd.learn(Sample(sample.key, sample.mail, True))
                junkd.retrain()
                lost.append(len(filed(junkd, good)))
                judged += len(good)
        click.echo(f"{count} planted: {sum(lost) / judged:.1%} of good mail filed {lost}")

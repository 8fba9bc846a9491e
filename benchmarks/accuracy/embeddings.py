"""What sentence embeddings add to a mailbox's first lessons."""

import random
from pathlib import Path
from statistics import mean

import click

from benchmarks.corpora import corpus_name, indexes_argument
from junkd.daemon.app.replay.corpus import read_corpus, read_index
from junkd.daemon.app.replay.simulation import Sample
from junkd.models.evidence import Evidence
from junkd.models.filter import Example, Settings, SpamFilter
from junkd.models.filter.members.embeddings import download
from junkd.models.metrics import ranking_error

LESSONS = (20, 50, 100)
MESSAGES = 300
SHUFFLES = 5


def measure(samples: list[Sample], lessons: int, settings: Settings) -> tuple[float, float, float]:
    """1-ROCA%, and the percentages of spam missed and good mail filed, on the other messages."""
    examples = [Example(s.key, s.mail, s.junk, Evidence.FOUND) for s in samples[:lessons]]
    spam_filter, junk = (
        SpamFilter.build(examples.copy, settings),
        [s.junk for s in samples[lessons:]],
    )
    scores = [spam_filter.score(s.mail) - spam_filter.threshold() for s in samples[lessons:]]
    spam, good = ([x for x, its in zip(scores, junk, strict=True) if its == j] for j in (1, 0))
    missed, filed = mean(score <= 0 for score in spam), mean(score > 0 for score in good)
    return ranking_error(scores, junk), 100 * missed, 100 * filed


@click.command()
@click.argument("folder", type=Path)
@indexes_argument
def main(folder: Path, indexes: tuple[Path, ...]) -> None:
    """Accuracy without and with the model in FOLDER. If there is none, it is downloaded."""
    if not folder.exists():
        download(folder)
    for index in indexes:
        lines = read_index(index)
        samples = list(read_corpus(random.Random(0).sample(lines, min(len(lines), MESSAGES))))
        orders = [random.Random(seed).sample(samples, len(samples)) for seed in range(SHUFFLES)]
        for lessons in (count for count in LESSONS if 2 * count < len(samples)):
            for name, model in (("without", None), ("with", str(folder))):
                runs = [measure(each, lessons, Settings(embedding_model=model)) for each in orders]
                error, missed, filed = map(mean, zip(*runs, strict=True))
                click.echo(
                    f"{corpus_name(index)}, {lessons} lessons, {name}: 1-ROCA% {error:.2f}, "
                    f"spam missed {missed:.1f}%, good filed {filed:.2f}%"
                )

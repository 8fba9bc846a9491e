"""1-ROCA% without and with sentence embeddings, for mailboxes of a few examples.

Each mailbox is the mail just before a point of the corpus, and is tested on the mail just after.
"""

from functools import cache
from pathlib import Path
from statistics import mean

import click

from benchmarks.corpora import indexes_argument
from junkd.daemon.app.replay.corpus import read_corpus, read_index
from junkd.daemon.app.replay.simulation import Sample
from junkd.models.evidence import Evidence
from junkd.models.filter import Example, Settings, SpamFilter
from junkd.models.filter.members.embeddings import download, embedder
from junkd.models.metrics import ranking_error

EXAMPLES_A_CLASS = (5, 20, 100)
TESTED_A_CLASS = 75
POINTS = (0.3, 0.45, 0.6, 0.75)


def error(messages: list[Sample], point: float, size: int, settings: Settings) -> float:
    cut = int(point * len(messages))
    known, tested = [], []
    for junk in (False, True):
        known += [message for message in messages[:cut] if message.junk == junk][-size:]
        tested += [message for message in messages[cut:] if message.junk == junk][:TESTED_A_CLASS]
    examples = [Example(m.key, m.mail, m.junk, Evidence.FOUND) for m in known]
    spam_filter = SpamFilter.build(examples.copy, settings)
    scores = [spam_filter.score(message.mail) for message in tested]
    return ranking_error(scores, [message.junk for message in tested])


@click.command()
@click.argument("folder")
@indexes_argument
def main(folder: str, indexes: tuple[Path, ...]) -> None:
    """Ranking error without and with embeddings. The model is downloaded into FOLDER."""
    download(Path(folder))
    # Each message is met at every size.
    embedder(folder).embed = cache(embedder(folder).embed)
    for index in indexes:
        messages = list(read_corpus(read_index(index)))
        for size in EXAMPLES_A_CLASS:
            plain, embedded = (
                mean(error(messages, point, size, settings) for point in POINTS)
                for settings in (Settings(), Settings(embedding_model=folder))
            )
            print(
                f"{index} {size:>4} a class: {plain:.2f} without, {embedded:.2f} with", flush=True
            )

"""How much of other people's mail is filed by a junkd that has learned one mailbox."""

from pathlib import Path

import click

from benchmarks.accuracy.slips import filed
from benchmarks.corpora import INDEX, corpus_name, indexes_argument
from junkd.daemon.app.replay.corpus import read_corpus, read_index
from junkd.daemon.app.replay.simulation import simulate


@click.command()
@click.argument("learned", type=INDEX)
@indexes_argument
@click.option("--day-one", is_flag=True, help="Learn only its first 100 good messages.")
def main(learned: Path, indexes: tuple[Path, ...], day_one: bool) -> None:
    """How much of other mail is filed after learning LEARNED."""
    entries = read_index(learned)
    if day_one:
        entries = [entry for entry in entries if not entry.junk][:100]
    with simulate() as junkd:
        junkd.first_run((sample, sample.junk) for sample in read_corpus(entries))
        junkd.retrain()
        for index in indexes:
            samples = list(read_corpus(read_index(index)))
            count = len(filed(junkd, samples))
            share = count / len(samples)
            print(f"{corpus_name(index)}: {count} of {len(samples)} filed ({share:.1%})")

"""Measures the shipped prior alone, with nothing learned: each signal's mean, and the scores."""

from collections import defaultdict
from pathlib import Path
from statistics import fmean

import click

from benchmarks.corpora import corpus_name, indexes_argument
from junkd.daemon.app.replay.corpus import read_index
from junkd.models.mail.reading.message import extract
from junkd.models.world import SIGNALS, prior_log_odds, signals


def measure(indexes: list[Path]) -> dict[str, list[dict[str, float]]]:
    """The signals of every message, by corpus and class."""
    groups = defaultdict(list)
    for index in indexes:
        for entry in read_index(index):
            label = "spam" if entry.junk else "ham"
            message = extract(entry.path.read_bytes())
            groups[f"{corpus_name(index)} {label}"].append(signals(message))
    return dict(sorted(groups.items()))


def print_table(groups: dict[str, list[dict[str, float]]]) -> None:
    def row(title: str, cells: list[str]) -> None:
        print(title.ljust(26), *map(str.rjust, cells, map(len, groups)), sep="  ")

    row("", list(groups))
    row("messages", [str(len(group)) for group in groups.values()])
    scores = [list(map(prior_log_odds, group)) for group in groups.values()]
    for level in 1, 2, 3, 4, 5:
        row(f"above {level}", [f"{fmean(s > level for s in group):.1%}" for group in scores])
    for name in SIGNALS:
        row(name, [f"{fmean(s.get(name, 0) for s in group):.1%}" for group in groups.values()])


@click.command()
@indexes_argument
def main(indexes: tuple[Path, ...]) -> None:
    """The prior alone, with nothing learned: its scores and each signal."""
    print_table(measure(list(indexes)))

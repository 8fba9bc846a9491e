"""What a folder for doubtful mail and `return_good_mail` would do, for the diligent user."""

from pathlib import Path

import click

from benchmarks.corpora import indexes_argument
from junkd.daemon.app.replay.corpus import read_corpus, read_index
from junkd.daemon.app.replay.simulation import Outcome, simulate
from junkd.daemon.app.replay.users import USERS
from junkd.daemon.policy.verdicts import SURELY_GOOD


def share(outcomes: list[Outcome], low: float, high: float) -> str:
    count = sum(not outcome.filed and low < outcome.score < high for outcome in outcomes)
    return f"{100 * count / max(len(outcomes), 1):.1f}% ({count:,} of {len(outcomes):,})"


@click.command()
@indexes_argument
def main(indexes: tuple[Path, ...]) -> None:
    """What a folder for doubtful mail and `return_good_mail` would do."""
    outcomes: list[Outcome] = []
    for index in indexes:
        samples = list(read_corpus(read_index(index)))
        with simulate() as simulation:
            outcomes += USERS["diligent"](samples, simulation)
    good = [outcome for outcome in outcomes if not outcome.junk]
    spam = [outcome for outcome in outcomes if outcome.junk]
    missed = [outcome for outcome in spam if not outcome.filed]
    unsure, surely_good = (0, float("inf")), (float("-inf"), SURELY_GOOD)
    print("| Choice | Good mail | Spam |\n|---|---|---|")
    print(f"| Doubtful | {share(good, *unsure)} | {share(missed, *unsure)} of the missed |")
    print(f"| Surely good | {share(good, *surely_good)} | {share(spam, *surely_good)} |")

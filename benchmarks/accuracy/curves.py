"""Draws several `junkd evaluate --results` files in one picture, each under its file's name.

python -m benchmarks.accuracy.curves PICTURE RESULTS...
"""

import sys
from pathlib import Path

from junkd.daemon.replay.plots import draw
from junkd.daemon.replay.simulation import Outcome


def outcome(line: str) -> Outcome:
    truth, score, filed = line.split()
    return Outcome(truth == "spam", float(score), filed == "spam")


if __name__ == "__main__":
    picture, *results = map(Path, sys.argv[1:])
    draw(
        {path.stem: list(map(outcome, path.read_text().splitlines())) for path in results}, picture
    )

"""Draws a replay: its ROC curve, its learning curve, and how honest its probabilities were."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from junkd.daemon.app.replay.simulation import Outcome
from junkd.models.metrics import ranking_error, reliability, roc_curve

FORMATS = frozenset(FigureCanvasBase.get_supported_filetypes())
_LEARNING_POINTS = 60
_PROBABILITY_EDGES = (0.01, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 0.99)


def draw(replays: Mapping[str, Sequence[Outcome]], path: Path) -> None:
    """One line for each named replay, in the format that the file's ending names."""
    figure = Figure(figsize=(13, 4.2), layout="constrained")
    roc, learning, calibration = figure.subplots(1, 3)
    for name, outcomes in replays.items():
        _roc(roc, name, outcomes)
        _learning(learning, outcomes)
        _calibration(calibration, outcomes)
    roc.set(title="ROC curve", xlabel="good mail filed, %", ylabel="spam missed, %")
    roc.set(xlim=(0.01, 100), ylim=(0.01, 100), xscale="log", yscale="log")
    roc.legend()
    learning.set(title="Learning curve", xlabel="messages scored", ylabel="1-ROCA% so far")
    learning.set_yscale("symlog", linthresh=0.01)
    calibration.plot([0, 1], [0, 1], color="grey", linestyle=":")
    calibration.set(title="Reliability", xlabel="probability given", ylabel="share that was spam")
    for axes in (roc, learning, calibration):
        axes.grid(alpha=0.3)
    figure.savefig(path)


def _roc(axes: Axes, name: str, outcomes: Sequence[Outcome]) -> None:
    lost, missed = roc_curve([o.score for o in outcomes], [o.junk for o in outcomes])
    axes.plot(100 * lost, 100 * missed, label=name)


def _learning(axes: Axes, outcomes: Sequence[Outcome]) -> None:
    scores, junk = [o.score for o in outcomes], [o.junk for o in outcomes]
    ends = np.linspace(0, len(outcomes), _LEARNING_POINTS + 1, dtype=int)[1:]
    axes.plot(ends, [ranking_error(scores[:end], junk[:end]) for end in ends])


def _calibration(axes: Axes, outcomes: Sequence[Outcome]) -> None:
    stated = [outcome.probability for outcome in outcomes]
    claimed, found, _ = reliability(stated, [o.junk for o in outcomes], _PROBABILITY_EDGES)
    axes.plot(claimed, found, marker="o")

"""Lays out the report's charts, small enough for a phone. The template draws them as SVG."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from junkd.daemon.store.overview import Arrival

# The area within the axes, in SVG units. The template's viewBox adds room for the labels.
WIDTH, HEIGHT = 330, 190
_MOST_DOTS = 1_000
_LEAST_DAYS = 7
_DATE_LABELS = 5
_MOST_GRID_STEPS = 5
_BAR_SHARE = 0.8


@dataclass
class Chart:
    """Shapes over a run of days. Each has a kind, which is its class in the style sheet."""

    days: range
    grid: range
    legend: dict[str, str]
    """The label of each kind."""
    bars: list[tuple[str, float, float, float, float]] = field(default_factory=list)
    """Kind, x, y, width and height."""
    dots: list[tuple[str, float, float]] = field(default_factory=list)
    threshold: float | None = None

    def x(self, day: float) -> float:
        return round(WIDTH * (day - self.days.start) / len(self.days), 2)

    def y(self, value: float) -> float:
        return round(HEIGHT * (self.grid[-1] - value) / (self.grid[-1] - self.grid[0]), 2)

    def dates(self) -> list[tuple[float, str]]:
        step = math.ceil(len(self.days) / _DATE_LABELS)
        labelled = map(date.fromordinal, self.days[-1 - step // 2 :: -step])
        return [(self.x(day.toordinal() + 0.5), f"{day.day} {day:%b}") for day in labelled]


def lay_out(arrivals: Sequence[Arrival], today: date, threshold: float | None) -> dict[str, Chart]:
    """The charts by name. `arrivals` has the oldest first, and at least one."""
    end = today.toordinal() + 1
    days = range(min(int(_day(arrivals[0].at)), end - _LEAST_DAYS), end)
    return {
        "volume": _bars(
            arrivals,
            days,
            good=("Left in inbox", lambda each: not each.filed and not each.in_junk),
            junk=("Filed", lambda each: each.filed),
            other=("Came in Junk", lambda each: each.in_junk),
        ),
        "corrections": _bars(
            arrivals,
            days,
            junk=("Spam missed", lambda each: each.missed),
            good=("Good mail filed", lambda each: each.rescued and each.filed),
        ),
        "scores": _scores(arrivals, days, threshold),
    }


def _bars(
    arrivals: Sequence[Arrival], days: range, **kinds: tuple[str, Callable[[Arrival], bool]]
) -> Chart:
    stacked, heights = [], Counter[int]()
    for kind, (_, belongs) in kinds.items():
        counts = Counter(int(_day(each.at)) for each in arrivals if belongs(each))
        stacked += [(kind, day, heights[day], count) for day, count in counts.items()]
        heights += counts
    legend = {kind: label for kind, (label, _) in kinds.items()}
    chart = Chart(days, _grid(0, max([3, *heights.values()])), legend)
    width = round(_BAR_SHARE * WIDTH / len(days), 2)
    for kind, day, below, count in stacked:
        left, top = chart.x(day + (1 - _BAR_SHARE) / 2), chart.y(below + count)
        chart.bars.append((kind, left, top, width, round(chart.y(below) - top, 2)))
    return chart


def _scores(arrivals: Sequence[Arrival], days: range, threshold: float | None) -> Chart:
    sample = arrivals[:: len(arrivals) // _MOST_DOTS + 1]
    corrected = [each for each in arrivals if each.missed or each.rescued][-_MOST_DOTS:]
    shown = [("junk" if each.filed or each.in_junk else "good", each) for each in sample]
    shown += [("corrected", each) for each in corrected]
    scores = [-1, 1, threshold or 0, *(each.score for _, each in shown)]
    legend = {"good": "Inbox", "junk": "Junk", "corrected": "Corrected"}
    chart = Chart(days, _grid(min(scores), max(scores)), legend, threshold=threshold)
    chart.dots = [(kind, chart.x(_day(each.at)), chart.y(each.score)) for kind, each in shown]
    return chart


def _grid(low: float, high: float) -> range:
    """Round numbers, evenly spaced, that reach from `low` or less to `high` or more."""
    steps = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
    step = next(step for step in steps if step * _MOST_GRID_STEPS >= high - low)
    return range(math.floor(low / step) * step, math.ceil(high / step) * step + 1, step)


def _day(timestamp: float) -> float:
    """The ordinal of the local day, and the part of it that has passed."""
    return (datetime.fromtimestamp(timestamp) - datetime.min) / timedelta(days=1) + 1

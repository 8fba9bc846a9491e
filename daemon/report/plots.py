"""The report's plots as SVG, small enough for a phone. They hold no text from mail."""

import io
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from junkd.daemon.store.overview import Arrival

_MOST_DOTS = 1_000
_LEAST_DAYS = 7
_DATE_LABELS = 5


@dataclass(frozen=True)
class Theme:
    """The colours of a plot."""

    ink: str
    grid: str
    good: str
    junk: str
    other: str


LIGHT = Theme(ink="#3d444d", grid="#e1e4e8", good="#2a6fbb", junk="#d9730d", other="#9aa3ad")
DARK = Theme(ink="#c3cad3", grid="#30363d", good="#6cb0f5", junk="#f0a04b", other="#6e7781")


@dataclass(frozen=True)
class Series:
    """The data that every plot draws from."""

    arrivals: Sequence[Arrival]
    """Oldest first, and at least one."""
    today: date
    threshold: float | None


Plot = Callable[[Axes, Series, Theme], None]


def volume(axes: Axes, series: Series, theme: Theme) -> None:
    _bars(
        axes,
        series,
        ("Left in inbox", theme.good, lambda each: not each.filed and not each.in_junk),
        ("Filed", theme.junk, lambda each: each.filed),
        ("Came in Junk", theme.other, lambda each: each.in_junk),
    )


def corrections(axes: Axes, series: Series, theme: Theme) -> None:
    _bars(
        axes,
        series,
        ("Spam missed", theme.junk, lambda each: each.missed),
        ("Good mail filed", theme.good, lambda each: each.rescued and each.filed),
    )


def scores(axes: Axes, series: Series, theme: Theme) -> None:
    def dots(arrivals: Sequence[Arrival]) -> tuple[list[float], list[float]]:
        return [_day(each.at) for each in arrivals], [each.score for each in arrivals]

    sample = series.arrivals[:: len(series.arrivals) // _MOST_DOTS + 1]
    size = 4 if len(sample) > _MOST_DOTS / 5 else 8
    for label, colour, junk in (("Inbox", theme.good, False), ("Junk", theme.junk, True)):
        shown = [each for each in sample if bool(each.filed or each.in_junk) == junk]
        axes.plot(*dots(shown), ".", color=colour, markersize=size, alpha=0.7, mew=0, label=label)
    corrected = [each for each in series.arrivals if each.missed or each.rescued][-_MOST_DOTS:]
    axes.plot(*dots(corrected), "x", color=theme.ink, markersize=5, label="Corrected")
    if series.threshold is not None:
        axes.axhline(series.threshold, color=theme.ink, linewidth=0.8, linestyle="--")


def draw(plot: Plot, series: Series, theme: Theme) -> bytes:
    with mpl.rc_context():
        mpl.rcdefaults()  # the user's matplotlibrc is for their own plots
        mpl.rcParams.update({"font.size": 9, "text.color": theme.ink, "svg.hashsalt": "junkd"})
        figure = Figure(figsize=(3.8, 2.6))
        axes = figure.add_axes((0.12, 0.11, 0.85, 0.76))
        plot(axes, series, theme)
        _dress(axes, series, theme)
        svg = io.BytesIO()
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(svg, format="svg", transparent=True, metadata=metadata)
    return svg.getvalue()


def _bars(axes: Axes, series: Series, *kinds: tuple[str, str, Callable[[Arrival], bool]]) -> None:
    days = _days(series)
    heights = np.zeros(len(days))
    for label, colour, belongs in kinds:
        counts = Counter(int(_day(each.at)) for each in series.arrivals if belongs(each))
        added = np.array([counts[day] for day in days])
        axes.bar(np.add(days, 0.5), added, 0.8, heights, color=colour, label=label)
        heights += added
    axes.set_ylim(0, max(heights.max() * 1.05, 3))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))


def _dress(axes: Axes, series: Series, theme: Theme) -> None:
    days = _days(series)
    step = -(-len(days) // _DATE_LABELS)
    labelled = days[-1 - step // 2 :: -step]
    names = [f"{(day := date.fromordinal(number)).day} {day:%b}" for number in labelled]
    axes.set_xticks(np.add(labelled, 0.5), names)
    axes.set_xlim(days.start, days.stop)
    axes.tick_params(colors=theme.ink, length=0, pad=5)
    axes.spines[:].set_visible(False)
    axes.grid(axis="y", color=theme.grid)
    axes.set_axisbelow(True)
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(-0.13, 1.0),
        ncols=3,
        frameon=False,
        handlelength=0.8,
        handletextpad=0.4,
        columnspacing=1.0,
    )


def _days(series: Series) -> range:
    last = series.today.toordinal()
    return range(min(int(_day(series.arrivals[0].at)), last + 1 - _LEAST_DAYS), last + 1)


def _day(timestamp: float) -> float:
    """The ordinal of the local day, and the part of it that has passed."""
    return (datetime.fromtimestamp(timestamp) - datetime.min) / timedelta(days=1) + 1

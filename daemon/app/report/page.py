"""Put the report together as one page that loads and runs nothing."""

import base64
import hashlib
from collections.abc import Callable
from datetime import date
from importlib import resources

import jinja2
from markupsafe import Markup

from junkd.daemon.app.mistakes import rank_junk
from junkd.daemon.app.report import charts
from junkd.daemon.app.status import find_condition
from junkd.daemon.base.config import Config
from junkd.daemon.base.durations import DAY
from junkd.daemon.base.text import counted, minute, percent, printable
from junkd.daemon.store.messages import message_id
from junkd.daemon.store.overview import arrivals_since, totals
from junkd.daemon.store.store import Store
from junkd.models.filter import DEFAULT_TOLERANCE, SpamFilter

DAYS = 90

_MOST_SHOWN = 50
_CLOSEST = 3


def render_report(
    config: Config, store: Store, spam_filter: SpamFilter, now: float, progress: Callable[[], None]
) -> str:
    ready = spam_filter.ready
    threshold = spam_filter.threshold(config.tolerance or DEFAULT_TOLERANCE) if ready else None
    with store.frozen():
        ranking = rank_junk(config, store, spam_filter, progress)
        arrivals = arrivals_since(store.sql, now - DAYS * DAY)
        condition = find_condition(config, store, now)
    shown = ranking.likely(_MOST_SHOWN) or ranking.suspects[:_CLOSEST]

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "printable": printable,
        "counted": counted,
        "minute": minute,
        "percent": percent,
        "with_code": _with_code,
        "message_id": message_id,
    }
    style = _resource("report.css")
    return environment.from_string(_resource("report.html")).render(
        style=style,
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        now=now,
        days=DAYS,
        ready=ready,
        condition=condition,
        shown=shown,
        expected=round(ranking.expected_good),
        scored=len(ranking.suspects),
        unscored=ranking.unscored,
        totals=totals(arrivals),
        charts=charts.lay_out(arrivals, date.fromtimestamp(now), threshold) if arrivals else {},
        width=charts.WIDTH,
        height=charts.HEIGHT,
    )


def _with_code(sentence: str) -> Markup:
    """Sets what stands between backticks as code. Formatting a Markup escapes the text."""
    parts = enumerate(printable(sentence, 1200).split("`"))
    return Markup().join(Markup("<code>%s</code>") % part if at % 2 else part for at, part in parts)


def _resource(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")

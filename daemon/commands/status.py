"""`junkd status`: whether junkd is working, how well, and what would help."""

import time
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import click

from junkd.daemon.app.addon.accounts import with_addon_accounts
from junkd.daemon.app.setup import units
from junkd.daemon.app.status import RECENT_DAYS, Condition, find_condition, offer_back
from junkd.daemon.base.text import counted, iso_time, printable
from junkd.daemon.commands.common import (
    config_path,
    current_config,
    json_option,
    print_json,
)
from junkd.daemon.mailboxes.thunderbird import SOURCE_PREFIX
from junkd.daemon.store.overview import Totals
from junkd.daemon.store.store import Store
from junkd.models.evidence import MIN_NOT_JUNK


@click.command()
@json_option
@click.option(
    "--check",
    is_flag=True,
    help="Exit with 1 if an account is failing or paused, or if junkd has died.",
)
@click.option(
    "--running", is_flag=True, help="With --check, also exit with 1 if junkd is not running."
)
def status(as_json: bool, check: bool, running: bool) -> None:
    """Show whether junkd is running, how well it is doing, and what would help.

    \b
    Example:
      junkd status --check
    """
    config = with_addon_accounts(current_config())
    with Store.read(config.state_dir) as store, store.frozen():
        condition = find_condition(config, store, time.time())
        if as_json:
            print_json(_facts(store, condition))
        else:
            for line in (
                *_describe(store, condition),
                *(() if check else offer_back(config, store)),
            ):
                click.echo(printable(line, 1200))
    troubled = condition.died or any(account.troubled for account in condition.accounts)
    if (check or running) and (troubled or (running and not condition.running)):
        raise click.exceptions.Exit(1)


def _facts(store: Store, condition: Condition) -> dict[str, Any]:
    return {
        "running": condition.running,
        "died": condition.died,
        "ready": condition.ready,
        "missing": {"not_junk": max(MIN_NOT_JUNK - condition.not_junk, 0)},
        "filed": store.meta.number("filed"),
        "moves": {kind: store.meta.number(f"moves.{kind}") for kind in ("junk", "not_junk")},
        "learned": {"junk": condition.junk, "not_junk": condition.not_junk},
        "recent": {"days": RECENT_DAYS, **asdict(condition.recent)},
        "collapsed": condition.collapse is not None,
        "advice": list(condition.advice()),
        "accounts": [
            asdict(each)
            | {"since": iso_time(each.since), "last_activity": iso_time(each.last_activity)}
            for each in condition.accounts
        ],
    }


def _describe(store: Store, condition: Condition) -> Iterator[str]:
    stopped = not condition.running and condition.accounts
    yield f"{condition.headline} {_how_to_start(store)}" if stopped else condition.headline
    for account in condition.accounts:
        yield f"  {account.name}: {account.description}"
    yield from _describe_recent(condition.recent)
    yield f"Learned from {condition.junk:,} junk and {counted(condition.not_junk, 'good message')}."
    yield from condition.advice()


def _how_to_start(store: Store) -> str:
    sources = [state.source for state in store.accounts.all()]
    if not current_config().accounts and all(each.startswith(SOURCE_PREFIX) for each in sources):
        return "It runs while Thunderbird is open."
    unit = units.find(config_path())
    if unit is None:
        return "Start it with `junkd service install` or `junkd run`."
    return "Its service runs with another config." if unit.running else str(unit.why_down())


def _describe_recent(recent: Totals) -> Iterator[str]:
    if not recent.arrivals and not recent.provider_filed:
        return
    yield f"Last {RECENT_DAYS} days: {counted(recent.arrivals, 'message')} came to the inbox."
    yield f"  junkd filed {recent.filed:,}, of which you rescued {recent.rescued or 'none'}."
    if recent.watched:
        yield f"  It would have filed {recent.watched:,}, but only watches; see `junkd doctor`."
    left = recent.arrivals - recent.filed - recent.watched
    unknown = "It knows of a miss only if you move it to Junk or mark it as spam."
    yield f"  It left {left:,}, of which you junked {recent.missed or 'none'}. {unknown}"
    if recent.provider_filed:
        others = f"Your provider or client put {recent.provider_filed:,} more into Junk"
        yield f"  {others}, of which you rescued {recent.provider_rescued or 'none'}."

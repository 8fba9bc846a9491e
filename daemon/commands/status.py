import time
from typing import Any

import click

from junkd.daemon.commands.common import current_config, json_option, print_json
from junkd.daemon.config import Config
from junkd.daemon.errors import JunkdError
from junkd.daemon.policy.facts import DAY, Due
from junkd.daemon.service import control, health
from junkd.daemon.store.accounts import AccountState
from junkd.daemon.store.store import Store
from junkd.daemon.text import counted, iso_time, local_time, printable
from junkd.models.evidence import MIN_JUNK, MIN_NOT_JUNK

RECENT_DAYS = 30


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
    """Show whether junkd is running, and what it has filed and learned.

    \b
    Example:
      junkd status --check
    """
    config = current_config()
    with Store.read(config.state_dir) as store, store.frozen():
        facts = _gather(config, store)
    if as_json:
        print_json(facts)
    else:
        for line in _describe(facts):
            click.echo(printable(line, 1200))
    troubled = any(account["state"] in ("failing", "paused") for account in facts["accounts"])
    if (check or running) and (troubled or facts["died"] or (running and not facts["running"])):
        raise click.exceptions.Exit(1)


def _gather(config: Config, store: Store) -> dict[str, Any]:
    running = control.is_running(config.state_dir)
    junk, not_junk = store.examples.counts()
    missing = {"junk": max(MIN_JUNK - junk, 0), "not_junk": max(MIN_NOT_JUNK - not_junk, 0)}
    states = {state.name: state for state in store.accounts.all()}
    # Accounts that only --maildir named are in the store alone.
    names = [account.name for account in config.accounts] or list(states)
    problems = health.live_problems(config.state_dir, names)
    arrivals, filed, missed, rescued = store.arrivals.tally(time.time() - RECENT_DAYS * DAY)
    return {
        "running": running,
        "died": not running and bool(store.meta.number("serving")),
        "ready": not any(missing.values()),
        "missing": missing,
        "filed": store.meta.number("filed"),
        "moves": {kind: store.meta.number(f"moves.{kind}") for kind in ("junk", "not_junk")},
        "learned": {"junk": junk, "not_junk": not_junk},
        "recent": {
            "days": RECENT_DAYS,
            "arrivals": arrivals,
            "filed": filed,
            "missed": missed,
            "rescued": rescued,
        },
        "accounts": [
            _account(store, name, states.get(name), problems.get(name), running) for name in names
        ],
    }


def _account(
    store: Store, name: str, state: AccountState | None, problem: JunkdError | None, running: bool
) -> dict[str, Any]:
    detail: str | None
    since: float | None
    if problem:
        condition, detail = "failing", str(problem)
        since = (state and state.failing_since) or time.time()
    elif state is None:
        condition, detail, since = "stopped", None, None
    elif state.failing_since is not None:
        condition, detail, since = "failing", state.problem, state.failing_since
    elif state.paused_since is not None:
        condition, detail, since = "paused", state.pause_reason, state.paused_since
    else:
        learning = state.first_scan_at is None or store.copies.count_due(name, Due.LEARN_FOUND)
        condition = "stopped" if not running else "learning" if learning else "connected"
        detail, since = None, None
    return {
        "name": name,
        "state": condition,
        "detail": detail,
        "since": iso_time(since),
        "last_activity": iso_time(state.last_activity_at or state.first_scan_at) if state else None,
    }


def _describe(facts: dict[str, Any]) -> list[str]:
    learned, moves, recent, missing = (facts[k] for k in ("learned", "moves", "recent", "missing"))
    lines = ["junkd is running."]
    if not facts["running"]:
        died = ", and was not stopped: it crashed or was killed" * facts["died"]
        start = " Start it with `junkd service install` or `junkd run`." * bool(facts["accounts"])
        lines = [f"junkd is not running{died}.{start}"]
    for account in facts["accounts"]:
        line = f"  {account['name']}: {account['state']}"
        if account["since"]:
            line += f" since {local_time(account['since'])}: {account['detail']}"
        elif account["last_activity"]:
            line += f", last activity {local_time(account['last_activity'])}"
        if account["state"] == "paused":
            line += ". It resumes when arrivals are normal again, or with `junkd resume`."
        lines.append(line)
    if not facts["accounts"]:
        lines.append("  There is no account yet. Run `junkd init` to set one up.")
    lines += [
        f"Learned: {learned['junk']:,} junk and {learned['not_junk']:,} good messages.",
        f"Filed: {counted(facts['filed'], 'message')}. You moved {moves['junk']:,} into Junk "
        f"and {moves['not_junk']:,} out.",
        f"Last {recent['days']} days: {recent['arrivals']:,} arrived and "
        f"{recent['filed']:,} filed; you corrected {recent['missed']:,} missed and "
        f"{recent['rescued']:,} wrongly filed.",
    ]
    unread = any(a["state"] == "learning" or not a["last_activity"] for a in facts["accounts"])
    if unread and not facts["ready"]:
        return [*lines, "Not filing yet: junkd has still to learn from the mail that you have."]
    if missing["junk"]:
        lines.append(
            f"Not filing yet: move {counted(missing['junk'], 'more spam message')} to Junk."
        )
    if missing["not_junk"]:
        lines.append(
            f"Not filing yet: it needs {counted(missing['not_junk'], 'more good message')}. "
            "Archive or answer some, or run `junkd learn --not-junk PATH`."
        )
    return lines

"""`junkd log`: list decisions and lessons."""

import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, islice

import click

from junkd.daemon.base.text import counted, minute, printable
from junkd.daemon.commands.common import (
    account_named,
    current_config,
    json_option,
    parse_time,
    print_json,
)
from junkd.daemon.commands.wording import cause_of, entry_json, headline, what_happened
from junkd.daemon.policy.lessons import Cause
from junkd.daemon.store.journal import Entry, Search, newest_entries
from junkd.daemon.store.messages import ID_LENGTH, message_id
from junkd.daemon.store.store import Store

_SCREENFUL = 40
_BULK = 20
_ALL = sys.maxsize


@click.command()
@click.option("--since", metavar="TIME", help="From this time on: 2h, 3d, yesterday, 2026-03-01.")
@click.option("--until", metavar="TIME", help="Before this time.")
@click.option("--account", metavar="NAME", help="Only this account.")
@click.option(
    "--verdict",
    type=click.Choice(["junk", "unsure", "not-junk"], case_sensitive=False),
    help="Only what was judged or learned as this.",
)
@click.option("--sender", default="", metavar="TEXT", help="The From address contains this.")
@click.option("--subject", default="", metavar="TEXT", help="The subject contains this.")
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"Only the latest N entries. On a terminal and without --since, that is {_SCREENFUL}.",
)
@json_option
def log(
    since: str | None,
    until: str | None,
    account: str | None,
    verdict: str | None,
    sender: str,
    subject: str,
    limit: int | None,
    as_json: bool,
) -> None:
    """Show junkd's decisions and lessons, oldest first.

    Each line has the id that other commands take. The first run is one line; `lessons` lists
    what it learned.

    \b
    Example:
      junkd log --since yesterday --verdict junk
    """
    config, now = current_config(), time.time()
    start, end = (None if typed is None else parse_time(typed, now) for typed in (since, until))
    abridged = limit is None and since is None and not as_json and sys.stdout.isatty()
    with Store.read(config.state_dir) as store, store.frozen():
        names = {a.name for a in config.accounts} | {a.name for a in store.accounts.all()}
        name = None if account is None else account_named(account, names)
        search = Search(start, end, name, verdict, sender=sender, subject=subject)
        found = newest_entries(store.sql, search)
        most = _SCREENFUL if abridged else min(limit or _ALL, _ALL)
        if as_json:
            for entry in reversed(list(islice(found, most))):
                print_json(entry_json(entry))
            return
        # Whoever searches for a message wants to see it.
        lines = ([each] for each in found) if sender or subject else _gather_bulk_lessons(found)
        shown = list(islice(lines, most))[::-1]
        if abridged and next(lines, None):
            click.echo("There are older entries: use --since or --limit.", err=True)
    if shown:
        _print_table(shown, with_account=len(names) > 1 and name is None)
    else:
        click.echo("No entry matches." if search != Search() else "The log is empty.", err=True)


def _gather_bulk_lessons(newest_first: Iterator[Entry]) -> Iterator[list[Entry]]:
    """The entries of each line. A first run is one line, and so is a big `learn`."""
    first_runs: dict[str | None, list[Entry]] = {}
    lines: list[list[Entry]] = []
    for cause, group in groupby(newest_first, lambda e: e.reason if e.event == "lesson" else None):
        entries = list(group)
        if cause == Cause.FIRST_RUN:
            for entry in entries:
                first_runs.setdefault(entry.account, []).append(entry)
        elif cause == Cause.LEARN and len(entries) >= _BULK:
            lines.append(entries)
        else:
            lines += ([entry] for entry in entries)
    return iter(sorted([*lines, *first_runs.values()], key=lambda line: -line[-1].at))


def _print_table(lines: list[list[Entry]], *, with_account: bool) -> None:
    accounts = {line[0].account: printable(line[0].account or "-", 30) for line in lines}
    account_width = max(map(len, accounts.values()))
    width = max((len(what_happened(line[0])) for line in lines if len(line) == 1), default=0)
    for line in lines:
        entry = line[-1]
        name = message_id(entry.fingerprint) if len(line) == 1 else "-"
        cells = [minute(entry.at), name.ljust(ID_LENGTH)]
        if with_account:
            cells.append(accounts[entry.account].ljust(account_width))
        if len(line) == 1:
            cells += [what_happened(entry).ljust(width), headline(entry)]
        else:
            junk = sum(each.verdict == "junk" for each in line)
            counts = f"{junk:,} junk and {counted(len(line) - junk, 'good message')}"
            cells.append(f"learned {counts} ({cause_of(replace(entry, withheld=None))})")
        click.echo("  ".join(cells))

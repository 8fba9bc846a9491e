"""`junkd log`: list decisions and lessons."""

import sys
import time
from itertools import islice

import click

from junkd.daemon.commands.common import (
    account_named,
    current_config,
    json_option,
    parse_time,
    print_json,
)
from junkd.daemon.commands.wording import entry_json, headline, what_happened
from junkd.daemon.store.journal import Entry, Search, newest_entries
from junkd.daemon.store.messages import message_id
from junkd.daemon.store.store import Store
from junkd.daemon.text import minute, printable

_SCREENFUL = 40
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

    Each line has the id that `explain`, `undo` and `forget` take.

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
        entries = list(islice(found, _SCREENFUL if abridged else min(limit or _ALL, _ALL)))[::-1]
        if abridged and next(found, None):
            click.echo("There are older entries: use --since or --limit.", err=True)
    if as_json:
        for entry in entries:
            print_json(entry_json(entry))
    elif entries:
        _print_table(entries, with_account=len(names) > 1 and name is None)
    else:
        click.echo("No entry matches." if search != Search() else "The log is empty.", err=True)


def _print_table(entries: list[Entry], *, with_account: bool) -> None:
    accounts = {e.account: printable(e.account or "-", 30) for e in entries}
    account_width = max(map(len, accounts.values()))
    width = max(len(what_happened(entry)) for entry in entries)
    for entry in entries:
        cells = [minute(entry.at), message_id(entry.fingerprint)]
        if with_account:
            cells.append(accounts[entry.account].ljust(account_width))
        click.echo("  ".join([*cells, what_happened(entry).ljust(width), headline(entry)]))

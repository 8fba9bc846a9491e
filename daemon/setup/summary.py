"""What `init` shows of the account that it has set up."""

import shlex
from pathlib import Path

import click

from junkd.daemon.config import Account, Config
from junkd.daemon.errors import JunkdError
from junkd.daemon.mailboxes.base import Mailbox
from junkd.daemon.mailboxes.roles import Layout
from junkd.daemon.policy.facts import Role
from junkd.daemon.service.control import is_running
from junkd.daemon.setup.discovery import find_candidates
from junkd.daemon.setup.interview import tell
from junkd.daemon.setup.preview import preview
from junkd.daemon.setup.syncs import Sync
from junkd.daemon.setup.systemctl import manager_environment
from junkd.daemon.terminal import progress_bar, ticks
from junkd.daemon.text import counted, printable

_ROLES = {
    Role.INBOX: "watched",
    Role.JUNK: "junk",
    Role.UNSURE: "unsure",
    Role.ARCHIVE: "archive",
    Role.ORDINARY: "good mail",
    Role.ALL: "all mail",
    Role.SENT: "sent",
    Role.TRASH: "trash",
    Role.DRAFTS: "drafts",
    Role.IGNORED: "ignored",
}
_SHOWN = 8


def say(line: str) -> None:
    click.echo(printable(line, 1000))


def show_folders(layout: Layout) -> None:
    say("Folders:")
    for role, label in _ROLES.items():
        names = [name for name in layout.roles if layout.roles[name] is role]
        names.sort(key=lambda name: name != layout.junk)
        more = f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else ""
        if names:
            say(f"  {label:<10} {', '.join(names[:_SHOWN])}{more}")


def show_preview(config: Config, account: Account, mailbox: Mailbox, layout: Layout) -> None:
    try:
        with progress_bar("previewing", unit="steps") as bar:
            seen = preview(config, account, mailbox, layout, ticks(bar))
    except JunkdError as error:
        tell(f"Warning: There is no preview. {error}")
        return
    click.echo()
    learned = f"{seen.learned_junk:,} junk and {seen.learned_good:,} good messages"
    if not seen.ready:
        say(f"No preview: {learned} are too few to learn from.")
        say("junkd starts filing once you have moved a few messages to Junk and kept some.")
        return
    say(f"Preview, from a sample of {learned} (nothing was moved):")
    say(
        f"  Of {counted(seen.junk_judged, 'newer message')} in {layout.junk}, "
        f"it would have caught {seen.junk_caught:,}."
    )
    say(
        f"  Of {counted(seen.inbox_judged, 'newer or unread message')} in {layout.inbox}, "
        f"it would have filed {len(seen.would_file):,}{':' if seen.would_file else '.'}"
    )
    for mail in seen.would_file[:_SHOWN]:
        say(f"    {printable(mail.sender, 32):<32}  {printable(mail.subject, 42)}")
    if len(seen.would_file) > _SHOWN:
        say(f"    and {len(seen.would_file) - _SHOWN:,} more")
    if seen.would_file:
        say("  junkd files only new mail; `junkd sweep` cleans up what is there.")


def show_next_steps(config: Config, syncs: list[Sync], named: Path | None) -> None:
    junkd = f"junkd --config {shlex.quote(str(named))}" if named else "junkd"
    click.echo()
    if is_running(config.state_dir):
        say("Next: have the running junkd read the config, with `systemctl --user reload junkd`.")
    elif manager_environment() is None:
        say(f"Next: start filtering with `{junkd} run`.")
    else:
        say(f"Next: start filtering with `{junkd} service install`.")
    if find_candidates(syncs, config.accounts):
        say(f"There are other mailboxes here; `{junkd} init --add` adds one.")

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from junkd.daemon.commands.common import config_option
from junkd.daemon.config import Config, default_config_path, load_config
from junkd.daemon.errors import UsageError
from junkd.daemon.setup.draft import Draft
from junkd.daemon.setup.paths import expand, shorten
from junkd.daemon.text import printable

if TYPE_CHECKING:
    from junkd.daemon.setup.syncs import Sync

_PATH = click.Path(readable=False)


@click.command()
@click.option("--maildir", type=_PATH, help="Set up this maildir.")
@click.option("--username", metavar="ADDRESS", help="Set up the IMAP account with this login.")
@click.option("--host", metavar="HOST", help="Its server, if the address does not tell.")
@click.option("--port", type=click.IntRange(1, 65535), metavar="PORT", help="If not 993 or 143.")
@click.option(
    "--security",
    type=click.Choice(["tls", "starttls", "none"], case_sensitive=False),
    help="By default starttls on ports 143 and 1143, else tls.",
)
@click.option("--ca-file", type=_PATH, help="Trust this CA or self-signed certificate.")
@click.option("--password-file", type=_PATH, help="A file whose first line is the password.")
@click.option("--password-command", metavar="COMMAND", help="A command that prints the password.")
@click.option("--oauth-token-command", metavar="COMMAND", help="A command that prints a token.")
@click.option("--name", metavar="NAME", help="What to call the account.")
@click.option("--junk-folder", metavar="NAME", help="Where spam goes; it is made if need be.")
@click.option("--add", is_flag=True, help="Add the account to the config that is there.")
@click.option("--force", is_flag=True, help="Replace that config, and keep a copy of it.")
@click.option("--no-preview", is_flag=True, help="Do not try the filter on recent mail.")
def init(junk_folder: str | None, add: bool, force: bool, no_preview: bool, **keys: Any) -> None:
    """Find a mailbox, test it, write the config, and preview what would be filed.

    It asks only what it cannot find out and no option says. Without a terminal it asks
    nothing, and takes a password from standard input. It moves no mail.

    \b
    Example:
      junkd init
      junkd init --add --username ann@gmail.com --password-command "pass show gmail"
    """
    from junkd.daemon.setup import config_file, folders, interview, summary
    from junkd.daemon.setup.syncs import find_syncs

    file, syncs = expand(config_option() or default_config_path()), find_syncs()
    draft = _draft_from_options(keys)
    add = _should_add(file, add, force)
    config = load_config(file) if add else Config()
    draft = _settle_mailbox(draft, config, syncs)
    account, mailbox, password_file = interview.log_in(draft, file.parent)
    with contextlib.closing(mailbox):
        try:
            if account.host:
                summary.say(f"Logged in to {account.host}.")
            synced = any(sync.has_maildir(account.maildir) for sync in syncs)
            account, layout = folders.settle_folders(account, mailbox, junk_folder, synced=synced)
            summary.show_folders(layout)
            account = folders.made_safe(account, mailbox, layout, syncs)
            kept = config_file.save(file, account, add=add)
        except BaseException:
            if password_file:
                password_file.unlink()
            raise
        summary.say(f"{'Added the account to' if add else 'Wrote'} {shorten(file)}.")
        if kept:
            summary.say(f"The config before it is now {shorten(kept)}.")
        if password_file:
            summary.say(f"The password is in {shorten(password_file)}, for you alone.")
        if not no_preview:
            summary.show_preview(config, account, mailbox, layout)
    summary.show_next_steps(load_config(file), syncs, config_option())


def _draft_from_options(options: dict[str, Any]) -> Draft:
    keys = {key: value for key, value in options.items() if value is not None}
    for key, value in keys.items():
        if not isinstance(value, str):
            continue
        if not value.strip():
            raise UsageError(f"--{key.replace('_', '-')} is empty", "Give it a value.")
        keys[key] = expand(value) if key == "maildir" or key.endswith("_file") else value.strip()
    if sum(key.startswith(("password", "oauth")) for key in keys) > 1:
        raise UsageError("There is more than one option for the secret", "Give one of them.")
    if "maildir" in keys and keys.keys() - {"maildir", "name"}:
        raise UsageError("--maildir takes no IMAP options", "Set up one account at a time.")
    return Draft(**keys)


def _should_add(file: Path, add: bool, force: bool) -> bool:
    from junkd.daemon.setup.interview import can_ask

    if add and force:
        raise UsageError("--add keeps the config and --force replaces it", "Give one of them.")
    if force or not file.exists():
        return False
    question = printable(f"There is already a config, {shorten(file)}. Add an account to it?")
    if add or (can_ask() and click.confirm(question, default=True, err=True)):
        return True
    raise UsageError(
        f"{file} is there already, and was left as it is",
        "Give --add to add an account to it, or --force to replace it.",
    )


def _settle_mailbox(draft: Draft, config: Config, syncs: "list[Sync]") -> Draft:
    from junkd.daemon.setup import interview
    from junkd.daemon.setup.discovery import clash

    if any(account.name == draft.name for account in config.accounts):
        raise UsageError(f"An account is called {draft.name!r} already", "Give another --name.")
    draft = interview.locate(interview.choose_mailbox(draft, syncs, config.accounts), syncs)
    for account in config.accounts:
        if how := clash(draft, account, syncs):
            raise UsageError(
                f"This and the account {account.name!r} are {how}, and one of them is enough",
                "To change over, remove that account from the config first.",
            )
    return Draft(name=interview.free_name(draft, config.accounts)).completed_from(draft)

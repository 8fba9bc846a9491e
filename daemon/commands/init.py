"""`junkd init`: set up an account, and show what was found."""

import contextlib
import shlex
from pathlib import Path
from typing import Any

import click
from msgspec import structs

from junkd.daemon.app.addon import installing
from junkd.daemon.app.running import is_running
from junkd.daemon.app.setup import candidates, config_file, units
from junkd.daemon.app.setup.candidates import find_candidates
from junkd.daemon.app.setup.discovery.thunderbird import find_profiles
from junkd.daemon.app.setup.draft import Draft
from junkd.daemon.app.setup.preview import preview
from junkd.daemon.app.setup.syncs import Sync
from junkd.daemon.app.setup.user_service import manager_environment
from junkd.daemon.base.config import MAX_TOLERANCE, Account, Config, load_config
from junkd.daemon.base.errors import JunkdError, MailboxError, UsageError
from junkd.daemon.base.paths import expand, shorten
from junkd.daemon.base.terminal import progress_bar, ticks
from junkd.daemon.base.text import counted, printable
from junkd.daemon.commands.asking import interview, preferences, signin
from junkd.daemon.commands.asking.prompts import can_ask, confirm, say, tell
from junkd.daemon.commands.common import config_option, config_path
from junkd.daemon.mailboxes.base import Mailbox
from junkd.daemon.mailboxes.opening import open_mailbox
from junkd.daemon.mailboxes.roles import Layout
from junkd.daemon.policy.facts import Role
from junkd.models.evidence import MIN_NOT_JUNK

_PATH = click.Path(readable=False)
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
@click.option(
    "--oauth",
    "oauth_provider",
    type=click.Choice(["microsoft", "google"], case_sensitive=False),
    help="Sign in with a browser, here or on another machine.",
)
@click.option("--oauth-client-id", metavar="ID", help="Your app at that provider.")
@click.option("--oauth-tenant", metavar="DOMAIN", help="If the app is for one Microsoft tenant.")
@click.option("--name", metavar="NAME", help="What to call the account.")
@click.option("--junk-folder", metavar="NAME", help="Where spam goes; it is made if need be.")
@click.option(
    "--tolerance",
    type=click.FloatRange(0, MAX_TOLERANCE, min_open=True),
    metavar="SHARE",
    help="How much good mail may end up in Junk, such as 0.001.",
)
@click.option("--unsure-folder", metavar="NAME", help="Set doubtful mail aside there.")
@click.option("--return-good-mail", is_flag=True, help="Bring good mail back from Junk.")
@click.option(
    "--digest",
    type=click.Choice(["weekly", "daily", "off"], case_sensitive=False),
    help="How often junkd puts a note in your inbox.",
)
@click.option("--add", is_flag=True, help="Add the account to the config that is there.")
@click.option("--force", is_flag=True, help="Replace that config, and keep a copy of it.")
@click.option("--no-preview", is_flag=True, help="Do not try the filter on recent mail.")
def init(
    junk_folder: str | None,
    unsure_folder: str | None,
    return_good_mail: bool,
    add: bool,
    force: bool,
    no_preview: bool,
    **keys: Any,
) -> None:
    """Find a mailbox, test it, write the config, and preview what would be filed.

    It finds the server from the address, and asks only what it cannot find out and no option
    says. Without a terminal it asks nothing, and takes a password from standard input. It moves
    no mail.

    \b
    Example:
      junkd init
      junkd init --add --username ann@gmail.com --password-command "pass show gmail"
    """
    file, syncs = config_path(), candidates.find_syncs()
    settings = {key: value for key in ("tolerance", "digest") if (value := keys.pop(key))}
    draft = _draft_from_options(keys)
    add = _should_add(file, add, force)
    if add and settings:
        raise UsageError(f"--{min(settings)} is for all accounts", f"Set it at the top of {file}.")
    config = load_config(file) if add else Config()
    draft = _settle_mailbox(draft, config, syncs)
    account, mailbox, secret_file = _open(draft, config, file)
    with contextlib.closing(mailbox):
        try:
            if account.host:
                say(f"Logged in to {account.host}.")
            synced = any(sync.has_maildir(account.maildir) for sync in syncs)
            account, layout = interview.settle_folders(account, mailbox, junk_folder, synced=synced)
            _show_folders(layout)
            account = interview.check_new_account(account, mailbox, layout, syncs)
            account = interview.with_unsure_folder(account, layout, unsure_folder)
            account = interview.offer_to_watch(account, mailbox, layout)
            account = structs.replace(account, return_good_mail=return_good_mail)
            if can_ask():
                account, settings = preferences.ask_all(account, settings, first_account=not add)
            kept = config_file.save(file, account, settings, add=add)
        except BaseException:
            signin.discard(secret_file)
            raise
        say(f"{'Added the account to' if add else 'Wrote'} {shorten(file)}.")
        if kept:
            say(f"The config before it is now {shorten(kept)}.")
        if secret_file:
            secret = "sign-in" if account.oauth_token_file else "password"
            say(f"The {secret} is in {shorten(secret_file)}, for you alone.")
        config = load_config(file)
        if not no_preview:
            _show_preview(config, mailbox, layout)
    if find_profiles() and not installing.is_installed():
        _offer_addon()
    _show_next_steps(config, syncs)


def _offer_addon() -> None:
    click.echo()
    if can_ask() and confirm("Show junkd's verdicts inside Thunderbird?", default=True):
        for line in installing.install(config_option()):
            say(line)
    else:
        say("`junkd addon install` shows junkd's verdicts inside Thunderbird.")


def _draft_from_options(options: dict[str, Any]) -> Draft:
    keys = {key: value for key, value in options.items() if value is not None}
    for key, value in keys.items():
        if not isinstance(value, str):
            continue
        if not value.strip():
            raise UsageError(f"--{key.replace('_', '-')} is empty", "Give it a value.")
        keys[key] = expand(value) if key == "maildir" or key.endswith("_file") else value.strip()
    draft = Draft(**keys)
    if sum(key.endswith(("password_file", "_command")) for key in keys) + draft.wants_oauth > 1:
        raise UsageError("There is more than one option for the secret", "Give one of them.")
    if "maildir" in keys and keys.keys() - {"maildir", "name"}:
        raise UsageError("--maildir takes no IMAP options", "Set up one account at a time.")
    return draft


def _should_add(file: Path, add: bool, force: bool) -> bool:
    if add and force:
        raise UsageError("--add keeps the config and --force replaces it", "Give one of them.")
    if force or not file.exists():
        return False
    question = f"There is already a config, {shorten(file)}. Add an account to it?"
    if add or (can_ask() and confirm(question, default=True)):
        return True
    raise UsageError(
        f"{file} is there already, and was left as it is",
        "Give --add to add an account to it, or --force to replace it.",
    )


def _settle_mailbox(draft: Draft, config: Config, syncs: list[Sync]) -> Draft:
    if any(account.name == draft.name for account in config.accounts):
        raise UsageError(f"An account is called {draft.name!r} already", "Give another --name.")
    draft = interview.locate(interview.choose_mailbox(draft, syncs, config.accounts), syncs)
    for account in config.accounts:
        if how := candidates.clash(draft, account, syncs):
            raise UsageError(
                f"This and the account {account.name!r} are {how}, and one of them is enough",
                "To change over, remove that account from the config first.",
            )
    return Draft(name=interview.free_name(draft, config.accounts)).completed_from(draft)


def _open(draft: Draft, config: Config, file: Path) -> tuple[Account, Mailbox, Path | None]:
    if draft.maildir is None:
        return signin.first_login(
            signin.choose_method(draft, config), file.parent, config.state_dir
        )
    account = draft.to_account()
    try:
        return account, open_mailbox(account), None
    except MailboxError as error:
        raise UsageError(error.cause, error.next_step) from error


def _show_folders(layout: Layout) -> None:
    say("Folders:")
    for role, label in _ROLES.items():
        names = [name for name in layout.roles if layout.roles[name] is role]
        names.sort(key=lambda name: name != layout.junk)
        more = f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else ""
        if names:
            say(f"  {label:<10} {', '.join(names[:_SHOWN])}{more}")


def _show_preview(config: Config, mailbox: Mailbox, layout: Layout) -> None:
    try:
        with progress_bar("previewing", unit="steps") as bar:
            seen = preview(config, mailbox, layout, ticks(bar))
    except JunkdError as error:
        tell(f"Warning: There is no preview. {error}")
        return
    click.echo()
    learned = f"{seen.learned_junk:,} junk and {seen.learned_good:,} good messages"
    if not seen.ready:
        say(f"No preview: {learned} are too few to learn from.")
        say(f"junkd starts filing once you have read and kept {MIN_NOT_JUNK} good messages.")
        return
    say(f"Preview, from a sample of {learned} (nothing was moved):")
    if seen.junk_judged:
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
    if not seen.junk_judged:
        say("With little or no spam to learn from, junkd begins by filing only the plainest.")
        say("Move the rest to Junk, also what is in your inbox now, and it soon catches more.")


def _show_next_steps(config: Config, syncs: list[Sync]) -> None:
    named = config_option()
    junkd = f"junkd --config {shlex.quote(str(named))}" if named else "junkd"
    click.echo()
    if any(account.host and account.action == "move" for account in config.accounts):
        say("Your provider's own filter may also learn from what junkd moves to Junk.")
    unit = units.find(config_path())
    if is_running(config.state_dir):
        how = unit.command("reload") if unit else "a restart"
        say(f"Next: have the running junkd read the config, with {how}.")
    elif unit and not unit.of_user:
        say(f"Next: start filtering with {unit.command('restart')}.")
    elif manager_environment() is None:
        say(f"Next: start filtering with `{junkd} run`.")
    else:
        say(f"Next: start filtering with `{junkd} service install`.")
    if find_candidates(syncs, config.accounts):
        say(f"There are other mailboxes here; `{junkd} init --add` adds one.")

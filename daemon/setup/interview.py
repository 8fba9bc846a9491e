"""Complete an account from what can be found out, and ask the user for the rest."""

import re
import ssl
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click
from msgspec import structs

from junkd.daemon.config import Account, Folders
from junkd.daemon.errors import LoginRejectedError, MailboxError, UsageError
from junkd.daemon.mailboxes import open_mailbox
from junkd.daemon.mailboxes.base import Mailbox
from junkd.daemon.mailboxes.roles import Layout, assign_roles
from junkd.daemon.paths import expand
from junkd.daemon.setup import providers
from junkd.daemon.setup.candidates import find_candidates
from junkd.daemon.setup.checks import accounts, machine
from junkd.daemon.setup.config_file import store_password
from junkd.daemon.setup.draft import Draft
from junkd.daemon.setup.prompts import ask, can_ask, say, tell
from junkd.daemon.setup.syncs import Sync
from junkd.daemon.text import printable

PASSWORD_TRIES = 3
"""Few, since a provider may lock the account."""

_NAME_ONE = "Give --maildir PATH or --username ADDRESS."


def choose_mailbox(draft: Draft, syncs: Sequence[Sync], taken: Sequence[Account]) -> Draft:
    if draft.maildir or draft.username:
        return draft
    if draft.given().keys() - {"name"}:
        return replace(draft, username=ask("Your address or login name", "--username"))
    found = find_candidates(syncs, taken)
    if found:
        tell("Found:")
    for number, candidate in enumerate(found, 1):
        tell(f"  {number}. {candidate.description}")
    if not can_ask():
        if len({id(candidate.sync or candidate) for candidate in found}) != 1:
            cause = "There are several mailboxes" if found else "No mailbox was found to set up"
            raise UsageError(cause, _NAME_ONE)
        return draft.completed_from(found[0].draft)

    question = "Your mail address, or the path of a maildir"
    if found:
        question = "Which one? Or give another address or maildir"
    numbers = {str(number): candidate.draft for number, candidate in enumerate(found, 1)}
    while True:
        answer = ask(question, "--maildir or --username", "1" if found else None)
        if answer.rstrip(".") in numbers:
            return draft.completed_from(numbers[answer.rstrip(".")])
        if "@" in answer and "/" not in answer:
            return replace(draft, username=answer)
        if expand(answer).is_dir():
            return replace(draft, maildir=expand(answer))
        tell("That is no address or directory. For a plain login name, use --username.")


def locate(draft: Draft, syncs: Sequence[Sync]) -> Draft:
    """Settle where the mailbox is."""
    if draft.maildir is not None:
        if not draft.maildir.is_dir():
            raise UsageError(f"There is no maildir at {draft.maildir}", "Check the path.")
        if draft.maildir.name.upper() == "INBOX" and draft.maildir.parent != Path.home():
            tell(f"Taking {draft.maildir.parent}, which also holds the inbox's other folders.")
            return replace(draft, maildir=draft.maildir.parent)
        return draft
    if draft.username is None:
        draft = replace(draft, username=ask(f"Your login name on {draft.host}", "--username"))
    username = draft.username or ""
    if draft.host is None:
        servers = [s.server for s in syncs if s.server.host and s.server.username == username]
        if len(servers) == 1:
            draft = draft.completed_from(servers[0])
        elif provider := providers.by_address(username):
            port = None if provider.port == 993 or draft.security else provider.port
            draft = draft.completed_from(Draft(host=provider.hosts[0], port=port))
        else:
            draft = replace(draft, host=ask("IMAP server (HOST or HOST:PORT)", "--host"))
    if found := re.fullmatch(r"(\[.+\]|[^:]+):([0-9]{1,5})", draft.host or ""):
        draft = replace(draft, host=found[1].strip("[]"), port=draft.port or int(found[2]))
    return draft


def free_name(draft: Draft, taken: Sequence[Account]) -> str:
    names = {account.name for account in taken}
    plain = draft.maildir.name.lstrip(".").lower() if draft.maildir else draft.username
    stem = printable(draft.name or plain or "").strip() or "mail"
    numbered = (f"{stem}-{number}" for number in range(2, len(names) + 2))
    return next(name for name in (stem, *numbered) if name not in names)


def log_in(draft: Draft, config_dir: Path) -> tuple[Account, Mailbox, Path | None]:
    """Return the account, its open mailbox, and the new password file if one was written."""
    if draft.maildir is not None:
        account = draft.to_account()
        try:
            return account, open_mailbox(account), None
        except MailboxError as error:
            raise UsageError(error.cause, error.next_step) from error
    draft, tries_left = complete_for_provider(draft), PASSWORD_TRIES
    while True:
        if not draft.has_secret:
            draft = replace(draft, password=_ask_password(draft))
        stored = None
        if draft.password:
            stored = store_password(config_dir, draft.name or "", draft.password)
        try:
            account = replace(draft, password_file=stored or draft.password_file).to_account()
            return account, open_mailbox(account), stored
        except BaseException as error:
            if stored:
                stored.unlink()
            if not isinstance(error, MailboxError):
                raise
            tries_left -= 1
            draft = _correct(draft, error, may_ask=can_ask() and tries_left > 0)


def complete_for_provider(draft: Draft) -> Draft:
    provider = providers.by_server(draft.host or "", draft.port)
    if provider is None or (
        provider.needs_ca_file and not providers.by_address(draft.username or "")
    ):
        return draft
    if not draft.has_secret:
        tell(provider.advice)
    if provider.needs_ca_file and draft.ca_file is None:
        draft = replace(draft, ca_file=expand(ask("Its certificate file", "--ca-file")))
    if provider.needs_token and not draft.has_secret:
        command = ask("The command that prints a token", "--oauth-token-command")
        draft = replace(draft, oauth_token_command=command)
    return draft


def _ask_password(draft: Draft) -> str:
    if can_ask():
        question = printable(f"Password for {draft.username} on {draft.host}")
        return str(click.prompt(question, hide_input=True, err=True))
    line = sys.stdin.buffer.readline(65536) if sys.stdin else b""
    if password := line.decode("utf-8-sig", errors="replace").rstrip("\r\n"):
        return password
    raise UsageError(
        "There is no terminal to ask for the password",
        "Pipe it in, or give --password-file, --password-command or --oauth-token-command.",
    )


def _correct(draft: Draft, error: MailboxError, *, may_ask: bool) -> Draft:
    """Return a corrected draft for another try, or raise if no answer can help."""
    if may_ask and isinstance(error, LoginRejectedError) and draft.password:
        tell(str(error))
        return replace(draft, password=None)
    if may_ask and isinstance(error.__cause__, ssl.SSLCertVerificationError):
        tell(f"{error.cause.rstrip('.')}.")
        question = "If the server is your own, the file with its certificate (Ctrl-C to stop)"
        return replace(draft, ca_file=expand(ask(question, "--ca-file")))
    # There is no config yet, so the advice names flags where it would name keys.
    flags = re.sub(r"`(host|port|security|ca_file)`", r"--\1", error.next_step)
    advice = flags.replace("--ca_file", "--ca-file")
    raise MailboxError(error.cause, f"{advice} Nothing was written.") from error


def settle_folders(
    account: Account, mailbox: Mailbox, junk: str | None, *, synced: bool
) -> tuple[Account, Layout]:
    """Find the Junk folder, or ask for its name and make it."""
    layout = assign_roles(mailbox.folders(), account.folders)
    names = ", ".join(list(layout.roles)[:20])
    if layout.missing:
        raise UsageError(
            f"There is no inbox among the folders {names}",
            "Give the directory of one account, which holds its INBOX.",
        )
    # In a synced maildir, Junk has to come from the server by way of the sync.
    if junk is None and layout.junk is None and not synced and can_ask():
        tell(f"None of these is a Junk folder: {names}.")
        junk = ask("Which folder is for spam? A new one is made", "--junk-folder", "Junk")
    if junk is None:
        return account, layout
    if not junk.strip(" ./") or not junk.isprintable() or layout.find(junk) == layout.inbox:
        raise UsageError(f"{junk!r} cannot be the Junk folder", "Give another name.")
    if (folder := layout.find(junk)) is None:
        folder = mailbox.create_folder(junk.strip())
        say(f"Made the folder {folder}.")
    account = structs.replace(account, folders=Folders(junk=(folder,)))
    return account, assign_roles(mailbox.folders(), account.folders)


def check_new_account(
    account: Account, mailbox: Mailbox, layout: Layout, syncs: list[Sync]
) -> Account:
    """Warn of what `doctor` would. The account only watches if filing could lose mail."""
    of_sync = list(accounts.check_sync(account, mailbox, layout, syncs))
    for finding in (
        *machine.check_password_file(account),
        *accounts.check_secret_command(account),
        *accounts.check_server(mailbox),
        *accounts.check_folders(account, mailbox, layout),
        *of_sync,
    ):
        if finding.status != "ok":
            tell(f"Warning: {finding.message} {finding.fix}")
    if not of_sync:
        return account
    tell('Until then junkd only watches. Afterwards, set action = "move" in the config.')
    return structs.replace(account, action="watch")

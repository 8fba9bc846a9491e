"""Settle which mailbox a new account is, where its server is, and which folder is which."""

import re
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import structs

from junkd.daemon.app.setup import providers
from junkd.daemon.app.setup.candidates import find_candidates
from junkd.daemon.app.setup.checks import accounts, machine
from junkd.daemon.app.setup.discovery import thunderbird
from junkd.daemon.app.setup.discovery.lookup import find_server
from junkd.daemon.app.setup.draft import Draft
from junkd.daemon.app.setup.sorted_folders import folders_that_get_mail
from junkd.daemon.app.setup.syncs import Sync
from junkd.daemon.base.config import Account
from junkd.daemon.base.errors import UsageError
from junkd.daemon.base.paths import expand
from junkd.daemon.base.text import printable
from junkd.daemon.commands.asking.prompts import ask, can_ask, choose, confirm, say, tell
from junkd.daemon.mailboxes.base import Mailbox
from junkd.daemon.mailboxes.roles import Layout, UnsettledRole, assign_roles
from junkd.daemon.policy.facts import Role

_GUESSES = 20
_NAME_ONE = "Give --maildir PATH or --username ADDRESS."


def choose_mailbox(draft: Draft, syncs: Sequence[Sync], taken: Sequence[Account]) -> Draft:
    if draft.maildir or draft.username:
        return draft
    if draft.given().keys() - {"name"}:
        return replace(draft, username=ask("Your address or login name", "--username"))
    found = find_candidates(syncs, taken, with_thunderbird=can_ask())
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
    if draft.host is None:
        draft = _with_server(draft, syncs)
    if found := re.fullmatch(r"(\[.+\]|[^:]+):([0-9]{1,5})", draft.host or ""):
        draft = replace(draft, host=found[1].strip("[]"), port=draft.port or int(found[2]))
    return draft


def _with_server(draft: Draft, syncs: Sequence[Sync]) -> Draft:
    """From the user's other mail programs, else from a look-up, else from the user."""
    address = draft.username or ""
    synced = [s.server for s in syncs if s.server.host and s.server.username == address]
    if len(synced) == 1:
        tell(f"Server: {synced[0].host}, from your sync tool.")
        return draft.completed_from(synced[0])
    known = [d for d in thunderbird.find_accounts() if (d.name or "").lower() == address.lower()]
    server: Draft | None
    if len(known) == 1:
        server = known[0]
        tell(f"Server: {server.host}, from Thunderbird.")
    elif (server := _look_up(address)) is None:
        return replace(draft, host=ask("IMAP server (HOST or HOST:PORT)", "--host"))
    if draft.port or draft.security:  # the two belong together, so an option overrides both
        server = replace(server, port=None, security=None)
    return replace(draft.completed_from(server), username=server.username)


def _look_up(address: str) -> Draft | None:
    if (found := find_server(address, tell)) is None:
        return None
    server = found.settings
    login = "" if server.username.lower() == address.lower() else f", login {server.username}"
    tell(f"Server: {server.host}:{server.port} ({server.security}{login}), from {found.source}.")
    if not found.certain:
        if not can_ask():
            options = f"--host {server.host} --port {server.port} --security {server.security}"
            cause = "That server comes from DNS, which can be forged"
            raise UsageError(cause, f"If it is right, give {options}.")
        question = f"A DNS answer can be forged. Is {server.host} your mail provider's?"
        if not confirm(question, default=found.plausible):
            return None
    if server.advice:
        tell(server.advice)
    provider = providers.by_server(server.host, server.port)
    if provider and provider.needs_ca_file and not providers.by_address(address):
        tell(provider.advice)  # only the MX shows that this loopback port is the provider's
    return Draft(
        name=address,
        host=server.host,
        port=None if (server.port, server.security) == (993, "tls") else server.port,
        security=server.security,
        username=server.username if login else address,
    )


def free_name(draft: Draft, taken: Sequence[Account]) -> str:
    names = {account.name for account in taken}
    plain = draft.maildir.name.lstrip(".").lower() if draft.maildir else draft.username
    stem = printable(draft.name or plain or "").strip() or "mail"
    numbered = (f"{stem}-{number}" for number in range(2, len(names) + 2))
    return next(name for name in (stem, *numbered) if name not in names)


def settle_folders(
    account: Account, mailbox: Mailbox, junk: str | None, *, synced: bool
) -> tuple[Account, Layout]:
    """Make a Junk folder if need be, and ask about each role that is in doubt."""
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
    if junk is not None:
        if not junk.strip(" ./") or not junk.isprintable() or layout.find(junk) == layout.inbox:
            raise UsageError(f"{junk!r} cannot be the Junk folder", "Give another name.")
        if (folder := layout.find(junk)) is None:
            folder = mailbox.create_folder(junk.strip())
            say(f"Made the folder {folder}.")
        account = _with_folders(account, junk=(folder,))
    folders = mailbox.folders()
    for role in (Role.JUNK, Role.TRASH, Role.SENT) if can_ask() else ():
        # Each answer takes a folder out of the later guesses.
        for doubt in assign_roles(folders, account.folders).doubts:
            if doubt.role is role and (role is not Role.JUNK or layout.junk):
                account = _with_folders(account, **{role.value: _resolve(doubt)})
    return account, assign_roles(folders, account.folders)


def _resolve(doubt: UnsettledRole) -> tuple[str, ...]:
    """Enter takes the likeliest of several Junk folders, but gives no other role on a guess."""
    options: dict[str, tuple[str, ...]] = {name: (name,) for name in doubt.guesses[:_GUESSES]}
    if doubt.role is Role.JUNK:
        return choose("Which folder should spam go to?", options)
    options["None of these"] = ()
    mail = "deleted mail" if doubt.role is Role.TRASH else "the mail that you sent"
    return choose(f"Which folder holds {mail}?", options, default=len(options))


def _with_folders(account: Account, **names: Any) -> Account:
    return structs.replace(account, folders=structs.replace(account.folders, **names))


def offer_to_watch(account: Account, mailbox: Mailbox, layout: Layout) -> Account:
    if not (folders := list(folders_that_get_mail(mailbox, layout, time.time()))):
        return account
    more = f" and {len(folders) - _GUESSES} more" * (len(folders) > _GUESSES)
    found = f"New mail also arrives in {', '.join(folders[:_GUESSES])}{more}."
    if not can_ask():
        tell(f"{found} To have spam there filed too, list them under `watch` in the config.")
    elif confirm(f"{printable(found)} File spam from there too?", default=True):
        return _with_folders(account, watch=(*account.folders.watch, *folders))
    return account


def with_unsure_folder(account: Account, layout: Layout, name: str | None) -> Account:
    """The daemon makes the folder when it first needs it."""
    if name is None:
        return account
    taken = layout.roles.get(layout.find(name) or "", Role.UNSURE) not in (
        Role.UNSURE,
        Role.ORDINARY,
    )
    if taken or not name.strip(" ./") or not name.isprintable():
        raise UsageError(f"{name!r} cannot be the folder for doubtful mail", "Give another name.")
    return _with_folders(account, unsure=name.strip())


def check_new_account(
    account: Account, mailbox: Mailbox, layout: Layout, syncs: list[Sync]
) -> Account:
    """Warn of what `doctor` would. The account only watches if filing could lose mail."""
    of_sync = list(accounts.check_sync(account, mailbox, layout, syncs))
    for finding in (
        *machine.check_secret_file(account),
        *accounts.check_secret_command(account),
        *accounts.check_server(mailbox),
        *accounts.check_folders(account, mailbox, layout),
        *(() if can_ask() else accounts.check_roles(layout)),
        *of_sync,
    ):
        if finding.status != "ok":
            tell(f"Warning: {finding.message} {finding.fix}")
    if not of_sync:
        return account
    tell('Until then junkd only watches. Afterwards, set action = "move" in the config.')
    return structs.replace(account, action="watch")

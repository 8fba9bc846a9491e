"""Whether an account can be reached and served."""

import contextlib
import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from junkd.daemon.app.setup.candidates import clash
from junkd.daemon.app.setup.checks import Finding
from junkd.daemon.app.setup.syncs import Sync
from junkd.daemon.app.setup.user_service import as_a_service
from junkd.daemon.base.config import Account, Config
from junkd.daemon.base.errors import ConnectionLostError, JunkdError, MailboxError, unexpected
from junkd.daemon.base.system import Wakeup
from junkd.daemon.base.text import counted
from junkd.daemon.mailboxes.base import Mailbox
from junkd.daemon.mailboxes.imap.listing import Cursor
from junkd.daemon.mailboxes.imap.mailbox import ImapMailbox
from junkd.daemon.mailboxes.imap.secret import read_secret
from junkd.daemon.mailboxes.maildir.layout import find_folders
from junkd.daemon.mailboxes.opening import open_mailbox
from junkd.daemon.mailboxes.roles import Layout, assign_roles
from junkd.daemon.policy.facts import UNTRACKED_ROLES, Flag, Role

_NEEDS_THE_SHELL = Finding(
    "login",
    "problem",
    "The secret command works in this shell, but not in a service's environment.",
    "Give programs by their full path and set variables in the command, or use `password_file`.",
)


def check_pairs(config: Config, syncs: Sequence[Sync]) -> Iterator[Finding]:
    for one, other in itertools.combinations(config.accounts, 2):
        if how := clash(one, other, syncs):
            message = f"The accounts {one.name} and {other.name} are {how}."
            fix = "Remove one of them, or the two will file and learn the same mail twice."
            yield Finding("config", "problem", message, fix)


def check_account(account: Account, syncs: Sequence[Sync]) -> Iterator[Finding]:
    try:
        yield from _check_account(account, syncs)
    except Exception as error:  # the daemon would meet it too
        yield Finding.from_error("folders", unexpected(error))


def _check_account(account: Account, syncs: Sequence[Sync]) -> Iterator[Finding]:
    if account.password_credential and "CREDENTIALS_DIRECTORY" not in os.environ:
        message = "The login was not tried, because only the service gets its credential."
        yield Finding("login", "warning", message, "`junkd status` shows whether it connects.")
        return
    try:
        with contextlib.nullcontext() if account.password_credential else as_a_service():
            mailbox = open_mailbox(account)
    except JunkdError as error:
        command_failed = _has_command(account) and "_command" in error.cause
        if command_failed and _gives_secret(account):
            yield _NEEDS_THE_SHELL
        else:
            yield Finding.from_error("login" if account.host else "folders", error)
        return
    with contextlib.closing(mailbox):
        try:
            if account.host:
                yield Finding("login", "ok", f"Logged in to {account.host} as {account.username}.")
            yield from check_server(mailbox)
            layout = assign_roles(mailbox.folders(), account.folders)
            yield from check_folders(account, mailbox, layout)
            yield from check_roles(layout)
            if Role.INBOX in layout.roles.values():
                yield from _check_reading(mailbox, layout)
                yield from check_sync(account, mailbox, layout, syncs)
        except JunkdError as error:
            yield Finding.from_error("folders", error)


def check_secret_command(account: Account) -> Iterator[Finding]:
    """Check that a command which works in the shell also works in the service."""
    if _has_command(account):
        with as_a_service():
            works = _gives_secret(account)
        if not works:
            yield _NEEDS_THE_SHELL


def check_server(mailbox: Mailbox) -> Iterator[Finding]:
    if not isinstance(mailbox, ImapMailbox):
        return
    offered = [name for name in ("IDLE", "MOVE", "UIDPLUS", "CONDSTORE") if mailbox.offers(name)]
    if offered:
        yield Finding("server", "ok", f"It offers {', '.join(offered)}.")
    if "IDLE" not in offered:
        message = "It has no IDLE, so new mail is noticed a few seconds late."
        yield Finding("server", "warning", message, "Turn IDLE on if the server is yours.")
    if not {"MOVE", "UIDPLUS"} & set(offered):
        message = "It has no MOVE or UIDPLUS, so filed spam stays in the inbox, marked as deleted."
        fix = "Have your mail client hide or expunge deleted mail."
        yield Finding("server", "warning", message, fix)


def check_folders(account: Account, mailbox: Mailbox, layout: Layout) -> Iterator[Finding]:
    naming = "Make it in your mail client, or name the right one under [account.folders]."
    needed = (*account.folders.watch, *account.folders.junk)
    for name in layout.missing:
        message = f"There is no folder {name!r}."
        yield Finding("folders", "problem" if name in needed else "warning", message, naming)
    if layout.junk is None and not account.folders.junk:
        message = "There is no Junk folder, so there is no spam to learn from and nowhere to file."
        yield Finding(
            "folders", "problem" if account.action == "move" else "warning", message, naming
        )
    if layout.junk is None or Role.INBOX not in layout.roles.values():
        return
    if account.maildir is not None:
        yield from _check_directories(account, layout)
    elif account.action == "move":
        mailbox.prepare_move(layout.inbox, [], layout.junk)  # moves nothing
    if account.action == "flag" and not mailbox.set_flag(layout.inbox, [], Flag.JUNK, on=True):
        message = f"{layout.inbox} cannot hold the flag $Junk, so it is only watched."
        yield Finding("folders", "problem", message, 'Use action = "move".')
        return
    outcome = {"move": f"goes to {layout.junk}", "flag": "is flagged", "watch": "is only noted"}
    watched = ", ".join(name for name, role in layout.roles.items() if role is Role.INBOX)
    yield Finding(
        "folders",
        "ok",
        f"{counted(len(layout.roles), 'folder')}; spam in {watched} "
        f'{outcome[account.action]} (action = "{account.action}").',
    )


def check_roles(layout: Layout) -> Iterator[Finding]:
    for doubt in layout.doubts:
        if doubt.role is not Role.JUNK or layout.junk:  # a missing Junk has its own finding
            fix = f"Name it as `{doubt.role.value}` under [account.folders]"
            fix += "." if doubt.role is Role.JUNK else f", or make a folder {doubt.role.title()}."
            yield Finding("folders", "warning", doubt.sentence, fix)


def _check_reading(mailbox: Mailbox, layout: Layout) -> Iterator[Finding]:
    """The daemon passes over a folder that fails, unless it is the inbox or Junk."""
    for folder, error in rehearse(mailbox, layout):
        stops = layout.is_vital(folder) or isinstance(error, ConnectionLostError)
        finding = Finding.from_error("folders", error)
        yield finding if stops else replace(finding, status="warning")


def rehearse(mailbox: Mailbox, layout: Layout) -> Iterator[tuple[str, MailboxError]]:
    """Do what the daemon does, short of changing mail, and give each folder where that fails."""
    for folder, role in layout.roles.items():
        if role in UNTRACKED_ROLES:
            continue
        try:
            listing = mailbox.changes(folder, None, thorough=True)
            assert listing is not None
            for thorough in (False, True):
                mailbox.changes(folder, _earlier(mailbox, listing.cursor), thorough=thorough)
            uids = list(mailbox.newest(folder, 3))
            for headers_only in (True, False) if uids else ():
                if not list(mailbox.read(folder, uids, headers_only=headers_only)):
                    raise MailboxError(
                        f"The newest mail in {folder} cannot be read",
                        "Open it in your mail client to see why.",
                    )
            if folder == layout.inbox:
                mailbox.wait(folder, 0, Wakeup())
        except MailboxError as error:
            yield folder, error
            if isinstance(error, ConnectionLostError):
                return


def _earlier(mailbox: Mailbox, cursor: str) -> str:
    """A cursor from before the last arrival, so that the server is really asked what changed."""
    if not isinstance(mailbox, ImapMailbox):
        return cursor
    validity, next_uid, size, modseq = Cursor.parse(cursor)
    return str(Cursor(validity, max(next_uid - 1, 1), max(size - 1, 0), modseq))


def check_sync(
    account: Account, mailbox: Mailbox, layout: Layout, syncs: Sequence[Sync]
) -> Iterator[Finding]:
    """A problem means that filing would take mail off the server."""
    if account.maildir is None:
        return
    related = [sync for sync in syncs if sync.has_maildir(account.maildir)]
    sync = min(related, key=lambda sync: sync.maildir != account.maildir, default=None)
    uploads = sync.uploads_junk(layout.junk or "Junk") if sync else True
    if sync and uploads is False:
        yield Finding(
            "sync",
            "problem" if account.action == "move" else "warning",
            f"{sync.tool} leaves Junk out, so mail filed there would not reach the server's Junk, "
            "and could vanish from the server.",
            sync.how_to_add_junk,
        )
    elif sync and uploads is None:
        message = f"{sync.tool} filters folders, and junkd cannot tell whether Junk gets through."
        fix = f"Make sure, or filed mail would vanish from the server. {sync.how_to_add_junk}"
        yield Finding("sync", "warning", message, fix)
    elif layout.junk is not None:
        try:
            mailbox.prepare_move(layout.inbox, [], layout.junk)  # moves nothing
        except MailboxError as error:
            yield Finding.from_error("sync", error)


def _check_directories(account: Account, layout: Layout) -> Iterator[Finding]:
    assert account.maildir is not None
    for name, directory in find_folders(account.maildir).items():
        role = layout.roles.get(name, Role.IGNORED)
        changed = account.action != "watch" and (role is Role.INBOX or name == layout.junk)
        access = os.R_OK | os.X_OK | (os.W_OK if changed else 0)
        usable = all(os.access(directory / part, access) for part in ("cur", "new"))
        if not usable and role not in UNTRACKED_ROLES:
            message = f"junkd cannot {'move mail in' if changed else 'read'} {directory}."
            fix = "Run junkd as the owner of the maildir, and check its permissions."
            yield Finding("permissions", "problem" if changed else "warning", message, fix)


def _has_command(account: Account) -> bool:
    return bool(account.password_command or account.oauth_token_command)


def _gives_secret(account: Account) -> bool:
    with contextlib.suppress(JunkdError):
        return bool(read_secret(account))
    return False

"""Find the mailboxes that this user has, and keep one mailbox from being served twice."""

import configparser
import contextlib
import itertools
import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from junkd.daemon.app.setup import providers
from junkd.daemon.app.setup.discovery import thunderbird
from junkd.daemon.app.setup.draft import Draft
from junkd.daemon.app.setup.syncs import Sync, mbsync, offlineimap
from junkd.daemon.base.config import Account
from junkd.daemon.base.paths import expand, overlap, shorten, xdg_home
from junkd.daemon.mailboxes.maildir.layout import is_folder

log = logging.getLogger(__name__)

_USUAL_PLACES = ("Maildir", "maildir", ".maildir", "Mail", "mail", ".mail", ".local/share/mail")


@dataclass(frozen=True)
class Candidate:
    """A mailbox that `init` can offer, and the sync that it was found through."""

    draft: Draft
    description: str
    sync: Sync | None = None


def find_syncs() -> list[Sync]:
    home, configs = Path.home(), xdg_home("XDG_CONFIG_HOME")
    syncs: dict[tuple[Path, str | None, str | None], Sync] = {}
    for parse, file in (
        (mbsync.parse, configs / "isyncrc"),
        (mbsync.parse, home / ".mbsyncrc"),
        (offlineimap.parse, configs / "offlineimap/config"),
        (offlineimap.parse, home / ".offlineimaprc"),
    ):
        try:
            for sync in parse(file.read_text("utf-8-sig", errors="replace")):
                syncs.setdefault((sync.maildir, sync.server.host, sync.server.username), sync)
        except FileNotFoundError:
            pass
        except OSError as error:
            log.warning("Cannot read %s: %s. Its accounts are passed over.", file, error.strerror)
        except (ValueError, configparser.Error):
            # The error would quote the line, which may hold a password.
            log.warning("Cannot make sense of %s. Its accounts are passed over.", file)
    return list(syncs.values())


def find_candidates(
    syncs: Sequence[Sync], taken: Sequence[Account], *, with_thunderbird: bool = True
) -> list[Candidate]:
    """Mailboxes that are not set up yet. A sync's maildir comes first: it needs no password."""
    found = []
    for sync in syncs:
        server = replace(sync.server, name=sync.name)
        where = " on ".join(filter(None, (server.username, server.host))) or "its server"
        if has_inbox(sync.maildir):
            description = f"{shorten(sync.maildir)}, which {sync.tool} syncs with {where}"
            found.append(Candidate(Draft(sync.name, sync.maildir), description, sync))
        if server.host:
            found.append(Candidate(server, f"{where}, over IMAP (from {sync.tool})", sync))
    for draft in thunderbird.find_accounts() if with_thunderbird else ():
        if not any(clash(draft, c.draft, syncs) for c in found):
            found.append(Candidate(draft, f"{draft.name} on {draft.host} (from Thunderbird)"))
    for maildir in _local_maildirs():
        if not any(c.draft.maildir and overlap(c.draft.maildir, maildir) for c in found):
            found.append(Candidate(Draft(maildir=maildir), shorten(maildir)))
    return [c for c in found if not any(clash(c.draft, account, syncs) for account in taken)]


def clash(one: Draft | Account, other: Draft | Account, syncs: Sequence[Sync]) -> str | None:
    """A phrase that says how the two hold the same mail, or None if they do not."""
    if one.maildir and other.maildir and overlap(one.maildir, other.maildir):
        return "the same maildir"
    if one.host and other.host and _login(one) == _login(other):
        return "the same mailbox"
    for sync, (local, remote) in itertools.product(syncs, ((one, other), (other, one))):
        if sync.has_maildir(local.maildir) and sync.has_server(remote.host, remote.username):
            return f"the two sides of one {sync.tool} sync"
    return None


def has_inbox(directory: Path) -> bool:
    return any(is_folder(directory / name) for name in ("", "INBOX", "Inbox", "inbox", ".INBOX"))


def _login(account: Draft | Account) -> tuple[str, str, int | None]:
    # A server has one mailbox behind both standard ports; other ports may be tunnels.
    port = None if account.port in (143, 993) else account.port
    return providers.usual_name(account.host or ""), (account.username or "").lower(), port


def _local_maildirs() -> Iterator[Path]:
    named = [os.environ[name] for name in ("MAILDIR", "MAIL") if os.environ.get(name)]
    for place in (expand(path, Path.home()) for path in (*named, *_USUAL_PLACES)):
        if has_inbox(place):
            yield place
        else:
            with contextlib.suppress(OSError):  # it may hold one maildir per account
                yield from filter(has_inbox, sorted(place.iterdir()))

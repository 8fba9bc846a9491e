"""The accounts of mbsync and offlineimap, read from their configs. Nothing in those is run."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from junkd.daemon.app.setup import providers
from junkd.daemon.app.setup.draft import Draft
from junkd.daemon.base.paths import overlap


@dataclass(frozen=True)
class Sync:
    """A maildir that a sync tool keeps in step with an IMAP account."""

    tool: str
    name: str
    maildir: Path
    server: Draft
    """As much as the tool's config gives away. A tunnel has no host."""
    uploads_junk: Callable[[str], bool | None]
    """Whether mail put in the maildir's Junk, of this name, reaches the server. None: unknown."""
    how_to_add_junk: str

    def has_maildir(self, maildir: Path | None) -> bool:
        return maildir is not None and overlap(maildir, self.maildir)

    def has_server(self, host: str | None, username: str | None) -> bool:
        if not host or not username or not self.server.host:
            return False
        if providers.usual_name(host) != providers.usual_name(self.server.host):
            return False
        # A name that the tool gets from a command is unknown, and may be this one.
        ours, theirs = username.lower(), (self.server.username or username).lower()
        return ours in (theirs, theirs.partition("@")[0]) or ours.partition("@")[0] == theirs

"""What the steps of an account's round share."""

import logging
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from junkd.daemon.base.config import Account, Config
from junkd.daemon.base.errors import MailboxError
from junkd.daemon.engine.model.live_model import LiveModel
from junkd.daemon.engine.model.stored_mail import Reading, to_mail
from junkd.daemon.mailboxes.base import Mailbox
from junkd.daemon.mailboxes.roles import Layout, assign_roles
from junkd.daemon.policy.facts import Role
from junkd.daemon.store.store import Store


class Parsing(Protocol):
    """The guarded parser, or a replay that has parsed its mail already."""

    def parse(self, raw: bytes, *, truncated: bool, keep_ready: float = 0.0) -> bytes: ...


@dataclass(frozen=True)
class Shared:
    """What all accounts of a daemon have in common."""

    model: LiveModel
    parser: Parsing
    clock: Callable[[], float]
    judge_new_mail: bool = True
    dry_run: Callable[[str], None] | None = None
    """If set, it is told of each change to a mailbox, and the change is not made."""
    read: Reading = to_mail


@dataclass
class Session:
    """One account, with its open mailbox and its connection to the store."""

    config: Config
    account: Account
    store: Store
    mailbox: Mailbox
    shared: Shared
    beat: Callable[[], None] = lambda: None
    """Called whenever the work moves on."""
    layout: Layout = field(init=False)
    _warned: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.log = logging.getLogger("junkd.account").getChild(self.account.name)
        self.find_folders()

    def register(self) -> None:
        """Bind the account's records to this mailbox. Only the holder of the state lock may."""
        with self.store.transaction():
            kept_as = self.store.accounts.register(self.name, self.account.source)
        if kept_as:
            self.log.warning(
                "This is another mailbox than last time. What junkd knows of that one is kept "
                "in case it comes back; `junkd forget --account %s` removes it.",
                shlex.quote(kept_as),
            )

    @property
    def name(self) -> str:
        return self.account.name

    def now(self) -> float:
        return self.shared.clock()

    def role(self, folder: str) -> Role:
        return self.layout.roles.get(folder, Role.IGNORED)

    def find_folders(self) -> None:
        folders = self.account.folders
        self.layout = assign_roles(self.mailbox.folders(), folders)
        # Without the others the account still works, and the round reports them.
        for name in self.layout.missing:
            if name in (*folders.watch, *folders.junk):
                raise self.missing_folder(name)

    def missing_folder(self, name: str) -> MailboxError:
        names = list(self.layout.roles)
        return MailboxError(
            f"There is no folder {name!r}, only {', '.join(names[:12])}"
            + (" and more" if len(names) > 12 else ""),
            "Make it in your mail client, or name the right one under [account.folders].",
        )

    def warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self.log.warning("%s", message)

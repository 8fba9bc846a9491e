"""What the add-on's buttons do. Unlike a move or a mark, a button is surely the user's."""

import re
import time
from collections.abc import Sequence

from junkd.daemon.app import running, undo
from junkd.daemon.app.addon.views import Json
from junkd.daemon.app.fetching import with_text
from junkd.daemon.app.senders import change_rules
from junkd.daemon.base.config import Config
from junkd.daemon.base.errors import JunkdError
from junkd.daemon.engine.model.stored_mail import teach_by_command
from junkd.daemon.policy.actors import FILED_ROLES
from junkd.daemon.policy.facts import Purpose, Role
from junkd.daemon.policy.lessons import Cause
from junkd.daemon.store.messages import StoredMessage
from junkd.daemon.store.store import Store
from junkd.models.mail.domains import canonical_address

_ADDRESS_BOOK = "Thunderbird's address book"


def press(
    config: Config, store: Store, messages: Sequence[StoredMessage], junk: bool, for_sender: bool
) -> Json:
    """The add-on does the moving, and is told what junkd knows of the folders' names."""
    if for_sender:
        if not (senders := [message.sender for message in messages if "@" in message.sender]):
            raise JunkdError("This mail has no From address", "Use Junk or Not junk.")
        change_rules(config, senders, allowing=not junk, remove=False)
    _teach(config, store, messages, junk)
    folders = [f for a in config.accounts for f in store.accounts.folders(a.name).values()]
    return {
        role: [re.split(r"[./]", f.name)[-1] for f in folders if f.role is role and f.present]
        for role in FILED_ROLES
    }


def settle(config: Config, store: Store, copy_id: int, junk: bool) -> None:
    _require_daemon(config)
    copy, account = store.copies.get(copy_id), store.copies.account_of(copy_id)
    if copy is None or copy.gone_at is not None or account not in (a.name for a in config.accounts):
        raise JunkdError("That message is out of junkd's reach now", "Look for it in its folder.")
    _teach(config, store, [with_text(config, store, copy.fingerprint or "")], junk)
    role = store.accounts.folders(account)[copy.folder].role
    if not junk and undo.still_filed(store, copy.fingerprint):
        put_back(config, store, [copy.fingerprint or ""])
    elif role is not Role.JUNK if junk else role in FILED_ROLES:
        purpose = Purpose.FOLLOW_JUNK if junk else Purpose.FOLLOW_RESCUE
        with store.transaction(durable=True):
            if all(filing.copy_id != copy_id for filing in store.filings.unfinished()):
                store.filings.request(account, copy, purpose, "", time.time())
        running.poke(config.state_dir)


def put_back(config: Config, store: Store, fingerprints: Sequence[str]) -> int:
    """Returns how many of them junkd had filed."""
    _require_daemon(config)
    filings = [filing for filing in undo.still_filed(store) if filing.fingerprint in fingerprints]
    choice = undo.Choice(filings, single=len(set(fingerprints)) == 1)
    undo.put_back(config, lambda _: choice, lambda _: running.poke(config.state_dir))
    return len(filings)


def set_contacts(store: Store, addresses: Sequence[str]) -> None:
    known = {canonical_address(address) for address in addresses if "@" in address}
    with store.transaction():
        store.messages.drop_correspondents(_ADDRESS_BOOK)
        store.messages.add_correspondents(_ADDRESS_BOOK, known, 0)


def _teach(config: Config, store: Store, messages: Sequence[StoredMessage], junk: bool) -> None:
    with store.transaction(durable=True):
        teach_by_command(store, messages, junk, time.time(), Cause.BUTTON)
    running.poke(config.state_dir)


def _require_daemon(config: Config) -> None:
    if not running.is_running(config.state_dir):
        raise JunkdError("junkd is not running", "Start it, or move the message yourself.")

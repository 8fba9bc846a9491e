"""The accounts that the user has switched on in the add-on.

They count only while Thunderbird is open, so that closing it is no outage.
"""

import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, structs

from junkd.daemon.app.running import is_running
from junkd.daemon.base import private_files
from junkd.daemon.base.config import Config
from junkd.daemon.base.text import printable
from junkd.daemon.mailboxes.thunderbird import AddonAccount, own_accounts
from junkd.daemon.store.store import Store

Short = Annotated[str, Meta(max_length=500)]


class Offer(Struct, frozen=True, rename="camel"):
    """One of Thunderbird's accounts."""

    key: Short
    name: Short
    is_local: bool
    is_on: bool
    addresses: list[Short]
    sample: list[tuple[bytes, bytes | None]] = []
    """Digest and trace of a few of its newest messages. The host fills it in."""


def link_of(state_dir: Path) -> Path:
    """The directory of the host's socket, and of its list of accounts."""
    return state_dir / "thunderbird"


def publish(state_dir: Path, offers: Iterable[Offer]) -> None:
    private_files.write(link_of(state_dir) / "accounts.json", msgspec.json.encode(list(offers)))


def is_watched(config: Config, store: Store, offer: Offer) -> bool:
    """Whether the config has this account. Add-ons are told neither server nor login."""
    own = own_accounts(config)
    names = {name.casefold() for account in own for name in (account.name, account.username or "")}
    if names & {address.casefold() for address in offer.addresses if address}:
        return True
    known = sum(
        any(
            copy.gone_at is None and copy.trace in (None, trace)
            for account in own
            for copy in store.copies.with_digests(account.name, [digest])
        )
        for digest, trace in offer.sample
    )
    return 2 * known > len(offer.sample)


def with_addon_accounts(config: Config) -> Config:
    accounts = own_accounts(config)
    link, offers = link_of(config.state_dir), []
    with contextlib.suppress(OSError, msgspec.DecodeError):
        if is_running(link):
            offers = msgspec.json.decode((link / "accounts.json").read_bytes(), type=list[Offer])
    if offers:
        with Store.read(config.state_dir) as store:
            offers = [offer for offer in offers if not is_watched(config, store, offer)]
    for offer in offers:
        name = f"{printable(offer.name, 60)} (Thunderbird)"
        while any(account.name == name for account in accounts):
            name += "+"
        accounts.append(AddonAccount(name=name, link=link, key=offer.key, is_local=offer.is_local))
    return structs.replace(config, accounts=tuple(accounts))

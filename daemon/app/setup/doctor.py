"""Run every check, in the order in which a user should mend things."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from junkd.daemon.app.setup.candidates import find_syncs
from junkd.daemon.app.setup.checks import Finding
from junkd.daemon.app.setup.checks.accounts import check_account, check_pairs
from junkd.daemon.app.setup.checks.machine import check_permissions, check_service, check_state
from junkd.daemon.base.config import Config
from junkd.daemon.mailboxes.thunderbird import AddonAccount


def examine(file: Path, config: Config) -> Iterator[Finding]:
    syncs = find_syncs()
    # Only the daemon can try the add-on's accounts, and the last check says how they fare.
    own = tuple(account for account in config.accounts if not isinstance(account, AddonAccount))
    yield from check_pairs(structs.replace(config, accounts=own), syncs)
    yield from check_permissions(file, config)
    for account in own:
        yield from (replace(found, account=account.name) for found in check_account(account, syncs))
    yield from check_state(config)
    yield from check_service(file, config)

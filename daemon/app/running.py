"""The state lock, and what can be asked of the daemon that holds it.

No request touches the disk, so a daemon that cannot write can still say what is wrong.
"""

import contextlib
import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from msgspec import structs

from junkd.daemon.base.config import Config
from junkd.daemon.base.errors import JunkdError, StateError
from junkd.daemon.base.private_files import locked
from junkd.daemon.base.socket_client import ask
from junkd.daemon.mailboxes.thunderbird import own_accounts
from junkd.daemon.store.database import make_private_directory, reporting
from junkd.daemon.store.store import Store

LOCK_NAME = "lock"

_PROBE_BYTES = 256 * 1024

Problems = dict[str, JunkdError | None]
"""By the name of each account that a daemon serves."""


CatchUp = Callable[[Config], object]
"""Brings the store up to date and carries out the requested moves, but judges no new mail."""


class AlreadyRunningError(JunkdError):
    """Another process holds the state lock."""


@contextlib.contextmanager
def state_lock(state_dir: Path) -> Iterator[None]:
    """Only its holder may move mail. The kernel releases it however the process ends."""
    with contextlib.ExitStack() as held:
        with reporting(state_dir):
            make_private_directory(state_dir)
            try:
                held.enter_context(locked(state_dir / LOCK_NAME, wait=False))
            except BlockingIOError:
                raise AlreadyRunningError(
                    f"Another junkd is already running on {state_dir}",
                    "Stop it first, or see what it is doing with `junkd status`.",
                ) from None
        yield


def is_running(state_dir: Path) -> bool:
    return ask(state_dir, "", wait=False) is not None


def poke(state_dir: Path) -> bool:
    """Have the daemon look at the database. Returns whether one is running."""
    return ask(state_dir, "look", wait=False) is not None


def resume(state_dir: Path, store: Store) -> list[str]:
    """Release the brake, and return the accounts that were paused."""
    with store.transaction():
        paused = [state.name for state in store.accounts.all() if state.paused_since is not None]
        for name in paused:
            store.accounts.resume(name)
    poke(state_dir)
    return paused


def retry_login(state_dir: Path) -> bool:
    """Have the daemon try a new secret at once. Returns whether one is running."""
    return ask(state_dir, "login", wait=False) is not None


def settings_digest(config: Config) -> bytes:
    """Without the add-on's accounts, which come and go by themselves."""
    own = structs.replace(config, accounts=tuple(own_accounts(config)))
    return hashlib.sha256(repr(own).encode()).digest()


def follows_other_settings(config: Config) -> bool:
    """Whether a daemon is running that has not taken this config up."""
    answer = ask(config.state_dir, "settings")
    return bool(answer) and answer != settings_digest(config)


def current_problems(state_dir: Path) -> Problems | None:
    """None if no daemon is running. Raises TimeoutError if it does not answer."""
    return _decode(ask(state_dir, "health"))


def wait_for_daemon(state_dir: Path) -> Problems | None:
    """Have it catch up with all that has happened so far. None if it ends first."""
    return _decode(ask(state_dir, "catch-up", seconds=None))


def live_problems(state_dir: Path, accounts: Iterable[str]) -> dict[str, JunkdError]:
    """What is wrong with each account now, including what the store could not record."""
    shared: JunkdError | None = disk_problem(state_dir)
    try:
        reported = current_problems(state_dir) or {}
    except TimeoutError:
        reported, shared = {}, JunkdError("junkd is running but does not answer", "Restart it.")
    return {name: problem for name in accounts if (problem := shared or reported.get(name))}


def disk_problem(state_dir: Path) -> StateError | None:
    """Try a write to a nameless file, which also finds a quota or a read-only disk."""
    try:
        with reporting(state_dir):
            if state_dir.is_dir():
                with tempfile.TemporaryFile(dir=state_dir) as probe:
                    probe.write(os.urandom(_PROBE_BYTES))
    except StateError as error:
        return error
    return None


def encode(problems: Problems) -> bytes:
    return json.dumps({name: p and (p.cause, p.next_step) for name, p in problems.items()}).encode()


def _decode(answer: bytes | None) -> Problems | None:
    return {n: p and JunkdError(*p) for n, p in json.loads(answer).items()} if answer else None

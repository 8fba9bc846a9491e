"""Remove messages from everything in the state directory."""

import contextlib
import logging
import shutil
from collections.abc import Callable, Collection, Iterator

from junkd.daemon.app import running
from junkd.daemon.base.config import Config
from junkd.daemon.base.errors import JunkdError, UsageError
from junkd.daemon.base.terminal import progress_bar, ticks
from junkd.daemon.base.text import counted
from junkd.daemon.engine.model import building, model_file
from junkd.daemon.store import forgetting
from junkd.daemon.store.backups import open_set_aside, set_aside_folders
from junkd.daemon.store.database import database_files
from junkd.daemon.store.store import Store

log = logging.getLogger(__name__)


def forget_messages(config: Config, ids: tuple[str, ...], sender: str | None) -> int:
    """Returns how many there were."""

    def find(store: Store) -> tuple[list[str], list[str]]:
        if sender:
            return forgetting.sent_by(store, sender.strip())
        return [each for typed in ids for each in store.messages.starting_with(typed)], []

    with _every_store(config) as stores:
        for typed in ids:
            holder = next((each for each in stores if each.messages.starting_with(typed)), None)
            (holder or stores[0]).messages.resolve(typed)  # refuses an unknown or unclear id
        found = [find(store) for store in stores]
        if not any(messages or correspondents for messages, correspondents in found):
            raise JunkdError(f"junkd holds nothing from {sender}", "Check the address.")
        messages = {message for held, _ in found for message in held}
        _forget_in(stores, config, messages, [each for _, known in found for each in known])
    return len(messages)


def forget_account(config: Config, name: str, confirm: Callable[[str], None]) -> str:
    """Returns what was forgotten, in words."""
    with running.state_lock(config.state_dir), _every_store(config) as stores:
        if not any(store.accounts.find(name) for store in stores):
            known = ", ".join(state.name for state in stores[0].accounts.all()) or "none"
            raise UsageError(f"junkd knows no account {name!r}", f"It knows {known}.")
        messages = {message for store in stores for message in forgetting.held_for(store, name)}
        what = f"the account {name} with {counted(len(messages), 'message')}"
        confirm(what)
        _forget_in(stores, config, messages, account=name)
    return what


@contextlib.contextmanager
def _every_store(config: Config) -> Iterator[list[Store]]:
    """The database, and after it those that `restore` has set aside and that can be read."""
    with Store.open(config.state_dir) as store, open_set_aside(config.state_dir) as others:
        yield [store, *others]


def _forget_in(
    stores: list[Store],
    config: Config,
    messages: Collection[str],
    correspondents: Collection[str] = (),
    account: str | None = None,
) -> None:
    for store in stores:
        forgetting.forget(store, messages, correspondents, account)
    for folder in set(set_aside_folders(config.state_dir)) - {each.state_dir for each in stores}:
        shutil.rmtree(folder)
        log.warning("Removed %s, which cannot be read and so may hold that mail.", folder)
    # First, since a build that is under way reads the database, and holds up a scrub.
    _rebuild(stores[0], config)
    for store in stores:
        forgetting.scrub(store)


def forget_everything(config: Config, confirm: Callable[[str], None]) -> None:
    with running.state_lock(config.state_dir):
        confirm("all that junkd has learned")
        model_file.remove(config.state_dir)
        for file in database_files(config.state_dir):
            file.unlink()
        for folder in set_aside_folders(config.state_dir):
            shutil.rmtree(folder)


def _rebuild(store: Store, config: Config) -> None:
    model_file.remove(config.state_dir)
    with progress_bar("retraining", unit="steps") as bar:
        building.rebuild(store, building.wanted_settings(store, config), ticks(bar))
    running.poke(config.state_dir)

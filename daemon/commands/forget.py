"""`junkd forget`: remove messages from the database and the model."""

import contextlib
import shutil
import sys
from collections.abc import Collection, Iterator

import click

from junkd.daemon.commands.common import current_config
from junkd.daemon.config import Config
from junkd.daemon.errors import JunkdError, UsageError
from junkd.daemon.service import control
from junkd.daemon.store import forgetting
from junkd.daemon.store.backups import open_set_aside, set_aside_folders
from junkd.daemon.store.database import database_files
from junkd.daemon.store.store import Store
from junkd.daemon.terminal import progress_bar, ticks
from junkd.daemon.text import counted, printable


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--sender", metavar="ADDRESS", help="All mail from this address or domain.")
@click.option("--account", metavar="NAME", help="All that came from this account.")
@click.option("--all", "everything", is_flag=True, help="Everything.")
@click.option("--yes", is_flag=True, help="Do not ask before --account or --all.")
def forget(
    ids: tuple[str, ...], sender: str | None, account: str | None, everything: bool, yes: bool
) -> None:
    """Remove messages from junkd's database and model.

    Your mail and your backups are not touched, and rules from `allow` and `block` go only with
    --all. Stop junkd before --account or --all. An account that is still in the config is
    learned afresh at the next run.

    \b
    Example:
      junkd forget --sender example.org
    """
    if sum(map(bool, (ids, sender, account, everything))) != 1:
        raise UsageError("Say what to forget", "Give ids, or one of --sender, --account and --all.")
    config = current_config()
    if not account and not everything:
        _forget_messages(config, ids, sender)
        return
    with control.state_lock(config.state_dir):
        if account:
            _forget_account(config, account.strip(), yes)
        else:
            _confirm("all that junkd has learned", yes)
            _forget_everything(config)


def _forget_messages(config: Config, ids: tuple[str, ...], sender: str | None) -> None:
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
    click.echo(f"Forgot {counted(len(messages), 'message')}.")


def _forget_account(config: Config, name: str, yes: bool) -> None:
    with _every_store(config) as stores:
        if not any(store.accounts.find(name) for store in stores):
            known = ", ".join(state.name for state in stores[0].accounts.all()) or "none"
            raise UsageError(f"junkd knows no account {name!r}", f"It knows {known}.")
        messages = {message for store in stores for message in forgetting.held_for(store, name)}
        what = f"the account {name} with {counted(len(messages), 'message')}"
        _confirm(what, yes)
        _forget_in(stores, config, messages, account=name)
    click.echo(printable(f"Forgot {what}."))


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
        click.echo(f"Removed {folder}, which cannot be read and so may hold that mail.", err=True)
    # First, since a build that is under way reads the database, and holds up a scrub.
    _rebuild(stores[0], config)
    for store in stores:
        forgetting.scrub(store)


def _forget_everything(config: Config) -> None:
    from junkd.daemon.model import model_file

    model_file.remove(config.state_dir)
    for file in database_files(config.state_dir):
        file.unlink()
    for folder in set_aside_folders(config.state_dir):
        shutil.rmtree(folder)
    click.echo("Forgot everything.")


def _confirm(what: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise UsageError(f"This would forget {what}", "Add --yes to go ahead.")
    click.confirm(printable(f"Forget {what}?"), abort=True, err=True)


def _rebuild(store: Store, config: Config) -> None:
    from junkd.daemon.model import building, model_file

    model_file.remove(config.state_dir)
    with progress_bar("retraining", unit="steps") as bar:
        building.rebuild(store, building.wanted_settings(store, config), ticks(bar))
    control.poke(config.state_dir)

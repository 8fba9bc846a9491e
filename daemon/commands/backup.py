"""`junkd backup` and `junkd restore`."""

from pathlib import Path

import click

from junkd.daemon.app.running import state_lock
from junkd.daemon.base.errors import JunkdError, UsageError
from junkd.daemon.base.terminal import progress_bar, ticks
from junkd.daemon.base.text import printable
from junkd.daemon.commands.common import current_config
from junkd.daemon.engine.model.building import rebuild, wanted_settings
from junkd.daemon.engine.model.stored_mail import damaged_examples
from junkd.daemon.store.backups import SET_ASIDE_DAYS, restore_backup, write_backup
from junkd.daemon.store.database import DATABASE_NAME
from junkd.daemon.store.messages import message_id
from junkd.daemon.store.store import Store


@click.command()
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False))
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def backup(file: Path, force: bool) -> None:
    """Save all that junkd has learned and done in one file.

    It is safe beside a running junkd. The file holds text from your mail, so keep it private.
    It holds no config and no password.

    \b
    Example:
      junkd backup ~/junkd-backup.db
    """
    state_dir = current_config().state_dir
    if not (state_dir / DATABASE_NAME).exists():
        raise JunkdError(f"There is no database in {state_dir}", "Check --config, or run junkd.")
    if file.resolve().parent == state_dir.resolve() and file.name.startswith(DATABASE_NAME):
        raise UsageError(f"{file} is junkd's own database", "Choose another name.")
    if not file.parent.is_dir():
        raise UsageError(f"There is no folder {file.parent}", "Check the path.")
    if file.exists() and not (force and file.is_file()):
        raise UsageError(f"{file} exists", "Choose another name, or replace a file with --force.")

    with Store.read(state_dir) as store:
        write_backup(store, file)
        if damaged := [message_id(each) for each in damaged_examples(store)]:
            advice = "The rest are whole, and `junkd retrain` sets these aside."
            click.echo(f"junkd: Damaged examples: {', '.join(damaged[:10])}. {advice}", err=True)
    click.echo(printable(f"Saved {file}.", 4096))


@click.command()
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False))
def restore(file: Path) -> None:
    """Bring back a backup, on this machine or another.

    Stop junkd first. A database that is already there is set aside for 30 days.

    \b
    Example:
      junkd restore ~/junkd-backup.db
    """
    config = current_config()
    if not file.is_file():
        raise UsageError(f"There is no file {file}", "Check the path.")

    with state_lock(config.state_dir):
        if aside := restore_backup(file, config.state_dir):
            click.echo(f"The database that was there is in {aside} for {SET_ASIDE_DAYS} days.")
        with Store.open(config.state_dir) as store:
            junk, not_junk = store.examples.counts()
            click.echo(f"Restored {junk:,} junk and {not_junk:,} good examples.")
            with progress_bar("retraining", unit="steps") as bar:
                rebuild(store, wanted_settings(store, config), ticks(bar))

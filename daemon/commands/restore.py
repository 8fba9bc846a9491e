from pathlib import Path

import click

from junkd.daemon.commands.common import current_config
from junkd.daemon.errors import UsageError
from junkd.daemon.service.control import state_lock
from junkd.daemon.store.backups import restore_backup
from junkd.daemon.store.store import Store
from junkd.daemon.terminal import progress_bar, ticks


@click.command()
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False))
def restore(file: Path) -> None:
    """Bring back a backup, on this machine or another.

    Stop junkd first. A database that is already there is set aside, not deleted.

    \b
    Example:
      junkd restore ~/junkd-backup.db
    """
    config = current_config()
    if not file.is_file():
        raise UsageError(f"There is no file {file}", "Check the path.")

    from junkd.daemon.model.building import rebuild, wanted_settings

    with state_lock(config.state_dir):
        if aside := restore_backup(file, config.state_dir):
            click.echo(f"The database that was there is now in {aside}.")
        with Store.open(config.state_dir) as store:
            junk, not_junk = store.examples.counts()
            click.echo(f"Restored {junk:,} junk and {not_junk:,} good examples.")
            with progress_bar("retraining", unit="steps") as bar:
                rebuild(store, wanted_settings(store, config), ticks(bar))

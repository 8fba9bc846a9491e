"""`junkd resume`: release the brake."""

import click

from junkd.daemon.app import running
from junkd.daemon.base.text import printable
from junkd.daemon.commands.common import current_config
from junkd.daemon.store.store import Store


@click.command()
def resume() -> None:
    """Release the brake, so that the mail which it held is filed.

    \b
    Example:
      junkd resume
    """
    config = current_config()
    with Store.open(config.state_dir) as store:
        paused = running.resume(config.state_dir, store)
    if not paused:
        click.echo("No account is paused.")
        return
    when = "" if running.is_running(config.state_dir) else " when junkd next runs"
    click.echo(printable(f"Filing resumes{when} for {', '.join(paused)}."))

"""`junkd filter`, where the shortcut in __init__.py does not apply."""

import click

from junkd.daemon.commands.common import config_option
from junkd.daemon.commands.delivery import deliver


@click.command(context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
def filter() -> None:
    """Add a verdict header to a message, for procmail or maildrop.

    It copies standard input to standard output, with X-Junkd as the first header. On any
    failure the message passes unchanged, and the exit status is still 0. A running junkd does
    the judging, which is much faster.

    \b
    Example:
      junkd filter < message.eml
    """
    deliver(config_option(), *click.get_current_context().args[:1])

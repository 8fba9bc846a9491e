import contextlib
import shutil
import sys

import click

from junkd.daemon.commands.common import config_option
from junkd.daemon.errors import UsageError
from junkd.daemon.mailboxes.base import MAX_MESSAGE_BYTES
from junkd.daemon.review.delivery import ask_child
from junkd.daemon.review.stamping import message_start, stamp
from junkd.daemon.text import printable


@click.command(context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
def filter() -> None:
    """Add a verdict header to a message, for procmail or maildrop.

    It copies standard input to standard output, with X-Junkd as the first header. On any
    failure the message passes unchanged, and the exit status is still 0.

    \b
    Example:
      junkd filter < message.eml
    """
    source, output = sys.stdin.buffer, sys.stdout.buffer
    start = source.read(MAX_MESSAGE_BYTES + 1024) + source.readline()
    verdict = None
    try:
        if extra := click.get_current_context().args:
            raise UsageError(f"`filter` does not take {extra[0]}", "Only --config may precede it.")
        if message := start[message_start(start) :]:
            verdict = ask_child(message, config_option())
    except Exception as error:  # whatever it is, the delivery goes on
        with contextlib.suppress(OSError):
            click.echo(printable(f"junkd: The message passes unchanged. {error}", 1000), err=True)
    if verdict is None:
        output.write(start)
        shutil.copyfileobj(source, output)
    else:
        stamp(start, source, verdict, output)
    output.flush()

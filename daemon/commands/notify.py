"""`junkd notify`: test the notifications, or tell of a daemon that has died."""

import os

import click

from junkd.daemon.app.notices import notifications
from junkd.daemon.app.notices.death import tell_of_death
from junkd.daemon.app.setup.units import NO_CREDENTIAL
from junkd.daemon.commands.common import config_option, current_config

_CAUSES = {
    "watchdog": "It hung",
    "timeout": "It took too long to start or stop",
    "oom-kill": "The machine ran out of memory",
    "signal": "It was killed",
    "core-dump": "It crashed",
}


@click.command()
@click.option(
    "--stopped", is_flag=True, help="Say that junkd has died, unless $SERVICE_RESULT is success."
)
def notify(stopped: bool) -> None:
    """Send a test notification, by the config's notify_command and notify_url.

    The systemd units run it with --stopped whenever junkd ends. The same cause is told at most
    once a day.

    \b
    Example:
      junkd notify
    """
    if not stopped:
        notifications.send_test(current_config())
        click.echo("Sent a test notification.")
    elif (result := os.environ.get("SERVICE_RESULT")) != "success":
        cause = _CAUSES.get(result or "", "It met an error")
        if os.environ.get("EXIT_STATUS") == NO_CREDENTIAL:
            cause = "systemd cannot read a credential file of its unit"
        tell_of_death(config_option(), cause)

"""`junkd notify`: test the notifications, or tell of a daemon that has died."""

import contextlib
import os
import time
import tomllib

import click
import msgspec

from junkd.daemon.commands.common import config_option, current_config
from junkd.daemon.config import Config, default_config_path
from junkd.daemon.errors import UsageError
from junkd.daemon.policy.facts import DAY
from junkd.daemon.service import notifications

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
        _tell_of_death(_CAUSES.get(result or "", "It met an error"))


def _tell_of_death(cause: str) -> None:
    try:
        config = current_config()
        advice = "`junkd status` shows whether it is back, and `junkd doctor` what is wrong."
    except UsageError as error:
        config, cause = _notifying_part_of_config(error), "Its config has a mistake"
        advice = "It files nothing until that is corrected; `junkd doctor` shows where."
    note = config.state_dir / "last-death"
    with contextlib.suppress(OSError):
        if abs(time.time() - note.stat().st_mtime) < DAY and note.read_text() in (cause, ""):
            return  # systemd restarts it every half minute; on a full disk the note is empty
    if notifications.send_or_log(config, "", "stopped", f"junkd has stopped. {cause}. {advice}"):
        with contextlib.suppress(OSError):
            config.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            note.touch(mode=0o600)
            note.write_text(cause)


def _notifying_part_of_config(error: UsageError) -> Config:
    """A mistake in the config stops junkd for good, so it is the death that most needs telling."""
    try:
        table = tomllib.loads((config_option() or default_config_path()).read_text("utf-8-sig"))
        return msgspec.convert({k: table.get(k) for k in ("notify_command", "notify_url")}, Config)
    except (OSError, ValueError):
        raise error from None

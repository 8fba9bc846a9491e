"""`junkd notify`: test the notifications, or tell of a daemon that has died."""

import contextlib
import os
import time
import zlib
from pathlib import Path

import click

from junkd.daemon.commands.common import config_option, current_config
from junkd.daemon.config import Config, default_config_path, parse_config
from junkd.daemon.errors import UsageError
from junkd.daemon.paths import expand
from junkd.daemon.policy.facts import DAY
from junkd.daemon.service import notifications
from junkd.daemon.setup.units import NO_CREDENTIAL

_MAX_LINES_OF_A_VALUE = 50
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
        _tell_of_death(cause)


def _tell_of_death(cause: str) -> None:
    file = expand(config_option() or default_config_path())
    try:
        config = current_config()
        advice = "`junkd status` shows whether it is back, and `junkd doctor` what is wrong."
    except UsageError:
        config, cause = _notifying_part_of_config(file), "Its config has a mistake"
        advice = "It files nothing until that is corrected; `junkd doctor` shows where."
    # A faulty config may not give its state directory, so configs can meet in the default one.
    note = config.state_dir / f"last-death-{zlib.crc32(bytes(file)):08x}"
    with contextlib.suppress(OSError):
        if abs(time.time() - note.stat().st_mtime) < DAY and note.read_text() in (cause, ""):
            return  # systemd restarts it every half minute; on a full disk the note is empty
    if notifications.send_or_log(config, "", "stopped", f"junkd has stopped. {cause}. {advice}"):
        with contextlib.suppress(OSError):
            config.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            note.touch(mode=0o600)
            note.write_text(cause)


def _notifying_part_of_config(file: Path) -> Config:
    """A mistake in the config stops junkd for good, so it is the death that most needs telling.

    The file may not be TOML as a whole, so each key is read by itself, from the line it starts on.
    """
    lines, keys = file.read_bytes().splitlines(keepends=True), {}
    for start, line in enumerate(lines):
        for key in ("state_dir", "notify_command", "notify_url"):
            if key in keys or line.partition(b"=")[0].strip(b"\xef\xbb\xbf \t\"'") != key.encode():
                continue
            for end in range(start + 1, start + _MAX_LINES_OF_A_VALUE):
                with contextlib.suppress(UsageError):
                    keys[key] = getattr(parse_config(b"".join(lines[start:end]), file), key)
                    break
    return Config(**keys)

"""`junkd service`: install and remove the systemd user unit, and check a reload."""

import os
import shlex
from pathlib import Path

import click

from junkd.daemon.app import running
from junkd.daemon.app.setup import units, user_service
from junkd.daemon.base.config import default_config_path
from junkd.daemon.base.errors import JunkdError, UsageError
from junkd.daemon.base.paths import shorten
from junkd.daemon.base.text import printable
from junkd.daemon.commands.common import (
    config_option,
    config_path,
    config_with_accounts,
    current_config,
)

_LOG_IN = "Log in as this user, not through su or sudo, and try again."


@click.group()
def service() -> None:
    """Keep junkd running in the background, as a systemd user service.

    \b
    Example:
      junkd service install
    """


@service.command()
def install() -> None:
    """Write the user unit for this junkd and this config, and start it.

    Run it again after moving or upgrading junkd.

    \b
    Example:
      junkd --config ~/junkd.toml service install
    """
    config = current_config()
    if not config.accounts:
        raise UsageError("The service needs an account in the config", "Run `junkd init` first.")
    config_file = config_path()
    if instance := units.system_instance(config_file):
        raise JunkdError(
            f"The system service {instance.name} serves this config already",
            f"Use {instance.command('restart')}, or first {instance.command('disable --now')}.",
        )
    if not user_service.reads_config_alike(config_file):
        raise UsageError(
            f"A path in {config_file} uses a variable that the service would not share",
            "Write that path out, or start it with ~.",
        )
    command = user_service.daemon_command(config_file)
    manager = user_service.manager_environment()
    if manager is None:
        raise _no_systemd(command)
    file = user_service.unit_file(manager)
    _require_ours(file)
    if running.is_running(config.state_dir) and user_service.ask("is-active") != "active":
        raise JunkdError("junkd is running already, outside this service", "Stop that one first.")
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_suffix(".new")
    draft.write_text(user_service.render_unit(command), "utf-8")
    draft.replace(file)
    click.echo(printable(f"Wrote {shorten(file)}."))
    user_service.systemctl("daemon-reload")
    user_service.systemctl("enable", user_service.UNIT)
    try:
        user_service.systemctl("restart", user_service.UNIT)
    except JunkdError as error:
        unit = units.user_unit()
        raise unit.why_down() if unit and unit.state == "failed" else error from None
    click.echo("junkd is running. See `junkd status` and `journalctl --user -u junkd`.")
    if user_service.lingers():
        click.echo("Lingering is on, so it also runs while you are logged out.")
    else:
        click.echo("It stops when you log out. To keep it running: `loginctl enable-linger`.")


@service.command()
def uninstall() -> None:
    """Stop the service and remove its unit. The config and what was learned stay.

    \b
    Example:
      junkd service uninstall
    """
    manager = user_service.manager_environment()
    file = user_service.unit_file(manager or {})
    if not file.exists():
        click.echo(printable(f"There is no service to remove: no {shorten(file)}."))
        if instance := units.system_instance(config_path()):
            click.echo(printable(f"Stop the system's with {instance.command('disable --now')}."))
        elif manager is None:
            click.echo("If cron or another supervisor starts junkd, remove it there.")
        return
    _require_ours(file)
    if manager is None:
        raise JunkdError("Cannot reach your systemd to stop the service", _LOG_IN)
    user_service.systemctl("disable", "--now", user_service.UNIT)
    file.unlink()
    user_service.systemctl("daemon-reload")
    click.echo(printable(f"Stopped junkd and removed {shorten(file)}. Config and state are kept."))
    for drop_in in sorted(file.parent.glob(f"{file.name}.d/*.conf")):
        click.echo(printable(f"Your {shorten(drop_in)} is kept, and would apply to a new unit."))
    if user_service.lingers():
        click.echo("Lingering is still on; `loginctl disable-linger` turns it off.")


@service.command()
def check() -> None:
    """Fail if the running junkd could not take up the config. The units run it before a reload.

    \b
    Example:
      junkd service check
    """
    if config_option() is None and not os.path.lexists(default_config_path()):
        return  # a drop-in may name the config for ExecStart alone
    state_dir = config_with_accounts().state_dir
    if not running.is_running(state_dir):
        raise JunkdError(
            f"No junkd is running on {state_dir}", "A changed `state_dir` takes a restart."
        )


def _require_ours(file: Path) -> None:
    if file.exists() and not user_service.is_ours(file):
        raise JunkdError(
            f"{file} was not written by junkd, and was left as it is",
            "Run `systemctl --user disable --now junkd`, and move that file away.",
        )


def _no_systemd(command: list[str]) -> JunkdError:
    if Path("/run/systemd/system").is_dir():
        return JunkdError("Cannot reach your systemd user manager", _LOG_IN)
    line = shlex.join(command).replace("%", r"\%")  # cron reads % as a line break
    return JunkdError(
        "systemd is not running here",
        "Have your own supervisor start `junkd run`, or add this line with `crontab -e`: "
        f"@reboot {line} 2>&1 | logger -t junkd",
    )

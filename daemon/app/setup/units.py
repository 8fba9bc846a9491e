"""The systemd unit that serves a config, the user's own or a system one, and why it is down."""

import re
from dataclasses import dataclass
from pathlib import Path

from junkd.daemon.app.setup import user_service
from junkd.daemon.base.config import default_config_path
from junkd.daemon.base.errors import JunkdError

NO_CREDENTIAL = "243"
"""The exit status with which systemd gives up before it has started junkd."""

_INSTANCES = "junkd*@*.service"  # also of a copy of the template, such as junkd-virtual@.service


@dataclass(frozen=True)
class Unit:
    """A unit, with what `systemctl is-active` and `is-enabled` say of it."""

    name: str
    of_user: bool
    state: str
    enabled: bool

    @property
    def running(self) -> bool:
        return self.state in ("active", "reloading")

    def command(self, verb: str) -> str:
        """As the user would type it."""
        return f"`{'systemctl --user' if self.of_user else 'sudo systemctl'} {verb} {self.name}`"

    def why_down(self) -> JunkdError:
        what = "The service" if self.of_user else f"The system service {self.name}"
        cause, restart = f"{what} is {self.state or 'not running'}", self.command("restart")
        if self.state != "inactive" and self._failed_for_a_credential():
            files = re.findall(r"(?m)^\s*LoadCredential\w*\s*=[^:\n]*:(.+)", self._ask("cat"))
            named = " or ".join(files).replace("%i", self.name.partition("@")[2])
            cause += f": systemd cannot read the credential file {named}"
            return JunkdError(cause, f"Put the password there, then run {restart}.")
        journal = f"`{'journalctl --user' if self.of_user else 'sudo journalctl'} -u {self.name}`"
        return JunkdError(cause, f"See {journal}, then run {restart}.")

    def _failed_for_a_credential(self) -> bool:
        return self._ask("show", "--value", "--property=ExecMainStatus").strip() == NO_CREDENTIAL

    def _ask(self, *question: str) -> str:
        scope = "--user" if self.of_user else "--system"
        return user_service.capture(["systemctl", scope, *question, f"{self.name}.service"]).stdout


def find(config_file: Path) -> Unit | None:
    return system_instance(config_file) or user_unit()


def user_unit() -> Unit | None:
    manager = user_service.manager_environment()
    if manager is None or not user_service.unit_file(manager).exists():
        return None
    enabled = user_service.ask("is-enabled") == "enabled"
    return Unit("junkd", True, user_service.ask("is-active"), enabled)


def system_instance(config_file: Path) -> Unit | None:
    """One that is enabled or has been started, and that reads this config."""
    wanted = "--property=Id,User,ExecStart,ActiveState,UnitFileState"
    shown = user_service.capture(["systemctl", "--system", "show", "--all", wanted, _INSTANCES])
    for block in shown.stdout.split("\n\n"):
        unit = dict(re.findall(r"(?m)^(\w+)=(.*)", block))
        if named := re.search(r" --config[ =](.*?) run\b", unit.get("ExecStart", "")):
            ours = Path(named[1]).resolve() == config_file.resolve()
        else:
            ours = unit.get("User") == user_service.user_name()
            ours = ours and config_file == default_config_path()
        enabled = unit.get("UnitFileState") == "enabled"
        if ours and (enabled or unit["ActiveState"] != "inactive"):
            return Unit(unit["Id"].removesuffix(".service"), False, unit["ActiveState"], enabled)
    return None

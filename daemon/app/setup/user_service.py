"""junkd as a systemd user service: its unit, `systemctl`, and the environment that it gets."""

import contextlib
import os
import pwd
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from junkd.daemon.base.config import load_config
from junkd.daemon.base.errors import JunkdError, UsageError
from junkd.daemon.base.paths import expand, xdg_home

UNIT = "junkd.service"
# Resolved, since an editable install reaches the checkout through a link.
SHIPPED = Path(__file__).resolve().parents[3] / "systemd"

_MARK = "# Written by `junkd service install`."
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_INHERITED = ("LANG", "SHELL", "XDG_RUNTIME_DIR")
_SECONDS = 360  # longer than the unit may take to start


def systemctl(*arguments: str) -> None:
    done = _run(*arguments)
    if done.returncode:
        raise JunkdError(
            f"`systemctl --user {' '.join(arguments)}` failed: {done.stderr.strip()[:400]}",
            "`journalctl --user -u junkd` shows why, and `junkd doctor` checks the set-up.",
        )


def ask(question: str) -> str:
    """What is-active or is-enabled prints. Their exit status is an answer, not a failure."""
    return _run(question, UNIT).stdout.strip()


def manager_environment() -> dict[str, str] | None:
    """What systemd hands to this user's services. None if it cannot be reached."""
    done = _run("show-environment")
    if done.returncode:
        return None
    pairs = (line.partition("=") for line in done.stdout.splitlines())
    return {name: _unquote(value) for name, _, value in pairs if name.isidentifier()}


def user_name() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return str(os.getuid())


def lingers() -> bool:
    """Whether the user's services run while they are logged out."""
    command = ["loginctl", "show-user", user_name(), "--property=Linger"]
    return capture(command).stdout.strip() == "Linger=yes"


@contextlib.contextmanager
def as_a_service() -> Iterator[None]:
    """Take on a service's environment and directory, which child processes then inherit."""
    ours = dict(os.environ)
    sparse = {name: value for name, value in ours.items() if name in _INHERITED}
    sparse |= {"HOME": str(Path.home()), "USER": user_name(), "LOGNAME": user_name(), "PATH": _PATH}
    sparse |= manager_environment() or {}
    sparse["XDG_STATE_HOME"] = str(xdg_home("XDG_STATE_HOME"))  # the unit sets it
    with contextlib.chdir(Path.home() if Path.home().is_dir() else "/"):
        try:
            os.environ.clear()
            os.environ.update(sparse)
            yield
        finally:
            os.environ.clear()
            os.environ.update(ours)


def reads_config_alike(file: Path) -> bool:
    """False if a path in the config uses a variable that the service does not share."""
    config = load_config(file)
    with as_a_service(), contextlib.suppress(UsageError):
        return load_config(file) == config
    return False


def _run(*arguments: str) -> subprocess.CompletedProcess[str]:
    return capture(["systemctl", "--user", *arguments])


def capture(command: list[str]) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="surrogateescape",
            timeout=_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 1, "", str(error))


def _unquote(value: str) -> str:
    """systemctl writes an unusual value as $'...', with C escapes."""
    if not (value.startswith("$'") and value.endswith("'")):
        return value
    return os.fsdecode(os.fsencode(value[2:-1]).decode("unicode_escape").encode("latin-1"))


def unit_file(manager: Mapping[str, str]) -> Path:
    """Where systemd looks, which goes by its own environment and not by the shell's."""
    configs = xdg_home("XDG_CONFIG_HOME")
    if "HOME" in manager:
        configs = Path(manager.get("XDG_CONFIG_HOME") or Path(manager["HOME"], ".config"))
    return configs / "systemd/user" / UNIT


def daemon_command(config_file: Path) -> list[str]:
    # A link such as pipx's stays unresolved, because it outlasts an upgrade.
    started_as = expand(sys.argv[0])
    program = [sys.executable, "-P", "-m", "junkd.daemon"]
    if started_as.name == "junkd" and os.access(started_as, os.X_OK):
        program = [str(started_as)]
    return [*program, "--config", str(config_file), "run"]


def render_unit(command: list[str]) -> str:
    if re.search(r"""["'\\$\x00-\x1f\x7f]""", command[0]):
        # systemd refuses these in a program's path, and takes them in an argument.
        command = ["/bin/sh", "-c", 'exec "$0" "$@"', *command]
    start = " ".join(_quote(word).replace("$", "$$") for word in command)
    # So that the service and the commands in this shell find the same state.
    state = _quote(f"XDG_STATE_HOME={xdg_home('XDG_STATE_HOME')}")
    shipped = (SHIPPED / UNIT).read_text()
    body = shipped[shipped.index("[Unit]") :]
    body = body.replace("%h/.local/bin/junkd", start.removesuffix(" run"))
    body = body.replace("[Service]\n", f"[Service]\nEnvironment={state}\n", 1)
    return f"{_MARK} To change it, run `systemctl --user edit junkd`.\n\n{body}"


def is_ours(file: Path) -> bool:
    return file.read_text(errors="replace").startswith(_MARK)


def _quote(word: str) -> str:
    word = word.replace("%", "%%")
    if re.fullmatch(r"[\w%+,./:=@-]+", word, re.ASCII):
        return word
    escaped = re.sub(
        r'["\\\x00-\x1f\x7f\udc80-\udcff]', lambda found: f"\\x{ord(found[0]) & 0xFF:02x}", word
    )
    return f'"{escaped}"'

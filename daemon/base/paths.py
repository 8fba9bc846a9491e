"""Paths as a person types and reads them."""

import os
import re
from pathlib import Path

_XDG_DEFAULTS = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
}
_VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*)|\{([^}]*)\})", re.ASCII)


def xdg_home(variable: str) -> Path:
    """The directory that an XDG variable names. An empty or relative value counts as unset."""
    path = Path(os.environ.get(variable, ""))
    return path if path.is_absolute() else Path.home() / _XDG_DEFAULTS[variable]


def substitute(path: str, base: Path) -> Path:
    """Replace `~`, `$NAME` and `${NAME}`. Raises ValueError for one that has no value.

    A path that exists with its `$` as written is taken as written: folders can have such
    names, and earlier releases made them.
    """

    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        if name in _XDG_DEFAULTS or name == "HOME":
            return str(Path.home() if name == "HOME" else xdg_home(name))
        if not os.environ.get(name):
            raise ValueError(f"{found[0]} in {path!r} is not set")
        return os.environ[name]

    expanded = os.path.expanduser(path)  # noqa: PTH111 (Path.expanduser raises RuntimeError)
    if os.path.lexists(base / expanded):
        return base / expanded
    if expanded.startswith("~"):
        raise ValueError(f"{path!r} starts with the home of an unknown user; yours is `~/`")
    return base / _VARIABLE.sub(value, expanded)


def expand(path: str | Path, base: Path | None = None) -> Path:
    """An absolute path to something that should exist. Links are left as they are."""
    base = base or Path.cwd()
    try:
        return Path(os.path.normpath(substitute(str(path), base)))
    except ValueError:
        return base / path  # the caller reports that it is not there


def shorten(path: Path) -> str:
    if path.is_relative_to(Path.home()):
        return str("~" / path.relative_to(Path.home()))
    return str(path)


def overlap(one: Path, other: Path) -> bool:
    """Whether they are the same directory, or one lies in the other."""
    one, other = Path(os.path.realpath(one)), Path(os.path.realpath(other))
    return one.is_relative_to(other) or other.is_relative_to(one)

"""What several commands need: options, the config, accounts and times."""

import contextlib
import json
import re
from collections.abc import Collection
from datetime import datetime, timedelta
from pathlib import Path

import click
from msgspec.structs import replace

from junkd.daemon.app.addon.accounts import with_addon_accounts
from junkd.daemon.base.config import Account, Config, default_config_path, load_config
from junkd.daemon.base.durations import DAY, HOUR, MINUTE
from junkd.daemon.base.errors import UsageError
from junkd.daemon.base.paths import expand
from junkd.daemon.store.database import DATABASE_NAME
from junkd.daemon.store.store import Store

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
_UNITS = {"seconds": 1, "secs": 1, "minutes": MINUTE, "mins": MINUTE, "hours": HOUR, "hrs": HOUR}
_UNITS |= {"days": DAY, "weeks": 7 * DAY}
_AGO = re.compile(r"(\d{1,9}(?:\.\d+)?) *([a-z]+)(?: +ago)?")
_TIME_OF_DAY = re.compile(r"(\d\d?):(\d\d)")


def config_option() -> Path | None:
    """The file that --config named, if any."""
    path: Path | None = click.get_current_context().find_root().params["config"]
    return path


def config_path() -> Path:
    return expand(config_option() or default_config_path())


def current_config() -> Config:
    return load_config(config_option())


def config_with_accounts() -> Config:
    config = with_addon_accounts(with_served_maildirs(current_config()))
    if not config.accounts:
        raise UsageError(
            f"There is no account in {config_option() or default_config_path()}",
            "Run `junkd init` to set one up, or `junkd run --maildir PATH`.",
        )
    return config


def print_json(value: object) -> None:
    """One line, in ASCII, so that no character from a message can reach a terminal."""
    click.echo(json.dumps(value).replace("\x7f", "\\u007f"))


def with_served_maildirs(config: Config) -> Config:
    """A config without accounts gets the maildirs that `junkd run --maildir` has served."""
    if config.accounts:
        return config
    served = []
    if (config.state_dir / DATABASE_NAME).exists():
        with Store.read(config.state_dir) as store:
            served = [state for state in store.accounts.all() if state.name == state.source]
    accounts = [Account(name=s.name, maildir=Path(s.source)) for s in served if _is_there(s.source)]
    return replace(config, accounts=tuple(accounts))


def account_named(typed: str, names: Collection[str]) -> str:
    for name in sorted(names, key=lambda name: name != typed):
        if name.casefold() == typed.strip().casefold():
            return name
    choices = f"Choose from {', '.join(sorted(names))}." if names else "Run `junkd init` first."
    raise UsageError(f"There is no account {typed!r}", choices)


def _is_there(source: str) -> bool:
    return Path(source).is_absolute() and Path(source).is_dir()


def parse_time(typed: str, now: float) -> float:
    """A span before now, a day, or an ISO 8601 time, which is local unless it names a zone."""
    text = typed.strip().lower()
    midnight = datetime.fromtimestamp(now).replace(hour=0, minute=0, second=0, microsecond=0)
    if text in ("today", "yesterday"):
        return (midnight - timedelta(days=text == "yesterday")).timestamp()
    if ago := _AGO.fullmatch(text):
        for unit, seconds in _UNITS.items():
            if unit.startswith(ago[2]):
                return now - float(ago[1]) * seconds
    with contextlib.suppress(ValueError, OverflowError):
        if clock := _TIME_OF_DAY.fullmatch(text):
            return midnight.replace(hour=int(clock[1]), minute=int(clock[2])).timestamp()
        return datetime.fromisoformat(text.upper()).timestamp()
    raise UsageError(
        f"{typed!r} is not a time",
        "Write it like 90m, 2h, 3d, yesterday, 14:30, 2026-03-01 or '2026-03-01 14:30'.",
    )

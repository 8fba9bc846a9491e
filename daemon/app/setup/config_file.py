"""Write a new account into the config file, and leave the rest of the file as it is."""

from pathlib import Path
from typing import Any

import msgspec
import tomli_w

from junkd.daemon.base import private_files
from junkd.daemon.base.config import Account, Folders, parse_config
from junkd.daemon.base.paths import shorten

_HEADER = """\
# Written by `junkd init`. config.example.toml shows every key; `junkd doctor` checks this file.

# Senders that are never filed, or always:
# allow = ["ann@example.org"]
# block = ["example.com"]
"""
_COMMENTS = {
    "password_file": "its first line is the password",
    "password_command": "run for each connection, without a terminal",
    "oauth_token_command": "run for each connection, without a terminal",
    "oauth_token_file": "written by `junkd login`",
    "tolerance": "the share of good mail that may end up in Junk",
    "digest": 'a note in your inbox: "weekly", "daily" or "off"',
    "notify_url": "keep this address secret",
    "action": 'with spam: "move" it to Junk, "flag" it, or only "watch"',
}


def _lines(keys: dict[str, Any]) -> str:
    text = ""
    for key, value in keys.items():
        value = shorten(value) if isinstance(value, Path) else value
        value = value[0] if isinstance(value, tuple) and len(value) == 1 else value
        comment = f"  # {_COMMENTS[key]}" if key in _COMMENTS else ""
        text += tomli_w.dumps({key: value}).rstrip("\n") + comment + "\n"
    return text


def _changed(table: Account | Folders) -> dict[str, Any]:
    """The keys that differ from their defaults."""
    values = ((field, getattr(table, field.name)) for field in msgspec.structs.fields(table))
    return {field.name: value for field, value in values if value != field.default}


def render(account: Account) -> str:
    keys: dict[str, Any] = _changed(account) | {"action": account.action}
    folders = keys.pop("folders", None)
    text = f"[[account]]\n{_lines(keys)}"
    return f"{text}\n[account.folders]\n{_lines(_changed(folders))}" if folders else text


def save(file: Path, account: Account, settings: dict[str, Any], *, add: bool) -> Path | None:
    """Append the account, or else replace the config and return the path of the old one."""
    old = file.read_bytes() if file.exists() else None
    header = _HEADER + (f"\n{_lines(settings)}" if settings else "")
    start = old if add and old is not None else header.encode()
    addition = ("\n" if start.endswith(b"\n") else "\n\n") + render(account)
    data = start + addition.replace("\n", "\r\n" if b"\r\n" in start else "\n").encode()
    parse_config(data, file)
    kept = None
    if old is not None and not add:
        kept = private_files.unused_name(file.parent, file.name, "old")
        private_files.write(kept, old)
    private_files.write(file, data)
    return kept

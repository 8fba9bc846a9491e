"""Write an account into the config, and its password beside it, readable by the owner alone."""

import itertools
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import msgspec
import tomli_w

from junkd.daemon.config import Account, parse_config
from junkd.daemon.paths import shorten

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
    "action": 'with spam: "move" it to Junk, "flag" it, or only "watch"',
}


def render(account: Account) -> str:
    lines = ["[[account]]"]
    for field in msgspec.structs.fields(Account):
        value = getattr(account, field.name)
        if field.name != "folders" and (value != field.default or field.name == "action"):
            line = tomli_w.dumps({field.name: shorten(value) if isinstance(value, Path) else value})
            comment = f"  # {_COMMENTS[field.name]}" if field.name in _COMMENTS else ""
            lines.append(line.rstrip("\n") + comment)
    if account.folders.junk:
        name = tomli_w.dumps({"junk": account.folders.junk[0]}).rstrip("\n")
        lines += ["", "[account.folders]", name]
    return "\n".join(lines) + "\n"


def save(file: Path, account: Account, *, add: bool) -> Path | None:
    """Append the account, or else replace the config and return the path of the old one."""
    old = file.read_bytes() if file.exists() else None
    start = old if add and old is not None else _HEADER.encode()
    addition = ("\n" if start.endswith(b"\n") else "\n\n") + render(account)
    data = start + addition.replace("\n", "\r\n" if b"\r\n" in start else "\n").encode()
    parse_config(data, file)
    kept = None if add or old is None else _create(_numbered(file.parent, file.name, "old"), old)
    target = Path(os.path.realpath(file))  # the config may be a link into the user's dotfiles
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        _create(iter([Path(scratch, "config")]), data).replace(target)
    return kept


def store_password(directory: Path, account_name: str, password: str) -> Path:
    stem = re.sub(r"[^\w@.-]", "_", account_name).lstrip(".")[:50] or "account"
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    data = f"{password}\n".encode(errors="surrogateescape")
    return _create(_numbered(directory, stem, "password"), data)


def _numbered(directory: Path, stem: str, suffix: str) -> Iterator[Path]:
    yield directory / f"{stem}.{suffix}"
    yield from (directory / f"{stem}.{number}.{suffix}" for number in itertools.count(2))


def _create(names: Iterator[Path], data: bytes) -> Path:
    """Write a private file under the first of these names that is free."""
    path = next(name for name in names if not os.path.lexists(name))
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        try:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        except OSError:
            path.unlink()
            raise
    return path

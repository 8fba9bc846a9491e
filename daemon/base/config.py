"""The config file: its keys and defaults, and how it is read. config.example.toml explains them."""

import difflib
import ipaddress
import os
import re
import shlex
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec
from msgspec import Meta, Struct, field

from junkd.daemon.base.errors import UsageError
from junkd.daemon.base.paths import substitute, xdg_home

SECRET_KEYS = (
    "password_file",
    "password_command",
    "password_credential",
    "oauth_token_command",
    "oauth_token_file",
)
MAX_TOLERANCE = 0.05
MAX_CONFIG_BYTES = 4 * 1024 * 1024

_SEE_EXAMPLE = f"{Path(__file__).resolve().parents[2]}/config.example.toml shows every key."
_Name = Annotated[str, Meta(min_length=1)]
_SENDER = re.compile(r"([^@\s*<>,]*@)?[^@\s*<>,.][^@\s*<>,]*")


class Folders(Struct, frozen=True, kw_only=True):
    """Folders by role. An empty list leaves the role to special-use flags and names."""

    watch: tuple[_Name, ...] = ("INBOX",)
    junk: tuple[_Name, ...] = ()
    trash: tuple[_Name, ...] = ()
    sent: tuple[_Name, ...] = ()
    drafts: tuple[_Name, ...] = ()
    archive: tuple[_Name, ...] = ()
    ignore: tuple[_Name, ...] = ()
    unsure: _Name | None = None
    review: _Name = "Junk Review"

    def __post_init__(self) -> None:
        if not self.watch:
            raise ValueError('`watch` needs at least one folder, such as "INBOX"')


class Account(Struct, frozen=True, kw_only=True):
    """One mailbox: a maildir, or a login on an IMAP server."""

    name: _Name
    maildir: Path | None = None
    host: _Name | None = None
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    security: Literal["tls", "starttls", "none"] = "tls"
    username: _Name | None = None
    password_file: Path | None = None
    password_command: _Name | None = None
    password_credential: _Name | None = None
    oauth_token_command: _Name | None = None
    oauth_token_file: Path | None = None
    oauth_provider: Literal["microsoft", "google"] | None = None
    oauth_client_id: _Name | None = None
    oauth_client_secret: _Name | None = None
    oauth_tenant: Annotated[str, Meta(pattern=r"\A[\w.-]+\Z")] | None = None
    ca_file: Path | None = None
    action: Literal["move", "flag", "watch"] = "move"
    mark_read: bool = False
    return_good_mail: bool = False
    poll_seconds: Annotated[float, Meta(ge=0.1, le=600)] = 30
    folders: Folders = Folders()

    def __post_init__(self) -> None:
        if (self.maildir is None) == (self.host is None):
            raise ValueError("an account needs either `maildir` or `host`, and not both")
        if self.host is None:
            return
        if "://" in self.host:
            raise ValueError('`host` is the bare name, such as "imap.example.org"')
        if self.username is None:
            raise ValueError("an IMAP account needs `username`")
        if sum(getattr(self, key) is not None for key in SECRET_KEYS) != 1:
            raise ValueError(f"an IMAP account needs exactly one of {', '.join(SECRET_KEYS)}")
        if (self.oauth_provider is None) != (self.oauth_token_file is None):
            raise ValueError("`oauth_provider` and `oauth_token_file` go together")
        if self.security == "none" and not _is_loopback(self.host):
            raise ValueError(
                '`security = "none"` would send the password in the clear, '
                'so it is for loopback only; use "tls" or "starttls"'
            )

    @property
    def uses_token(self) -> bool:
        return bool(self.oauth_token_command or self.oauth_token_file)

    @property
    def how_to_log_in(self) -> str:
        """The next step after a rejected login."""
        return f"Run `junkd login {shlex.quote(self.name)}`."

    @property
    def imap_port(self) -> int:
        return self.port or (993 if self.security == "tls" else 143)

    @property
    def source(self) -> str:
        """Identifies the mailbox, and stays the same when the account is renamed."""
        if self.maildir is not None:
            return os.path.realpath(self.maildir)
        return f"{self.username}@{self.host}".lower()


class Config(Struct, frozen=True, kw_only=True):
    """One person's settings and accounts. The accounts share one model."""

    state_dir: Path = field(default_factory=lambda: xdg_home("XDG_STATE_HOME") / "junkd")
    tolerance: float | None = None
    brakes: bool = True
    learn_from_staying: bool = True
    settle_days: Annotated[float, Meta(ge=0, le=365)] = 3
    allow: tuple[str, ...] = ()
    block: tuple[str, ...] = ()
    digest: Literal["off", "daily", "weekly"] = "off"
    inbox_alarms: bool | None = None
    notify_command: _Name | None = None
    notify_url: _Name | None = None
    heartbeat_command: _Name | None = None
    embeddings: bool = False
    accounts: tuple[Account, ...] = field(default=(), name="account")

    @property
    def wants_inbox_alarms(self) -> bool:
        return self.digest != "off" if self.inbox_alarms is None else self.inbox_alarms

    @property
    def embedding_dir(self) -> Path:
        return self.state_dir / "embedding-model"

    def __post_init__(self) -> None:
        if self.tolerance is not None and not 0 < self.tolerance <= MAX_TOLERANCE:
            raise ValueError(
                f"`tolerance` is a share above 0 and at most {MAX_TOLERANCE}: "
                "0.001 is one good message in a thousand"
            )
        if self.notify_url and not re.fullmatch(r"(?i)https?://[^\s/@]+(/\S*)?", self.notify_url):
            raise ValueError(
                "`notify_url` is an address without a login, such as https://ntfy.example.org/TOPIC"
            )
        for entry in (*self.allow, *self.block):
            if not _SENDER.fullmatch(entry):
                raise ValueError(
                    f"{entry!r} in `allow` or `block` is neither an address nor a domain; "
                    'write "ann@example.org" or "example.org"'
                )
        names: set[str] = set()
        token_files: set[Path] = set()
        mailboxes: set[tuple[str, int]] = set()
        for account in self.accounts:
            if account.name in names:
                raise ValueError(f"two accounts have the `name` {account.name!r}")
            if (account.source, account.imap_port) in mailboxes:
                raise ValueError(f"two accounts point at the same mailbox, {account.source}")
            if account.oauth_token_file in token_files:
                raise ValueError(f"two accounts share the token file {account.oauth_token_file}")
            token_files.update(filter(None, [account.oauth_token_file]))
            names.add(account.name)
            mailboxes.add((account.source, account.imap_port))


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


_TABLES: dict[str, type[msgspec.Struct]] = {"account": Account, "folders": Folders}


def default_config_path() -> Path:
    return xdg_home("XDG_CONFIG_HOME") / "junkd" / "config.toml"


def load_config(path: Path | None) -> Config:
    """Read the named file. With none named, a missing default file means all defaults."""
    file = path or default_config_path()
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        if path is None and isinstance(error, FileNotFoundError):
            return Config()
        raise UsageError(
            f"Cannot read the config {file}: {error.strerror}",
            "Check the path, or run `junkd init` to write one.",
        ) from error
    return parse_config(data, file)


def parse_config(data: bytes, file: Path) -> Config:
    if len(data) > MAX_CONFIG_BYTES:
        raise UsageError(f"{file} is larger than 4 MiB", "Check that it is the config file.")

    def to_path(_: type, value: object) -> Path:
        if not isinstance(value, str) or not value or "\0" in value:
            raise ValueError("Expected a path in quotes")
        return substitute(value, file.absolute().parent)

    try:
        text = re.sub("\r\n?", "\n", data.decode("utf-8-sig"))
        table = _tidy(tomllib.loads(text), Config, file)
        return msgspec.convert(table, Config, dec_hook=to_path)
    except UnicodeDecodeError as error:
        raise UsageError(f"{file} is not UTF-8 text", "Save it as UTF-8.") from error
    except msgspec.ValidationError as error:
        quoted = re.match(r"Expected `(int|float|bool)[^`]*`, got `str`", str(error))
        advice = "Write it without quotes." if quoted else f"Correct it; {_SEE_EXAMPLE}"
        raise UsageError(f"{file}: {_locate(str(error))}", advice) from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not valid TOML: {error}", _toml_advice(data)) from error


def _toml_advice(data: bytes) -> str:
    if re.search("[\u00a0“”‘’]", data.decode()):
        return "Retype that line: the file has curly quotes or no-break spaces, as pasted text may."
    return "Correct that line."


def _tidy(table: dict[str, Any], schema: type[msgspec.Struct], file: Path) -> dict[str, Any]:
    """Refuse unknown keys. Accept stray spaces, any letter case, and a string for a list."""
    types = {field.encode_name: field.type for field in msgspec.structs.fields(schema)}
    tidied = {}
    for key, value in table.items():
        if key not in types:
            raise UsageError(f"{file}: unknown key `{key}`", _suggest(key, list(types)))
        if key == "account" and isinstance(value, dict):
            raise UsageError(f"{file}: [account] needs double brackets", "Write [[account]].")
        if isinstance(value, str) and get_origin(types[key]) is tuple:
            value = [value]
        if isinstance(value, list):
            value = [_tidy_value(key, item, file) for item in value]
        else:
            value = _tidy_value(key, value, file)
        if choices := _choices(types[key]):
            value = str(value).lower()
            if value not in choices:
                raise UsageError(
                    f"{file}: `{key}` cannot be {value!r}", f"Choose from {', '.join(choices)}."
                )
        tidied[key] = value
    return tidied


def _choices(kind: object) -> tuple[str, ...]:
    """The words that a key of this type can be. Empty if it is not limited to some."""
    literals = (one for one in (kind, *get_args(kind)) if get_origin(one) is Literal)
    return get_args(next(literals, None))


def _tidy_value(key: str, value: object, file: Path) -> object:
    if isinstance(value, dict) and key in _TABLES:
        return _tidy(value, _TABLES[key], file)
    return value.strip() if isinstance(value, str) else value


def _suggest(key: str, known: list[str]) -> str:
    if key in Config.__struct_encode_fields__:
        return "It belongs at the top of the file, above the first [[account]]."
    if key in Account.__struct_encode_fields__:
        return "It belongs directly under an [[account]] line."
    if key in Folders.__struct_encode_fields__:
        return "It belongs under [account.folders]."
    if key.lower() == "password":
        return "Passwords stay out of the config: use `password_file` or `password_command`."
    close = difflib.get_close_matches(key.lower(), known, n=1)
    return f"Did you mean `{close[0]}`?" if close else _SEE_EXAMPLE


def _locate(message: str) -> str:
    """Turn "... - at `$.account[0].port`" into "account 1, port: ..."."""
    problem, found, place = message.rpartition(" - at `$.")
    if not found:
        return message
    place = re.sub(r"\[(\d+)\]", lambda index: f" {int(index[1]) + 1}", place.rstrip("`"))
    return f"{place.replace('.', ', ')}: {problem}"

"""An account while its settings are being gathered."""

import re
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

import msgspec

from junkd.daemon.base.config import Account
from junkd.daemon.base.errors import UsageError

_SECRETS = ("password", "password_file", "password_command", "oauth_token_command")


@dataclass(frozen=True)
class Draft:
    """The settings known so far. The fields are config keys, except for `password`."""

    name: str | None = None
    maildir: Path | None = None
    host: str | None = None
    port: int | None = None
    security: str | None = None
    username: str | None = None
    password_file: Path | None = None
    password_command: str | None = None
    oauth_token_command: str | None = None
    oauth_token_file: Path | None = None
    oauth_provider: str | None = None
    oauth_client_id: str | None = None
    oauth_client_secret: str | None = field(default=None, repr=False)
    oauth_tenant: str | None = None
    ca_file: Path | None = None
    password: str | None = field(default=None, repr=False)

    @property
    def has_secret(self) -> bool:
        return any(getattr(self, key) for key in _SECRETS)

    @property
    def wants_oauth(self) -> bool:
        return bool(self.oauth_provider or self.oauth_client_id or self.oauth_tenant)

    def given(self) -> dict[str, Any]:
        values = {entry.name: getattr(self, entry.name) for entry in fields(self)}
        return {key: value for key, value in values.items() if value is not None}

    def completed_from(self, other: "Draft") -> Self:
        """Fill the empty fields from `other`. A draft that has a secret takes no second one."""
        settled = {*self.given(), *(_SECRETS if self.has_secret or self.wants_oauth else ())}
        return replace(self, **{k: v for k, v in other.given().items() if k not in settled})

    def to_account(self) -> Account:
        keys = self.given()
        keys.pop("password", None)
        for key, value in keys.items():
            if re.search("[\ud800-\udfff]", str(value)):
                raise UsageError(f"The {key} is not UTF-8, as the config must be", "Rename it.")
        if self.port in (143, 1143):
            keys.setdefault("security", "starttls")
        try:
            return msgspec.convert(keys, Account)
        except msgspec.ValidationError as error:
            raise UsageError(
                f"These settings make no account: {error}", "See `junkd init --help`."
            ) from error

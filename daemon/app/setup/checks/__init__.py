"""What `junkd doctor` checks. No check changes anything."""

from dataclasses import dataclass
from typing import Literal, Self

from junkd.daemon.base.errors import JunkdError


@dataclass(frozen=True)
class Finding:
    """The result of one check, with its fix. The fields are those of `junkd doctor --json`."""

    check: str
    status: Literal["ok", "warning", "problem"]
    message: str
    fix: str | None = None
    account: str | None = None

    @classmethod
    def from_error(cls, check: str, error: JunkdError) -> Self:
        return cls(check, "problem", f"{error.cause.rstrip('.')}.", error.next_step)

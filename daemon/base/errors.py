"""The failures that a user can meet. Each names its cause and the next step."""

import traceback
from pathlib import Path


class JunkdError(Exception):
    """The work failed."""

    exit_status = 1

    def __init__(self, cause: str, next_step: str) -> None:
        super().__init__(f"{cause.rstrip('.')}. {next_step}")
        self.cause = cause
        self.next_step = next_step


class UsageError(JunkdError):
    """The command line or the config is wrong."""

    exit_status = 2


class MailboxError(JunkdError):
    """An account cannot be served now. The service tries it again."""


class NotYetError(MailboxError):
    """Mail cannot be moved now, for a cause that often passes by itself."""


class ConnectionLostError(MailboxError):
    """The mailbox must be opened again before any further use."""


class ThrottledError(ConnectionLostError):
    """The server wants no login and no command for `seconds`."""

    def __init__(self, cause: str, next_step: str, seconds: float) -> None:
        super().__init__(cause, next_step)
        self.seconds = seconds


class LoginRejectedError(MailboxError):
    """The server turned the secret down, and quick retries could lock the account."""


class StateError(JunkdError):
    """The database or the state directory cannot be used."""


def unexpected(error: Exception) -> JunkdError:
    """Name the place of a bug, and leave out its text, which may quote a message."""
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    where = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    return JunkdError(
        f"Unexpected {type(error).__name__} at {where}", "Please report this as a bug."
    )

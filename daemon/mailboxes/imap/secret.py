"""Get an account's password or token, afresh for each connection."""

import os
from pathlib import Path

from junkd.daemon.base.config import Account
from junkd.daemon.base.errors import MailboxError
from junkd.daemon.base.system import run_command


def read_secret(account: Account, rejected: str | None = None) -> str:
    """The first line of the file or of the command's output, or junkd's own OAuth token.

    That token is renewed if it is the one that the server just `rejected`.
    """
    if account.oauth_token_file:
        from junkd.daemon.mailboxes.oauth.tokens import access_token

        return access_token(account, rejected)
    if command := account.password_command or account.oauth_token_command:
        source = "password_command" if account.password_command else "oauth_token_command"
        try:
            data = run_command(command)
        except ChildProcessError as error:
            raise MailboxError(
                f"The {source} {error}",
                "Run it by hand to see why; it must work without a terminal or a prompt.",
            ) from error
    else:
        file = account.password_file or _credential(account.password_credential or "")
        source = f"password file {file}"
        try:
            data = file.read_bytes()
        except OSError as error:
            advice = "Put the password in that file, or correct the path."
            if name := account.password_credential:
                advice = f"Add LoadCredential={name}:FILE to the unit, and restart it."
            raise MailboxError(f"Cannot read the {source}: {error.strerror}", advice) from error
    secret = data.decode("utf-8-sig", errors="replace").partition("\n")[0].removesuffix("\r")
    if not secret or not secret.isprintable() or "\ufffd" in secret:
        raise MailboxError(
            f"The {source} gave no usable secret", "Its first line must be the secret, in UTF-8."
        )
    return secret


def _credential(name: str) -> Path:
    directory = os.environ.get("CREDENTIALS_DIRECTORY")
    if not directory:
        raise MailboxError(
            f"The credential {name!r} exists only under systemd",
            f"Add LoadCredential={name}:FILE to the unit, or use password_file.",
        )
    return Path(directory) / name

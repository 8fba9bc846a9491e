"""An account's token file, and the requests that fill and refresh it.

The file holds all that a refresh needs, so the daemon depends on no preset. It is replaced in
one step under a lock. A kill just before that step leaves the previous refresh token, which
Microsoft and Google both go on accepting.
"""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from oauthlib.oauth2 import OAuth2Error, WebApplicationClient

from junkd.daemon.base import https, private_files
from junkd.daemon.base.config import Account
from junkd.daemon.base.durations import HOUR, MINUTE
from junkd.daemon.base.errors import LoginRejectedError, MailboxError

TIMEOUT_SECONDS = 30.0
_REFRESH_AHEAD = 5 * MINUTE
_PASSING_ERRORS = ("temporarily_unavailable", "server_error", "missing_token")


class Grant(msgspec.Struct, frozen=True, kw_only=True):
    """The user's permission to read their mail, as it is kept in the token file."""

    issuer: str
    token_url: str
    scope: str
    client_id: str
    client_secret: str | None
    refresh_token: str = ""
    access_token: str = ""
    expires_at: float = 0

    def __repr__(self) -> str:
        return f"<Grant from {self.issuer}>"


class GrantRefusedError(Exception):
    """The issuer said no, and would say so again. The text is its reason."""


def access_token(account: Account, rejected: str | None = None) -> str:
    """A token to log in with, refreshed if it ends soon or is the one just `rejected`."""
    file = account.oauth_token_file
    assert file is not None
    sign_in = account.how_to_log_in
    try:
        # Read under the lock: another process may have spent the refresh token while we waited.
        with _locked(file):
            grant = msgspec.json.decode(file.read_bytes(), type=Grant)
            if grant.access_token == rejected or grant.expires_at - time.time() < _REFRESH_AHEAD:
                grant = _refreshed(grant)
                private_files.write(file, msgspec.json.encode(grant))
    except FileNotFoundError:
        raise LoginRejectedError(f"{account.username} is not signed in", sign_in) from None
    except (msgspec.MsgspecError, UnicodeError):
        raise LoginRejectedError(f"The token file {file} is damaged", sign_in) from None
    except GrantRefusedError as refusal:
        cause = f"{grant.issuer} has ended the sign-in of {account.username} ({refusal})"
        raise LoginRejectedError(cause, advice_on(str(refusal), sign_in)) from None
    except OSError as error:
        raise MailboxError(
            f"Cannot use the token file {file}: {error.strerror}",
            "junkd must be able to write in its directory. Check the permissions and the disk.",
        ) from error
    return grant.access_token


def store(file: Path, data: bytes) -> None:
    """Put a new sign-in in place, where no refresh of the old one can overwrite it."""
    with _locked(file):
        private_files.write(file, data)


def request_tokens(grant: Grant, form: str, *secrets: str) -> Grant:
    """Post a token request, and return the grant with the tokens of the reply."""
    try:
        status, body = https.fetch(grant.token_url, form.encode(), seconds=TIMEOUT_SECONDS)
    except OSError as error:
        raise MailboxError(
            f"Cannot reach {grant.issuer}'s sign-in service: {error}", "Check the network."
        ) from None
    unusable = MailboxError(
        f"{grant.issuer}'s sign-in service gave no token (HTTP {status})", "Try again later."
    )
    try:
        reply = WebApplicationClient(grant.client_id).parse_request_body_response(body.decode())
        tokens = {
            "access_token": reply["access_token"],
            "refresh_token": reply.get("refresh_token") or grant.refresh_token,
            "expires_at": time.time() + float(reply.get("expires_in") or HOUR),
        }
        return msgspec.convert(msgspec.structs.asdict(grant) | tokens, Grant)
    except OAuth2Error as error:
        if status >= 500 or status == 429 or error.error in _PASSING_ERRORS:
            raise unusable from None
        reason = issuers_words(error.error, error.description)
        for secret in filter(None, (grant.refresh_token, grant.client_secret, *secrets)):
            reason = reason.replace(secret, "***")
        raise GrantRefusedError(reason[:250]) from None
    except (ValueError, TypeError, AttributeError, msgspec.ValidationError):
        raise unusable from None


def advice_on(reason: str, usual: str) -> str:
    """The next step after an issuer's refusal, for which signing in again may be no help."""
    if "AADSTS5000225" in reason:
        return (
            "Microsoft has blocked the tenant of your app as inactive, and deletes it after 20 "
            "days. Have its support reactivate it, or register the app again in a new one."
        )
    return usual


def issuers_words(code: object, description: object) -> str:
    """Without Microsoft's trace id and time, which would make each repeat look like news."""
    return re.split(r"\s*Trace ID|[\r\n]", str(description or code))[0].rstrip(". ")


def _refreshed(grant: Grant) -> Grant:
    form = WebApplicationClient(grant.client_id).prepare_refresh_body(
        refresh_token=grant.refresh_token,
        scope=grant.scope,
        client_id=grant.client_id,
        client_secret=grant.client_secret,
    )
    return request_tokens(grant, form)


@contextmanager
def _locked(file: Path) -> Iterator[None]:
    """The lock is on a file of its own, since the token file is replaced."""
    with private_files.locked(Path(f"{os.path.realpath(file)}.lock")):
        private_files.remove_leftovers(file)
        yield

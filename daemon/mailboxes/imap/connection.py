"""Open a verified, logged-in connection, or say why not."""

import contextlib
import re
import ssl

from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, LoginError

from junkd.daemon.config import Account
from junkd.daemon.errors import LoginRejectedError, MailboxError
from junkd.daemon.mailboxes.imap.client import Client, servers_words, throttling
from junkd.daemon.mailboxes.imap.secret import read_secret

TIMEOUT_SECONDS = 60.0

_BUSY = re.compile(r"\[(UNAVAILABLE|LIMIT|INUSE|SERVERBUG)\]|too many|maximum number", re.I)


def connect(account: Account) -> Client:
    secret = read_secret(account)
    try:
        return _connect(account, secret)
    except LoginRejectedError:
        if account.oauth_token_file is None:
            raise
    # A token can end before its time, and the next one may be good.
    return _connect(account, read_secret(account, rejected=secret))


def _connect(account: Account, secret: str) -> Client:
    client = _open(account)
    try:
        _log_in(client, account, secret)
    except BaseException:
        drop(client)
        raise
    client.folder_encode = False  # its decoder lets one odd name fail the whole list
    return client


def drop(client: Client) -> None:
    """Hang up without LOGOUT, which a broken connection would make us wait for."""
    with contextlib.suppress(OSError):
        client.shutdown()


def _open(account: Account) -> Client:
    server = f"{account.host}:{account.imap_port}"
    context = _tls_context(account) if account.security != "none" else None
    client = None
    try:
        client = Client(
            account.host,
            account.imap_port,
            ssl=account.security == "tls",
            ssl_context=context,
            timeout=TIMEOUT_SECONDS,
        )
        if account.security == "starttls":
            client.starttls(context)
    except (OSError, IMAPClientError, ValueError) as error:
        if client is not None:
            drop(client)
        if throttled := throttling(account.host or "", servers_words(error)):
            raise throttled from error
        if isinstance(error, ssl.SSLCertVerificationError):
            raise MailboxError(
                f"The certificate of {server} is not trusted: {error.verify_message}",
                "Check `host`; for a private CA or a self-signed certificate, set `ca_file`.",
            ) from error
        if isinstance(error, ssl.SSLError) or (client and not isinstance(error, OSError)):
            raise MailboxError(
                f"{server} does not offer {account.security.upper()} ({error})",
                'Check `port` and `security`: usually 993 with "tls", or 143 with "starttls".',
            ) from error
        raise MailboxError(
            f"Cannot reach {server}: {error}", "Check `host`, `port`, `security` and the network."
        ) from error
    return client


def _tls_context(account: Account) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=account.ca_file)
    except OSError as error:
        raise MailboxError(
            f"Cannot use the ca_file {account.ca_file}: {error.strerror}",
            "It must be a certificate in PEM form.",
        ) from error


def _log_in(client: Client, account: Account, secret: str) -> None:
    user = account.username or ""
    try:
        if account.uses_token:
            client.oauth2_login(user, secret)
        elif (user + secret).isascii():
            client.login(_as_string(user), secret)
        else:
            client.plain_login(user, secret)  # LOGIN cannot carry other characters
    except (OSError, IMAPClientError) as error:
        reply = servers_words(error.__context__ or error).replace(secret, "***")
        if throttled := throttling(account.host or "", reply):
            raise throttled from None
        # LoginError also wraps a lost connection and a server's limits.
        cut_off = not isinstance(error, LoginError) or isinstance(
            error.__context__, IMAPClientAbortError
        )
        if cut_off or _BUSY.search(reply):
            raise MailboxError(
                f"{account.host} cannot take a login now: {reply}", "Try again later."
            ) from None
        what = "token" if account.oauth_token_command else "password"
        advice = f"Check the username and the {what}; many providers need an app password."
        if secret != secret.strip():
            advice = f"The {what} starts or ends with a space; check that it should."
        if account.oauth_token_file:
            advice = account.how_to_log_in
        elif not account.password_credential:
            advice += f" {account.how_to_log_in}"
        raise LoginRejectedError(
            f"{account.host} rejected the login of {user}: {reply}", advice
        ) from None


def _as_string(user: str) -> str:
    """imaplib quotes the password of a LOGIN, but not the name."""
    return '"' + user.replace("\\", "\\\\").replace('"', '\\"') + '"'

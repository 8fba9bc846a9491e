"""Open a verified, logged-in connection, or say why not."""

import contextlib
import re
import ssl
from imaplib import IMAP4, IMAP4_SSL

from junkd.daemon.base.config import Account
from junkd.daemon.base.errors import LoginRejectedError, MailboxError
from junkd.daemon.mailboxes.imap.client import Client, quoted, servers_words, throttling
from junkd.daemon.mailboxes.imap.secret import read_secret

TIMEOUT_SECONDS = 60.0

_BUSY = re.compile(
    r"\[(UNAVAILABLE|LIMIT|INUSE|SERVERBUG)\]|too many|maximum number|server unavailable", re.I
)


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
    imap = _open(account)
    try:
        _log_in(imap, account, secret)
    except BaseException:
        drop(imap)
        raise
    return Client(imap)


def drop(client: Client | IMAP4) -> None:
    """Hang up without LOGOUT, which a broken connection would make us wait for."""
    with contextlib.suppress(OSError):
        client.shutdown()


def _open(account: Account) -> IMAP4:
    host, port = account.host or "", account.imap_port
    server = f"{host}:{port}"
    context = _tls_context(account) if account.security != "none" else None
    client: IMAP4 | None = None
    try:
        if account.security == "tls":
            client = IMAP4_SSL(host, port, ssl_context=context, timeout=TIMEOUT_SECONDS)
        else:
            client = IMAP4(host, port, timeout=TIMEOUT_SECONDS)
        if account.security == "starttls":
            client.starttls(context)
    except (OSError, IMAP4.error, UnicodeError) as error:  # the last: an odd host or greeting
        if client is not None:
            drop(client)
        if throttled := throttling(host, servers_words(error)):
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
        context = ssl.create_default_context(cafile=account.ca_file)
    except OSError as error:
        raise MailboxError(
            f"Cannot use the ca_file {account.ca_file}: {error.strerror}",
            "It must be a certificate in PEM form.",
        ) from error
    if account.ca_file:
        # From 3.13 Python refuses a CA without a key usage, as plain `openssl req -x509` makes it.
        # The user has named this one. Signatures, dates and the host name are still checked.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def _log_in(imap: IMAP4, account: Account, secret: str) -> None:
    user = account.username or ""
    try:
        if account.uses_token:
            _authenticate(imap, "XOAUTH2", f"user={user}\1auth=Bearer {secret}\1\1")
        elif (user + secret).isascii():
            imap.login(quoted(user), secret)  # an older imaplib quotes only the password
        else:
            _authenticate(imap, "PLAIN", f"\0{user}\0{secret}")  # LOGIN carries only ASCII
    except (OSError, IMAP4.error) as error:
        reply = servers_words(error).replace(secret, "***")
        if throttled := throttling(account.host or "", reply):
            raise throttled from None
        if isinstance(error, (OSError, IMAP4.abort)) or _BUSY.search(reply):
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


def _authenticate(imap: IMAP4, mechanism: str, credentials: str) -> None:
    """A second challenge describes a failure. An empty line answers it, and then comes the NO."""
    answers = iter([credentials.encode()])
    imap.authenticate(mechanism, lambda _: next(answers, b""))

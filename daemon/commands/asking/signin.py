"""Get a password or an OAuth grant from the user, and keep it once the server has taken it."""

import contextlib
import re
import ssl
from dataclasses import replace
from pathlib import Path

import msgspec

from junkd.daemon.app.setup import providers
from junkd.daemon.app.setup.draft import Draft
from junkd.daemon.base import private_files
from junkd.daemon.base.config import Account, Config
from junkd.daemon.base.errors import LoginRejectedError, MailboxError, ThrottledError, UsageError
from junkd.daemon.base.paths import expand
from junkd.daemon.commands.asking import prompts
from junkd.daemon.commands.asking.prompts import ask, tell
from junkd.daemon.mailboxes.base import Mailbox
from junkd.daemon.mailboxes.oauth import issuers, tokens
from junkd.daemon.mailboxes.oauth.browser import sign_in
from junkd.daemon.mailboxes.opening import open_mailbox

LOGIN_TRIES = 3
"""Few, since a provider may lock the account."""


def choose_method(draft: Draft, config: Config) -> Draft:
    """Settle how a new account logs in, and gather what that needs apart from the secret."""
    provider = providers.by_server(draft.host or "", draft.port)
    if provider and provider.needs_ca_file and not providers.by_address(draft.username or ""):
        provider = None  # another program on Bridge's port
    if not draft.has_secret:
        if name := draft.oauth_provider or _preferred_issuer(draft):
            return _with_client(replace(draft, oauth_provider=name), config)
        if provider:
            tell(provider.advice)
    if provider and provider.needs_ca_file and draft.ca_file is None:
        draft = replace(draft, ca_file=expand(ask("Its certificate file", "--ca-file")))
    return draft


def _preferred_issuer(draft: Draft) -> str | None:
    """The name of the OAuth provider to sign in with, or None for a password."""
    name = issuers.name_for_server(draft.host or "")
    if draft.wants_oauth:
        if name is None:
            raise UsageError(f"junkd does not know who signs in to {draft.host}", "Give --oauth.")
        return name
    if name is None:
        return None
    issuer = issuers.issuer(name)
    if not prompts.can_ask():
        if issuer.takes_passwords:
            return None
        raise UsageError(
            f"{issuer.title} takes no password, and there is no terminal to guide the sign-in",
            f"Run it in one, or give --oauth {name} or --oauth-token-command.",
        )
    if not issuer.takes_passwords:
        return name
    effort = "" if issuer.client_id else ": you first register junkd there, in five steps"
    options = {
        "With an app password, if your account allows them": None,
        f"By signing in to {issuer.title}{effort}": name,
    }
    return prompts.choose("How should junkd log in?", options, 2 if issuer.client_id else 1)


def _with_client(draft: Draft, config: Config) -> Draft:
    """The client is the option's, another account's, the preset one, or one that is asked for."""
    issuer = issuers.issuer(draft.oauth_provider or "")
    for other in config.accounts:
        same = other.oauth_provider == draft.oauth_provider and not other.oauth_tenant
        if (
            same
            and other.oauth_client_id
            and draft.oauth_client_id in (None, other.oauth_client_id)
        ):
            secret = other.oauth_client_secret
            return replace(draft, oauth_client_id=other.oauth_client_id, oauth_client_secret=secret)
    if draft.oauth_client_id is None:
        if issuer.client_id:
            return draft
        prompts.tell_lines(issuer.client_guide)
        draft = replace(draft, oauth_client_id=ask("Client ID", "--oauth-client-id"))
    if issuer.needs_client_secret:
        secret = prompts.ask_secret("Client secret", "Pipe it in.").strip()
        draft = replace(draft, oauth_client_secret=secret)
    return draft


def first_login(
    draft: Draft, config_dir: Path, state_dir: Path
) -> tuple[Account, Mailbox, Path | None]:
    """Return the account, its open mailbox, and the file of its secret if one was written."""
    tries_left, rejections = LOGIN_TRIES, 0
    while True:
        if not draft.has_secret and not draft.oauth_provider:
            draft = replace(draft, password=_ask_password(draft))
        account, stored = _with_secret_file(draft, config_dir, state_dir)
        try:
            if stored:
                data = _sign_in(account) if draft.oauth_provider else _line(draft.password or "")
                private_files.write(stored, data)
            return account, _open(account), stored
        except BaseException as error:
            discard(stored)
            if not isinstance(error, MailboxError):
                raise
            tries_left -= 1
            draft = _correct(draft, error, may_ask=prompts.can_ask() and tries_left > 0)
            rejections += isinstance(error, LoginRejectedError) and not draft.oauth_provider
            if rejections == 2:
                question = "Your login name, which may differ from your address"
                draft = replace(draft, username=ask(question, "--username", draft.username))


def discard(stored: Path | None) -> None:
    """Remove the secret of an account that did not reach the config."""
    if stored:
        stored.unlink(missing_ok=True)
        Path(f"{stored}.lock").unlink(missing_ok=True)


def renew_grant(account: Account) -> None:
    """Sign in again. The old grant stays unless the server takes the new one."""
    assert account.oauth_token_file is not None
    if (issuer := issuers.for_account(account)).client_id is None:
        prompts.tell_lines(issuer.client_guide)
        keys = "`oauth_client_id`" + " and `oauth_client_secret`" * issuer.needs_client_secret
        raise UsageError(f"{account.name} has no client id", f"Set {keys} in its config.")
    with private_files.staged(account.oauth_token_file, _sign_in(account)) as trial:
        _open(msgspec.structs.replace(account, oauth_token_file=trial)).close()
        tokens.store(account.oauth_token_file, trial.read_bytes())


def renew_password(account: Account) -> None:
    """Ask for a password. It replaces the file's first line only if the server takes it."""
    file, later_lines = account.password_file, b""
    assert file is not None
    with contextlib.suppress(FileNotFoundError):
        later_lines = file.read_bytes().partition(b"\n")[2]
    for tries_left in reversed(range(LOGIN_TRIES)):
        data = _line(prompts.ask_secret(_password_question(account), "Pipe it in.")) + later_lines
        try:
            with private_files.staged(file, data) as trial:
                _open(msgspec.structs.replace(account, password_file=trial)).close()
        except LoginRejectedError as error:
            if not tries_left or not prompts.can_ask():
                raise
            tell(str(error))
        else:
            private_files.write(file, data)
            return


def _with_secret_file(
    draft: Draft, config_dir: Path, state_dir: Path
) -> tuple[Account, Path | None]:
    """Tokens change all the time, so they lie with the state and not with the config."""
    stem = re.sub(r"[^\w@.-]", "_", draft.name or "").lstrip(".")[:50] or "account"
    if draft.oauth_provider:
        file = private_files.unused_name(state_dir, stem, "tokens")
        return replace(draft, oauth_token_file=file).to_account(), file
    if draft.password:
        file = private_files.unused_name(config_dir, stem, "password")
        return replace(draft, password_file=file).to_account(), file
    return draft.to_account(), None


def _sign_in(account: Account) -> bytes:
    issuer = issuers.for_account(account)
    return msgspec.json.encode(sign_in(issuer, account.username or "", prompts.tell_lines))


def _open(account: Account) -> Mailbox:
    """The secret was given just now, so the usual advice to run `junkd login` would not help."""
    try:
        return open_mailbox(account)
    except LoginRejectedError as error:
        advice = error.next_step.removesuffix(account.how_to_log_in).strip()
        if account.oauth_token_file:
            advice = issuers.for_account(account).login_advice
        raise LoginRejectedError(error.cause, advice) from error


def _password_question(account: Draft | Account) -> str:
    return f"Password for {account.username} on {account.host}"


def _ask_password(draft: Draft) -> str:
    otherwise = "Pipe it in, or give --password-file, --password-command or --oauth-token-command."
    return prompts.ask_secret(_password_question(draft), otherwise)


def _line(password: str) -> bytes:
    return f"{password}\n".encode(errors="surrogateescape")


def _correct(draft: Draft, error: MailboxError, *, may_ask: bool) -> Draft:
    """Return a corrected draft for another try, or raise if no answer can help."""
    if may_ask and isinstance(error, LoginRejectedError) and draft.password:
        tell(str(error))
        return replace(draft, password=None)
    # Exchange words "IMAP is off" as it words throttling.
    if may_ask and isinstance(error, LoginRejectedError | ThrottledError) and draft.oauth_provider:
        tell(str(error))
        if prompts.confirm("Sign in again?", default=True):
            return draft
    if may_ask and isinstance(error.__cause__, ssl.SSLCertVerificationError):
        tell(f"{error.cause.rstrip('.')}.")
        question = "If the server is your own, the file with its certificate (Ctrl-C to stop)"
        return replace(draft, ca_file=expand(ask(question, "--ca-file")))
    # There is no config yet, so the advice names flags where it would name keys.
    flags = re.sub(r"`(host|port|security|ca_file)`", r"--\1", error.next_step)
    advice = flags.replace("--ca_file", "--ca-file")
    raise MailboxError(error.cause, f"{advice} Nothing was written.") from error

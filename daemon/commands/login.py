"""`junkd login`: give an account a new password or a new OAuth sign-in."""

import click

from junkd.daemon.app import running
from junkd.daemon.base.config import Account, Config
from junkd.daemon.base.errors import JunkdError, LoginRejectedError, UsageError
from junkd.daemon.commands.asking import signin
from junkd.daemon.commands.asking.prompts import say
from junkd.daemon.commands.common import current_config
from junkd.daemon.mailboxes.opening import open_mailbox


@click.command()
@click.argument("name", metavar="ACCOUNT")
def login(name: str) -> None:
    """Sign in again, or enter a new password. A running junkd tries it at once.

    ACCOUNT is an account's name or address. The old secret stays unless the server takes the
    new one. Without a terminal, the password is read from standard input. If a command gives the
    secret, change it there first: this then tests it.

    \b
    Example:
      junkd login ann@outlook.com
    """
    config = current_config()
    account = _find(config, name.strip())
    if account.maildir:
        raise UsageError(f"{account.name} is a maildir", "It needs no login.")
    if account.password_credential:
        raise JunkdError(
            f"systemd hands junkd the password of {account.name}",
            "Change the file that the unit's LoadCredential= names, and restart the service.",
        )
    if account.oauth_token_file:
        signin.renew_grant(account)
    elif account.password_file:
        signin.renew_password(account)
    else:
        try:
            open_mailbox(account).close()
        except LoginRejectedError as error:
            key = "password_command" if account.password_command else "oauth_token_command"
            advice = f"Renew the secret where the {key} gets it, and run this again."
            raise JunkdError(error.cause, advice) from error
    say(f"Logged in to {account.host} as {account.username}.")
    if running.retry_login(config.state_dir):
        say("The running junkd has been told.")


def _find(config: Config, name: str) -> Account:
    named = [account for account in config.accounts if account.name == name] or [
        account
        for account in config.accounts
        if name.lower() in (account.name.lower(), (account.username or account.name).lower())
    ]
    if len(named) == 1:
        return named[0]
    if not config.accounts:
        raise UsageError("There is no account in the config", "Run `junkd init` to set one up.")
    names = ", ".join(account.name for account in named or config.accounts)
    raise UsageError(
        f"{name!r} names {'several accounts' if named else 'no account'}", f"Choose from {names}."
    )

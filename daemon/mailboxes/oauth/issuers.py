"""The services that issue tokens, and the client that junkd signs in as.

junkd ships no client id. It comes from the account, or from a packager's preset file.
"""

import os
import tomllib
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from junkd.daemon.base.config import Account
from junkd.daemon.base.errors import UsageError

PRESET_NAME = "junkd/oauth.toml"


class Issuer(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A provider's sign-in service. A preset file can set any of these fields."""

    title: str
    hosts: tuple[str, ...]
    """The IMAP servers for which `init` picks this issuer."""
    authorize_url: str
    token_url: str
    scope: str
    redirect_host: str
    parameters: dict[str, str]
    """Added to the address of the sign-in page."""
    takes_passwords: bool
    needs_client_secret: bool
    client_guide: str
    """How to register a client."""
    login_advice: str
    """What to check when the sign-in works and the IMAP login does not."""
    client_id: str | None = None
    client_secret: str | None = None


ISSUERS = {
    "microsoft": Issuer(
        title="Microsoft",
        hosts=("outlook.office365.com", "imap-mail.outlook.com", "outlook.office.com"),
        authorize_url="https://login.microsoftonline.com/{tenant}/oauth2/v2.0/authorize",
        token_url="https://login.microsoftonline.com/{tenant}/oauth2/v2.0/token",
        scope="https://outlook.office.com/IMAP.AccessAsUser.All offline_access",
        redirect_host="localhost",  # the registration form takes no IP address with http
        parameters={},
        takes_passwords=False,
        needs_client_secret=False,
        client_guide="""\
Microsoft lets in only registered apps, so register junkd once, for yourself:
  1. At https://entra.microsoft.com open App registrations, then New registration.
     (A personal account must first sign up for Azure, which asks for a card.)
  2. Name: junkd. Account types: any organisation, and personal Microsoft accounts.
     Redirect URI: "Public client/native (mobile & desktop)", http://localhost
  3. Under API permissions add Microsoft Graph, delegated:
     IMAP.AccessAsUser.All and offline_access.
  4. Copy the "Application (client) ID" from Overview. No client secret is needed.
For a work or school account, ask your administrator to grant consent to those two
permissions for this app, and to turn IMAP on for your mailbox.
For a shared mailbox, give junkd its address, and sign in as yourself.""",
        login_advice="Sign in as that very address, or for a shared mailbox as a member. Turn IMAP "
        "on: in Outlook.com under Settings, Mail, Forwarding and IMAP; at work, your administrator "
        "does it.",
    ),
    "google": Issuer(
        title="Google",
        hosts=("imap.gmail.com", "imap.googlemail.com"),
        authorize_url="https://accounts.google.com/o/oauth2/auth",
        token_url="https://oauth2.googleapis.com/token",
        scope="https://mail.google.com/",
        redirect_host="127.0.0.1",
        # Without these, a second sign-in gives no refresh token.
        parameters={"access_type": "offline", "prompt": "consent"},
        takes_passwords=True,
        needs_client_secret=True,
        client_guide="""\
Google lets in only registered apps, so register junkd once, for yourself:
  1. At https://console.cloud.google.com make a project, and open Google Auth Platform.
  2. App name: junkd. Audience: External, or Internal for a Workspace account.
  3. Under Data Access add the scope https://mail.google.com/
  4. If it is External, add yourself under Audience as a test user. A sign-in then ends after
     7 days, until you press "Publish app", which needs a domain, a home page and a privacy
     policy. Without those, an app password serves you better.
  5. Under Clients create one of the type "Desktop app", and copy its ID and secret.
When you sign in, Google warns that your own app is unverified: choose Advanced to go on.
For a work or school account, ask your administrator to trust this client ID under
API controls, and to allow IMAP.""",
        login_advice="Sign in as that very address, and allow access to Gmail on Google's page. "
        "At work, your administrator must allow IMAP.",
    ),
}


def issuer(name: str) -> Issuer:
    """With what the first preset file in $XDG_CONFIG_DIRS sets."""
    directories = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")
    files = (Path(directory, PRESET_NAME) for directory in directories if directory[:1] == "/")
    if (file := next(filter(os.path.exists, files), None)) is None:
        return ISSUERS[name]
    try:
        table = tomllib.loads(file.read_text("utf-8-sig"))
        presets = msgspec.convert(table, dict[str, dict[str, Any]])
        if unknown := presets.keys() - ISSUERS.keys():
            raise ValueError(f"there is no provider [{min(unknown)}]")
        fields = msgspec.structs.asdict(ISSUERS[name]) | presets.get(name, {})
        return msgspec.convert(fields, Issuer)
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise UsageError(
            f"Cannot use the preset {file}: {error}",
            'It holds tables such as [microsoft], each with client_id = "...".',
        ) from error


def name_for_server(host: str) -> str | None:
    """By the server's name alone, so that no looked-up record can send a token elsewhere."""
    return next((name for name in ISSUERS if host.lower() in issuer(name).hosts), None)


def for_account(account: Account) -> Issuer:
    """With the account's tenant, and with its client in place of the preset one."""
    found, tenant = issuer(account.oauth_provider or ""), account.oauth_tenant or "common"
    if account.oauth_client_id:
        found = msgspec.structs.replace(
            found, client_id=account.oauth_client_id, client_secret=account.oauth_client_secret
        )
    return msgspec.structs.replace(
        found,
        authorize_url=found.authorize_url.replace("{tenant}", tenant),
        token_url=found.token_url.replace("{tenant}", tenant),
    )

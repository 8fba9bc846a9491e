"""The big providers, about which `init` need ask nobody: their servers, and what to log in with."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Provider:
    """A provider's server and domains, and what it takes to log in."""

    name: str
    hosts: tuple[str, ...]
    """The IMAP server, then its other names."""
    domains: str
    """Of its addresses, then of its MX hosts. The login name is the whole address."""
    advice: str
    """What to log in with."""
    port: int = 993
    needs_ca_file: bool = False


PROVIDERS = (
    Provider(
        "Gmail",
        ("imap.gmail.com", "imap.googlemail.com"),
        "gmail.com googlemail.com google.com",
        "Gmail needs an app password, from https://myaccount.google.com/apppasswords.",
    ),
    Provider(
        "Outlook",
        ("outlook.office365.com", "imap-mail.outlook.com", "outlook.office.com"),
        "outlook.com outlook.de outlook.es outlook.fr hotmail.com hotmail.co.uk hotmail.de "
        "hotmail.es hotmail.fr hotmail.it live.com live.co.uk live.de live.fr live.nl msn.com "
        "mx.microsoft",
        "Outlook takes no password, only a sign-in in the browser.",
    ),
    Provider(
        "iCloud",
        ("imap.mail.me.com",),
        "icloud.com me.com mac.com",
        "iCloud needs an app-specific password, from https://account.apple.com.",
    ),
    Provider(
        "Fastmail",
        ("imap.fastmail.com",),
        "fastmail.com fastmail.fm messagingengine.com",
        "Fastmail needs an app password, from Settings, Privacy & Security.",
    ),
    Provider(
        "Yahoo",
        ("imap.mail.yahoo.com",),
        "yahoo.com yahoo.co.uk yahoo.de yahoo.es yahoo.fr yahoo.it ymail.com am0.yahoodns.net",
        "Yahoo needs an app password, from Account Security.",
    ),
    Provider(
        "AOL",
        ("imap.aol.com",),
        "aol.com aim.com gm0.yahoodns.net",
        "AOL needs an app password, from Account Security.",
    ),
    Provider(
        "GMX",
        ("imap.gmx.net",),
        "gmx.de gmx.net gmx.at gmx.ch",
        "GMX needs IMAP turned on first, in its e-mail settings.",
    ),
    Provider(
        "WEB.DE",
        ("imap.web.de",),
        "web.de",
        "WEB.DE needs IMAP turned on first, in its e-mail settings.",
    ),
    Provider(
        "Proton",
        ("127.0.0.1",),
        "proton.me protonmail.com protonmail.ch pm.me",
        "Proton needs Bridge running, with the password that it shows and its exported cert.pem.",
        port=1143,
        needs_ca_file=True,
    ),
)


def by_address(address: str) -> Provider | None:
    return by_domain(address.lower().rpartition("@")[2]) if "@" in address else None


def by_domain(domain: str) -> Provider | None:
    return next((provider for provider in PROVIDERS if domain in provider.domains.split()), None)


def by_server(host: str, port: int | None) -> Provider | None:
    known = (p for p in PROVIDERS if host.lower() in p.hosts and (port or 993) == p.port)
    return next(known, None)


def usual_name(host: str) -> str:
    """One spelling for a server that has several."""
    host = host.lower().rstrip(".")
    if host in ("localhost", "::1"):
        return "127.0.0.1"
    return next((provider.hosts[0] for provider in PROVIDERS if host in provider.hosts), host)

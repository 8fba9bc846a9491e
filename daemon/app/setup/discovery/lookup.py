"""From an address to its server: our own table, the domain's autoconfig, the ISPDB, MX, SRV.

Only the domain is ever sent. The order is that of draft-ietf-mailmaint-autoconfig.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import dns.exception
import dns.resolver
import msgspec

from junkd.daemon.app.setup import providers
from junkd.daemon.app.setup.discovery import autoconfig
from junkd.daemon.app.setup.discovery.autoconfig import ServerSettings
from junkd.daemon.base import https
from junkd.models.mail.domains import canonical_domain, owner

TIMEOUT_SECONDS = 5.0
ISPDB_HOST = "autoconfig.thunderbird.net"

_Tell = Callable[[str], None]


@dataclass(frozen=True)
class FoundServer:
    """A server for an address, and how it was found."""

    settings: ServerSettings
    source: str
    certain: bool
    """False if it rests on a DNS answer, which anyone on the network can forge."""
    plausible: bool
    """The server is in the address's own domain, or is a listed provider's."""


def find_server(address: str, tell: _Tell) -> FoundServer | None:
    """`tell` hears who will be asked, before each question goes out."""
    local_part, _, typed_domain = address.rpartition("@")
    domain = canonical_domain(typed_domain)
    if (
        not local_part
        or "." not in domain
        or not domain.replace("-", "").replace(".", "").isalnum()
    ):
        return None
    for settings, source, certain in _sources(domain, tell):
        if settings is not None:
            settings = settings.for_address(local_part, domain)
            listed = providers.by_server(settings.host, settings.port) is not None
            plausible = listed or owner(settings.host) == owner(domain)
            return FoundServer(settings, source, certain, plausible)
    return None


def _sources(domain: str, tell: _Tell) -> Iterator[tuple[ServerSettings | None, str, bool]]:
    """A generator, so that nobody is asked once the server is known."""
    yield _listed(domain), "junkd's list of providers", True

    tell(f"Asking autoconfig.{domain} and {domain}, over HTTPS, for the mail server.")
    for site in (f"autoconfig.{domain}", f"{domain}/.well-known/autoconfig"):
        yield _published(site), f"the autoconfig of {domain}", True

    tell(f"Asking Thunderbird's database of providers, at {ISPDB_HOST}, about {domain}.")
    yield _in_ispdb(domain), "Thunderbird's database of providers", True

    tell(f"Asking your DNS resolver for the mail records of {domain}.")
    exchanges = sorted(_records(domain, "MX"), key=lambda record: record.preference)
    for exchange in (_host(record.exchange) for record in exchanges[:1]):
        source = f"the MX record of {domain}, {exchange}"
        parents = _parents(exchange)
        for name in (exchange, *parents):
            yield _listed(name), source, False
        hosters = [name for name in dict.fromkeys(parents[:1] + parents[-1:]) if name != domain]
        for name in hosters:
            tell(f"Asking autoconfig.{name}, since {exchange} takes the domain's mail.")
            yield _published(f"autoconfig.{name}"), source, False
        for name in hosters:
            tell(f"Asking {ISPDB_HOST} about {name}.")
            yield _in_ispdb(name), source, False

    for service, security in (("_imaps", "tls"), ("_imap", "starttls")):
        records = _records(f"{service}._tcp.{domain}", "SRV")
        for record in sorted(records, key=lambda record: (record.priority, -record.weight)):
            fields = {"host": _host(record.target), "port": record.port, "security": security}
            try:
                settings = msgspec.convert(fields, ServerSettings)
            except msgspec.ValidationError:  # the target "." says that there is no such service
                continue
            yield settings, f"the SRV record of {domain}", False


def _listed(domain: str) -> ServerSettings | None:
    if provider := providers.by_domain(domain):
        security = "tls" if provider.port == 993 else "starttls"
        fields = {"host": provider.hosts[0], "port": provider.port, "security": security}
        return msgspec.convert(fields, ServerSettings)
    return None


def _published(site: str) -> ServerSettings | None:
    server = _fetch(f"https://{site}/mail/config-v1.1.xml")
    # Any web site can answer here, and its words are not shown as junkd's advice.
    return server and msgspec.structs.replace(server, advice=None)


def _in_ispdb(domain: str) -> ServerSettings | None:
    return _fetch(f"https://{ISPDB_HOST}/v1.1/{quote(domain, safe='')}")


def _fetch(url: str) -> ServerSettings | None:
    try:
        status, body = https.fetch(url, seconds=TIMEOUT_SECONDS)
    except OSError:
        return None
    return autoconfig.parse(body) if status == 200 else None


def _records(name: str, kind: str) -> list[Any]:
    try:
        return list(dns.resolver.resolve(f"{name}.", kind, lifetime=TIMEOUT_SECONDS))
    except dns.exception.DNSException:
        return []


def _host(name: object) -> str:
    return str(name).lower().rstrip(".")


def _parents(host: str) -> list[str]:
    """The domains above a host, nearest first, down to the one that somebody registered."""
    labels, registered = host.split("."), owner(host)
    above = (".".join(labels[start:]) for start in range(1, len(labels)))
    return [name for name in above if len(name) >= len(registered)]

"""SPF, DKIM, DMARC and ARC results, as the user's own server recorded them (RFC 8601, 8617)."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache

import msgspec

from junkd.models.mail.domains import owner
from junkd.models.mail.extract import Extract
from junkd.models.mail.own_headers import (
    COMMENT,
    RESULTS,
    ServerHabits,
    own_headers,
    route_of,
    writer_of,
)

_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*+"')
_RESULT = re.compile(r"(?:^|;)\s*(spf|dkim|dmarc|compauth|arc)\s*=\s*([a-z]+)([^;]*)")
_CHECKED = re.compile(r"\s(?:header\.(?:d|i|from)|smtp\.(?:mailfrom|mail))=(?:\S*@)?([\w.-]+)")
_INSTANCE = re.compile(r"(?:^|;)\s*i\s*=\s*(\d\d?)\s*(?:;|$)")
_SEALER = re.compile(r"(?:^|;)\s*d\s*=\s*([\w.-]+)")


@dataclass(frozen=True)
class Authentication:
    """What the receiving server found out about the From address."""

    server: str = ""
    results: dict[str, str] = field(default_factory=dict)
    """Each method's result. A pass for another domain than From's is "unaligned"."""
    proven_domain: str | None = None
    """The From address's domain, if a pass is aligned with it."""
    failed: bool = False
    """A check failed, and neither an aligned pass nor a forwarder makes up for it."""
    forwarder: str | None = None
    """Who says that the sender was proven when it passed the message on, by an ARC seal that the
    server verified. It explains a failure. It is no proof, since anyone can seal."""
    local: bool = False
    """The message was written on the user's own server."""
    carrier: str = ""
    """The other domain that DKIM, or else SPF, holds for."""
    network: str = ""
    """Who handed the message in: the owner of its host name, or else the start of its address."""

    @property
    def disowned(self) -> bool:
        """The From domain itself says that such mail is not its own."""
        verdicts = map(self.results.get, ("dmarc", "spf", "compauth", "from"))
        return self.failed and "fail" in verdicts


def proven_domain(message: Extract) -> str | None:
    return authentication(message).proven_domain


def authentication_failed(message: Extract) -> bool:
    return authentication(message).failed


def authentication(message: Extract) -> Authentication:
    return _read(message.headers, message.own_headers, message.sender, bool(message.other_senders))


def written_by_server(message: Extract) -> list[tuple[str, str]]:
    """The hops, results and spam scores that the user's own server wrote, in lower case."""
    return _written(message.headers, message.own_headers)


def as_delivered(message: Extract, habits: Callable[[], ServerHabits]) -> Extract:
    """The message with what the mailbox knows of its server. The same object if that is no news.

    The answer is stored with the message, so an example reads the same when it is unlearned.
    """
    route = route_of(message.headers)
    if not route.needs_habits or (own := own_headers(route, habits())) == own_headers(route):
        return message
    known = msgspec.structs.replace(message, own_headers=own)
    # Nobody forges a failure, so a server that has just begun to check is believed in that.
    return (
        message if not authentication(known).results and authentication_failed(message) else known
    )


def _written(
    headers: tuple[tuple[str, str], ...], own: tuple[int, ...] | None
) -> list[tuple[str, str]]:
    chosen = own_headers(route_of(headers)) if own is None else own
    return [
        (name.lower(), value.lower()) for at, (name, value) in enumerate(headers) if at in chosen
    ]


@lru_cache(maxsize=1)  # It is asked several times for each message.
def _read(
    headers: tuple[tuple[str, str], ...], own: tuple[int, ...] | None, sender: str, several: bool
) -> Authentication:
    route, domain = route_of(headers), sender.partition("@")[2].rpartition("@")[2]
    own = own_headers(route) if own is None else own
    written = [value for name, value in _written(headers, own) if name == RESULTS]
    results, proven, carrier = _results(written, domain)
    sealed = results.pop("arc", "") == "pass"
    forwarder = _forwarder(headers, domain) if sealed and not (proven or several) else None
    if several:  # The server may have checked one address, and the client may show another.
        results["from"], proven = "fail", False
    failed = several or (_is_failure(results) and not forwarder)
    hops = [hop for at, hop in route.hops.items() if at in own]
    door = next((hop for hop in reversed(hops) if hop.from_outside), None)
    return Authentication(
        server=owner(writer_of(written[0])) if written else "",
        results=results,
        proven_domain=domain if proven and domain else None,
        failed=failed,
        forwarder=forwarder,
        local=route.is_local and bool(hops) and not failed,
        carrier=carrier,
        network=(door.peers[-1] if door.peers else door.network) if door else "",
    )


def _results(values: Iterable[str], domain: str) -> tuple[dict[str, str], bool, str]:
    """Each method's result, whether they prove the domain, and the other domain that passed."""
    results: dict[str, str] = {}
    proven, others = False, []
    for value in values:
        value = _QUOTED.sub(lambda text: re.sub(r"[^\w.@-]", "", text[0]), value)
        for method, result, details in _RESULT.findall(COMMENT.sub(" ", value)):
            checked = _CHECKED.search(details) if method != "arc" else None
            if result == "pass" and checked and owner(checked[1]) != owner(domain):
                result = "unaligned"
                others.append((method != "dkim", owner(checked[1])))
            # Of several signatures, or of the hops that tried one, one that verifies is enough.
            if method not in results or (method, result) == ("dkim", "pass"):
                results[method] = result
                proven |= result == "pass" and (bool(checked) or method == "dmarc")
    return results, proven and results.get("dmarc") != "fail", min(others, default=(0, ""))[1]


def _is_failure(results: dict[str, str]) -> bool:
    if results.get("dmarc") in ("pass", "fail"):
        return results["dmarc"] == "fail"
    # Forwarding breaks SPF and mailing lists break DKIM, so either one passing is enough.
    passed = "pass" in (results.get("spf"), results.get("dkim"))
    return not passed and any(result.endswith("fail") for result in results.values())


def _forwarder(headers: tuple[tuple[str, str], ...], domain: str) -> str | None:
    """The last one in the ARC chain to have found the sender proven."""
    sealers: dict[int, str] = {}
    vouching = []
    for name, value in headers:
        name = name.lower()
        if name.startswith("arc-") and (instance := _INSTANCE.search(value)):
            if name == "arc-seal" and (sealer := _SEALER.search(value)):
                sealers.setdefault(int(instance[1]), owner(sealer[1]))
            elif name == f"arc-{RESULTS}" and _results([value.lower()], domain)[1]:
                vouching.append(int(instance[1]))
    return sealers.get(max(vouching, default=-1))

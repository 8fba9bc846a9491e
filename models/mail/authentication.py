"""SPF, DKIM and DMARC results, as the user's own provider recorded them (RFC 8601)."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from junkd.models.mail.domains import address_host, owner
from junkd.models.mail.extract import Extract

_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*+"')
_COMMENT = re.compile(r"\((?:[^()]|\([^()]*+\))*+\)")
_RESULT = re.compile(r"(?:^|;)\s*(spf|dkim|dmarc|compauth)\s*=\s*([a-z]+)([^;]*)")
_CHECKED = re.compile(r"\s(?:header\.(?:d|i|from)|smtp\.(?:mailfrom|mail))=(?:\S*@)?([\w.-]+)")
_HOP = re.compile(r"from (.*)\sby\s+([^\s;]*)")
_HOST = re.compile(r"(?<![\w.-])(?:[\w-]++\.)+[a-z]{2,}+")
_ADDRESS = re.compile(r"(?<![\w.:-])(?:(?:\d{1,3}\.){3}\d+|[\da-f]*+:[\da-f]*+:[\da-f:]*)")
_PRIVATE = re.compile(r"(?:10|127|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.|::|f[cde]\w\w:")
_HANDED_OVER = re.compile(r"\swith (?:lmtp|imap|pop3)")
# Providers whose servers go by several names. Microsoft leaves its name out of the results.
_ALIASES = {"": "outlook.com", "office365.com": "outlook.com", "me.com": "icloud.com"}


@dataclass(frozen=True)
class Authentication:
    """What the receiving server found out about the From address."""

    server: str = ""
    results: dict[str, str] = field(default_factory=dict)
    """Each method's result. A pass for another domain than From's is "unaligned"."""
    proven_domain: str | None = None

    @property
    def failed(self) -> bool:
        if self.results.get("dmarc") in ("pass", "fail"):
            return self.results["dmarc"] == "fail"
        # Forwarding breaks SPF and mailing lists break DKIM, so either one passing is enough.
        passed = "pass" in (self.results.get("spf"), self.results.get("dkim"))
        return not passed and any(result.endswith("fail") for result in self.results.values())


def proven_domain(message: Extract) -> str | None:
    """The From address's domain, if the user's provider saw a pass aligned with it."""
    return authentication(message).proven_domain


def authentication_failed(message: Extract) -> bool:
    """Whether a check failed, and no pass aligned with the From address makes up for it."""
    return authentication(message).failed


def authentication(message: Extract) -> Authentication:
    """Read the topmost Authentication-Results, and the same server's up to the next Received.

    iCloud and others write a header for each method. A later header never overturns a DMARC
    result, nor brings a DMARC pass after a failure, since a sender may have written it.
    """
    return _read(message.headers, address_host(message.sender))


@lru_cache(maxsize=1)  # It is asked several times for each message.
def _read(headers: tuple[tuple[str, str], ...], domain: str) -> Authentication:
    server: str | None = None
    hops: list[str] = []
    results: dict[str, str] = {}
    proven = False
    for name, value in headers:
        if (name := name.lower()) == "received":
            if server is not None:
                break
            hops.append(value.lower())
        elif name == "authentication-results":
            value = _QUOTED.sub(lambda text: re.sub(r"[^\w.@-]", "", text[0]), value.lower())
            value = _COMMENT.sub(" ", value)
            first = value.partition(";")[0].strip().partition(" ")[0]
            author = "" if "=" in first else owner(first)
            if server not in (None, author):
                continue
            server, had_failed = author, Authentication(results=results).failed
            for method, result, details in _RESULT.findall(value):
                if method == "dmarc" and (had_failed or method in results):
                    continue
                checked = _CHECKED.search(details)
                if result == "pass" and checked and owner(checked[1]) != owner(domain):
                    result = "unaligned"
                # Of several signatures, one that verifies is enough.
                if method not in results or (method, result) == ("dkim", "pass"):
                    results[method] = result
                    proven |= result == "pass" and (bool(checked) or method == "dmarc")
    proven = proven and results.get("dmarc") != "fail" and _is_provider(server or "", hops)
    return Authentication(server or "", results, domain if proven and domain else None)


def _is_provider(server: str, hops_above: list[str]) -> bool:
    """Whether results stand where the provider writes, given the Received headers above them.

    A sender cannot write above the hop that took the message in. Gmail and milters write just
    below it, so there the results must bear that server's name, which a server that checks mail
    removes from incoming headers (RFC 8601, section 5).
    """
    provider = _ALIASES.get(server, server)
    for below, received in enumerate(reversed(hops_above)):
        hop = _HOP.match(received)
        if not hop or _HANDED_OVER.search(received, hop.end()):
            continue
        addresses = _ADDRESS.findall(hop[1].replace("ipv6:", ""))
        if addresses and all(map(_PRIVATE.match, addresses)):
            continue
        origins = {_ALIASES.get(name, name) for name in map(owner, _HOST.findall(hop[1]))}
        from_inside = origins == {provider} or not (origins or addresses)
        by_provider = "." in hop[2] and _ALIASES.get(owner(hop[2]), owner(hop[2])) == provider
        internal = from_inside and (by_provider or "." not in hop[2])
        if not internal and (below or not by_provider):
            return False
    return True

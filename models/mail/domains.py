"""Host names in addresses and links, and who owns them."""

import contextlib
import re
from functools import cache, lru_cache

import idna
from publicsuffixlist import PublicSuffixList

_URL_HOST = re.compile(r"(?:https?:)?//(?:[^/\\?#\s]*@)?([^/\\?#:\s]+)", re.IGNORECASE)
_ADDRESS_HOST = re.compile(r"@([\w.-]+)")
_QUOTING = re.compile(r'\\(.)|"')
_PLAIN_MAILBOX = re.compile(r'[^\s@<>(),:;"\\]+')
_suffixes = cache(PublicSuffixList)


def canonical_domain(host: str) -> str:
    """One spelling for a domain: `Bücher.example.` becomes `xn--bcher-kva.example`."""
    if not host.isascii():
        with contextlib.suppress(UnicodeError):  # Mail may name a host that cannot exist.
            host = idna.encode(host, uts46=True).decode()
    return host.lower().strip(".")


def canonical_address(address: str) -> str:
    """One spelling for an address, or for a domain on its own. Needless quotes go."""
    local, at, host = address.rpartition("@")
    if _PLAIN_MAILBOX.fullmatch(unquoted := _QUOTING.sub(r"\1", local)):
        local = unquoted
    return local.lower() + at + canonical_domain(host)


@lru_cache(maxsize=256)
def url_host(url: str) -> str:
    found = _URL_HOST.match(url)
    return canonical_domain(found[1]) if found else ""


@lru_cache(maxsize=32)
def address_host(header: str) -> str:
    """The host of the last address in a header: a display name may hold a false one before it."""
    hosts: list[str] = _ADDRESS_HOST.findall(header)
    return canonical_domain(hosts[-1]) if hosts else ""


@lru_cache(maxsize=1024)
def owner(host: str) -> str:
    """The registered domain by the Public Suffix List, or the host itself if it has none."""
    host = canonical_domain(host)
    return _suffixes().privatesuffix(host) or host

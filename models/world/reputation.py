"""What the shipped lists say of a host, and whether its name looks made by a machine."""

import enum
import math
import re
import tomllib
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path

from junkd.models.mail.domains import owner
from junkd.models.world.table import ALPHABET, Listing, Table

DATA = Path(__file__).with_name("data")
COST_STEPS_PER_BIT = 8
_MOST_LABELS = 6
# A hosting firm names each machine for its IP address, and the firm's fame says nothing of it.
_RENTED_MACHINE = re.compile(r"(?<!\d)\d{1,3}(?:[.-]\d{1,3}){3}[.-].*[a-z]")

# Bits by which chance explains a name better than real names do. Of 20,000 real names kept out of
# the table, 3 in 1,000 passed the first figure and 1 in 2,000 the second.
_ORDINARY_BITS, _RANDOM_BITS = 8.0, 16.0
# A shorter name may be initials.
_LEAST_LETTERS = 6


class DomainKind(enum.Enum):
    """What a host counts as. Use matters: dropbox.com's mail is Dropbox's, its files are not."""

    UNKNOWN = enum.auto()
    POPULAR = enum.auto()
    WELL_KNOWN = enum.auto()
    FREE_MAIL = enum.auto()
    SHARED_HOST = enum.auto()
    SHORTENER = enum.auto()
    SERVICE = enum.auto()
    DOCUMENT_HOST = enum.auto()


FAMOUS = (DomainKind.WELL_KNOWN, DomainKind.POPULAR)
HARMLESS = (*FAMOUS, DomainKind.SERVICE)
_FAME = Listing.POPULAR | Listing.WELL_KNOWN
# The first listing that a host has decides its kind.
_BY_FAME = [(Listing.WELL_KNOWN, DomainKind.WELL_KNOWN), (Listing.POPULAR, DomainKind.POPULAR)]
_AS_SENDER = [
    (Listing.FREE_MAIL, DomainKind.FREE_MAIL),
    (Listing.SERVICE, DomainKind.SERVICE),
    (Listing.SUBDOMAIN_HOST, DomainKind.SHARED_HOST),
    *_BY_FAME,
]
_AS_LINK = [
    (Listing.SERVICE, DomainKind.SERVICE),
    (Listing.DOCUMENT_HOST, DomainKind.DOCUMENT_HOST),
    (Listing.SHORTENER, DomainKind.SHORTENER),
    (Listing.SUBDOMAIN_HOST, DomainKind.SHARED_HOST),
    (Listing.FILE_HOST, DomainKind.SHARED_HOST),
    *_BY_FAME,
]


@lru_cache(maxsize=256)
def sender_kind(host: str) -> DomainKind:
    """What a host is, as the domain of an address."""
    return _first_kind(_AS_SENDER, _listing(host))


@lru_cache(maxsize=256)
def link_kind(host: str) -> DomainKind:
    """What a host is, as the target of a link."""
    if _RENTED_MACHINE.search(host):
        return DomainKind.SHARED_HOST
    return _first_kind(_AS_LINK, _listing(host))


@lru_cache(maxsize=256)
def is_shared(host: str) -> bool:
    """Whether strangers share the domain, so that one's record says nothing of another."""
    return any(_entry(name) & ~_FAME for name in _names_above(host))


def _first_kind(kinds: list[tuple[Listing, DomainKind]], listing: int) -> DomainKind:
    return next((kind for mark, kind in kinds if listing & mark), DomainKind.UNKNOWN)


def _listing(host: str) -> int:
    """The fame of a host's owner, and the uses of the host and of the domains above it."""
    host = host.removeprefix("www.")
    home, listing = owner(host), 0
    for name in _names_above(host):
        entry = _entry(name)
        if len(name) < len(home):  # The fame of a public suffix is not that of the names under it.
            entry &= ~(_FAME | Listing.FREE_MAIL)
        if name == host:
            entry &= ~Listing.SUBDOMAIN_HOST
        listing |= entry
    return listing


def _names_above(host: str) -> list[str]:
    """The host and each domain that it is under, but for the top level."""
    labels = host.split(".")[-_MOST_LABELS:]
    return [".".join(labels[start:]) for start in range(len(labels) - 1)]


@lru_cache(maxsize=512)
def _entry(name: str) -> int:
    listing, use = _table().listing(name), _uses().get(name)
    return listing & _FAME | use if use else listing


@lru_cache(maxsize=256)
def randomness(label: str) -> float:
    """From 0 for a name that people might choose to 1 for letters drawn by lot."""
    if len(label) < _LEAST_LETTERS or label.startswith("xn--"):
        return 0.0
    costs = [*map(_table().letter_costs.__getitem__, letter_triples(label[:63]))]
    if len(costs) < _LEAST_LETTERS:
        return 0.0
    bits = sum(costs) / COST_STEPS_PER_BIT - len(costs) * math.log2(26)
    return min(1.0, max(0.0, (bits - _ORDINARY_BITS) / (_RANDOM_BITS - _ORDINARY_BITS)))


def letter_triples(label: str) -> Iterator[int]:
    """Each letter with the two before it, as a place among the letter costs."""
    size = len(ALPHABET)
    for word in re.findall("[a-z]+", label):
        index = 0
        for letter in word:
            index = index % size**2 * size + ALPHABET.index(letter)
            yield index


@cache
def _table() -> Table:
    return Table(DATA / "domains.bin")


@cache
def _uses() -> dict[str, Listing]:
    lists = tomllib.loads((DATA / "hosts.toml").read_text(encoding="utf-8"))
    return {name: Listing[use.upper()] for use, names in lists.items() for name in names.split()}

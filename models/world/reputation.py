"""What the shipped lists say of a host, and whether its name looks made by a machine."""

import enum
import math
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path

from junkd.models.mail.domains import owner

DATA = Path(__file__).with_name("data")
ALPHABET = ".abcdefghijklmnopqrstuvwxyz"
COST_STEPS_PER_BIT = 8
_MOST_LABELS = 6

# Bits by which chance explains a name better than real names do. Of 5,000 real names kept out of
# the table, 8 in 1,000 passed the first figure and 1 in 1,000 the second.
_ORDINARY_BITS, _RANDOM_BITS = 8.0, 16.0
# A shorter name may be initials.
_LEAST_LETTERS = 6


class Listing(enum.Flag):
    """The lists that a domain is on. `domains.tsv` holds the sum of their values."""

    NONE = 0
    WELL_KNOWN = 1
    FREE_MAIL = 2
    SUBDOMAIN_HOST = 4
    FILE_HOST = 8
    SHORTENER = 16
    SERVICE = 32
    DOCUMENT_HOST = 64


class DomainKind(enum.Enum):
    """What a host counts as. Use matters: dropbox.com's mail is Dropbox's, its files are not."""

    UNKNOWN = enum.auto()
    WELL_KNOWN = enum.auto()
    FREE_MAIL = enum.auto()
    SHARED_HOST = enum.auto()
    SHORTENER = enum.auto()
    SERVICE = enum.auto()
    DOCUMENT_HOST = enum.auto()


@lru_cache(maxsize=256)
def sender_kind(host: str) -> DomainKind:
    """What a host is, as the domain of an address."""
    listing, rented = _look_up(host)
    if Listing.FREE_MAIL in listing:
        return DomainKind.FREE_MAIL
    if Listing.SERVICE in listing:
        return DomainKind.SERVICE
    if rented:
        return DomainKind.SHARED_HOST
    return DomainKind.WELL_KNOWN if Listing.WELL_KNOWN in listing else DomainKind.UNKNOWN


@lru_cache(maxsize=256)
def link_kind(host: str) -> DomainKind:
    """What a host is, as the target of a link."""
    listing, rented = _look_up(host)
    if Listing.SERVICE in listing:
        return DomainKind.SERVICE
    if Listing.DOCUMENT_HOST in listing:
        return DomainKind.DOCUMENT_HOST
    if Listing.SHORTENER in listing:
        return DomainKind.SHORTENER
    if rented or Listing.FILE_HOST in listing:
        return DomainKind.SHARED_HOST
    return DomainKind.WELL_KNOWN if Listing.WELL_KNOWN in listing else DomainKind.UNKNOWN


@lru_cache(maxsize=256)
def is_shared(host: str) -> bool:
    """Whether strangers share the domain, so that one's record says nothing of another."""
    return bool(_look_up(host)[0] & ~Listing.WELL_KNOWN)


@lru_cache(maxsize=1024)
def _look_up(host: str) -> tuple[Listing, bool]:
    """The most specific entry for a host, and whether the host is a name rented under it."""
    host = host.removeprefix("www.")
    labels = host.split(".")[-_MOST_LABELS:]
    for start in range(len(labels) - 1):
        name = ".".join(labels[start:])
        listing = _listed(name)
        if len(name) < len(owner(host)):
            # The fame of a public suffix is not that of the names under it.
            listing &= ~(Listing.WELL_KNOWN | Listing.FREE_MAIL)
        if listing:
            return listing, Listing.SUBDOMAIN_HOST in listing and name != host
    return Listing.NONE, False


def _listed(name: str) -> Listing:
    """A binary search in the file's bytes, which take far less memory than a dict of them."""
    table, wanted = _data("domains.tsv"), name.encode(errors="replace") + b"\t"

    def line_at(offset: int) -> bytes:
        return table[table.rfind(b"\n", 0, offset) + 1 : table.find(b"\n", offset)]

    line = line_at(bisect_left(range(len(table) - 1), wanted, key=line_at))
    return Listing(int(line[len(wanted) :]) if line.startswith(wanted) else 0)


@lru_cache(maxsize=256)
def randomness(label: str) -> float:
    """From 0 for a name that people might choose to 1 for letters drawn by lot."""
    costs = [_data("letters.bin")[index] for index in letter_triples(label[:63])]
    if len(costs) < _LEAST_LETTERS or label.startswith("xn--"):
        return 0.0
    bits = sum(costs) / COST_STEPS_PER_BIT - len(costs) * math.log2(26)
    return min(1.0, max(0.0, (bits - _ORDINARY_BITS) / (_RANDOM_BITS - _ORDINARY_BITS)))


def letter_triples(label: str) -> Iterator[int]:
    """Each letter with the two before it, as a place in `letters.bin`."""
    size = len(ALPHABET)
    for word in re.findall("[a-z]+", label):
        index = 0
        for letter in word:
            index = index % size**2 * size + ALPHABET.index(letter)
            yield index


@cache
def _data(name: str) -> bytes:
    return (DATA / name).read_bytes()

"""The shipped table of domains: its format, a look-up in it, and how it is written.

The file is read a few bytes at a time, so it costs no memory and no time to load. It holds:

1. the cost of each letter after two others, a byte each;
2. where each bucket's records begin, and where the last one's end;
3. a record for each domain: three bytes of its hash, and a byte of `Listing` bits.

Two more bytes of the hash choose the bucket. One unlisted name in a million passes for listed.
"""

import enum
import os
import struct
from collections.abc import Mapping
from hashlib import blake2b
from itertools import accumulate
from pathlib import Path

ALPHABET = ".abcdefghijklmnopqrstuvwxyz"
_INDEX_START = len(ALPHABET) ** 3
_BUCKETS = 2**16
_BOUND = struct.Struct("<I")
_RECORD = struct.Struct("3sB")
_RECORDS_START = _INDEX_START + (_BUCKETS + 1) * _BOUND.size


class Listing(enum.IntEnum):
    """The bit of each list that a domain may be on."""

    POPULAR = 1
    """It has one of the million most visited sites."""
    WELL_KNOWN = 2
    """It has several of them, or is among the 10,000 most linked to."""
    FREE_MAIL = 4
    SUBDOMAIN_HOST = 8
    FILE_HOST = 16
    SHORTENER = 32
    SERVICE = 64
    DOCUMENT_HOST = 128


class Table:
    """An open table."""

    def __init__(self, path: Path) -> None:
        self._file = os.open(path, os.O_RDONLY)
        self.letter_costs = os.pread(self._file, _INDEX_START, 0)

    def listing(self, domain: str) -> int:
        bucket, mark = _hashed(domain)
        bounds = os.pread(self._file, 2 * _BOUND.size, _INDEX_START + bucket * _BOUND.size)
        (start,), (end,) = _BOUND.iter_unpack(bounds)
        records = dict(_RECORD.iter_unpack(os.pread(self._file, end - start, start)))
        return int(records.get(mark, 0))


def write_table(path: Path, listings: Mapping[str, int], letter_costs: bytes) -> None:
    buckets = [bytearray() for _ in range(_BUCKETS)]
    for domain, listing in sorted(listings.items()):
        bucket, mark = _hashed(domain)
        buckets[bucket] += _RECORD.pack(mark, listing)
    bounds = accumulate(map(len, buckets), initial=_RECORDS_START)
    path.write_bytes(b"".join([letter_costs, *map(_BOUND.pack, bounds), *buckets]))


def _hashed(domain: str) -> tuple[int, bytes]:
    digest = blake2b(domain.encode(errors="replace"), digest_size=5).digest()
    return int.from_bytes(digest[:2]), digest[2:]

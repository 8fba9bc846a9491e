"""Rebuilds `domains.tsv` and `letters.bin`: python -m junkd.models.world.build LISTS

LISTS is a checkout of github.com/sublime-security/static-files.
"""

import math
import re
import sys
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from junkd.models.mail.domains import canonical_domain
from junkd.models.world.reputation import (
    ALPHABET,
    COST_STEPS_PER_BIT,
    DATA,
    Listing,
    letter_triples,
)

# These belong to nobody (RFC 2606), though the lists have them.
_RESERVED = re.compile(r"example\.(?:com|net|org)")
# No one odd letter makes a name random.
_MOST_BITS = 10
_SOURCES = {
    "tranco_top_50k.csv": Listing.WELL_KNOWN,
    "free_email_providers.txt": Listing.FREE_MAIL,
    "free_subdomain_hosts.txt": Listing.SUBDOMAIN_HOST,
    "free_file_hosts.txt": Listing.FILE_HOST,
    "url_shorteners.txt": Listing.SHORTENER,
}


def build(lists: Path, target: Path) -> None:
    listings: dict[str, Listing] = defaultdict(lambda: Listing.NONE)
    for source, listing in _SOURCES.items():
        for line in (lists / source).read_text(encoding="utf-8-sig").split():
            domain = canonical_domain(line.rpartition(",")[2])
            if "." in domain and "/" not in domain and not _RESERVED.fullmatch(domain):
                listings[domain] |= listing
    additions = tomllib.loads((DATA / "additions.toml").read_text(encoding="utf-8"))
    for key, domains in additions.items():
        for domain in domains.split():
            listings[domain] |= Listing[key.upper()]
    rows = sorted(f"{domain}\t{listing.value}\n".encode() for domain, listing in listings.items())
    (target / "domains.tsv").write_bytes(b"".join(rows))
    names = {name.split(".")[0] for name, on in listings.items() if Listing.WELL_KNOWN in on}
    (target / "letters.bin").write_bytes(_letter_costs(names))


def _letter_costs(names: Iterable[str]) -> bytes:
    """−log₂ P(letter | the two before it), smoothed towards P(letter | the one before it)."""
    size = len(ALPHABET)
    triples = [index for name in names for index in letter_triples(name)]
    chances = [1 / size]
    for order in 1, 2, 3:
        runs = Counter(index % size**order for index in triples)
        contexts = Counter(run // size for run in runs.elements())
        chances = [
            (runs[run] + size * chances[run % len(chances)]) / (contexts[run // size] + size)
            for run in range(size**order)
        ]
    bits = [min(-math.log2(chance), _MOST_BITS) for chance in chances]
    return bytes(round(COST_STEPS_PER_BIT * cost) for cost in bits)


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_dir():
        sys.exit(__doc__)
    build(Path(sys.argv[1]), DATA)

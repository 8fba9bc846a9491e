"""Names and domains that pose as a well-known company's."""

import contextlib
import re
import tomllib
from collections.abc import Iterable
from functools import cache, lru_cache

from junkd.models.mail.domains import owner
from junkd.models.mail.normalise import plain
from junkd.models.world.reputation import DATA, FAMOUS, sender_kind
from junkd.models.world.wording import words

_LONGEST_NAME = 6
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ODD_LETTER = re.compile(r"[01I](?<=[A-Za-z][01]|[a-z]I)")
_ODD_WORD = re.compile(r"\b(?=\w{0,15}(?:[A-Za-z][01]|[a-z]I))[A-Za-z01]{6,16}\b")
# Characters that pass for one another in an address bar.
_SHAPES = str.maketrans("01i35", "olles", "-")
_FALSE_OWNER = re.compile(r"(?<![a-z])([a-z]++)\.com[.-](?=.*\.)")


def brands_named(text: str) -> set[str]:
    return _runs(_words(text)) & listed("distinct")


def brand_posed_as(name: str) -> str | None:
    """The brand in a sender's name that says nothing else, such as "Apple Support"."""
    found = _words(name)
    for start, end in _spans(len(found)):
        brand, rest = "".join(found[start:end]), found[:start] + found[end:]
        is_brand = brand in listed("distinct") or (rest and brand in listed("ambiguous"))
        if is_brand and listed("office_words").issuperset(rest):
            return brand
    return None


def names_other_site(name: str, host: str, link_hosts: Iterable[str]) -> bool:
    """Whether a sender's name is a popular site's, and neither its domain nor a link bears it."""
    label = "".join(word for word in _words(name) if word not in listed("office_words"))
    if len(label) < 3 or name_fits(name, host) or label in " ".join(link_hosts).replace("-", ""):
        return False
    endings = "com", owner(host).partition(".")[2]
    return any(sender_kind(f"{label}.{ending}") in FAMOUS for ending in endings)


def name_fits(name: str, address: str) -> bool:
    """Whether a word of the sender's name, or its initials, can be found in some of the address."""
    found = [word for word in _words(name) if word not in listed("office_words")]
    letters = "".join(words(address))
    initials = "".join(word[0] for word in _words(name))
    pieces = [*found, *(word[:5] for word in found), initials, initials[:3]]
    return any(len(piece) > 2 and piece in letters for piece in pieces) or initials == letters


def signed_as(label: str, text: str) -> bool:
    """Whether a domain's name is short for a name in the text: `cstlpwr`, "Coastal Power"."""
    label = label.replace("-", "")
    if len(label) < 3 or not label[0].isalpha():
        return False
    names = _proper_names(label[0].upper()).findall(text)
    return any(_is_short_for(label, name.lower()) for name in names)


def is_office(name: str) -> bool:
    """Whether a sender's name is a department's and nothing more, such as "Security Team"."""
    found = _words(name)
    return len(found) > 1 and listed("office_words").issuperset(found)


def is_home_of(brand: str, host: str) -> bool:
    """Brands hold their name under many countries' endings, which the lists do not all have."""
    label, _, ending = owner(host).partition(".")
    national = len(ending.rpartition(".")[2]) == 2 or ending in ("com", "gov")
    national &= ending not in listed("open_endings")
    return label.replace("-", "") == brand and national and not has_cheap_ending(host)


@lru_cache(maxsize=256)
def imitates_brand(host: str) -> bool:
    """Whether a host is like `paypa1.com`, `paypal-help.net` or `paypal.com.example.org`.

    A brand within other words does not count: `amazonia-tours.com`, `sparkasse-bonn.de`.
    """
    if not listed("distinct").isdisjoint(_FALSE_OWNER.findall(host)):
        return True
    label = owner(host).partition(".")[0]
    name = label.replace("-", "")
    if name in listed("distinct"):
        return not is_home_of(name, host)
    with contextlib.suppress(UnicodeError):
        name = plain(label.encode("ascii").decode("idna"))
    return bool(brand_posed_as(label) or _brand_among_office_words().fullmatch(_shape(name)[:63]))


def misspells_brand(text: str) -> bool:
    """Whether a brand is written so that a search misses it, as in "N0RT0N" or "PayPaI"."""
    if not _ODD_LETTER.search(text):
        return False
    names, shapes = _names_and_shapes()
    odd = {word.lower() for word in _ODD_WORD.findall(text)}
    return not shapes.isdisjoint(map(_shape, odd - names))


def has_cheap_ending(host: str) -> bool:
    labels = host.split(".")
    return not listed("cheap_endings").isdisjoint([labels[-1], ".".join(labels[-2:])])


@cache
def listed(key: str) -> frozenset[str]:
    lists = tomllib.loads((DATA / "brands.toml").read_text(encoding="utf-8"))
    return frozenset(plain(lists[key]).replace("-", "").split())


@cache
def _names_and_shapes() -> tuple[frozenset[str], frozenset[str]]:
    names = listed("distinct") | listed("ambiguous")
    return names, frozenset(map(_shape, names))


@lru_cache(maxsize=32)
def _proper_names(initial: str) -> re.Pattern[str]:
    return re.compile(rf"{initial}(?<!\w.)\w{{0,20}}(?: (?:& )?[A-Z]\w{{1,20}}){{0,3}}")


def _is_short_for(label: str, name: str) -> bool:
    letters = iter(name)
    return all(letter in letters for letter in label)


@lru_cache(maxsize=4)  # A sender's name is asked about several times.
def _words(text: str) -> list[str]:
    return words(_CAMEL_HUMP.sub(" ", text[:200]))


def _spans(count: int) -> list[tuple[int, int]]:
    return [(i, j) for i in range(count) for j in range(i + 1, min(count, i + _LONGEST_NAME) + 1)]


def _runs(found: list[str]) -> set[str]:
    """The runs of words that begin as a brand's name does."""
    starts = [start for start, word in enumerate(found) if word in _beginnings()]
    return {"".join(found[at : at + 1 + more]) for at in starts for more in range(_LONGEST_NAME)}


@cache
def _beginnings() -> frozenset[str]:
    return frozenset(name[: end + 1] for name in listed("distinct") for end in range(len(name)))


def _shape(label: str) -> str:
    return label.translate(_SHAPES).replace("rn", "m").replace("vv", "w")


@cache
def _brand_among_office_words() -> re.Pattern[str]:
    office = "|".join(map(_shape, listed("office_words")))
    # A shorter name joins other words by chance.
    brand = "|".join(_shape(name) for name in listed("distinct") if len(name) >= 5)
    return re.compile(f"(?:{office}){{0,2}}(?:{brand})(?:{office}){{0,3}}")

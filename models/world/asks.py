"""What a message asks of its reader, other than a click. Numbers need no language."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice

from junkd.models.mail.extract import URL
from junkd.models.world.parties import Parties
from junkd.models.world.reputation import FAMOUS, DomainKind

_CURRENCY = r"(?:[$€£¥₹₽]|\b(?:usd|eur|gbp|chf|cad|aud)\b)"
_UNIT = r"(?:[$€£₽円元万원]|(?:usd|euro?s?|gbp|chf|kr|zł|kč|btc|eth)\b|d[oó]l[l]?a)"
_PRICE = re.compile(rf"{_CURRENCY} ?\d|\d ?{_UNIT}")
_MILLION = r"(?:mil+[ijhy][oóöõa]|млн|мил+ион)"
_LARGE = re.compile(r"00[,. ]000|mil|млн|мил|[0-9] ?m\b")
_FORTUNE = re.compile(
    rf"{_CURRENCY} ?\d{{1,3}}(?:(?:[,. ]\d{{3}}){{2}}|(?:[.,]\d+)? ?(?:m\b|{_MILLION}))"
    rf"|\d(?:[,. ]000[,. ]000|[,. ]\d00[,. ]000)(?:[,.]00)? ?{_UNIT}"
    rf"|{_MILLION}\w* (?:\w+[ -]){{0,2}}{_UNIT}"
)
_TELEPHONE = re.compile(
    r"(?<![\w/#.-])(?:(?:\+?1\W{0,3})?\d{3}\W{1,4}\d{3}\W{1,4}\d{4}"
    r"|[+0]\d(?:[ ()-]{0,2}\d){7,12})\b"
)
_TOLL_FREE = re.compile(r"1?8(?:00|33|44|55|66|77|88)\d{7}|(?:0|[2-9]\d0?)(?:80[058]|120)\d+")
_REFERENCE = re.compile(r"\d{4}(?<!20[23]\d)")
_LONG_WORD = re.compile(r"(?:^|[\s:：（(])([A-Za-z0-9]{26,95})(?![A-Za-z0-9/+=@_-])")
# Bitcoin, Litecoin, Tron, Ethereum and Monero. Base 58 mixes both cases and digits.
_WALLET = re.compile(
    r"(?:bc|ltc)1[a-z\d]{25,60}|0x[\da-fA-F]{40}"
    r"|(?=.+[a-z])(?=.+[A-Z])(?=.+\d)(?:[13LMT][^\W0OIl_]{32,33}|[48][^\W0OIl_]{94})",
    re.ASCII,
)
_CODE = re.compile(r"(?<![a-z])qr(?:code|(?![a-z]))|二[维維]码|二[维維]碼|二次元コード")
_SCAN = re.compile(r"s[ck]an|esca[nñ]e|[ck][aá]m[ae]ra|okut|скан|камер|[扫掃]|スキャン|読み取|스캔")
# These scams are short, so that the reader does the one thing asked.
_SHORT_CHARS = 1500
# A signature gives a number after a word or two, and a request in a sentence, which may wrap.
_SENTENCE = re.compile(r"(?:.{21}|.{50}[^.!?\n]\n.*)\Z")


def asks(parties: Parties, found: Mapping[str, float]) -> Iterator[tuple[str, float]]:
    """`found` has the signals of the sender and of the wording."""
    text = f"{parties.subject}\n{parties.text}".lower()
    obscure = parties.kind not in FAMOUS
    # News and appeals speak of millions too, but they have a site.
    has_site = found.get("links_to_sender") or found.get("tracked_links") or len(parties.links) > 3
    if not (has_site or found.get("in_thread")):
        sums = (text[max(0, near.start() - 16) : near.end() + 32] for near in _LARGE.finditer(text))
        yield "large_sum", any(map(_FORTUNE.search, sums))
    yield "number_to_call", _number_to_call(parties, found, text)
    if any(map(_WALLET.fullmatch, _LONG_WORD.findall(parties.text))):
        yield "wallet_address", 1 if _PRICE.search(text) or parties.from_own_domain else 0.6
    if obscure and len(text) < _SHORT_CHARS and _CODE.search(text):
        yield "code_to_scan", _code_to_scan(parties, found, text)


def _number_to_call(parties: Parties, found: Mapping[str, float], text: str) -> float:
    """A charge and a number to ring about it, from someone with no site to show.

    A friend or a plumber writes of a price and a number too, so each mark counts for a part.
    """
    disputed = found.get("false_bill", 0)
    has_site = bool(parties.links) and not (found.get("addressed_to_stranger") or disputed > 0.3)
    if has_site or found.get("in_thread") or not _PRICE.search(text):
        return 0
    text = URL.sub("", text)
    numbers = [*islice(_TELEPHONE.finditer(text), 3)]
    if not numbers:
        return 0
    marks = (
        0.35 * any(_SENTENCE.search(text[: number.start()][-100:]) for number in numbers)
        + 0.3 * any(_TOLL_FREE.fullmatch(re.sub(r"\D", "", number[0])) for number in numbers)
        + 0.2 * bool(_REFERENCE.search(parties.subject))
        + 0.25 * bool(disputed)
    )
    return min(1, marks) * (1 if parties.kind is DomainKind.FREE_MAIL else 0.6)


def _code_to_scan(parties: Parties, found: Mapping[str, float], text: str) -> float:
    """A picture in place of a link. A ticket's code is shown, and a firm's comes in its name."""
    kinds = [part.content_type for part in parties.message.parts]
    pictured = parties.message.images or any(kind.startswith("image/") for kind in kinds)
    if not _SCAN.search(text) or len(parties.foreign_links) < len(parties.links):
        return 0
    if not pictured:
        return 0.35 * ("application/pdf" in kinds)
    if any(map(found.get, ("office_as_name", "unrelated_name", "brand_as_name"))):
        return 1
    return 0.4 if parties.kind is DomainKind.FREE_MAIL else 0.6

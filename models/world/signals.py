"""Measures a message against what is known of mail in general."""

import re
from collections.abc import Iterator

from junkd.models.mail.authentication import Authentication, authentication
from junkd.models.mail.disguises import alternatives_disagree, hidden_words
from junkd.models.mail.domains import address_host, owner, url_host
from junkd.models.mail.extract import URL, Extract
from junkd.models.mail.headers import untagged_subject
from junkd.models.mail.normalise import mixes_scripts
from junkd.models.world import brands
from junkd.models.world.reputation import DomainKind, is_shared, link_kind, randomness, sender_kind
from junkd.models.world.wording import phrases_in

_READ_CHARS = 4000
_READ_LINKS = 40
_FEW_WORDS_CHARS = 100
# More than a line of preview text has.
_PADDING_WORDS = 32
# By the number of a scam's stock phrases: one is common in honest mail, and four are not.
_STRENGTHS = (0.15, 0.45, 0.75, 1.0)
# These themes are a manner, which one phrase shows as well as many.
_ONE_PHRASE_THEMES = ("pressure", "nameless_greeting")
# These themes want a click.
_LURES = ("account_threat", "mailbox_notice", "parcel_fee", "prize")
_HONEST_LINKS = ("links_to_sender", "well_known_links", "tracked_links")
_DOUBTS = (
    "machine_made_sender",
    "cheap_sender_domain",
    "look_alike_sender",
    "brand_as_name",
    "reply_to_free_mail",
)
_HARMLESS = (DomainKind.WELL_KNOWN, DomainKind.SERVICE)

_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)+")
_GREETED = re.compile(r"\b(?:dear|hello|hi|attention)\W{1,3}([\w.+-]++@[\w.-]*\w)")
_MAIL_SERVER = re.compile(r"^\W*(?:mailer-daemon|post_?master)\b", re.IGNORECASE)
_ACADEMIC = re.compile(r"\.(?:edu|(?:edu|ac)\.\w\w)$")
# Well-known sites that forward to any address.
_REDIRECT = re.compile(
    r"https?://(?:www\.)?(?:google\.[a-z.]+/(?:url\?|amp/)|bing\.com/ck/|youtube\.com/redirect)"
)
# The folders of a web site that hold no pages, unless someone broke in.
_BACK_ROOM = re.compile(r"/(?:wp-includes|wp-content/(?:plugins|themes)|\.well-known)/")
_SHOWN_HOST = re.compile(r"(?:https?://|www\.)([\w.-]+)\S*", re.IGNORECASE)
_IP_ADDRESS = re.compile(r"(?!(?:10|127|192\.168)\.)[\d.]{7,}|0x[\da-f.x]+")
_TELEPHONE = re.compile(r"(?<!\d)\d{3}\W{1,3}\d{3}\W{1,3}\d{4}(?!\d)")
_FORTUNE = re.compile(
    r"(?:[$€£]|usd|eur|gbp) ?\d{1,3}(?:(?:[,.]\d{3}){2}|(?:[.,]\d+)? ?m(?:illion)?\b)"
)
_WALLET = re.compile(r"\b(?:bc1[a-z\d]{25,60}|[13][a-km-zA-HJ-NP-Z1-9]{25,34})\b")
# Mathematical and circled letters, and invisible characters inside a word.
_DISGUISE = re.compile(
    "[\U0001d400-\U0001d7ff\u24b6-\u24e9]|[a-zA-Z][\u200b-\u200f\u2060-\u2064\ufeff]++[a-zA-Z]"
)
_RISKY_FILE = re.compile(
    r"\.(?:s?html?|svg|exe|scr|bat|cmd|pif|js|vbs|hta|lnk|iso|img|jar|ace|arj|rar|docm|xlsm)$"
)

Measurements = Iterator[tuple[str, float]]


def signals(message: Extract) -> dict[str, float]:
    """The signals that a message shows, each above 0 and at most 1.

    What is merely missing is no signal, so mail that is old or has lost its headers is neutral.
    """
    checked = authentication(message)
    has_sender = bool(address_host(message.sender))
    found = dict(_sender(message, checked)) if has_sender else {}
    links = _link_kinds(message)
    # A bounce quotes the subject, links and words of some other message.
    if _is_bounce(message):
        # A false one has a button that leads to the sender's page.
        buttons = {url_host(link.url) for link in message.links} - {""}
        found["delivery_report"] = all(links.get(h) is DomainKind.WELL_KNOWN for h in buttons)
    else:
        text = message.shown_text[:_READ_CHARS]
        found.update(_addressing(message, checked, text))
        found.update(_links(message, links))
        found.update(_form(message, text))
        found.update(_wording(message, text))
        if has_sender:
            found.update(_claims(message, links))
            found.update(list(_agreement(message, found, has_links=bool(links))))
    return {name: float(value) for name, value in found.items() if value}


def _sender(message: Extract, checked: Authentication) -> Measurements:
    host = address_host(message.sender)
    kind, proven = sender_kind(host), bool(checked.proven_domain)
    well_known = kind is DomainKind.WELL_KNOWN
    if proven and well_known and not _hides_recipients(message):
        # A university has thousands of mailboxes, and some are always stolen.
        yield "well_known_sender", 0.5 if _ACADEMIC.search(host) else 1
    yield "proven_sender", proven
    # A discussion list alters what it passes on, which fails the author's checks.
    if not _is_discussion(message):
        yield "unproven_sender", bool(checked.results) and "pass" not in checked.results.values()
        yield "failed_authentication", checked.failed
        yield "forged_well_known_sender", well_known and checked.results.get("dmarc") == "fail"
    yield "free_mail_sender", kind is DomainKind.FREE_MAIL
    yield "shared_host_sender", kind is DomainKind.SHARED_HOST
    if kind in (DomainKind.UNKNOWN, DomainKind.SHARED_HOST):
        yield "machine_made_sender", max(map(randomness, host.split(".")[-5:]))
        yield "cheap_sender_domain", brands.has_cheap_ending(host)
        yield "look_alike_sender", brands.imitates_brand(host)
    if kind not in _HARMLESS:
        yield "machine_made_mailbox", randomness(re.split("[@+]", message.sender)[0])


def _claims(message: Extract, links: dict[str, DomainKind]) -> Measurements:
    """Whom the sender's name and the subject speak for."""
    host, name = address_host(message.sender), message.sender_name
    kind = sender_kind(host)
    if kind is DomainKind.WELL_KNOWN:
        return
    posed = brands.brand_posed_as(name)
    named = {posed} if posed else brands.brands_named(f"{name} {message.subject}")
    if any(brands.is_home_of(brand, host) for brand in named):
        return
    if posed:
        # Companies also write from little-known domains of their own, but link to their real sites.
        real = [
            h for h in links if links[h] is DomainKind.WELL_KNOWN and posed in h.replace("-", "")
        ]
        yield "brand_as_name", 1 - len(real) / max(len(links), 1)
    if _is_discussion(message):
        return
    yield "brand_mentioned", bool(named) and not posed
    office = not posed and brands.is_office(name)
    own = {owner(address_host(address)) for address in _recipients(message)}
    own = {domain for domain in own if not is_shared(domain)}
    if owner(host) in own:
        return
    yield "office_as_name", office
    if name and name.isascii() and not (posed or office) and kind is not DomainKind.SERVICE:
        yield "unrelated_name", not brands.name_fits(name, message.sender.rpartition(".")[0])
    yield "own_domain_as_name", any(domain in name.lower() for domain in own)


def _agreement(message: Extract, found: dict[str, float], has_links: bool) -> Measurements:
    """Whether proof, name and links point to one firm. A small shop's do, a phisher's do not."""
    home = owner(address_host(message.sender))
    honest_links = sum(found.get(name, 0) for name in _HONEST_LINKS)
    consistent = (
        found["proven_sender"]
        and sender_kind(home) in (DomainKind.UNKNOWN, DomainKind.POPULAR)
        and not any(map(found.get, _DOUBTS))
        and brands.name_fits(message.sender_name, home.partition(".")[0])
        and (honest_links >= 0.5 or not has_links)
    )
    yield "consistent_sender", consistent
    yield "orderly_newsletter", consistent and bool(message.header("list-unsubscribe"))
    if has_links and not _is_discussion(message):
        lure = min(1.0, 2 * max(found.get(theme, 0) for theme in _LURES))
        yield "lure_elsewhere", lure * max(0.0, 1 - honest_links)


def _addressing(message: Extract, checked: Authentication, text: str) -> Measurements:
    recipients, subject = _recipients(message), message.subject.lower()
    replying = bool(message.header("in-reply-to") or message.header("references"))
    yield "in_thread", replying and subject.startswith(("re:", "aw:", "sv:"))
    yield "hidden_recipients", _hides_recipients(message)
    if _is_discussion(message):
        return
    yield "forged_own_address", message.sender in recipients and checked.failed
    # A calendar invitation puts the address in brackets.
    shown = _ADDRESS.findall(re.sub(r"\(\S{1,254}\)$", "", subject))
    shown += _GREETED.findall(text[:500].lower())
    yield "address_as_name", any(address in recipients for address in shown)
    reply_to = _ADDRESS.findall(message.header("reply-to").lower())
    if message.sender and reply_to and message.sender not in reply_to:
        host, home = address_host(reply_to[-1]), address_host(message.sender)
        # A mailing service, or the form on one's own site, writes on someone's behalf.
        own_site = not is_shared(home) and owner(home) in map(owner, map(address_host, recipients))
        on_behalf = (
            own_site or sender_kind(home) is DomainKind.SERVICE or reply_to[-1] in recipients
        )
        if sender_kind(host) is DomainKind.FREE_MAIL and not on_behalf:
            yield "reply_to_free_mail", True
        else:
            yield "reply_to_elsewhere", owner(host) != owner(home)


def _link_kinds(message: Extract) -> dict[str, DomainKind]:
    kinds: dict[str, DomainKind] = {}
    for url in message.urls[:_READ_LINKS]:
        if "." in (host := url_host(url)) and host not in kinds:
            kinds[host] = DomainKind.SHORTENER if _REDIRECT.match(url) else link_kind(host)
    return kinds


def _links(message: Extract, kinds: dict[str, DomainKind]) -> Measurements:
    """Mostly shares of the hosts, so that a link in a footer neither clears nor condemns."""
    if not kinds:
        return
    # The sender's own domain counts against it only once, as the sender.
    home = owner(address_host(message.sender))
    foreign = {host: kind for host, kind in kinds.items() if owner(host) != home}
    yield "links_to_sender", (len(kinds) - len(foreign)) / len(kinds)
    yield "well_known_links", [*kinds.values()].count(DomainKind.WELL_KNOWN) / len(kinds)
    yield "tracked_links", [*foreign.values()].count(DomainKind.SERVICE) / len(kinds)
    yield "shared_host_links", [*foreign.values()].count(DomainKind.SHARED_HOST) / len(kinds)
    yield "document_links", [*foreign.values()].count(DomainKind.DOCUMENT_HOST) / len(kinds)
    yield "shortened_links", [*foreign.values()].count(DomainKind.SHORTENER) / len(kinds)
    unknown = [host for host, kind in foreign.items() if kind is DomainKind.UNKNOWN]
    yield "numeric_link", any(map(_IP_ADDRESS.fullmatch, unknown))
    yield "look_alike_link", any(map(brands.imitates_brand, unknown))
    yield "cheap_link_domains", sum(map(brands.has_cheap_ending, unknown)) / len(kinds)
    names = [owner(host).partition(".")[0] for host in unknown]
    yield "machine_made_links", sum(map(randomness, names)) / len(kinds)
    yield "hijacked_site_link", any(_BACK_ROOM.search(link.url) for link in message.links)
    strange = {host for host, kind in foreign.items() if kind not in _HARMLESS}
    shown = [link.text for link in message.links if url_host(link.url) in strange]
    yield "misleading_link", any(map(_is_well_known_address, shown))


def _is_well_known_address(text: str) -> bool:
    shown = _SHOWN_HOST.fullmatch(text)
    return shown is not None and link_kind(shown[1].lower()) is DomainKind.WELL_KNOWN


def _form(message: Extract, text: str) -> Measurements:
    subject = untagged_subject(message)
    heading = f"{message.sender_name} {subject}"
    yield "disguised_letters", mixes_scripts(heading) or bool(_DISGUISE.search(heading))
    yield "misspelt_brand", brands.misspells_brand(f"{heading} {text[:1000]}")
    yield "hidden_padding", hidden_words(message) >= _PADDING_WORDS
    yield "decoy_alternative", alternatives_disagree(message)
    yield "shouting", subject.isupper() and sum(map(str.isupper, subject)) >= 10
    yield "risky_attachment", any(_RISKY_FILE.search(p.filename.lower()) for p in message.parts)
    # A person who sends just a link pastes its address.
    linked = any(url_host(link.url) for link in message.links)
    yield "only_a_link", linked and len(text) < _FEW_WORDS_CHARS and not URL.search(text)


def _wording(message: Extract, text: str) -> Measurements:
    text = f"{untagged_subject(message)}. {text}"
    themes = phrases_in(text)
    for theme, phrases in themes.items():
        strengths = (1.0,) if theme in _ONE_PHRASE_THEMES else _STRENGTHS
        yield theme, strengths[min(len(phrases), len(strengths)) - 1]
    yield "large_sum", "advance_fee" in themes and bool(_FORTUNE.search(text.lower()))
    yield "wallet_address", "extortion" in themes and bool(_WALLET.search(text))
    yield "number_to_call", len(themes.get("false_bill", ())) > 1 and bool(_TELEPHONE.search(text))


def _recipients(message: Extract) -> list[str]:
    named = " ".join(map(message.header, ("delivered-to", "x-original-to", "to")))
    return _ADDRESS.findall(named.lower())[:10]


def _hides_recipients(message: Extract) -> bool:
    return "undisclosed" in message.header("to").lower()


def _is_discussion(message: Extract) -> bool:
    """A discussion list rewrites Reply-To, and may put its own name in From."""
    return bool(message.header("list-post") or message.header("mailing-list"))


def _is_bounce(message: Extract) -> bool:
    from_server = bool(_MAIL_SERVER.search(message.sender or message.header("from")))
    reports = any(part.content_type.endswith("delivery-status") for part in message.parts)
    return reports or (from_server and not message.links)

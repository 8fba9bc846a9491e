"""Measures a message against what is known of mail in general."""

import re
from collections.abc import Iterator

from junkd.models.mail.disguises import alternatives_disagree, hidden_words
from junkd.models.mail.domains import address_host, owner, url_host
from junkd.models.mail.extract import URL, Extract
from junkd.models.mail.normalise import mixes_scripts
from junkd.models.world import brands
from junkd.models.world.asks import asks
from junkd.models.world.excuses import excuses
from junkd.models.world.parties import Parties, addresses_in
from junkd.models.world.reputation import (
    FAMOUS,
    HARMLESS,
    DomainKind,
    link_kind,
    randomness,
    sender_kind,
)
from junkd.models.world.wording import phrases_in

_FEW_WORDS_CHARS = 100
# More than a line of preview text has.
_PADDING_WORDS = 32
# By the number of a scam's stock phrases: one is common in honest mail, and four are not.
_STRENGTHS = (0.15, 0.45, 0.75, 1.0)
# These themes are a manner, which one phrase shows as well as many.
_ONE_PHRASE_THEMES = ("pressure", "nameless_greeting")
# These themes want a click.
_LURES = ("account_threat", "mailbox_notice", "parcel_fee", "prize")

_GREETED = re.compile(r"\b(?:dear|hello|hi|attention)\W{1,3}([\w.+-]++@[\w.-]*\w)")
# No person has such a mailbox, but a list that sends a false invoice on to its victims does.
_NOBODY = re.compile(r"(?:do.?)?not?.?reply|(?:billing|invoice|order|payment|receipt)[a-z_.-]*\d")
_MAIL_SERVER = re.compile(r"^\W*(?:mailer-daemon|post_?master)\b", re.IGNORECASE)
# The folders of a web site that hold no pages, unless someone broke in.
_BACK_ROOM = re.compile(r"/(?:wp-includes|wp-content/(?:plugins|themes)|\.well-known)/")
_SHOWN_HOST = re.compile(r"(?:https?://|www\.)([\w.-]+)\S*", re.IGNORECASE)
_IP_ADDRESS = re.compile(
    r"(?!(?:10|127|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.)[\d.]{7,}|0x[\da-f.x]+"
)
# Mathematical and circled letters, and invisible characters inside a word.
_DISGUISE = re.compile(
    "[\U0001d400-\U0001d7ff\u24b6-\u24e9]|[a-zA-Z][\u200b-\u200f\u2060-\u2064\ufeff]++[a-zA-Z]"
)
_OTHER_ALPHABET = re.compile("[\u0370-\u1dff]")
_RISKY_FILE = re.compile(
    r"\.(?:s?html?|svg|exe|scr|bat|cmd|pif|js|vbs|hta|lnk|iso|img|jar|ace|arj|rar|docm|xlsm)$"
)

Measurements = Iterator[tuple[str, float]]


def signals(message: Extract) -> dict[str, float]:
    """The signals that a message shows, each above 0 and at most 1.

    What is merely missing is no signal, so mail that is old or has lost its headers is neutral.
    """
    parties = Parties(message)
    found = dict(_sender(parties)) if parties.host else {}
    # A bounce quotes the subject, links and words of some other message.
    if is_bounce(message):
        # A false one has a button that leads to the sender's page.
        buttons = {url_host(link.url) for link in message.links} - {""}
        found["delivery_report"] = all(parties.links.get(host) in FAMOUS for host in buttons)
    else:
        for measure in _addressing, _links, _form, _wording:
            found.update(measure(parties))
        lure = min(1.0, 2 * max(found.get(theme, 0) for theme in _LURES))
        found["lure_elsewhere"] = 0 if parties.list_header else lure * (1 - parties.honest_links)
        if parties.host:
            found.update(_claims(parties))
        found |= dict(asks(parties, found))
    if parties.host:
        found |= dict(excuses(parties, found))
    return {name: float(value) for name, value in found.items() if value}


def _sender(parties: Parties) -> Measurements:
    host, kind, checked = parties.host, parties.kind, parties.checked
    yield "proven_sender", parties.proven
    # A list or a forwarder alters what it passes on, which fails the author's checks.
    if not (parties.list_header or checked.forwarder or checked.local):
        unproven = bool(checked.results) and "pass" not in checked.results.values()
        disowned = checked.results.get("dmarc") == "fail"
        # A signature in another's name is no sign: mailing services give small firms those.
        yield "unproven_sender", unproven and "unaligned" not in checked.results.values()
        yield "failed_authentication", checked.failed
        yield "forged_well_known_sender", kind is DomainKind.WELL_KNOWN and disowned
        own_address = parties.message.sender in parties.own
        yield "forged_own_address", own_address and (unproven or checked.failed)
    yield "free_mail_sender", kind is DomainKind.FREE_MAIL
    if parties.from_own_domain:  # Whatever the user's domain looks like, it is no throwaway.
        return
    yield "shared_host_sender", kind is DomainKind.SHARED_HOST
    if kind in (DomainKind.UNKNOWN, DomainKind.SHARED_HOST):
        yield "machine_made_sender", _random(host)
        yield "cheap_sender_domain", brands.has_cheap_ending(host)
        yield "look_alike_sender", brands.imitates_brand(host)
    if kind not in HARMLESS:
        yield "machine_made_mailbox", randomness(re.split("[@+]", parties.message.sender)[0])


def _claims(parties: Parties) -> Measurements:
    """Whom the sender's name and the subject speak for."""
    message, name = parties.message, parties.message.sender_name
    if parties.kind is DomainKind.WELL_KNOWN:
        return
    posed = brands.brand_posed_as(name)
    named = {posed} if posed else brands.brands_named(f"{name} {message.subject}")
    if any(brands.is_home_of(brand, parties.host) for brand in named):
        return
    if posed:
        yield "brand_as_name", _imposture(parties, posed)
    if parties.list_header:
        return
    yield "brand_mentioned", bool(named) and not posed
    if parties.home in parties.own_domains:
        return
    office = not posed and brands.is_office(name)
    yield "office_as_name", office
    if name and name.isascii() and not (posed or office) and parties.kind is not DomainKind.SERVICE:
        yield "unrelated_name", not brands.name_fits(name, message.sender.rpartition(".")[0])
    if parties.kind is DomainKind.UNKNOWN and parties.has_buttons:
        yield "site_as_name", brands.names_other_site(name, parties.host, parties.links)
        if not any(kind in HARMLESS for kind in parties.links.values()):
            yield "obscure_throughout", not (parties.named_as_domain or parties.from_own_site)
    own_name = any(domain in name.lower() for domain in parties.own_domains)
    yield "own_domain_as_name", own_name and not parties.from_own_site


def _imposture(parties: Parties, brand: str) -> float:
    """A company also writes from lesser domains, but links to its real sites or bears its name."""
    real = [h for h, k in parties.links.items() if k in FAMOUS and brand in h.replace("-", "")]
    bears_name = brand in parties.home.replace("-", "")
    sister = (
        bears_name
        and not brands.has_cheap_ending(parties.host)
        and (parties.proven or parties.checked.forwarder)
        and (parties.kind is DomainKind.POPULAR or not brands.imitates_brand(parties.host))
        and all(kind in HARMLESS for kind in parties.foreign_links.values())
    )
    return (1 - len(real) / max(len(parties.links), 1)) * (0.4 if sister else 1)


def _addressing(parties: Parties) -> Measurements:
    message, subject = parties.message, parties.subject.lower()
    replying = bool(message.header("in-reply-to") or message.header("references"))
    yield "in_thread", replying and subject.startswith(("re:", "aw:", "sv:"))
    if parties.delivered and parties.host and {*parties.own}.isdisjoint(parties.addressed):
        yield "hidden_recipients", parties.addressed in ([], [message.sender])
        yield "addressed_to_stranger", parties.kind in FAMOUS and _is_for_stranger(parties)
    if "undisclosed" in message.header("to").lower():
        yield "hidden_recipients", True
    if message.sender and parties.reply_to and message.sender not in parties.reply_to:
        yield from _replies(parties, parties.reply_to[-1])
    if not parties.list_header and "@" in subject + parties.text[:500]:
        # A calendar invitation puts the address in brackets.
        shown = addresses_in(re.sub(r"\(\S{1,254}\)$", "", subject))
        shown += _GREETED.findall(parties.text[:500].lower())
        yield "address_as_name", not {*parties.own, *parties.addressed}.isdisjoint(shown)


def _is_for_stranger(parties: Parties) -> bool:
    """A user's old address forwards mail too, but it is not a throwaway one."""
    if parties.list_header or len(parties.addressed) != 1:
        return False
    kind = sender_kind(host := address_host(parties.addressed[0]))
    odd = (
        brands.has_cheap_ending(host) or _random(host) > 0.5 or _NOBODY.match(parties.addressed[0])
    )
    return kind is DomainKind.SHARED_HOST or (bool(odd) and kind is DomainKind.UNKNOWN)


def _random(host: str) -> float:
    return max(map(randomness, host.split(".")[-5:]))


def _replies(parties: Parties, address: str) -> Measurements:
    # A list takes the replies itself, or writes in its own name and sends them to the author.
    listed = parties.list_header.lower()
    if f"{address.partition('@')[0]}@" in listed or parties.message.sender in listed:
        return
    host = address_host(address)
    on_behalf = (
        parties.kind is DomainKind.SERVICE
        or parties.home in parties.own_domains
        or address in parties.own + parties.addressed
        or parties.from_own_site
    )
    if sender_kind(host) is DomainKind.FREE_MAIL and not on_behalf:
        # Shops and booking sites pass on messages between their customers.
        relayed = parties.kind in FAMOUS and len(parties.foreign_links) < len(parties.links)
        yield "reply_to_elsewhere" if relayed else "reply_to_free_mail", True
    else:
        yield "reply_to_elsewhere", owner(host) != parties.home


def _links(parties: Parties) -> Measurements:
    """Mostly shares of the hosts, so that a link in a footer neither clears nor condemns."""
    if not (count := len(parties.links)):
        return
    # The sender's own domain counts against it only once, as the sender, and the user's never.
    own = parties.own_domains
    foreign = {host: kind for host, kind in parties.foreign_links.items() if owner(host) not in own}
    everywhere, elsewhere = [*parties.links.values()], [*foreign.values()]
    yield "links_to_sender", 1 - len(parties.foreign_links) / count
    fame = everywhere.count(DomainKind.WELL_KNOWN) + 0.7 * everywhere.count(DomainKind.POPULAR)
    yield "well_known_links", fame / count
    yield "tracked_links", elsewhere.count(DomainKind.SERVICE) / count
    yield "shared_host_links", elsewhere.count(DomainKind.SHARED_HOST) / count
    yield "document_links", elsewhere.count(DomainKind.DOCUMENT_HOST) / count
    yield "shortened_links", elsewhere.count(DomainKind.SHORTENER) / count
    unknown = [host for host, kind in foreign.items() if kind is DomainKind.UNKNOWN]
    yield "numeric_link", any(map(_IP_ADDRESS.fullmatch, unknown))
    yield "look_alike_link", any(map(brands.imitates_brand, unknown))
    yield "cheap_link_domains", sum(map(brands.has_cheap_ending, unknown)) / count
    names = [owner(host).partition(".")[0] for host in unknown]
    yield "machine_made_links", sum(map(randomness, names)) / count
    links = parties.message.links
    yield "hijacked_site_link", bool(_BACK_ROOM.search(" ".join(link.url for link in links)))
    if strange := {host for host, kind in foreign.items() if kind not in HARMLESS}:
        shown = [link for link in links if _is_well_known_address(link.text)]
        yield "misleading_link", any(url_host(link.url) in strange for link in shown)


def _is_well_known_address(text: str) -> bool:
    shown = _SHOWN_HOST.fullmatch(text)
    return shown is not None and link_kind(shown[1].lower()) is DomainKind.WELL_KNOWN


def _form(parties: Parties) -> Measurements:
    message, subject, text = parties.message, parties.subject, parties.text
    heading = f"{message.sender_name} {subject}"
    yield "disguised_letters", mixes_scripts(heading) or bool(_DISGUISE.search(heading))
    if not text.isascii() and (odd := _OTHER_ALPHABET.search(text)):
        yield "disguised_text", mixes_scripts(text[max(0, odd.start() - 20) :][:500])
    yield "misspelt_brand", brands.misspells_brand(f"{heading} {text[:1000]}")
    if len(message.hidden_text) > 3 * _PADDING_WORDS:
        yield "hidden_padding", hidden_words(message) >= _PADDING_WORDS
    yield "decoy_alternative", alternatives_disagree(message)
    yield "shouting", subject.isupper() and sum(map(str.isupper, subject)) >= 10
    files = [part.filename.lower() for part in message.parts if part.filename]
    yield "risky_attachment", any(map(_RISKY_FILE.search, files))
    # A person who sends just a link pastes its address.
    bare = len(text) < _FEW_WORDS_CHARS and not URL.search(text)
    yield "only_a_link", bare and parties.has_buttons


def _wording(parties: Parties) -> Measurements:
    for theme, phrases in phrases_in(f"{parties.subject}. {parties.text}").items():
        strengths = (1.0,) if theme in _ONE_PHRASE_THEMES else _STRENGTHS
        yield theme, strengths[min(len(phrases), len(strengths)) - 1]


def is_bounce(message: Extract) -> bool:
    from_server = bool(_MAIL_SERVER.search(message.sender or message.header("from")))
    reports = any(part.content_type.endswith("delivery-status") for part in message.parts)
    return reports or (from_server and not message.links)

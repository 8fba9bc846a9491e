"""Who a message is from, whom it is for, where replies go and where its links lead."""

import re
from functools import cached_property

from junkd.models.mail.authentication import authentication
from junkd.models.mail.domains import address_host, owner, url_host
from junkd.models.mail.extract import Extract
from junkd.models.mail.headers import untagged_subject
from junkd.models.world import brands
from junkd.models.world.reputation import HARMLESS, DomainKind, is_shared, link_kind, sender_kind

_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)+")
_DELIVERED_TO = (
    "delivered-to",
    "x-original-to",
    "envelope-to",
    "x-delivered-to",
    "original-recipient",
)
_RECEIVED_FOR = re.compile(r"for <([^\s<>@]++@[^\s<>]++)>")
_READ_CHARS = 4000
_READ_LINKS = 40
# Well-known sites that forward to any address.
_REDIRECT = re.compile(
    r"https?://(?:www\.)?(?:google\.[a-z.]+/(?:url\?|amp/)|bing\.com/ck/|youtube\.com/redirect)"
)
# A one-time link of a login service, which small firms rent under a name that nobody chose.
_SIGN_IN = re.compile(
    r"https://[^?]*(?:auth|login|sign-?in|verify|confirm|magic)[^?]*\?.*(?:token|code|ticket)\w*=",
    re.IGNORECASE,
)


def addresses_in(text: str) -> list[str]:
    return _ADDRESS.findall(text.lower())[:10] if "@" in text else []


class Parties:
    """What several signals need to know of a message, worked out once."""

    def __init__(self, message: Extract) -> None:
        self.message = message
        self.subject = untagged_subject(message)
        self.text = message.shown_text[:_READ_CHARS]

        self.host = address_host(message.sender)
        self.home = owner(self.host)
        self.kind = sender_kind(self.host)
        self.checked = authentication(message)
        self.proven = bool(self.checked.proven_domain)
        self.reply_to = self._addresses("reply-to")

        self.addressed = self._addresses("to", "cc")
        self.delivered = self._addresses(*_DELIVERED_TO)
        self.delivered += _RECEIVED_FOR.findall(message.header("received").lower())
        self.own = self.delivered or self._addresses("to")
        """The user's addresses. The sender writes To, so it counts only for want of better."""
        domains = {owner(address_host(address)) for address in self.own}
        self.own_domains = {domain for domain in domains if not is_shared(domain)}
        self.list_header = message.header("list-post") or message.header("mailing-list")
        """Empty, unless a discussion list passed the message on."""

        self.links: dict[str, DomainKind] = {}
        """By host."""
        for url in message.urls[:_READ_LINKS]:
            if "." in (host := url_host(url)) and host not in self.links:
                self.links[host] = self._link_kind(url, host)
        self.has_buttons = any(url_host(link.url) for link in message.links)
        """Whether it has links to click, and not only addresses in plain text."""
        self.all_links_read = len(message.urls) <= _READ_LINKS
        self.foreign_links = {h: kind for h, kind in self.links.items() if owner(h) != self.home}
        strange = sum(kind not in HARMLESS for kind in self.foreign_links.values())
        self.honest_links = 1 - strange / max(len(self.links), 1)
        """The share that lead to the sender, to a popular site or through a mailing service."""

    @property
    def from_own_domain(self) -> bool:
        return self.message.sender in self.own or self.home in self.own_domains

    @cached_property
    def from_own_site(self) -> bool:
        """A contact form names the user's site, comes from its web host and leads nowhere else."""
        for_visitor = self.reply_to and owner(address_host(self.reply_to[-1])) != self.home
        if not for_visitor or self.kind is DomainKind.FREE_MAIL or self.list_header:
            return False
        said = f"{self.message.sender_name} {self.subject} {self.text}".lower()
        named = any(said.count(domain) > said.count(f"@{domain}") for domain in self.own_domains)
        return named and self.own_domains.issuperset(map(owner, self.links))

    @cached_property
    def named_as_domain(self) -> bool:
        """Whether the sender goes by its domain's name, or is a department of that site."""
        name, label = self.message.sender_name, self.home.partition(".")[0]
        return (
            brands.name_fits(name, label)
            or (bool(self.links) and not self.foreign_links and brands.is_office(name))
            or brands.signed_as(label, self.text)
        )

    def _addresses(self, *headers: str) -> list[str]:
        return addresses_in(" ".join(map(self.message.header, headers)))

    def _link_kind(self, url: str, host: str) -> DomainKind:
        kind = DomainKind.SHORTENER if _REDIRECT.match(url) else link_kind(host)
        rented = self.proven and kind is DomainKind.SHARED_HOST and _SIGN_IN.match(url[:300])
        by_firm = rented and brands.name_fits(self.message.sender_name, self.home.partition(".")[0])
        return DomainKind.SERVICE if by_firm else kind

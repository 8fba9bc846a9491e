"""What speaks for a sender. These signals make the bad signs count for less."""

import re
from collections.abc import Iterator, Mapping

from junkd.models.mail.domains import url_host
from junkd.models.world.parties import Parties
from junkd.models.world.reputation import FAMOUS, DomainKind

# What a likely sender is worth, beside a proven one. Anyone can seal a message as a forwarder.
_PART_PROOF = 0.8
# A device's report is shorter than this, or says that a program wrote it.
_REPORT_CHARS = 1000
_DOUBTS = ("machine_made_sender", "cheap_sender_domain", "look_alike_sender", "brand_as_name")
_DEMANDS = ("wallet_address", "code_to_scan", "risky_attachment", "lure_elsewhere")
_ACADEMIC = re.compile(r"\.(?:edu|(?:edu|ac)\.\w\w)$")


def excuses(parties: Parties, found: Mapping[str, float]) -> Iterator[tuple[str, float]]:
    """`found` has all the other signals. A value of 0 takes one of those back."""
    kind, honest = parties.kind, parties.honest_links
    yield "own_machine", _is_own_machine(parties, found)
    # A good name is no excuse for a stolen mailbox, or for a real invoice that a stranger sends on.
    if found.get("reply_to_free_mail") or found.get("addressed_to_stranger"):
        yield "well_known_links", 0
        return
    proof = 1 if parties.proven else _PART_PROOF * _is_likely_sender(parties, found)
    if kind in FAMOUS and not found.get("hidden_recipients"):
        # A university has thousands of mailboxes, and some are always stolen.
        fame = proof * (0.5 if _ACADEMIC.search(parties.host) else 1)
        yield "well_known_sender", fame * (kind is DomainKind.WELL_KNOWN)
        yield "popular_sender", fame * honest * (kind is DomainKind.POPULAR)
    # A small shop's proof, name and links point to one firm. A phisher's do not.
    small = kind in (DomainKind.POPULAR, DomainKind.UNKNOWN)
    doubted = any(found.get(name, 0) >= 0.5 for name in _DOUBTS)
    if proof and small and not doubted and honest >= 0.5 and parties.named_as_domain:
        yield "consistent_sender", proof
        yield "orderly_newsletter", proof * bool(parties.message.header("list-unsubscribe"))
        yield "office_as_name", 0


def _is_likely_sender(parties: Parties, found: Mapping[str, float]) -> bool:
    """Whether a forwarder vouches for the sender, or a forger would have nothing to gain."""
    leads_home = found.get("links_to_sender") == 1 and parties.all_links_read
    diverts = any(map(found.get, (*_DEMANDS, "number_to_call", "reply_to_elsewhere")))
    worth_forging = parties.checked.failed or parties.kind in FAMOUS
    return bool(parties.checked.forwarder) or (worth_forging and leads_home and not diverts)


def _is_own_machine(parties: Parties, found: Mapping[str, float]) -> bool:
    """A router or a script cannot prove the user's address, but it is brief and wants nothing."""
    if parties.list_header or any(found.get(name, 0) > 0.3 for name in _DEMANDS):
        return False
    if parties.checked.local or parties.from_own_site:
        return True
    if not (parties.delivered and parties.from_own_domain) or found.get("reply_to_free_mail"):
        return False
    strange = {host for host, kind in parties.foreign_links.items() if kind not in FAMOUS}
    targets = [(url_host(link.url), link.text) for link in parties.message.links]
    hides_link = any(host in strange and host not in shown for host, shown in targets)
    brief = len(parties.text) < _REPORT_CHARS or parties.message.header("auto-submitted")
    return bool(brief) and parties.all_links_read and not hides_link

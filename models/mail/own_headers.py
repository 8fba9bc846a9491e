"""Which of a message's headers the user's own server wrote.

A server puts its headers on top, so a sender cannot write above the *door*: the Received header
of the hop that took the message in from the internet. But Gmail and milters write just below the
door, exactly where a sender's header lies when the server adds none.

One message cannot tell the two apart, and the mailbox can. Each header gets a *mark*, which says
what it is and where it stands. A mark that most of the user's good senders share is a habit of
the server, and only a header with such a mark is believed.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from junkd.models.mail.domains import owner

RESULTS = "authentication-results"
SCORES = (
    "x-spam-status",
    "x-spam-score",
    "x-spamd-result",
    "x-rspamd-score",
    "x-pm-spamscore",
    "x-ms-exchange-organization-scl",
)
"""The headers in which filters give a message's spam score."""

# A header that stands where servers write, under the server's own name, must be on most of the
# good senders' mail; not all, since OpenDKIM writes nothing on unsigned mail. Any other must be on
# more, since many senders share one mail host and its habits.
_SHARE_IF_PLAUSIBLE = 1 / 2
_SHARE_OTHERWISE = 3 / 4
_FEWEST_WITNESSES = 5
_MOST_HOPS = 12

COMMENT = re.compile(r"\((?:[^()]|\([^()]*+\))*+\)")
_GREETING = re.compile(r"\s*from\s\S*")
_BY = re.compile(r"(?:^|\s)by\s+([^\s;]+)(?:\s+(?:via \S+\s+)?with (\w+))?")
_HOST = re.compile(r"(?<![\w.-])(?:[\w-]++\.)+[a-z]{2,}+(?![\w-])")
_ADDRESS = re.compile(r"(?<![\w.:-])(?:(?:\d{1,3}\.){3}\d+|[\da-f]*+:[\da-f]*+:[\da-f:]*)")
_PRIVATE = re.compile(r"(?:10|127|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.|::1?$|f[cde]\w\w:")
_FETCHING = ("imap", "pop3")
# Providers whose servers go by several names. Microsoft leaves its name out of the results.
_ALIASES = {
    "": "outlook.com",
    "office365.com": "outlook.com",
    "exchangelabs.com": "outlook.com",
    "me.com": "icloud.com",
    "apple.com": "icloud.com",
}
_ICLOUD_HOST = re.compile(r"p\d+-(?:icloudmta|mailgateway)[\w-]*")


@dataclass(frozen=True)
class Hop:
    """One Received header."""

    by: str
    provider: str
    """Who owns the receiving host, if its name tells."""
    peers: tuple[str, ...]
    """Who owns the names of the sending host, as it calls itself and then as DNS calls it."""
    network: str
    """The first two groups of the sending host's public address."""
    from_outside: bool
    fetched: bool


@dataclass(frozen=True)
class MarkedHeader:
    """A header that the server may have written."""

    index: int
    mark: int
    plausible: bool
    """It would be taken for the server's if the mailbox had shown nothing."""
    certain: bool
    """It needs no habit."""
    leads_on: bool
    """It is a hop below the door. Unless it is the server's, no header below it is."""


@dataclass(frozen=True)
class Route:
    """The top of a message's headers."""

    server: str
    """The provider that took the message in. A sender has no say in it."""
    hops: dict[int, Hop]
    candidates: tuple[MarkedHeader, ...]
    appended: tuple[MarkedHeader, ...]
    """Those among the sender's headers. Some filters add theirs at the very end."""

    @property
    def is_local(self) -> bool:
        return bool(self.server) and not any(hop.from_outside for hop in self.hops.values())

    @property
    def needs_habits(self) -> bool:
        """Whether the mailbox could change what is believed. With no hop, no server had it."""
        others = (each for each in self.candidates if each.index not in self.hops)
        return bool(self.hops) and (self.is_local or any(others) or bool(self.appended))

    @property
    def marks(self) -> set[int]:
        marks = {header.mark for header in self.candidates + self.appended}
        return marks | {hashed("local")} if self.is_local else marks


@dataclass(frozen=True)
class ServerHabits:
    """What the good mail that came through one server shows of it."""

    witnesses: int
    marks: Counter[int]

    @classmethod
    def of(cls, witnesses: Sequence[Collection[int]]) -> "ServerHabits":
        """Each witness is the marks of one message, and no two have the same sender."""
        return cls(len(witnesses), Counter(mark for marks in witnesses for mark in marks))

    def admit(self, header: MarkedHeader) -> bool:
        seen = self.marks[header.mark]
        if header.plausible:
            usual = seen > _SHARE_IF_PLAUSIBLE * self.witnesses
            return usual or header.certain or not self.witnesses
        return self.witnesses >= _FEWEST_WITNESSES and seen >= _SHARE_OTHERWISE * self.witnesses


NO_HABITS = ServerHabits.of([])


def own_headers(route: Route, habits: ServerHabits = NO_HABITS) -> tuple[int, ...]:
    """The indices of the hops, results and scores that the server wrote."""
    # Behind a proxy all mail seems to have been written on the server, so its hops say nothing.
    proxied = route.is_local and habits.marks[hashed("local")] > habits.witnesses / 2
    own = []
    for header in route.candidates:
        if proxied and header.index in route.hops:
            continue
        if habits.admit(header):
            own.append(header.index)
        elif header.leads_on:
            break
    return (*own, *(header.index for header in route.appended if habits.admit(header)))


@lru_cache(maxsize=1)  # It is asked several times for each message.
def route_of(headers: tuple[tuple[str, str], ...]) -> Route:
    names = [name.lower() for name, _ in headers]
    received = [index for index, name in enumerate(names) if name == "received"][:_MOST_HOPS]
    hops = {index: _hop(headers[index][1].lower()) for index in received}
    door = _door(hops, names)
    # What fetchmail brings was taken in by another provider, with habits of its own.
    fetched = max((at for at, hop in hops.items() if at < door and hop.fetched), default=-1)
    providers = (hop.provider for at, hop in hops.items() if fetched < at <= door)
    server = next(filter(None, providers), "")
    author_at = names.index("from") if "from" in names else -1
    end = author_at if 0 <= door < author_at else len(names)
    last = {name: at for at, name in enumerate(names) if at > end and name in (RESULTS, *SCORES)}
    appended = (
        MarkedHeader(at, hashed("appended", name), plausible=False, certain=False, leads_on=False)
        for name, at in last.items()
    )
    return Route(server, hops, tuple(_candidates(headers[:end], hops, door)), tuple(appended))


def writer_of(results: str) -> str:
    """The name under which a server wrote its Authentication-Results."""
    first = COMMENT.sub(" ", results.lower()).partition(";")[0].strip().partition(" ")[0]
    return "" if "=" in first else first


def _door(hops: dict[int, Hop], names: list[str]) -> int:
    """Of mail that never left the server, the hop at which it was written; -1 if it has none."""
    outside = [at for at, hop in hops.items() if hop.from_outside]
    for at in outside:
        # These two pass mail among public addresses, and write results on all of it. So the
        # first results are theirs, and the hops above those are inside.
        writes_always = hops[at].provider in _ALIASES.values()
        inside = writes_always and set(hops[at].peers) <= {hops[at].provider}
        if not inside or RESULTS in names[:at]:
            return at
    return max(hops, default=-1)


def _candidates(
    headers: Sequence[tuple[str, str]], hops: dict[int, Hop], door: int
) -> Iterator[MarkedHeader]:
    hosts = {hop.by for at, hop in hops.items() if at <= door}
    passed: list[Hop] = [hops[door]] if hops else []
    counts: Counter[tuple[object, ...]] = Counter()
    results: list[str] = []
    checked_above = False
    for index, (name, value) in enumerate(headers):
        name, above = name.lower(), index <= door
        depth = 0 if above else len(passed)
        what: tuple[object, ...]
        if name == "received":
            if index not in hops:
                return
            if above:
                yield MarkedHeader(
                    index, hashed("hop"), plausible=True, certain=True, leads_on=False
                )
                continue
            # Anyone can claim a relay's name, but not its address.
            what, plausible = (passed[-1].network, hops[index].provider), False
            passed.append(hops[index])
            hosts.add(hops[index].by)
        elif name == RESULTS:
            writer = writer_of(value)
            what = (writer in hosts or re.sub(r"\d+", "0", writer),)
            value = value.lower()
            # A server that checks above the door leaves at most DMARC to a milter below it.
            open_below = depth <= 1 and (not checked_above or "dmarc=" in value)
            plausible = above or (open_below and _fits_door(value, passed, results))
            checked_above |= above
            if plausible:
                results.append(value)
        elif name in SCORES:
            what, plausible = (), above
        else:
            continue
        counts[depth, name, *what] += 1
        mark = hashed(depth, name, *what, counts[depth, name, *what])
        # Some filters give a score only to what they suspect, so good mail shows no habit.
        certain = above and (name in SCORES or hops[door].provider in _ALIASES.values())
        yield MarkedHeader(index, mark, plausible, certain, name == "received")


def _fits_door(value: str, door: list[Hop], earlier: list[str]) -> bool:
    """Whether results just below the door bear the name of the server.

    A server that checks mail removes incoming results of its own name (RFC 8601, section 5).
    """
    writer, writers = writer_of(value), [writer_of(each) for each in earlier]
    if "dmarc=pass" in value and any("dmarc=" in each or "fail" in each for each in earlier):
        return False
    if writer in writers or any(writer == hop.by for hop in door):
        return True
    provider = _provider(writer)
    if writers:  # iCloud has a name for each method.
        return provider == "icloud.com" and set(map(_provider, writers)) == {provider}
    return all(hop.provider == provider for hop in door)


def _hop(received: str) -> Hop:
    # Comments may repeat what the sender said, so the clauses are found with them blanked.
    clauses = COMMENT.sub(lambda comment: " " * len(comment[0]), received)
    greeting = _GREETING.match(clauses)
    by = _BY.search(clauses, greeting.end() if greeting else 0)
    origin = received[: by.start() if by else None] if greeting else ""
    addresses = _ADDRESS.findall(origin.replace("ipv6:", "").replace("::ffff:", ""))
    public = [address for address in addresses if not _PRIVATE.match(address)]
    peers = [host for host in _HOST.findall(origin) if not host.startswith("localhost.")]
    networks = (".".join(re.split("[.:]", address)[:2]) for address in public)
    host, protocol = (by[1], by[2] or "") if by else ("", "")
    return Hop(
        by=host,
        provider=_provider(host) if _HOST.fullmatch(host) or _ICLOUD_HOST.fullmatch(host) else "",
        peers=tuple(map(_provider, peers)),
        network=" ".join(dict.fromkeys(networks)),
        from_outside=bool(public if addresses else peers)
        and not protocol.startswith(("lmtp", *_FETCHING)),
        fetched=protocol.startswith(_FETCHING),
    )


def _provider(host: str) -> str:
    domain = "icloud.com" if _ICLOUD_HOST.fullmatch(host) else owner(host)
    return _ALIASES.get(domain, domain)


def hashed(*facts: object) -> int:
    """A number that stands for these facts. It is stored, so it must never change."""
    return int.from_bytes(hashlib.sha256(ascii(facts).encode()).digest()[:8], signed=True)

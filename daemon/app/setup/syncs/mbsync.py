"""The config of mbsync, as its manual for 1.4 describes it, with the older and newer keywords."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from junkd.daemon.app.setup.draft import Draft
from junkd.daemon.app.setup.syncs import Sync
from junkd.daemon.base.paths import expand

_SECTIONS = ("imapaccount", "imapstore", "maildirstore", "channel", "group")
_SYNONYMS = {"master": "far", "slave": "near", "pattern": "patterns", "tlstype": "ssltype"}
_SECURITY = {"imaps": "tls", "starttls": "starttls", "none": "none"}
# Unlike in a shell, an apostrophe is a letter and # starts a comment only before a word.
_WORD = re.compile(r'#.*|((?:\\.|"(?:\\.|[^"\\])*+"|[^\s"\\])++)')

_Section = dict[str, list[str]]


@dataclass(frozen=True)
class _Channel:
    """An mbsync channel: which folders it syncs, and whether it uploads new mail."""

    local: str
    """The local mailbox or, with patterns, the start of the local names."""
    remote: str
    patterns: list[str]
    uploads: bool

    def covers(self, name: str) -> bool:
        if not self.patterns:
            return name == (self.local or "INBOX")
        if not name.startswith(self.local):
            return False
        for pattern in reversed(self.patterns):
            wildcards = re.escape(pattern.removeprefix("!")).replace(r"\*", ".*")
            if re.fullmatch(wildcards.replace("%", "[^/]*"), name.removeprefix(self.local)):
                return not pattern.startswith("!")
        return False


def parse(text: str) -> list[Sync]:
    sections, top = _sections(text)
    if not sections and top:
        raise ValueError("there is no store or channel")
    pairs: dict[tuple[str, str], list[_Channel]] = defaultdict(list)
    for (kind, _), channel in sections.items():
        ends = [_first(channel, end).removeprefix(":").partition(":") for end in ("far", "near")]
        for (remote, _, remote_box), (local, _, local_box) in (ends, ends[::-1]):
            stores = {("imapstore", remote), ("maildirstore", local)}
            if kind == "channel" and stores <= sections.keys():
                direction = "push" if local == ends[1][0] else "pull"
                uploads = _sends_new(channel.get("sync") or top.get("sync", []), direction)
                patterns = channel.get("patterns", [])
                pairs[remote, local].append(_Channel(local_box, remote_box, patterns, uploads))
    syncs = []
    for (remote, local), channels in pairs.items():
        store = sections["imapstore", remote]
        account = _first(store, "account")
        server = _server(sections.get(("imapaccount", account), store))
        syncs.append(_sync(account or remote, server, sections["maildirstore", local], channels))
    return syncs


def _sections(text: str) -> tuple[dict[tuple[str, str], _Section], _Section]:
    """The sections by kind and name, and the options above them."""
    sections: dict[tuple[str, str], _Section] = {}
    current = top = _Section()
    for line in text.replace("\0", "\ufffd").splitlines():
        words = [re.sub(r'\\(.)|"', r"\1", word) for word in _WORD.findall(line) if word]
        if not words:
            continue
        keyword = words[0].lower()
        if keyword in _SECTIONS and len(words) > 1:
            # A group's Channel line names a section again, and adds nothing to it.
            current = sections.setdefault((keyword, words[1]), {})
        else:
            current.setdefault(_SYNONYMS.get(keyword, keyword), []).extend(words[1:])
    return sections, top


def _first(section: _Section, keyword: str) -> str:
    return next(iter(section.get(keyword, ())), "")


def _sends_new(operations: list[str], direction: str) -> bool:
    words = {word.lower() for word in operations}
    if not words or words & {"all", "full", f"{direction}new", f"{direction}full"}:
        return True
    directions = words & {"push", "pull"}
    kinds = words & {"new", "old", "renew", "upgrade", "delete", "gone", "flags"}
    if words != directions | kinds:  # mixed with words like PullNew, each word counts alone
        return bool(words & {direction, "new"})
    return (not directions or direction in directions) and (not kinds or "new" in kinds)


def _server(account: _Section) -> Draft:
    if "tunnel" in account:
        return Draft(host=_first(account, "host") or None, username=_first(account, "user") or None)
    old_imaps = _first(account, "useimaps").lower() == "yes"
    security = _SECURITY.get(_first(account, "ssltype").lower(), "tls" if old_imaps else "starttls")
    command = _first(account, "passcmd").removeprefix("+") or None
    is_token = {"xoauth2", "oauthbearer"} & {name.lower() for name in account.get("authmechs", ())}
    certificates = _first(account, "certificatefile")
    return Draft(
        host=_first(account, "host") or None,
        port=int(port) if (port := _first(account, "port")) else None,
        security=security,
        username=_first(account, "user") or None,
        password=None if command else _first(account, "pass") or None,
        password_command=None if is_token else command,
        oauth_token_command=command if is_token else None,
        ca_file=expand(certificates, Path.home()) if certificates else None,
    )


def _sync(name: str, server: Draft, store: _Section, channels: list[_Channel]) -> Sync:
    inbox = expand(_first(store, "inbox") or "~/Maildir", Path.home())
    root = expand(path, Path.home()) if (path := _first(store, "path")) else inbox
    # Accounts that share a store each have a directory in it.
    starts = [c.local for c in channels if c.patterns or c.remote.upper() in ("", "INBOX")]
    directory = min((start[: start.rfind("/") + 1] for start in starts), key=len, default="")
    plus_plus = _first(store, "subfolders").lower() == "maildir++"
    separator = _first(store, "flatten") or ("." if plus_plus else "/")

    def uploads_junk(folder: str) -> bool:
        mailbox = directory + folder.replace(separator, "/")
        return any(channel.uploads and channel.covers(mailbox) for channel in channels)

    advice = "Add Junk to the Patterns of a channel that syncs both ways, and run mbsync."
    return Sync("mbsync", name, root / directory, server, uploads_junk, advice)

"""What folder names mean: their spelling, and their role by config, special-use flag or name."""

import functools
import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files

from junkd.daemon.base.config import Folders
from junkd.daemon.base.errors import MailboxError
from junkd.daemon.mailboxes.base import Folder
from junkd.daemon.policy.facts import GOOD_ROLES, Role

_USES = {
    "shared": Role.IGNORED,
    "not-mail": Role.IGNORED,
    "junk": Role.JUNK,
    "spam": Role.JUNK,
    "trash": Role.TRASH,
    "sent": Role.SENT,
    "drafts": Role.DRAFTS,
    "all": Role.ALL,
    "archive": Role.ARCHIVE,
    "flagged": Role.IGNORED,
    "important": Role.IGNORED,
}

_NAMES = tomllib.loads((files(__package__) / "folder_names.toml").read_text("utf-8"))
_CONTAINERS = ("inbox", "[gmail]", "[google mail]")

_Path = tuple[str, ...]


@functools.cache
def _key(name: str) -> str:
    """One spelling of a name. Turkish has a dotted and a dotless i, which count as one."""
    text = (
        unicodedata.normalize("NFKC", name)
        .casefold()
        .replace("i\u0307", "i")
        .replace("\u0131", "i")
    )
    return "".join(char for char in text if char not in " -" and unicodedata.category(char) != "Cf")


_ROLE_BY_NAME = {
    _key(name): Role(role) for role, names in _NAMES["roles"].items() for name in names
}
_JUNK_OR_TRASH = set(map(_key, _NAMES["junk_or_trash"]))
_ROLE_BY_NAME |= dict.fromkeys(_JUNK_OR_TRASH, Role.TRASH)
_RANK = {key: rank for rank, key in enumerate(_ROLE_BY_NAME)}
_OUTLOOK_STORES = set(map(_key, _NAMES["outlook_stores"]))


@dataclass(frozen=True)
class UnsettledRole:
    """A role that neither the config, a flag nor a name settles."""

    role: Role
    guesses: tuple[str, ...]
    """The folders that may have it, the likeliest first."""

    @property
    def sentence(self) -> str:
        names = ", ".join(map(repr, self.guesses[:5])) + (" or another" if self.guesses[5:] else "")
        return f"junkd cannot tell which folder is {self.role.title()}. It may be {names}."


@dataclass(frozen=True)
class Layout:
    """The role of each folder of an account."""

    roles: dict[str, Role]
    """By folder name, the watched folders first."""
    junk: str | None
    """Where spam goes."""
    missing: tuple[str, ...]
    """Folders that the config names and the mailbox lacks."""
    doubts: tuple[UnsettledRole, ...] = ()
    on_duty: frozenset[str] = frozenset()
    """The junkds whose names are on a folder here. There is seldom more than one."""

    @property
    def inbox(self) -> str:
        return next(iter(self.roles))

    def is_vital(self, folder: str) -> bool:
        """Whether the account cannot be served without it."""
        return self.roles.get(folder) is Role.INBOX or folder == self.junk

    def find(self, name: str) -> str | None:
        """The folder that a person means by this name."""
        return next((folder for folder in self.roles if _parse(folder) == _parse(name)), None)


def assign_roles(folders: Sequence[Folder], config: Folders) -> Layout:
    _refuse_filing_into_watched(config)
    on_duty = frozenset(filter(None, (folder.junkd_on_duty for folder in folders)))
    folders = [folder for folder in folders if not folder.junkd_on_duty]
    paths = {folder.name: _normalise(folder.path) for folder in folders}
    configured = {
        Role.IGNORED: config.ignore,
        Role.ARCHIVE: config.archive,
        Role.DRAFTS: config.drafts,
        Role.SENT: config.sent,
        Role.TRASH: config.trash,
        Role.JUNK: config.junk,
        Role.UNSURE: (config.review, config.unsure or config.review),
    }
    by_config = {_parse(name): role for role, names in configured.items() for name in names}
    by_flag = {
        paths[folder.name]: role
        for folder in folders
        for use, role in reversed(_USES.items())
        if use in folder.uses
    }
    unwatched = {name: _inherit(path, by_flag | by_config) for name, path in paths.items()}
    roles = dict.fromkeys(_watched(config.watch, paths, unwatched), Role.INBOX)
    roles |= {name: role for name, role in unwatched.items() if name not in roles}

    named = [path for path in paths.values() if len(path) == 1 and _key(path[0]) in _RANK]
    junk_choices = [_parse(name) for name in config.junk] or [
        *(path for path, role in by_flag.items() if role is Role.JUNK),
        *sorted(named, key=lambda path: _RANK[_key(path[0])]),
    ]
    junk_folders = {paths[name]: name for name in reversed(roles) if roles[name] is Role.JUNK}
    # A pattern need not match, as long as some folder is watched.
    watched = (name for name in config.watch if "*" not in name or Role.INBOX not in roles.values())
    required = (*watched, *config.junk, *config.trash, *config.sent, *config.archive)
    return Layout(
        roles=roles,
        junk=next((junk_folders[path] for path in junk_choices if path in junk_folders), None),
        missing=tuple(name for name in required if _parse(name) not in paths.values()),
        doubts=tuple(_doubts(roles, paths, by_flag | by_config)),
        on_duty=on_duty,
    )


def _refuse_filing_into_watched(config: Folders) -> None:
    for key, name in (("review", config.review), ("unsure", config.unsure)):
        if name and _parse(name) in map(_parse, ("INBOX", *config.watch)):
            raise MailboxError(
                f"`{key}` names {name!r}, where new mail comes",
                "Give it a folder of its own under [account.folders].",
            )


def _watched(watch: Sequence[str], paths: dict[str, _Path], roles: dict[str, Role]) -> list[str]:
    """A star stands for any text, and takes in only ordinary folders. The inbox comes first."""
    found = []
    for entry in watch:
        pattern = ".*".join(map(re.escape, "/".join(_parse(entry)).split("*")))
        found += [
            name
            for name, path in paths.items()
            if re.fullmatch(pattern, "/".join(path))
            and ("*" not in entry or roles[name] is Role.ORDINARY)
        ]
    return sorted(found, key=lambda name: paths[name] != ("inbox",))


def _doubts(
    roles: dict[str, Role], paths: dict[str, _Path], declared: dict[_Path, Role]
) -> Iterator[UnsettledRole]:
    top = {name: path[0] for name, path in paths.items() if len(path) == 1}
    top = {name: level for name, level in top.items() if paths[name] not in declared}
    ordinary = [name for name in top if roles[name] is Role.ORDINARY]
    for role in (Role.JUNK, Role.TRASH, Role.SENT):
        if role in declared.values():
            continue
        known = [name for name in top if roles[name] is role]
        alike = [
            name
            for name in ordinary
            if role in map(_ROLE_BY_NAME.get, map(_key, re.split(r"[\s_()-]+", top[name])))
        ]
        if role is Role.JUNK and len(known) > 1:
            yield UnsettledRole(role, tuple(sorted(known, key=lambda name: _RANK[_key(top[name])])))
        elif not known:
            if role is Role.JUNK:
                alike += [name for name in top if _key(top[name]) in _JUNK_OR_TRASH]
            # An unknown Junk or Trash would be learned as good mail, so any folder is suspect.
            guesses = dict.fromkeys(alike if role is Role.SENT else alike + ordinary)
            if guesses:
                yield UnsettledRole(role, tuple(guesses))


def is_outlook_store(name: str) -> bool:
    """Whether Exchange keeps calendars, contacts or the like under this name."""
    return _key(name) in _OUTLOOK_STORES


def role_by_name(name: str) -> Role:
    return Role.INBOX if name.casefold() == "inbox" else _inherit(_parse(name), {})


def holds_unwanted_mail(name: str) -> bool:
    return role_by_name(name) in (Role.JUNK, Role.TRASH)


def _inherit(path: _Path, declared: dict[_Path, Role]) -> Role:
    """The role of the folder itself, or of its nearest ancestor that has one."""
    for depth in range(len(path), 0, -1):
        if path[:depth] in declared:
            return declared[path[:depth]]
    role = _ROLE_BY_NAME.get(_key(path[0]), Role.ORDINARY) if path else Role.ORDINARY
    deeper = {_ROLE_BY_NAME.get(_key(level)) for level in path[1:]}
    if role in GOOD_ROLES and deeper & {Role.JUNK, Role.TRASH}:
        # "Old account/Spam" is not this mailbox's Junk, but neither is it good mail.
        return Role.IGNORED
    return role


def _parse(name: str) -> _Path:
    return _normalise([name])


def _normalise(levels: Iterable[str]) -> _Path:
    """One spelling for "INBOX.Junk", "[Gmail]/junk" and ".Junk"."""
    text = unicodedata.normalize("NFC", "/".join(levels)).casefold()
    path = tuple(level.strip() for level in re.split(r"[./]", text) if level.strip())
    return path[1:] if len(path) > 1 and path[0] in _CONTAINERS else path


def decode_name(name: bytes) -> str:
    """From the modified UTF-7 of IMAP and of Dovecot's directories. Other bytes stay as is."""
    if b"&" not in name:
        return name.decode(errors="backslashreplace")
    from imapclient import imap_utf7  # only now, so that most maildirs never load the library

    try:
        decoded = imap_utf7.decode(name)
        if imap_utf7.encode(decoded) == name:
            return str(decoded.encode(), "utf-8")  # refuses lone surrogates
    except ValueError:
        pass
    return name.decode(errors="backslashreplace")


def encode_name(name: str) -> str:
    from imapclient import imap_utf7

    return str(imap_utf7.encode(name), "ascii")

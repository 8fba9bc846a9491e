"""What folder names mean: their spelling, and their role by config, special-use flag or name."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from imapclient import imap_utf7

from junkd.daemon.config import Folders
from junkd.daemon.mailboxes.base import Folder
from junkd.daemon.policy.facts import GOOD_ROLES, Role

_USES = {
    "shared": Role.IGNORED,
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

# Within a role, an earlier name is the better place to file into.
_NAMES = {
    Role.JUNK: "junk, spam, junk email, junk e-mail, junk mail, junkmail, junk-e-mail, bulk, "
    "bulk mail, spamverdacht, unerwünscht, indésirables, courrier indésirable, pourriel, "
    "pourriels, correo no deseado, no deseado, posta indesiderata, lixo eletrônico, "
    "lixo eletrónico, ongewenste e-mail, ongewenst, skräppost, søppelpost, uønsket mail, "
    "roskaposti, wiadomości-śmieci, nevyžádaná pošta, levélszemét, gereksiz, istenmeyen, спам, "
    "нежелательная почта, ανεπιθύμητα, 迷惑メール, 垃圾邮件, 垃圾郵件, 스팸, 스팸함, 정크 메일",
    Role.TRASH: "trash, bin, deleted, deleted items, deleted messages, papierkorb, gelöscht, "
    "gelöschte elemente, gelöschte objekte, corbeille, éléments supprimés, papelera, "
    "elementos eliminados, cestino, posta eliminata, lixeira, itens excluídos, prullenbak, "
    "verwijderde items, papperskorg, papirkurv, roskakori, kosz, koš, корзина, удаленные, "
    "ゴミ箱, ごみ箱, 削除済みアイテム, 已删除, 已删除邮件, 垃圾桶, 휴지통",
    Role.SENT: "sent, sent items, sent mail, sent messages, sent-mail, gesendet, "
    "gesendete elemente, gesendete objekte, envoyés, éléments envoyés, messages envoyés, "
    "enviados, elementos enviados, itens enviados, posta inviata, inviati, verzonden, "
    "verzonden items, skickat, sendt, lähetetyt, wysłane, odeslané, отправленные, 送信済み, "
    "送信済みメール, 送信済みアイテム, 已发送, 已发送邮件, 寄件備份, 보낸편지함",
    Role.DRAFTS: "drafts, draft, outbox, templates, entwürfe, brouillons, borradores, bozze, "
    "rascunhos, concepten, utkast, черновики, 下書き, 草稿, 草稿箱, 임시보관함",
    Role.ARCHIVE: "archive, archives, archiv, archivo, archivio, arquivo, archief, arkiv, архив, "
    "アーカイブ, 归档",
    Role.ALL: "all mail, alle nachrichten, tous les messages, tutti i messaggi, вся почта, "
    "すべてのメール, 所有邮件",
    Role.IGNORED: "starred, virtual, sync issues",
}
_ROLE_BY_NAME = {
    name.casefold(): role for role, names in _NAMES.items() for name in names.split(", ")
}
_CONTAINERS = ("inbox", "[gmail]", "[google mail]")

_Path = tuple[str, ...]


@dataclass(frozen=True)
class Layout:
    """The role of each folder of an account."""

    roles: dict[str, Role]
    """By folder name, the watched folders first."""
    junk: str | None
    """Where spam goes."""
    missing: tuple[str, ...]
    """Folders that the config names and the mailbox lacks."""

    @property
    def inbox(self) -> str:
        return next(iter(self.roles))

    def find(self, name: str) -> str | None:
        """The folder that a person means by this name."""
        return next((folder for folder in self.roles if _parse(folder) == _parse(name)), None)


def assign_roles(folders: Sequence[Folder], config: Folders) -> Layout:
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
    watched = [_parse(name) for name in config.watch]
    roles = {name: Role.INBOX for path in watched for name in paths if paths[name] == path}
    for name, path in paths.items():
        roles.setdefault(name, _inherit(path, by_flag | by_config))

    junk_choices = [_parse(name) for name in config.junk] or [
        *(path for path, role in by_flag.items() if role is Role.JUNK),
        *((name,) for name in _ROLE_BY_NAME),
    ]
    junk_folders = {paths[name]: name for name in reversed(roles) if roles[name] is Role.JUNK}
    required = (*config.watch, *config.junk, *config.trash, *config.sent, *config.archive)
    return Layout(
        roles=roles,
        junk=next((junk_folders[path] for path in junk_choices if path in junk_folders), None),
        missing=tuple(name for name in required if _parse(name) not in paths.values()),
    )


def role_by_name(name: str) -> Role:
    return Role.INBOX if name.casefold() == "inbox" else _inherit(_parse(name), {})


def holds_unwanted_mail(name: str) -> bool:
    return role_by_name(name) in (Role.JUNK, Role.TRASH)


def _inherit(path: _Path, declared: dict[_Path, Role]) -> Role:
    """The role of the folder itself, or of its nearest ancestor that has one."""
    for depth in range(len(path), 0, -1):
        if path[:depth] in declared:
            return declared[path[:depth]]
    role = _ROLE_BY_NAME.get(path[0], Role.ORDINARY) if path else Role.ORDINARY
    deeper = {_ROLE_BY_NAME.get(level) for level in path[1:]}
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
    try:
        decoded = imap_utf7.decode(name)
        if imap_utf7.encode(decoded) == name:
            return str(decoded.encode(), "utf-8")  # refuses lone surrogates
    except ValueError:
        pass
    return name.decode(errors="backslashreplace")


def encode_name(name: str) -> str:
    return str(imap_utf7.encode(name), "ascii")

"""A person's mail client and their delivery agent.

The maildir and IMAP clients share no code with junkd's mailboxes.
Messages are named by their bytes, with LF line ends. Flags are maildir letters: S, R, F, T, and a
and b for the keywords Junk and NonJunk.
"""

import contextlib
import os
import socket
import ssl
import time
import uuid
from datetime import UTC, datetime

from imapclient import IMAPClient

from junkd.daemon.mailboxes.memory import MemoryMailbox
from junkd.daemon.policy.facts import Flag
from tests.support.dovecot import PASSWORD

FOLDERS = ("INBOX", "Junk", "Trash", "Sent", "Archive")

_IMAP_FLAGS = {"S": b"\\Seen", "R": b"\\Answered", "F": b"\\Flagged", "T": b"\\Deleted"}
_IMAP_FLAGS |= {"a": b"Junk", "b": b"NonJunk"}
_FLAGS = {"F": Flag.FLAGGED, "R": Flag.ANSWERED, "S": Flag.SEEN, "T": Flag.DELETED}
_FLAGS |= {"a": Flag.JUNK, "b": Flag.NOT_JUNK}


class _Client:
    prefix = ""
    """What the names of folders other than the inbox begin with."""

    def hold_keywords(self):
        """A server holds them unasked."""

    def messages(self, folder):
        return [raw for _, raw, _ in self.live(folder)]

    def where(self, raw):
        """A folder for each live copy."""
        return [name for name in self.folders() for held in self.messages(name) if held == raw]

    def flags(self, raw, folder):
        return next(flags for _, held, flags in self.live(folder) if held == raw)

    def live(self, folder):
        return [entry for entry in self.entries(folder) if "T" not in entry[2]]

    def _find(self, raw, folder):
        return next(key for key, held, _ in self.live(folder) if held == raw)


class _RenamableMailbox(MemoryMailbox):
    def user_renames(self, folder, name):
        self._shelves[name] = self._shelves.pop(folder)
        for message in self.held(name):
            message.folder = name


class MemoryClient(_Client):
    def __init__(self):
        self.mailbox = _RenamableMailbox()
        self.create, self.rename = self.mailbox.create_folder, self.mailbox.user_renames

    def folders(self):
        return sorted(folder.name for folder in self.mailbox.folders())

    def deliver(self, raw, folder="INBOX", flags="", at=None):
        self.mailbox.deliver(raw, at or time.time(), folder, Flag(sum(map(_FLAGS.get, flags))))
        return raw

    def entries(self, folder):
        return [
            (held, held.raw, "".join(letter for letter in _FLAGS if _FLAGS[letter] in held.flags))
            for held in self.mailbox.held(folder)
        ]

    def set_flags(self, raw, folder, flags):
        self.mailbox.user_flags(self._find(raw, folder), Flag(sum(map(_FLAGS.get, flags))))

    def delete(self, raw, folder):
        self.mailbox.user_deletes(self._find(raw, folder))


class MaildirClient(_Client):
    """Maildir++ unless `nested`."""

    def __init__(self, root, folders=FOLDERS, nested=False):
        self.root, self._nested = root, nested
        for name in folders:
            self.create(name)

    def account(self, directory):
        return {"maildir": str(self.root)}

    def path(self, folder):
        if self._nested:
            return self.root / folder
        return self.root if folder == "INBOX" else self.root / f".{folder.replace('/', '.')}"

    def folders(self):
        found = (str(cur.parent.relative_to(self.root)) for cur in self.root.glob("**/cur"))
        return sorted(name.removeprefix(".") or "INBOX" for name in found)

    def create(self, folder):
        for part in ("cur", "new", "tmp"):
            (self.path(folder) / part).mkdir(parents=True, exist_ok=True)

    def hold_keywords(self):
        """As Dovecot does in each folder of its maildirs."""
        for folder in self.folders():
            (self.path(folder) / "dovecot-keywords").write_text("0 Junk\n1 NonJunk\n")

    def rename(self, folder, name):
        self.path(folder).rename(self.path(name))

    def deliver(self, raw, folder="INBOX", flags="", at=None):
        name = f"{time.time():.0f}.{uuid.uuid4().hex}.test"
        draft = self.path(folder) / "tmp" / name
        draft.write_bytes(raw)
        if at is not None:
            os.utime(draft, (at, at))
        draft.rename(self.path(folder) / (f"cur/{name}:2,{flags}" if flags else f"new/{name}"))
        return raw

    def entries(self, folder):
        found = []
        for part in ("new", "cur"):
            for path in sorted((self.path(folder) / part).iterdir()):
                with contextlib.suppress(FileNotFoundError):
                    found.append((path, path.read_bytes(), path.name.partition(":2,")[2]))
        return found

    def move(self, raw, source, target):
        path = self._find(raw, source)
        name, _, flags = path.name.partition(":2,")
        path.rename(self.path(target) / "cur" / f"{name}:2,{flags}")

    def copy(self, raw, source, target):
        path = self._find(raw, source)
        name = f"{uuid.uuid4().hex}.test:2,{path.name.partition(':2,')[2]}"
        (self.path(target) / "cur" / name).hardlink_to(path)

    def set_flags(self, raw, folder, flags):
        path = self._find(raw, folder)
        path.rename(self.path(folder) / "cur" / f"{path.name.partition(':2,')[0]}:2,{flags}")

    def delete(self, raw, folder):
        self._find(raw, folder).unlink()

    def close(self):
        pass


class ImapClient(_Client):
    """With a `provider`, junkd reaches the server through that, and this client directly."""

    def __init__(self, server, user=None, provider=None):
        self.server, self.user, self.provider = server, user or server.new_user(), provider
        self.prefix = server.prefix
        self.connect()

    def connect(self):
        if self.server.tls_port:
            context = ssl.create_default_context(cafile=self.server.certificate)
            self.imap = IMAPClient(
                "127.0.0.1", self.server.tls_port, ssl_context=context, timeout=60
            )
        else:
            self.imap = IMAPClient("127.0.0.1", self.server.port, ssl=False, timeout=60)
        self.imap.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.imap.login(self.user, PASSWORD)

    def account(self, directory):
        """The config keys that reach this mailbox."""
        (directory / "password").touch(mode=0o600)
        (directory / "password").write_text(f"{PASSWORD}\n")
        keys = {"host": "127.0.0.1", "username": self.user}
        keys["password_file"] = str(directory / "password")
        if self.provider or not self.server.tls_port:
            return keys | {"port": (self.provider or self.server).port, "security": "none"}
        return keys | {"port": self.server.tls_port, "ca_file": str(self.server.certificate)}

    def folders(self):
        listed = self.imap.list_folders()
        return sorted(name for flags, _, name in listed if b"\\Noselect" not in flags)

    def create(self, folder):
        self.imap.create_folder(folder)

    def rename(self, folder, name):
        self.imap.select_folder("INBOX", readonly=True)
        self.imap.rename_folder(folder, name)

    def deliver(self, raw, folder="INBOX", flags="", at=None):
        date = datetime.fromtimestamp(at, UTC) if at else None
        self.imap.append(folder, raw, [_IMAP_FLAGS[letter] for letter in flags], date)
        return raw

    def entries(self, folder):
        self.imap.select_folder(folder, readonly=True)
        uids = self.imap.search()
        return [
            (
                uid,
                items[b"BODY[]"].replace(b"\r\n", b"\n"),
                "".join(k for k, flag in sorted(_IMAP_FLAGS.items()) if flag in items[b"FLAGS"]),
            )
            for uid, items in self.imap.fetch(uids, ["FLAGS", "BODY.PEEK[]"]).items()
            if items.get(b"BODY[]") is not None
        ]

    def move(self, raw, source, target):
        if self.prefix:  # Courier has no MOVE
            self.copy(raw, source, target)
            self.delete(raw, source)
            return
        # Dovecot obeys the commands that it does not advertise, but IMAPClient will not send them.
        self.imap._imap.uid("MOVE", str(self._open(raw, source)), self._quoted(target))

    def copy(self, raw, source, target):
        self.imap.copy([self._open(raw, source)], target)

    def set_flags(self, raw, folder, flags):
        self.imap.set_flags([self._open(raw, folder)], [_IMAP_FLAGS[letter] for letter in flags])

    def delete(self, raw, folder):
        uid = self._open(raw, folder)
        self.imap.add_flags([uid], [b"\\Deleted"])
        self.imap._imap.uid("EXPUNGE", str(uid))

    def close(self):
        with contextlib.suppress(OSError):
            self.imap.shutdown()

    def _open(self, raw, folder):
        uid = self._find(raw, folder)
        self.imap.select_folder(folder)
        return uid

    def _quoted(self, folder):
        return self.imap._normalise_folder(folder)

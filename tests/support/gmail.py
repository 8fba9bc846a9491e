"""A mock of Gmail's IMAP, with the few commands that junkd sends. It was never compared with Gmail.

The special-use flags follow Google's "IMAP Extensions" page. Folders are labels. All Mail shows
everything but Spam and Trash, and those two hide a message from every other label. A message
gets a new UID each time it enters a folder.
"""

import re
import shlex
import socketserver
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime

from imapclient import imap_utf7

ALL, SPAM, TRASH = "[Gmail]/Tous les messages", "[Gmail]/Indésirables", "[Gmail]/Corbeille"
IMPORTANT, STARRED = "[Gmail]/Important", "[Gmail]/Suivis"
_USES = {
    "INBOX": "",
    "Work": "",
    "[Gmail]": "\\Noselect",
    ALL: "\\All",
    IMPORTANT: "\\Important",
    SPAM: "\\Junk",
    STARRED: "\\Flagged",
    TRASH: "\\Trash",
}


@dataclass(eq=False)
class _Mail:
    raw: bytes
    at: float
    labels: set
    seen: bool
    uids: dict = field(default_factory=dict)


class Gmail(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Session)
        self.mail, self.next_uid = {}, dict.fromkeys(_USES, 1)
        self.uses = dict(_USES)
        self.always_shown = set()
        """With ALL in it, All Mail also shows Spam and Trash, as other providers' may."""
        self.window = None
        """How many of a folder's newest messages are visible, as on Yahoo."""
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def account(self, directory):
        (directory / "password").touch(mode=0o600)
        (directory / "password").write_text("any")
        return {
            "host": "127.0.0.1",
            "port": self.server_address[1],
            "security": "none",
            "username": "me",
            "password_file": str(directory / "password"),
        }

    def deliver(self, raw, folder="INBOX", flags="", at=0):
        self.mail[raw] = _Mail(raw, at, set(), "S" in flags)
        self.relabel(raw, add=[folder])
        return raw

    def relabel(self, raw, add=(), remove=()):
        mail = self.mail[raw]
        mail.labels = (mail.labels - set(remove) | set(add)) - {ALL}
        shown = mail.labels & {TRASH} or mail.labels & {SPAM} or mail.labels | {ALL}
        shown |= self.always_shown
        mail.uids = {name: mail.uids.get(name) or self._new_uid(name) for name in sorted(shown)}

    def where(self, raw):
        return set(self.mail[raw].uids)

    def folder(self, name):
        held = {mail.uids[name]: mail for mail in self.mail.values() if name in mail.uids}
        return {uid: held[uid] for uid in sorted(held, reverse=True)[: self.window]}

    def _new_uid(self, name):
        self.next_uid[name] += 1
        return self.next_uid[name] - 1


class _Session(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        self.wfile.write(b"* OK Gimap ready\r\n")
        for line in self.rfile:
            tag, command, *words = shlex.split(line.decode().replace(" UID ", " ", 1))
            replies = [f"* {reply}\r\n" for reply in getattr(self, f"_{command.lower()}")(*words)]
            self.wfile.write("".join([*replies, f"{tag} OK Success\r\n"]).encode("latin-1"))

    def _capability(self):
        return ["CAPABILITY IMAP4rev1 UNSELECT NAMESPACE X-GM-EXT-1 UIDPLUS MOVE"]

    def _login(self, user, password):
        return []

    def _noop(self):
        return []

    def _logout(self):
        return ["BYE"]

    def _namespace(self):
        return ['NAMESPACE (("" "/")) NIL NIL']

    def _list(self, *_):
        for name, use in self.server.uses.items():
            yield f'LIST ({use}) "/" "{imap_utf7.encode(name).decode()}"'

    def _create(self, name):
        self.server.uses[name], self.server.next_uid[name] = "", 1
        return []

    def _status(self, spelling, *_):
        name = imap_utf7.decode(spelling.encode())
        size, next_uid = len(self.server.folder(name)), self.server.next_uid[name]
        return [f'STATUS "{spelling}" (MESSAGES {size} UIDNEXT {next_uid} UIDVALIDITY 1)']

    def _select(self, spelling):
        self.selected = imap_utf7.decode(spelling.encode())
        return [
            f"{len(self.server.folder(self.selected))} EXISTS",
            "OK [UIDVALIDITY 1] Valid",
            f"OK [UIDNEXT {self.server.next_uid[self.selected]}] Predicted",
        ]

    _examine = _select

    def _search(self, *criteria):
        if criteria[0] == "UID":
            found = self._among(criteria[1])
        else:
            found = [list(self._among("1:*"))[int(n) - 1] for n in criteria[0].split(",")]
        return [" ".join(["SEARCH", *map(str, found)])]

    def _fetch(self, uids, *items):
        wanted = " ".join(items)
        for number, (uid, mail) in enumerate(self._among(uids).items(), 1):
            parts = f"UID {uid} FLAGS " + ("(\\Seen)" if mail.seen else "()")
            if "BODY.PEEK" in wanted:
                text, section = mail.raw.decode("latin-1").replace("\n", "\r\n"), "[]<0>"
                if "HEADER" in wanted:
                    text, section = text.partition("\r\n\r\n")[0] + "\r\n\r\n", "[HEADER]"
                date = f"{datetime.fromtimestamp(mail.at, UTC):%d-%b-%Y %H:%M:%S %z}"
                parts += f' INTERNALDATE "{date}" BODY{section} {{{len(text)}}}\r\n{text}'
            yield f"{number} FETCH ({parts})"

    def _move(self, uids, spelling):
        for mail in self._among(uids).values():
            self.server.relabel(mail.raw, [imap_utf7.decode(spelling.encode())], [self.selected])
        return []

    def _among(self, uids):
        folder = sorted(self.server.folder(self.selected).items())
        if span := re.fullmatch(r"(\d+):(\*|\d+)", uids):
            low, high = int(span[1]), float(span[2].replace("*", "inf"))
            return {uid: mail for uid, mail in folder if low <= uid <= high}
        return {uid: mail for uid, mail in folder if str(uid) in uids.split(",")}

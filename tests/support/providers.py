"""Imitations of providers: each is a proxy before a Dovecot. None was compared with the original.

Capabilities and refusals are as client projects and their users have reported them. Limits are
scaled down, so that a test with a few messages meets them.
"""

import contextlib
import email.header
import re
import socket
import socketserver
import threading
import time

from tests.support.proxy import verb

_LITERAL = re.compile(r"\{(\d+)\+?\}\r\n\Z")
_NEEDS = {
    "MOVE": r"^UID MOVE",
    "UIDPLUS": r"^UID EXPUNGE",
    "CONDSTORE": r"MODSEQ|CHANGEDSINCE|CONDSTORE",
    "ID": r"^ID ",
    "IDLE": r"^IDLE",
}


class Provider(socketserver.ThreadingTCPServer):
    """It refuses what it does not advertise. A subclass adds a provider's ways."""

    daemon_threads = True
    greeting = "Ready"
    capabilities = "IMAP4rev1"
    takes_keywords = True

    def __init__(self, server_port):
        super().__init__(("127.0.0.1", 0), _Session)
        self.server_port, self.port = server_port, self.server_address[1]
        self.commands = []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def logins(self):
        return sum(verb(command) == "LOGIN" for command in self.commands)

    def answer(self, session, command):
        """A reply to give in the server's place, without its tag. "* BYE" also hangs up."""
        for name, pattern in _NEEDS.items():
            if name not in self.capabilities.split() and re.search(pattern, command):
                return "BAD Command Argument Error"
        if not self.takes_keywords and re.search(r"STORE .*\((.* )?[^\\]\S*\)", command):
            return "NO Keywords are not supported"
        return None

    def pass_on(self, session, command):
        return command

    def rewrite(self, session, reply):
        """One whole reply of the server's, with its literals."""
        if reply.startswith("* OK [CAPABILITY"):
            return f"* OK {self.greeting}\r\n"
        if reply.startswith("* CAPABILITY"):
            return f"* CAPABILITY {self.capabilities}\r\n"
        if reply.startswith("* OK [PERMANENTFLAGS") and not self.takes_keywords:
            return reply.replace(" \\*", "")
        return re.sub(r"\A(\w+ OK) \[CAPABILITY [^]]*\]", r"\1", reply)


class Gmail(Provider):
    """One modseq for the whole account, and a bandwidth limit. gmail.py imitates the labels."""

    greeting = "Gimap ready for requests"
    capabilities = (
        "IMAP4rev1 UNSELECT IDLE NAMESPACE QUOTA ID XLIST CHILDREN X-GM-EXT-1 UIDPLUS ENABLE MOVE "
        "CONDSTORE ESEARCH LIST-EXTENDED LIST-STATUS LITERAL- SPECIAL-USE"
    )
    OVER_QUOTA = "[OVERQUOTA] Account exceeded command or bandwidth limits."

    def __init__(self, server_port):
        super().__init__(server_port)
        self.bytes_left = float("inf")
        self._modseq, self._latest, self._behind = 1000, {}, {}

    def answer(self, session, command):
        if self.bytes_left < 0 and verb(command) != "CAPABILITY":
            return ("NO " if verb(command) == "LOGIN" else "* BYE ") + self.OVER_QUOTA
        return super().answer(session, command)

    def pass_on(self, session, command):
        def own(found):
            return str(self._behind[session.selected, int(found[0])])

        return re.sub(r"(?<=CHANGEDSINCE )\d+", own, command)

    def rewrite(self, session, reply):
        def shared(found):
            folder, own = session.named, int(found[0])
            self._modseq += self._latest.setdefault(folder, own) != own
            self._latest[folder] = own
            self._behind[folder, self._modseq] = own
            return str(self._modseq)

        self.bytes_left -= len(reply) if "BODY[" in reply else 0
        if reply.startswith(("* OK [HIGHESTMODSEQ", "* STATUS")):
            return re.sub(r"(?<=HIGHESTMODSEQ )\d+", shared, reply)
        return super().rewrite(session, reply)


class Exchange(Provider):
    """No keywords and no CONDSTORE, and every so many commands a demand to back off."""

    greeting = "The Microsoft Exchange IMAP4 service is ready."
    capabilities = (
        "IMAP4 IMAP4rev1 SASL-IR UIDPLUS MOVE ID UNSELECT CHILDREN IDLE NAMESPACE LITERAL+"
    )
    takes_keywords = False
    PLACEHOLDER = (
        b"From: Microsoft Exchange Server\nTo: me@home.example\nSubject: Retrieval using the IMAP4 "
        b"protocol failed for the following message: %d\n\nThe server couldn't retrieve it.\n"
    )

    def __init__(self, server_port):
        super().__init__(server_port)
        self.throttles = lambda command: len(self.commands) % 7 == 0
        self.backoff_ms, self.connected = 5, True
        self.throttled, self.too_early, self._quiet_until = 0, 0, 0

    def answer(self, session, command):
        if verb(command) in ("CAPABILITY", "LOGIN", "LOGOUT", "IDLE"):
            return None
        if not self.connected:
            return "BAD User is authenticated but not connected."
        self.too_early += time.monotonic() < self._quiet_until
        if self.throttles(command):
            self.throttled += 1
            self._quiet_until = time.monotonic() + self.backoff_ms / 1000
            return (
                f"BAD Request is throttled. Suggested Backoff Time: {self.backoff_ms} milliseconds"
            )
        return super().answer(session, command)


class Yahoo(Provider):
    """A modseq without CONDSTORE, results cut at a limit, and single header fields decoded."""

    LIMIT = 2
    capabilities = (
        "IMAP4rev1 ID MOVE NAMESPACE XYMHIGHESTMODSEQ UIDPLUS LITERAL+ CHILDREN UNSELECT OBJECTID "
        f"IDLE ENABLE LIST-EXTENDED LIST-STATUS SPECIAL-USE MESSAGELIMIT={LIMIT}"
    )
    takes_keywords = False

    def pass_on(self, session, command):
        def newest(found):
            return f"{found[1]} {','.join(found[2].split(',')[-self.LIMIT :])}"

        return re.sub(r"^(UID (?:FETCH|STORE|MOVE|EXPUNGE)) (\S+)", newest, command)

    def rewrite(self, session, reply):
        if reply.startswith("* OK [UIDNEXT"):
            return f"{reply}* OK [HIGHESTMODSEQ {len(self.commands)}] Highest\r\n"
        if reply.startswith("* SEARCH"):
            return " ".join(["* SEARCH", *reply.split()[2:][-self.LIMIT :]]) + "\r\n"
        if found := re.fullmatch(r"(.*?HEADER\.FIELDS.*?)\{\d+\}\r\n(.*)(\)\r\n)", reply, re.S):
            fields = re.sub(r"=\?\S+\?=", _decoded, found[2])
            return f"{found[1]}{{{len(fields)}}}\r\n{fields}{found[3]}"
        return super().rewrite(session, reply)


def _decoded(word):
    return email.header.decode_header(word[0])[0][0].decode("latin-1")


class ICloud(Provider):
    """No MOVE, no flag on Junk, no line for an empty result, and keywords that do not stick."""

    capabilities = (
        "XAPPLEPUSHSERVICE IMAP4 IMAP4rev1 CONDSTORE ENABLE QRESYNC QUOTA NAMESPACE UIDPLUS "
        "UNSELECT SORT ESEARCH WITHIN SASL-IR ID IDLE LIST-STATUS"
    )

    def answer(self, session, command):
        return (
            "OK Done"
            if "STORE" in command and "junkd" in command
            else super().answer(session, command)
        )

    def rewrite(self, session, reply):
        if reply.startswith("* ENABLED") or reply == "* SEARCH\r\n":
            return ""
        if reply.startswith("* CAPABILITY") and not session.logged_in:
            return "* CAPABILITY XAPPLEPUSHSERVICE IMAP4 IMAP4rev1 SASL-IR AUTH=PLAIN\r\n"
        if reply.startswith("* LIST"):
            return re.sub(r" ?\\(Junk|Archive)", "", reply)
        return super().rewrite(session, reply)


class NetEase(Provider):
    """No folder opens until the client has named itself."""

    capabilities = "IMAP4rev1 XLIST SPECIAL-USE ID LITERAL+ UIDPLUS"

    def answer(self, session, command):
        if verb(command) in ("SELECT", "EXAMINE") and "ID" not in session.verbs:
            return "NO SELECT Unsafe Login. Please contact the help desk"
        return super().answer(session, command)


PROVIDERS = {"gmail": Gmail, "exchange": Exchange, "yahoo": Yahoo, "icloud": ICloud}


class _Session(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True
    named = selected = None

    @property
    def logged_in(self):
        return "LOGIN" in self.verbs

    def handle(self):
        self.verbs = []
        address = ("127.0.0.1", self.server.server_port)
        with contextlib.suppress(OSError), socket.create_connection(address) as upstream:
            upstream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            replies = threading.Thread(target=self._pass_replies, args=[upstream], daemon=True)
            replies.start()
            try:
                self._pass_commands(upstream)
            finally:
                upstream.shutdown(socket.SHUT_RDWR)
                replies.join()

    def _pass_commands(self, upstream):
        while line := self.rfile.readline().decode("latin-1"):
            tag, _, command = line.rstrip().partition(" ")
            if not command:  # DONE, or the end of a literal's command
                upstream.sendall(line.encode("latin-1"))
                continue
            self.server.commands.append(command)
            self.verbs.append(verb(command))
            if answer := self.server.answer(self, command):
                reply = answer if answer.startswith("*") else f"{tag} {answer}"
                self.request.sendall(f"{reply}\r\n".encode())
                if answer.startswith("* BYE"):
                    return
                continue
            if found := re.match(r'(SELECT|EXAMINE|STATUS) (".*")', command):
                self.named = found[2]
                self.selected = self.selected if found[1] == "STATUS" else found[2]
            upstream.sendall(f"{tag} {self.server.pass_on(self, command)}\r\n".encode("latin-1"))
            if literal := _LITERAL.search(line):
                upstream.sendall(self.rfile.read(int(literal[1])))

    def _pass_replies(self, upstream):
        with contextlib.suppress(OSError), upstream.makefile("rb") as lines:
            while reply := (line := lines.readline().decode("latin-1")):
                while literal := _LITERAL.search(line):
                    reply += lines.read(int(literal[1])).decode("latin-1")
                    reply += (line := lines.readline().decode("latin-1"))
                self.request.sendall(self.server.rewrite(self, reply).encode("latin-1"))
            self.request.shutdown(socket.SHUT_RDWR)

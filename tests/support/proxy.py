"""A proxy on loopback, between junkd and a test server, that notes commands and makes trouble."""

import contextlib
import select
import socket
import socketserver
import threading

# What `trouble` may answer, besides the bytes of a reply to give in the server's place.
CUT_COMMAND = "pass on half of the command, and hang up"
CUT_REPLY = "let the server do it, pass on half of its reply, and hang up"
SILENCE = "pass the command and its first reply on, and after that nothing"


class Proxy(socketserver.ThreadingTCPServer):
    """For connections without TLS."""

    daemon_threads = True

    def __init__(self, server_port):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.server_port, self.port = server_port, self.server_address[1]
        self.commands, self.connections = [], 0
        self.trouble = lambda command: None
        """Called with each command, without its tag."""
        self.rewrite = lambda data: data
        """Called with each piece of what the server says."""
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def keys(self):
        """For an account's config."""
        return {"port": self.port, "security": "none"}

    @property
    def verbs(self):
        return [verb(command) for command in self.commands]

    def once(self, wanted, trouble):
        """Make trouble for the next command with that verb. The list shows when it has come."""
        hit = []

        def first(command):
            if verb(command) == wanted and not hit:
                hit.append(command)
                return trouble
            return None

        self.trouble = first
        return hit


def verb(command):
    words = command.upper().split()
    return " ".join(words[: 2 if words[:1] == ["UID"] else 1])


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        self.server.connections += 1
        address = ("127.0.0.1", self.server.server_port)
        with contextlib.suppress(OSError), socket.create_connection(address) as upstream:
            for end in (self.request, upstream):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._relay(self.request, upstream)

    def _relay(self, client, upstream):
        pending = b""
        while True:
            source = select.select([client, upstream], [], [])[0][0]
            if not (data := source.recv(1 << 20)):
                return
            if source is upstream:
                client.sendall(self.server.rewrite(data))
                continue
            *lines, pending = (pending + data).split(b"\r\n")
            if not all(self._pass_on(line, client, upstream) for line in lines):
                return

    def _pass_on(self, line, client, upstream):
        tag, _, rest = line.partition(b" ")
        command = (rest or tag).decode("latin-1")
        if rest:
            self._tag = tag  # a line without one continues the last command
        self.server.commands.append(command)
        trouble = self.server.trouble(command)
        if isinstance(trouble, bytes):
            client.sendall(trouble.replace(b"TAG", self._tag) + b"\r\n")
            return True
        upstream.sendall(line[: len(line) // 2] if trouble is CUT_COMMAND else line + b"\r\n")
        if trouble is CUT_REPLY:
            reply = b""
            while data := upstream.recv(1 << 20):
                reply += data
                if not rest or reply.startswith(b"+") or tag + b" " in reply:
                    break
            client.sendall(reply[: min(len(reply) // 2, max(reply.find(tag + b" "), 3))])
        elif trouble is SILENCE:
            client.sendall(upstream.recv(1 << 20))
            while client.recv(1 << 20):
                pass
        return trouble is None

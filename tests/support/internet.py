"""Web sites and a DNS resolver on loopback, for the names under `.test` and the ISPDB.

`python -m tests.support.internet HTTPS_PORT DNS_PORT ARGUMENT...` is junkd, confined to them.
"""

import contextlib
import socket
import socketserver
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import dns.message
import dns.rdatatype
import dns.resolver
import dns.rrset

_ISPDB = "autoconfig.thunderbird.net"
_NAMES = ("localhost", "example.test", "autoconfig.example.test", "autoconfig.hoster.test", _ISPDB)


def autoconfig(host, port, socket_type="SSL", username="%EMAILADDRESS%"):
    return f"""<?xml version="1.0"?><clientConfig version="1.1"><emailProvider id="x">
        <incomingServer type="pop3"><hostname>pop.test</hostname><port>995</port>
        <socketType>SSL</socketType></incomingServer>
        <incomingServer type="imap"><hostname>{host}</hostname><port>{port}</port>
        <socketType>{socket_type}</socketType><username>{username}</username></incomingServer>
        </emailProvider></clientConfig>"""


def make_certificate(directory):
    names = ",".join(f"DNS:{name}" for name in _NAMES)
    subprocess.run(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 "
        f"-subj /CN=web -addext subjectAltName={names} -keyout key.pem -out cert.pem",
        shell=True,
        cwd=directory,
        check=True,
        capture_output=True,
    )
    return directory / "cert.pem"


@contextlib.contextmanager
def serving(server):
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    with server:
        try:
            yield server
        finally:
            server.shutdown()


class Web(ThreadingHTTPServer):
    """`pages` maps HOST/PATH to a text, or to a function from parameters to (status, text)."""

    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), _Page)
        self.port, self.pages, self.requests = self.server_address[1], {}, []
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_name("key.pem"))
            self.socket = context.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # a client may refuse the certificate
            super().handle_error(request, client_address)


class _Page(BaseHTTPRequestHandler):
    def do_GET(self):
        self._answer(self.path.partition("?")[2])

    def do_POST(self):
        self._answer(self.rfile.read(int(self.headers["Content-Length"])).decode())

    def _answer(self, parameters):
        address = self.headers["Host"].partition(":")[0] + self.path
        self.server.requests.append(address)
        page = self.server.pages.get(address.partition("?")[0], lambda _: (404, "Not found"))
        status, text = page(dict(parse_qsl(parameters))) if callable(page) else (200, page)
        self.send_response(status)
        self.send_header(
            *(("Location", text) if status == 302 else ("Content-Type", "application/json"))
        )
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class Resolver(socketserver.UDPServer):
    """`records` maps "NAME TYPE" to a list of records as in a zone file."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Question)
        self.port, self.records, self.questions = self.server_address[1], {}, []


class _Question(socketserver.BaseRequestHandler):
    def handle(self):
        data, connection = self.request
        query = dns.message.from_wire(data)
        name, kind = query.question[0].name, dns.rdatatype.to_text(query.question[0].rdtype)
        key = f"{name.to_text(omit_final_dot=True)} {kind}"
        self.server.questions.append(key)
        reply = dns.message.make_response(query)
        if records := self.server.records.get(key):
            reply.answer.append(dns.rrset.from_text_list(name, 60, "IN", kind, records))
        connection.sendto(reply.to_wire(), self.client_address)


def confine(https_port, dns_port, replace=setattr):
    """Send this process's look-ups to the stand-ins. No other name resolves."""
    real = socket.getaddrinfo

    def getaddrinfo(host, port, *arguments, **options):
        if host in ("localhost", "127.0.0.1"):
            return real("127.0.0.1", port, *arguments, **options)
        if host.endswith((".test", _ISPDB)) and port == 443:
            return real("127.0.0.1", https_port, *arguments, **options)
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    resolver = dns.resolver.Resolver(configure=False)
    resolver.port, resolver.nameservers = dns_port, ["127.0.0.1"]
    replace(socket, "getaddrinfo", getaddrinfo)
    replace(dns.resolver, "default_resolver", resolver)


if __name__ == "__main__":
    from junkd.daemon.commands import main

    confine(int(sys.argv.pop(1)), int(sys.argv.pop(1)))
    main()

"""Sign in through a browser: the code flow with PKCE and a loopback redirect (RFC 8252).

A browser on another machine cannot reach the redirect, so the user pastes its address instead.
"""

import contextlib
import os
import queue
import secrets
import select
import socketserver
import sys
import threading
import time
import webbrowser
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl

from oauthlib.oauth2 import OAuth2Error, WebApplicationClient

from junkd.daemon.base.durations import MINUTE
from junkd.daemon.base.errors import JunkdError, UsageError
from junkd.daemon.mailboxes.oauth.issuers import Issuer
from junkd.daemon.mailboxes.oauth.tokens import (
    Grant,
    GrantRefusedError,
    advice_on,
    issuers_words,
    request_tokens,
)

WAIT_SECONDS = 15 * MINUTE

_CHECK_CLIENT = (
    "Check the app's settings and try again; a work account may need its administrator's consent."
)


def sign_in(issuer: Issuer, address: str, show: Callable[[str], None]) -> Grant:
    """Send the user to the issuer's page, wait for the answer, and exchange it for tokens."""
    assert issuer.client_id is not None
    client = WebApplicationClient(issuer.client_id)
    verifier = secrets.token_urlsafe(48)
    with _RedirectListener() as listener:
        redirect = f"http://{issuer.redirect_host}:{listener.server_address[1]}"
        try:
            page = client.prepare_request_uri(
                issuer.authorize_url,
                redirect_uri=redirect,
                scope=issuer.scope,
                state=listener.state,
                code_challenge=client.create_code_challenge(verifier, "S256"),
                code_challenge_method="S256",
                login_hint=address,
                **issuer.parameters,
            )
        except OAuth2Error as error:
            raise UsageError(f"{issuer.authorize_url} is not HTTPS", "Correct it.") from error
        show(f"Sign in to {issuer.title} as {address} on this page:\n\n{page}\n")
        show(
            "Waiting for you to sign in; Ctrl-C stops.\n"
            f"If your browser is on another machine, it ends at an error page, {redirect}/...\n"
            "Paste that whole address here: "
        )
        _open_browser(page)
        answer = _wait(listener, show)
    if "code" not in answer:
        reason = issuers_words(answer.get("error"), answer.get("error_description"))
        raise JunkdError(
            f"{issuer.title} did not let junkd in: {reason}", advice_on(reason, _CHECK_CLIENT)
        )

    grant = Grant(
        issuer=issuer.title,
        token_url=issuer.token_url,
        scope=issuer.scope,
        client_id=issuer.client_id,
        client_secret=issuer.client_secret,
    )
    form = client.prepare_request_body(
        code=answer["code"],
        redirect_uri=redirect,
        code_verifier=verifier,
        client_secret=issuer.client_secret,
        scope=issuer.scope,
    )
    try:
        grant = request_tokens(grant, form, answer["code"], verifier)
    except GrantRefusedError as refusal:
        advice = advice_on(str(refusal), _CHECK_CLIENT)
        raise JunkdError(f"{issuer.title} did not let junkd in: {refusal}", advice) from None
    if not grant.refresh_token:
        raise JunkdError(f"{issuer.title} gave access for one session only", _CHECK_CLIENT)
    return grant


class _RedirectListener(socketserver.ThreadingTCPServer):
    """Takes the browser's redirect. It has threads because browsers open idle connections."""

    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _RedirectHandler)
        self.state = secrets.token_urlsafe(16)
        self.answers: queue.SimpleQueue[dict[str, str]] = queue.SimpleQueue()

    def answer_in(self, address: str) -> dict[str, str] | None:
        """The parameters of an address, if it answers this very sign-in."""
        answer = dict(parse_qsl(address.strip(" \t\r\"'<>").partition("?")[2].partition("#")[0]))
        ours = secrets.compare_digest(answer.get("state", "").encode(), self.state.encode())
        return answer if ours and answer.keys() & {"code", "error"} else None

    def handle_error(self, request: object, client_address: object) -> None:
        """A browser that hangs up is no error."""


class _RedirectHandler(BaseHTTPRequestHandler):
    """Answers one request of the browser, in plain text."""

    server: _RedirectListener
    timeout = 30

    def do_GET(self) -> None:
        answer = self.server.answer_in(self.path)
        try:
            self.send_response(200 if answer else 404)
            self.send_header("Content-Type", "text/plain; charset=utf-8")
            self.end_headers()
            done = b"You can close this page and go back to junkd in the terminal.\n"
            self.wfile.write(done if answer else b"This is not the sign-in that junkd waits for.\n")
        finally:
            if answer:
                self.server.answers.put(answer)

    def log_message(self, format: str, *args: object) -> None:
        """The request holds the code, so it is not logged."""


def _open_browser(page: str) -> None:
    """Not without a screen, where Python would start a text browser in this terminal."""
    if sys.platform == "darwin" or any(
        map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"))
    ):
        threading.Thread(target=webbrowser.open, args=[page], daemon=True).start()


def _wait(listener: _RedirectListener, show: Callable[[str], None]) -> dict[str, str]:
    deadline, typed = time.monotonic() + WAIT_SECONDS, _typed_lines()
    listener.timeout = 0.1
    while listener.answers.empty():
        if time.monotonic() > deadline:
            raise JunkdError("Nobody finished the sign-in", "Run the command again.")
        listener.handle_request()
        if line := next(typed, "").strip():
            if answer := listener.answer_in(line):
                return answer
            show("That is not the address at which this sign-in ended. Paste all of it: ")
    show("")
    return listener.answers.get()


def _typed_lines() -> Iterator[str]:
    """Each line of standard input, and "" while there is none. It never blocks.

    A thread that read it instead would take the answer to the next question.
    """
    pending = b""
    with contextlib.suppress(OSError, ValueError, AttributeError):  # there may be no input
        while True:
            if select.select([sys.stdin], [], [], 0)[0]:
                if not (more := os.read(sys.stdin.fileno(), 65536)):
                    break
                pending += more
            *lines, pending = pending.split(b"\n")
            yield from (line.decode(errors="replace") for line in lines or [b""])
    yield pending.decode(errors="replace")

"""The native-messaging host, which Thunderbird starts and talks to on standard input and output.

A frame is four bytes of length, then JSON. The main thread answers the add-on. Other threads relay
the daemon's calls on an account that only Thunderbird can reach. Where nobody has set up a daemon,
the host starts one for those accounts.
"""

import contextlib
import itertools
import queue
import struct
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from typing import BinaryIO

import msgspec
from msgspec import structs

from junkd.daemon.app import running
from junkd.daemon.app.addon import accounts, requests
from junkd.daemon.app.addon.desk import Desk
from junkd.daemon.base.config import Config
from junkd.daemon.base.errors import JunkdError, unexpected
from junkd.daemon.engine.model.model_file import MODEL_NAME
from junkd.daemon.mailboxes.identity import identify
from junkd.daemon.mailboxes.thunderbird import CALL_SECONDS
from junkd.daemon.service.listener import Listener
from junkd.daemon.store.database import DATABASE_NAME
from junkd.daemon.store.store import Store

MAX_REQUEST_BYTES = 128 * 1024 * 1024
MAX_REPLY_BYTES = 1024 * 1024
"""Thunderbird hangs up on a longer one."""

_LENGTH = struct.Struct("=I")
_TEND_SECONDS = 1.0
_RESTART_SECONDS = 30.0


class _Numbered(msgspec.Struct):
    """As much of a faulty request as its reply needs."""

    id: int


class Host:
    """`load` reads the config anew. `daemon_command` runs junkd on that config."""

    def __init__(
        self, output: BinaryIO, load: Callable[[], Config], daemon_command: Sequence[str]
    ) -> None:
        self._output, self._load, self._daemon_command = output, load, daemon_command
        self._writing = threading.Lock()
        self._requests: queue.Queue[requests.Request | None] = queue.Queue()
        self._calls: dict[int, queue.Queue[bytes]] = {}
        self._call_ids = itertools.count()
        self._held = contextlib.ExitStack()
        self._desk = self._held.enter_context(contextlib.closing(Desk()))
        self._offers: list[accounts.Offer] = []
        self._daemon: subprocess.Popen[bytes] | None = None
        self._next_start = self._next_tend = 0.0
        self._linked = False
        self._last_config: Config | None = None
        self._last_seen: object = None

    def serve(self, source: BinaryIO) -> None:
        """Until Thunderbird hangs up."""
        threading.Thread(target=self._receive, args=[source], daemon=True).start()
        with self._held:
            while True:
                with contextlib.suppress(queue.Empty):
                    if (request := self._requests.get(timeout=_TEND_SECONDS)) is None:
                        break
                    self._reply(request)
                if time.monotonic() >= self._next_tend:
                    self._next_tend = time.monotonic() + _TEND_SECONDS
                    with contextlib.suppress(JunkdError, OSError):  # the next reply tells of it
                        self._tend(self._load())
        with contextlib.suppress(JunkdError, OSError):
            running.poke(self._load().state_dir)  # so that it drops our accounts

    def _receive(self, source: BinaryIO) -> None:
        with contextlib.suppress(OSError, struct.error):
            while (length := _LENGTH.unpack(source.read(_LENGTH.size))[0]) <= MAX_REQUEST_BYTES:
                self._accept(source.read(length))
        self._requests.put(None)

    def _accept(self, frame: bytes) -> None:
        try:
            request = msgspec.json.decode(frame, type=requests.Request)
        except (ValueError, RecursionError) as error:
            advice = "Run `junkd addon install`, and restart Thunderbird."
            refusal = JunkdError(f"junkd refused a request: {str(error)[:200]}", advice)
            with contextlib.suppress(ValueError, RecursionError):
                self._send(id=msgspec.json.decode(frame, type=_Numbered).id, error=str(refusal))
            return
        if not isinstance(request, requests.CallResult):
            self._requests.put(request)
        elif waiting := self._calls.get(request.id):
            waiting.put(msgspec.json.encode(request))

    def _send(self, **fields: object) -> None:
        frame = msgspec.json.encode(fields | {"protocol": requests.PROTOCOL})
        if len(frame) > MAX_REPLY_BYTES:
            raise JunkdError("The answer is too long for Thunderbird", "Use the command line.")
        with self._writing, contextlib.suppress(BrokenPipeError):
            self._output.write(_LENGTH.pack(len(frame)) + frame)
            self._output.flush()

    def _reply(self, request: requests.Request) -> None:
        try:
            self._send(id=request.id, result=self._answer(self._load(), request))
        except Exception as error:
            problem = error if isinstance(error, JunkdError) else unexpected(error)
            self._send(id=request.id, error=str(problem)[:1000])

    def _answer(self, config: Config, request: requests.Request) -> object:
        if isinstance(request, requests.TellChange | requests.CallResult):
            return running.poke(config.state_dir)
        with Store.open(config.state_dir) as store:
            if isinstance(request, requests.TellAccounts):
                offers = [_with_sample(*each) for each in request.accounts]
                self._offer(config, [offer for offer in offers if offer.is_on])
                return [offer.key for offer in offers if accounts.is_watched(config, store, offer)]
            return self._desk.answer(accounts.with_addon_accounts(config), store, request)

    def _offer(self, config: Config, offers: list[accounts.Offer]) -> None:
        if offers == self._offers:
            return
        link = accounts.link_of(config.state_dir)
        if not self._linked:
            try:
                self._held.enter_context(running.state_lock(link))
            except running.AlreadyRunningError:
                raise JunkdError(
                    "Another Thunderbird has switched accounts on", "Close that one first."
                ) from None
        accounts.publish(config.state_dir, offers)
        if not self._linked:
            self._held.enter_context(contextlib.closing(listener := Listener(link)))
            listener.serve({"call": self._relay})
        self._offers, self._linked, self._next_start = offers, True, 0
        running.poke(config.state_dir)
        self._tend(config)

    def _relay(self, call: bytes) -> bytes:
        number = next(self._call_ids)
        self._calls[number] = queue.Queue()
        try:
            self._send(id=number, **msgspec.json.decode(call))
            return self._calls[number].get(timeout=CALL_SECONDS)
        except (queue.Empty, JunkdError):
            return b""
        finally:
            del self._calls[number]

    def _tend(self, config: Config) -> None:
        """Keep a daemon going for our accounts, and tell the add-on when there may be news."""
        is_running = running.is_running(config.state_dir)
        is_starting = self._daemon and self._daemon.poll() is None
        if self._offers and not (config.accounts or is_running or is_starting):
            self._start_daemon()
        if config != self._last_config:  # a daemon that ran for us alone may have to make way
            self._last_config = config
            running.poke(config.state_dir)
        files = (config.state_dir / name for name in (f"{DATABASE_NAME}-wal", MODEL_NAME))
        seen = is_running, config, [file.stat().st_mtime_ns for file in files if file.exists()]
        if seen != self._last_seen:
            self._last_seen = seen
            self._send(news=True)

    def _start_daemon(self) -> None:
        """It ends by itself once it has no account left. What it logs shows in Thunderbird's."""
        if time.monotonic() >= self._next_start:
            self._next_start = time.monotonic() + _RESTART_SECONDS
            self._daemon = subprocess.Popen(
                self._daemon_command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
            )


def _with_sample(offer: accounts.Offer, headers: list[bytes]) -> accounts.Offer:
    identities = (identify(each, headers_only=True) for each in headers[:10])
    return structs.replace(offer, sample=[(each.digest, each.trace) for each in identities])

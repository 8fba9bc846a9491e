"""Debian's rspamd as a peer: its own rules and Bayes on Redis, with all that needs a network off.

It listens on Unix sockets in a scratch folder, and its name server is a socket that never answers.
"""

import contextlib
import os
import socket
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.cost import meters
from junkd.daemon.app.replay.corpus import IndexLine
from tests.support.waiting import wait_until

# These ask the DNS or other hosts, or download their lists.
_NETWORK_MODULES = (
    "arc asn dkim dkim_signing dmarc fuzzy_check hfilter mid multimap rbl rspamd_update spf "
    "whitelist"
)
_SETTINGS = {
    **dict.fromkeys(_NETWORK_MODULES.split(), "enabled = false;"),
    "mime_types": 'file = ["$CONFDIR/maps.d/mime_types.inc"];',
    "phishing": "exceptions = {}; phishtank_enabled = false;",
    # A mail server's work, which is no part of scoring.
    **dict.fromkeys(["greylist", "history_redis", "ratelimit", "replies"], "enabled = false;"),
}
_CONFIG = """
.include "$CONFDIR/common.conf"
options {{
    .include "$CONFDIR/options.inc"
    .include(priority=10) "{home}/dns.inc"
}}
logging {{ type = "file"; filename = "{home}/log"; level = "info"; }}
worker "normal" {{ bind_socket = "{home}/scan"; count = 1; }}
worker "controller" {{ bind_socket = "{home}/learn"; count = 1; }}
"""


@dataclass(frozen=True)
class Rspamd:
    """A running rspamd with its Redis."""

    home: Path
    pids: tuple[int, ...]

    def learn(self, entries: Sequence[IndexLine]) -> None:
        for command, junk in (("learn_spam", True), ("learn_ham", False)):
            self._ask("learn", command, [str(each.path) for each in entries if each.junk == junk])

    def score(self, paths: list[str]) -> float:
        """The CPU seconds of the server's processes. The client's do not count."""
        family = [pid for parent in self.pids for pid in (parent, *meters.children(parent))]
        before = sum(map(meters.cpu_seconds, family))
        scored = self._ask("scan", "symbols", paths).count("\nScore: ")
        if scored != len(paths):
            raise RuntimeError(f"rspamd scored {scored} of {len(paths)} messages")
        return sum(map(meters.cpu_seconds, family)) - before

    def _ask(self, worker: str, command: str, paths: list[str]) -> str:
        words = ["rspamc", "-h", self.home / worker, "-n", "1", "-t", "120", command, *paths]
        return subprocess.run(words, capture_output=True, errors="replace").stdout


@contextlib.contextmanager
def running(home: Path) -> Iterator[Rspamd]:
    (home / "override.d").mkdir(parents=True)
    for module, text in (_SETTINGS | {"redis": f'servers = "{home}/redis";'}).items():
        (home / f"override.d/{module}.conf").write_text(f"{text}\n")
    (home / "rspamd.conf").write_text(_CONFIG.format(home=home))
    places = [f"--var={name}={home}" for name in ("LOCAL_CONFDIR", "DBDIR", "RUNDIR", "LOGDIR")]
    as_root = ["--insecure"] if os.geteuid() == 0 else []
    with (
        socket.socket(type=socket.SOCK_DGRAM) as silent,
        _process(
            "redis-server", "--port", "0", "--unixsocket", home / "redis", "--save", ""
        ) as redis,
    ):
        silent.bind(("127.0.0.1", 0))
        (home / "dns.inc").write_text(
            f'dns {{ nameserver = ["127.0.0.1:{silent.getsockname()[1]}"]; timeout = 0.01s; }}\n'
        )
        with _process("rspamd", "--no-fork", "-c", home / "rspamd.conf", *places, *as_root) as main:
            # Until it has compiled its patterns, it matches them with a slower engine.
            wait_until(lambda: _has_compiled(main, home / "log"), "rspamd's start", seconds=900)
            yield Rspamd(home, (main.pid, redis.pid))


def _has_compiled(main: subprocess.Popen[bytes], log: Path) -> bool:
    if main.poll() is not None:
        raise RuntimeError(f"rspamd ended with status {main.returncode}")
    return log.exists() and "hyperscan database of" in log.read_text(errors="replace")


@contextlib.contextmanager
def _process(*command: str | Path) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()

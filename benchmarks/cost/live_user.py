"""Play a user against the running daemon: mail arrives in order, and only mistakes are moved."""

import contextlib
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.corpora import INDEX
from benchmarks.cost import bench, meters
from junkd.daemon.app.replay.corpus import read_index
from junkd.daemon.store.store import Store
from tests.support.clients import ImapClient
from tests.support.junkd import Junkd
from tests.support.servers import Cyrus
from tests.support.waiting import wait_until


@click.command()
@click.argument("index", type=INDEX)
@bench.dovecot_option
@click.option("--cyrus", is_flag=True, help="On Cyrus, which tests/run unpacks.")
@click.option("--existing", default=2000, help="How many messages are there before junkd starts.")
@click.option("--arrivals", type=int, help="Stop after this many.")
def main(index: Path, dovecot: bool, cyrus: bool, existing: int, arrivals: int | None) -> None:
    """Accuracy and delay at the running daemon, for a user who moves only mistakes."""
    entries = read_index(index)
    fates: Counter[tuple[bool, bool]] = Counter()
    delays, server_delays = [], []
    with bench.scratch() as home, on_cyrus() if cyrus else bench.mailbox(home, dovecot) as client:
        for serial, entry in enumerate(entries[:existing]):
            client.deliver(bench.content(entry, serial), "Junk" if entry.junk else "INBOX", "S")
        junkd = Junkd(home)
        junkd.configure(client, brakes=False)  # mail of 2002 at this rate looks like a restore
        with junkd.running() as daemon, Store.read(junkd.state_dir) as store:
            last = 0
            for serial, entry in enumerate(entries[existing:][:arrivals], existing):
                raw = client.deliver(bench.content(entry, serial))
                delivered = time.perf_counter()
                last, filed = bench.wait_for_fate(store, raw, last)
                if filed:
                    delays.append(time.perf_counter() - delivered)
                fates[entry.junk, filed] += 1
                if filed != entry.junk:
                    correct(client, store, raw, entry.junk)
            peak = meters.peak_mib(daemon.pid)
            helpers = sum(map(meters.resident_mib, meters.children(daemon.pid)))
        if isinstance(client, ImapClient):
            server_delays = [notification_delay(client) for _ in range(20)]
        count = sum(len(client.live(folder)) for folder in client.folders())
    for junk, kind in ((True, "spam"), (False, "good mail")):
        filed, total = fates[junk, True], fates[junk, True] + fates[junk, False]
        click.echo(f"{kind} filed: {filed} of {total} ({filed / total:.2%})")
    click.echo(f"messages lost or doubled: {abs(count - existing - fates.total())}")
    click.echo(f"from delivery to Junk: {meters.spread(delays)}")
    if server_delays:
        click.echo(f"from delivery to the server's notification: {meters.spread(server_delays)}")
    click.echo(f"peak resident: {peak:.0f} MiB, and {helpers:.0f} MiB in child processes")


@contextlib.contextmanager
def on_cyrus() -> Iterator[bench.Client]:
    with Cyrus() as server, contextlib.closing(ImapClient(server)) as client:
        yield client


def correct(client: bench.Client, store: Store, raw: bytes, junk: bool) -> None:
    """The next message arrives once junkd has seen the move."""
    lesson = store.examples.last_lesson()
    client.move(raw, *(("INBOX", "Junk") if junk else ("Junk", "INBOX")))
    wait_until(lambda: store.examples.last_lesson() > lesson, "the lesson")


def notification_delay(client: ImapClient) -> float:
    """The control: how long the server takes to tell a client that does nothing but listen."""
    with contextlib.closing(ImapClient(client.server)) as listener:
        listener.imap.select_folder("INBOX", readonly=True)
        listener.imap.idle()
        with contextlib.closing(ImapClient(client.server, listener.user)) as sender:
            sender.deliver(b"Subject: control\n\n")
            delivered = time.perf_counter()
            listener.imap.idle_check(timeout=30)
            return time.perf_counter() - delivered

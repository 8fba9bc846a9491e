"""The first run, idling, one arrival and one move, on a mailbox of any size in 50 folders."""

import itertools
import os
import time
from collections.abc import Sequence
from pathlib import Path

import click

from benchmarks.corpora import INDEX
from benchmarks.cost import bench, meters
from junkd.daemon.app import running
from junkd.daemon.app.replay.corpus import IndexLine, read_index
from junkd.daemon.policy.facts import Due
from junkd.daemon.store.store import Store
from tests.support.clients import ImapClient, MaildirClient
from tests.support.junkd import Junkd
from tests.support.waiting import wait_until

FOLDERS = ("INBOX", "Junk", "Archive", *(f"Folder{number}" for number in range(45)))
HOUR = 3600


@click.command()
@click.argument("index", type=INDEX)
@bench.dovecot_option
@click.option("--messages", default=200_000)
@click.option("--idle-seconds", default=120)
@click.option("--events", default=30, help="How many arrivals and moves are timed.")
def main(index: Path, dovecot: bool, messages: int, idle_seconds: int, events: int) -> None:
    """The first run, idling, an arrival and a move, in a mailbox of 50 folders."""
    entries = read_index(index)
    serials = itertools.count(messages)
    spam = (bench.content(entry, next(serials)) for entry in reversed(entries) if entry.junk)
    with bench.scratch() as home, bench.mailbox(home, dovecot) as client:
        populate(client, entries, messages)
        junkd = Junkd(home)
        junkd.configure(client, brakes=False)
        with Store.open(junkd.state_dir) as store:
            started = time.perf_counter()
            with junkd.start() as killed:
                recorded = "SELECT coalesce(max(id), 0) FROM copies"
                wait_until(lambda: store.sql.execute(recorded).fetchone()[0] > messages // 3)
                killed.kill()
            with junkd.start() as daemon:
                try:
                    first_run(store, daemon.pid, client, list(itertools.islice(spam, 10)), started)
                    junkd.wait_for_daemon()
                    idle(daemon.pid, idle_seconds)
                    time_events(store, daemon.pid, client, list(itertools.islice(spam, events)))
                finally:
                    daemon.terminate()


def populate(client: bench.Client, entries: Sequence[IndexLine], count: int) -> None:
    """Written straight into the maildir, also under Dovecot, where APPEND would take an hour."""
    on_imap = isinstance(client, ImapClient)
    for folder in FOLDERS[3:]:
        client.create(folder)
    disk = MaildirClient(client.server.maildir(client.user)) if on_imap else client
    mail = {junk: itertools.cycle([e for e in entries if e.junk == junk]) for junk in (True, False)}
    for serial in range(count):
        folder = (
            FOLDERS[serial % len(FOLDERS)] if serial % 4 else ("INBOX", "Junk")[serial % 20 == 0]
        )
        disk.deliver(bench.content(next(mail[folder == "Junk"]), serial), folder, "S", 1e9 + serial)
    if on_imap:
        owner = (client.server.root / "home").stat()
        for path in disk.root.rglob("*"):
            os.chown(path, owner.st_uid, owner.st_gid)
        for folder in FOLDERS:
            client.imap.select_folder(folder)  # the server indexes it


def first_run(
    store: Store, pid: int, client: bench.Client, spam: list[bytes], started: float
) -> None:
    wait_until(lambda: store.accounts.get("home").first_scan_at, seconds=HOUR)
    click.echo(f"first run, killed once: all listed after {time.perf_counter() - started:.0f} s")
    for raw in spam:
        client.deliver(raw)
    peak, filed_at = 0.0, None
    while (
        store.copies.count_due("home", Due.LEARN_FOUND)
        or store.copies.has_unidentified("home")
        or meters.children(pid)[1:]
    ):
        peak = max(peak, sum(map(meters.resident_mib, (pid, *meters.children(pid)))))
        if filed_at is None and store.meta.number("filed"):
            filed_at = time.perf_counter() - started
        time.sleep(0.05)
    running.wait_for_daemon(store.state_dir)
    if filed_at is not None:
        click.echo(f"  new spam filed after {filed_at:.0f} s")
    click.echo(
        f"  learned {sum(store.examples.counts())} after {time.perf_counter() - started:.0f} s; "
        f"peak {max(peak, meters.peak_mib(pid)):.0f} MiB with its child processes"
    )


def idle(pid: int, seconds: int) -> None:
    time.sleep(min(seconds, 10))
    cpu, written = meters.cpu_seconds(pid), meters.figure(pid, "io", "write_bytes")
    time.sleep(seconds)
    click.echo(
        f"idle: {(meters.cpu_seconds(pid) - cpu) / seconds:.3%} of a core, "
        f"{meters.figure(pid, 'io', 'write_bytes') - written} bytes written, "
        f"{meters.resident_mib(pid):.0f} MiB"
    )


def time_events(store: Store, pid: int, client: bench.Client, spam: list[bytes]) -> None:
    costs: dict[str, list[float]] = {"arrival": [], "move": []}
    for raw in spam:
        cpu = meters.cpu_seconds(pid)
        _, filed = bench.wait_for_fate(store, client.deliver(raw))
        time.sleep(1.5)
        costs["arrival"].append(meters.cpu_seconds(pid) - cpu)
        cpu, lesson = meters.cpu_seconds(pid), store.examples.last_lesson()
        client.move(raw, *(("Junk", "INBOX") if filed else ("INBOX", "Junk")))
        wait_until(lambda: store.examples.last_lesson() > lesson)  # noqa: B023
        time.sleep(1.5)
        costs["move"].append(meters.cpu_seconds(pid) - cpu)
    for event, cpu_seconds in costs.items():
        click.echo(f"CPU for one {event}: {meters.spread(cpu_seconds)}")

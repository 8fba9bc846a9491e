"""A daemon that holds many examples: its memory, bursts, many accounts and a long soak."""

import itertools
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.corpora import indexes_argument
from benchmarks.cost import bench, meters
from junkd.daemon.store.store import Store
from tests.support.clients import MaildirClient
from tests.support.junkd import COMMAND, Junkd


@click.command()
@indexes_argument
@click.option("--soak", default=100_000, help="How many arrivals.")
@click.option("--burst", default=500, help="How many come at once; then ten times as many.")
def main(indexes: tuple[Path, ...], soak: int, burst: int) -> None:
    """Many accounts, bursts, filing during a retrain, and memory over a long run."""
    entries = bench.joined(indexes)
    serials = itertools.count()
    mail = (bench.content(entry, next(serials)) for entry in itertools.cycle(entries))
    spam = (bench.content(entry, next(serials)) for entry in itertools.cycle(entries) if entry.junk)
    with bench.scratch() as home:
        junkd = bench.taught(home, entries)
        click.echo(junkd("retrain").out, nl=False)
        accounts(junkd, spam, burst)
        for dovecot in (False, True):
            with bench.mailbox(home, dovecot) as client:
                bursts(junkd, client, mail, burst)
        client = MaildirClient(home / "soak")
        junkd.configure(client, brakes=False)
        with junkd.running() as daemon:
            while_retraining(junkd, client, spam)
            soak_in(junkd, daemon.pid, client, mail, soak)


def filing_delay(store: Store, client: bench.Client, raw: bytes) -> float:
    (last,) = store.sql.execute("SELECT coalesce(max(id), 0) FROM arrivals").fetchone()
    client.deliver(raw)
    delivered = time.perf_counter()
    bench.wait_for_fate(store, raw, last)
    return time.perf_counter() - delivered


def accounts(junkd: Junkd, spam: Iterator[bytes], arrivals: int) -> None:
    for count in (1, 10):
        clients = [MaildirClient(junkd.home / f"{count}-{number}") for number in range(count)]
        junkd.configure(*clients, brakes=False)
        with junkd.running() as daemon, Store.read(junkd.state_dir) as store:
            turns = itertools.islice(itertools.cycle(clients), arrivals)
            delays = [filing_delay(store, client, next(spam)) for client in turns]
            click.echo(
                f"{count} accounts: {meters.resident_mib(daemon.pid):.0f} MiB, and "
                f"{sum(map(meters.resident_mib, meters.children(daemon.pid))):.0f} in its parser; "
                f"filing {meters.spread(delays)}"
            )


def bursts(junkd: Junkd, client: bench.Client, mail: Iterator[bytes], burst: int) -> None:
    """The mail is all there when the daemon starts; the time of a start alone is taken off."""
    junkd.configure(client, brakes=False)
    junkd.catch_up()
    seconds = []
    for size in (0, burst, 10 * burst):
        for raw in itertools.islice(mail, size):
            client.deliver(raw)
        seconds.append(meters.run([*COMMAND, "run", "--once"], **quietly(junkd)).seconds)
    start, small, large = seconds
    click.echo(
        f"{type(client).__name__}: {burst:,} at once in {small - start:.1f} s, {10 * burst:,} in "
        f"{large - start:.1f} s: {(large - start) / (small - start):.1f} times"
    )


def while_retraining(junkd: Junkd, client: bench.Client, spam: Iterator[bytes]) -> None:
    """Mail keeps coming until the daemon has taken the new model up."""
    delays = []
    with (
        Store.read(junkd.state_dir) as store,
        subprocess.Popen([*COMMAND, "retrain"], stdout=subprocess.DEVNULL, **quietly(junkd)) as job,
    ):
        last_rounds = 60
        while last_rounds := last_rounds - (job.poll() is not None):
            delays.append(filing_delay(store, client, next(spam)))
            time.sleep(0.05)
    click.echo(f"filing during a retrain: {meters.spread(delays)}")


def soak_in(
    junkd: Junkd, pid: int, client: MaildirClient, mail: Iterator[bytes], arrivals: int
) -> None:
    """In rounds of 1,000, after each of which the user deletes the lot."""
    readings = []
    for done in range(0, arrivals, 1000):
        for raw in itertools.islice(mail, min(arrivals - done, 1000)):
            client.deliver(raw)
        junkd.wait_for_daemon()
        for file in list(client.root.glob("**/new/*")):
            file.unlink()
        readings.append(f"{meters.resident_mib(pid):.0f}")
    tenths = readings[:: max(len(readings) // 10, 1)] + readings[-1:]
    click.echo(f"MiB over {arrivals:,} arrivals: {' '.join(tenths)}")


def quietly(junkd: Junkd) -> dict[str, object]:
    return {"env": junkd.environment, "stderr": subprocess.DEVNULL}

"""The memory of the idle daemon with its children, and the peak of a rebuild."""

import itertools
import time
from collections.abc import Sequence
from pathlib import Path

import click

from benchmarks.corpora import INDEX, indexes_argument
from benchmarks.cost import bench, meters
from junkd.daemon.app.replay.corpus import IndexLine, read_index
from junkd.daemon.engine.parser import IDLE_SECONDS
from junkd.daemon.store.store import Store
from tests.support.junkd import COMMAND, Junkd
from tests.support.waiting import wait_until

ARRIVALS = 100
MOVES = 20


@click.command()
@indexes_argument
@bench.dovecot_option
@click.option("--arriving", type=INDEX, required=True, help="The index of the mail that comes.")
@click.option("--examples", "sizes", type=int, multiple=True, default=(600, 20_000))
def main(indexes: tuple[Path, ...], dovecot: bool, arriving: Path, sizes: tuple[int, ...]) -> None:
    """Memory of the idle daemon, taught from INDEXES, and of a rebuild."""
    entries = bench.distinct(indexes)
    for size in sizes:
        with bench.scratch() as home, bench.mailbox(home, dovecot) as client:
            junkd = bench.taught(home, entries[:size])
            rebuild = meters.run([*COMMAND, "retrain"], env=junkd.environment)
            click.echo(f"{size:,} examples: a rebuild peaks at {rebuild.peak_mib:.0f} MiB")
            junkd.configure(client, brakes=False)
            with junkd.running() as daemon:
                report("just started", daemon.pid)
                use(junkd, client, read_index(arriving))
                report(f"after {ARRIVALS} arrivals and {MOVES} moves", daemon.pid)
                junkd("filter", stdin=bench.content(entries[0]))
                report("ready for `junkd filter`", daemon.pid)


def use(junkd: Junkd, client: bench.Client, entries: Sequence[IndexLine]) -> None:
    with Store.read(junkd.state_dir) as store:
        for serial, entry in enumerate(itertools.islice(itertools.cycle(entries), ARRIVALS)):
            raw = client.deliver(bench.content(entry, serial))
            _, filed = bench.wait_for_fate(store, raw)
            if serial < MOVES:
                lesson = store.examples.last_lesson()
                client.move(raw, *(("Junk", "INBOX") if filed else ("INBOX", "Junk")))
                wait_until(lambda: store.examples.last_lesson() > lesson)  # noqa: B023
    junkd.wait_for_daemon()


def report(when: str, pid: int) -> None:
    """PSS falls when other processes use the same libraries. The resident size is its bound."""
    time.sleep(IDLE_SECONDS + 2)
    family = [pid, *meters.children(pid)]
    click.echo(
        f"  idle, {when}: PSS {sum(map(meters.proportional_mib, family)):.0f} MiB, "
        f"resident {sum(map(meters.resident_mib, family)):.0f} MiB; processes: {len(family)}"
    )

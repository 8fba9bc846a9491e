"""What `junkd filter` adds to each delivery, against the start of a Python that does nothing."""

import statistics
import sys
from pathlib import Path

import click

from benchmarks.corpora import indexes_argument
from benchmarks.cost import bench, meters
from tests.support.clients import MaildirClient


@click.command()
@indexes_argument
@click.option("--deliveries", default=200, help="Beside the daemon; a tenth as many without it.")
@click.option("--examples", default=2_000)
def main(indexes: tuple[Path, ...], deliveries: int, examples: int) -> None:
    """The time that `junkd filter` takes, in turns with a Python that does nothing."""
    entries = bench.joined(indexes)
    with bench.scratch() as home:
        junkd = bench.taught(home, entries[:examples])
        junkd.configure(MaildirClient(home / "Maildir"))

        def measure(title: str, count: int) -> None:
            commands = (
                [Path(sys.executable).with_name("junkd"), "filter"],
                [sys.executable, "-c", ""],
            )
            seconds: tuple[list[float], list[float]] = [], []
            for entry in entries[examples : examples + count]:
                for command, times in zip(commands, seconds, strict=True):
                    with entry.path.open("rb") as mail:
                        times.append(meters.run(command, stdin=mail, env=junkd.environment).seconds)
            ours, bare = (statistics.median(times) * 1000 for times in seconds)
            click.echo(f"{title}: {ours:.1f} ms, Python {bare:.1f} ms: {ours / bare:.1f} times")

        with junkd.running():
            measure("Beside a daemon", deliveries)
        measure("Alone", deliveries // 10)

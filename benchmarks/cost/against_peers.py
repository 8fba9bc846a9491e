"""Scoring, one lesson and retraining, each beside other filters on the same mail."""

import statistics
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click
import numpy as np

from benchmarks.corpora import INDEX, corpus_name, indexes_argument
from benchmarks.cost import bench, meters, rspamd
from junkd.daemon.app.replay.corpus import IndexLine, read_index
from junkd.daemon.engine.model.building import current_model
from junkd.daemon.engine.model.deciding import Decider
from junkd.daemon.engine.model.stored_mail import to_stored
from junkd.daemon.mailboxes.files import read_messages
from junkd.daemon.mailboxes.identity import identify
from junkd.daemon.policy.lessons import STRONG, Cause, Label
from junkd.daemon.store.store import Store
from junkd.models.filter import Mail, SpamFilter
from junkd.models.mail.reading.message import extract
from tests.support.junkd import COMMAND

SIZES = (2_000, 20_000)
LESSONS = 300


def train_bogofilter(home: Path, entries: Sequence[IndexLine]) -> float:
    seconds = 0.0
    for flag, junk in (("-s", True), ("-n", False)):
        names = home / "names"
        names.write_text("".join(f"{e.path.absolute()}\n" for e in entries if e.junk == junk))
        with names.open() as stdin:
            seconds += meters.run(["bogofilter", "-d", home, flag, "-b"], stdin=stdin).cpu_seconds
    return seconds


@click.command()
@click.argument("index", type=INDEX)
@click.argument("others", nargs=-1, type=INDEX)
def scoring(index: Path, others: tuple[Path, ...]) -> None:
    """CPU to score a message, beside bogofilter and rspamd.

    Each learns every second message of INDEX, then scores the rest and each of OTHERS. They take
    turns, and each one's best of three passes counts.
    """
    entries = read_index(index)
    sets = {index: entries[1::2]} | {other: read_index(other) for other in others}
    with bench.scratch() as home, rspamd.running(home / "rspamd") as server:
        junkd = bench.taught(home, entries[::2])
        junkd("retrain")
        train_bogofilter(home, entries[::2])
        server.learn(entries[::2])

        def bogofilter(paths: list[str]) -> float:
            return meters.run(["bogofilter", "-d", home, "-T", "-B", *paths], 2).cpu_seconds

        with Store.open(junkd.state_dir) as store:
            config = junkd.config
            ours = partial(judge, current_model(store, config).filter, Decider(config, store))
            for name, scored in sets.items():
                paths = [str(entry.path) for entry in scored]
                passes = [
                    [run(paths) for run in (ours, bogofilter, server.score)] for _ in range(3)
                ]
                own, *peers = np.min(passes, axis=0) / len(paths) * 1000
                first = passes[0][0] / len(paths) * 1000  # with caches that have not met this mail
                click.echo(
                    f"{corpus_name(name)}: {own:.2f} ms of CPU a message, at first {first:.2f}"
                )
                for peer, theirs in zip(("bogofilter", "rspamd"), peers, strict=True):
                    click.echo(f"  {peer} {theirs:.2f} ms: {own / theirs:.2f} times")


def judge(spam_filter: SpamFilter, decider: Decider, paths: list[str]) -> float:
    """The CPU seconds from files to verdicts."""
    started = time.process_time()
    for file in read_messages(paths, print):
        mail = Mail(extract(file.raw, truncated=file.truncated))
        decider.decide(spam_filter, identify(file.raw).fingerprint or "", mail)
    return time.process_time() - started


@click.command()
@indexes_argument
@click.option("--examples", default=10_000, help="How many are held before.")
def lesson(indexes: tuple[Path, ...], examples: int) -> None:
    """The time for one lesson, from a message's bytes to SQLite and both models."""
    entries = bench.joined(indexes)
    with bench.scratch() as home:
        junkd = bench.taught(home, entries[:examples])
        junkd("retrain")
        train_bogofilter(home, entries[:examples])
        ours, theirs = [], []
        with Store.open(junkd.state_dir) as store:
            model = current_model(store, junkd.config)
            for entry in entries[examples : examples + LESSONS]:
                started, raw, now = time.perf_counter(), entry.path.read_bytes(), time.time()
                message = to_stored(store, identify(raw).fingerprint or "", extract(raw), now)
                with store.transaction():
                    store.messages.save(message, None, now)
                    label = Label(entry.junk, STRONG)
                    store.examples.teach(message.fingerprint, label, Cause.MOVE, None, now)
                model.learn_next(store)
                ours.append(time.perf_counter() - started)
                command = ["bogofilter", "-d", home, "-s" if entry.junk else "-n", "-I", entry.path]
                theirs.append(meters.run(command).seconds)
    click.echo(f"junkd: {meters.spread(ours)}\nbogofilter: {meters.spread(theirs)}")
    click.echo(f"{statistics.median(ours) / statistics.median(theirs):.2f} times")


@click.command()
@indexes_argument
@click.option("--examples", "sizes", type=int, multiple=True, default=SIZES)
def retrain(indexes: tuple[Path, ...], sizes: tuple[int, ...]) -> None:
    """The CPU time of the whole `junkd retrain` command against bogofilter's bulk training."""
    entries = bench.distinct(indexes)
    for size in sizes:
        with bench.scratch() as home:
            junkd = bench.taught(home, entries[:size])
            _, ours, peak = meters.run([*COMMAND, "retrain"], env=junkd.environment)
            theirs = train_bogofilter(home, entries[:size])
        click.echo(
            f"{size:,} examples: {ours:.1f} s and {peak:.0f} MiB, bogofilter {theirs:.1f} s: "
            f"{ours / theirs:.1f} times"
        )

"""How soon the Thunderbird add-on shows a verdict, against `junkd explain` on the same mail."""

import statistics
import sys
from pathlib import Path

import click

from benchmarks.corpora import indexes_argument
from benchmarks.cost import bench, meters
from tests.support.thunderbird import Thunderbird, View

_LABEL = """
    await closePopup();
    const row = pane().gDBView.findIndexOfMsgHdr(await header(...given), true);
    const started = main.performance.now();
    pane().threadTree.selectedIndex = row;
    await until(() => headerLabel() === "junkd", 1);
    await until(() => headerLabel().includes(":"), 1);
    const labelled = main.performance.now() - started;
    await new Promise((resolve) => main.setTimeout(resolve, 500));
    const clickedAt = Date.now();
    headerButton().click();
    await until(() => browserOf("popup"));
    await new Promise((resolve) => main.setTimeout(resolve, 1000));
    return [labelled, clickedAt];
"""
_FILLED_AT = """
    const [mark] = window.performance.getEntriesByName("filled");
    return mark && window.performance.timeOrigin + mark.startTime;
"""


@click.command()
@indexes_argument
@click.option("--messages", default=30)
@click.option("--examples", default=2_000)
def main(indexes: tuple[Path, ...], messages: int, examples: int) -> None:
    """The time from a click to the filled popup, in real Thunderbird beside a daemon."""
    entries = bench.joined(indexes)
    shown = entries[-messages - 1 :]
    with bench.scratch() as home, bench.mailbox(home, dovecot=True) as client:
        junkd = bench.taught(home, entries[: -messages - 1][:examples])
        junkd.configure(client)
        for serial, entry in enumerate(shown):
            client.deliver(bench.content(entry, serial))
        with junkd.running(), Thunderbird(junkd) as thunderbird:
            junkd("addon", "install")
            thunderbird.start()
            thunderbird.add_account(client)
            thunderbird.call("enableAddon")
            thunderbird.call("read", "INBOX", f"{messages}@benchmark.test")
            View(thunderbird, "popup").run(_FILLED_AT)
            times = []
            for serial, entry in enumerate(shown[:messages]):
                labelled, clicked_at = thunderbird.run(_LABEL, "INBOX", f"{serial}@benchmark.test")
                filled = View(thunderbird, "popup").run(_FILLED_AT) - clicked_at
                explain = [Path(sys.executable).with_name("junkd"), "explain", entry.path]
                command = 1000 * meters.run(explain, env=junkd.environment).seconds
                times.append((labelled, filled, command))
    labelled, filled, command = map(statistics.median, zip(*times, strict=True))
    click.echo(f"From selecting a message to the verdict on its button: median {labelled:.0f} ms")
    click.echo(
        f"From the click to the filled popup: median {filled:.0f} ms, "
        f"`junkd explain` {command:.0f} ms: {filled / command:.2f} times"
    )

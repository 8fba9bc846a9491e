"""`junkd lessons`: what junkd has learned, from which act, and which lessons look like slips."""

import sys

import click

from junkd.daemon.base.terminal import progress_bar, ticks
from junkd.daemon.base.text import counted, iso_time, minute, percent
from junkd.daemon.commands.common import current_config, json_option, print_json
from junkd.daemon.commands.wording import cause_of, headline, message_json
from junkd.daemon.policy.verdicts import probability
from junkd.daemon.store.journal import Entry, held_lessons
from junkd.daemon.store.messages import message_id
from junkd.daemon.store.store import Store

_SCREENFUL = 40


@click.command()
@click.option(
    "--doubtful", is_flag=True, help="The lessons most at odds with the rest, worst first."
)
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"Only N lessons. On a terminal, that is {_SCREENFUL}.",
)
@json_option
def lessons(doubtful: bool, limit: int | None, as_json: bool) -> None:
    """List what junkd has learned, and from which act.

    To correct a lesson, give its id to `learn --junk` or `learn --not-junk`. To take it
    away, give it to `forget`.

    \b
    Example:
      junkd lessons --doubtful
    """
    config = current_config()
    with Store.read(config.state_dir) as store:
        held = held_lessons(store.sql)
    scores = {}
    if doubtful:
        from junkd.daemon.app.doubts import at_odds  # it loads the numeric libraries

        with Store.open(config.state_dir) as store, progress_bar("scoring", unit="steps") as bar:
            scores = at_odds(config, store, held, ticks(bar))
    most = limit or (_SCREENFUL if sys.stdout.isatty() and not as_json else len(held))
    learned = {lesson.fingerprint: lesson for lesson in held if not lesson.withheld}
    listed = [learned[key] for key in scores] if doubtful else held
    shown = listed[:most] if doubtful else listed[-most:]

    if as_json:
        for lesson in shown:
            print_json(_lesson_json(lesson, scores.get(lesson.fingerprint)))
        return
    _print_table(shown, scores)
    if len(shown) < len(listed):
        click.echo(f"These are {len(shown):,} of {len(listed):,}; --limit shows more.", err=True)
    if not held:
        click.echo("junkd has learned nothing yet.", err=True)
    elif doubtful and not shown:
        click.echo(f"Of {counted(len(held), 'lesson')}, none is at odds with the rest.", err=True)
    elif doubtful:
        click.echo(
            "A lesson that is right should stay: it is how junkd learns the hard cases.\n"
            "Correct a wrong one with `junkd learn --junk ID` or `junkd learn --not-junk ID`.",
            err=True,
        )


def _lesson_json(lesson: Entry, score: float | None) -> dict[str, object]:
    return {
        **message_json(lesson),
        "time": iso_time(lesson.at),
        "account": lesson.account,
        "verdict": lesson.verdict,
        "reason": lesson.reason,
        "evidence": lesson.evidence,
        "withheld": lesson.withheld,
        "score": score,
        "probability": None if score is None else probability(score),
    }


def _print_table(shown: list[Entry], scores: dict[str, float]) -> None:
    def describe(lesson: Entry) -> str:
        text = f"{lesson.verdict} ({cause_of(lesson)})"
        if (score := scores.get(lesson.fingerprint)) is None:
            return text
        other = "junk" if score > 0 else "good"
        return f"{text}, but looks {percent(probability(abs(score)))} {other}"

    width = max(map(len, map(describe, shown)), default=0)
    for lesson in shown:
        cells = minute(lesson.at), message_id(lesson.fingerprint), describe(lesson).ljust(width)
        click.echo("  ".join([*cells, headline(lesson)]))

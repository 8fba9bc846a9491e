"""`junkd explain`: why a message has its verdict."""

from collections.abc import Iterator

import click

from junkd.daemon.app.explaining import Case, examine, reasons_for, verdict_in_words
from junkd.daemon.base.terminal import progress_bar, ticks
from junkd.daemon.base.text import minute, percent, printable
from junkd.daemon.commands import wording
from junkd.daemon.commands.common import current_config, json_option, print_json
from junkd.daemon.commands.given_mail import GivenMail
from junkd.daemon.engine.model.building import current_model
from junkd.daemon.policy.weighing import Withheld
from junkd.daemon.store.messages import message_id
from junkd.daemon.store.store import Store

_SHOWN_WORDS = 8


@click.command()
@click.option("--details", is_flag=True, help="Also show the arithmetic of the score.")
@json_option
@click.argument("message", metavar="ID|FILE", type=click.Path(allow_dash=True, readable=False))
def explain(details: bool, as_json: bool, message: str) -> None:
    """Say why a message gets its verdict.

    Give an id from `junkd log`, a message file, or - for standard input. The parts that
    --details shows add up to the score that `junkd score` gives.

    \b
    Example:
      junkd explain 3fa94c01be
    """
    config, given = current_config(), GivenMail([message])

    with Store.open(config.state_dir) as store:
        with progress_bar("learning", unit="steps") as bar:
            spam_filter = current_model(store, config, ticks(bar)).filter
        cases = [examine(config, store, spam_filter, each) for _, each in given.read(config, store)]
        all_reasons = [reasons_for(spam_filter, store, case) for case in cases]
    for number, (case, reasons) in enumerate(zip(cases, all_reasons, strict=True)):
        if as_json:
            print_json(case_json(case) | {"reasons": reasons})
        else:
            lines = [*describe(case, reasons), *(describe_details(case) if details else ())]
            click.echo("\n" * bool(number) + "\n".join(lines))
    given.finish()


def case_json(case: Case) -> dict[str, object]:
    decision, explanation = case.decision, case.explanation
    return {
        **wording.message_json(case.message),
        "verdict": decision.verdict,
        "reason": decision.reason,
        "probability": decision.probability,
        "score": decision.score,
        "threshold": case.threshold if case.ready else None,
        "arrival_score": case.arrival.score if case.arrival else None,
        "parts": explanation.parts,
        "for_junk": [{"word": word, "weight": share} for word, share in explanation.for_junk],
        "against_junk": [{"word": w, "weight": share} for w, share in explanation.against_junk],
        "similar": [
            {**wording.message_json(other), "verdict": _verdict(junk), "similarity": similarity}
            for other, junk, similarity in case.similar
        ],
        "history": [wording.entry_json(entry) for entry in case.history],
    }


def describe(case: Case, reasons: list[str]) -> Iterator[str]:
    yield verdict_in_words(case)
    yield from (f"  - {printable(reason, 300)}" for reason in reasons)
    yield ""
    yield f"{message_id(case.message.fingerprint)}  {wording.headline(case.message)}"
    for entry in case.history:
        yield f"  {minute(entry.at)}  {wording.what_happened(entry)}"
    if case.history and (withheld := case.history[-1].withheld):
        yield Withheld(withheld).sentence
    if not case.history and case.decision.verdict == "junk":
        yield "junkd did not see it arrive, and files only new mail. `junkd sweep` finds the rest."


def describe_details(case: Case) -> Iterator[str]:
    decision, explanation = case.decision, case.explanation
    limit = f"junk above {case.threshold:+.2f}" if case.ready else "too few examples to file yet"
    yield ""
    yield f"Score {decision.score:+z.2f} ({percent(decision.probability)} junk; {limit})"
    for name, part in explanation.parts.items():
        yield f"  {part:+z7.2f}  {name}"
    if (first := case.arrival) and f"{first.score:.2f}" != f"{decision.score:.2f}":
        when = "When it was swept" if first.place == "sweep" else "On arrival"
        yield f"{when} it scored {first.score:+z.2f}; junkd has learned more since."
    if case.label:
        yield f"The score includes this message's own lesson: {_verdict(case.label.junk)}."

    for title, words in (("junk", explanation.for_junk), ("good mail", explanation.against_junk)):
        if shown := [pair for pair in words[:_SHOWN_WORDS] if abs(pair[1]) >= 0.005]:
            yield from ("", f"What speaks for {title}")
            yield from (f"  {share:+z7.2f}  {printable(word, 70)}" for word, share in shown)

    if case.similar:
        yield from ("", "Most similar of the messages that it learned from")
    for other, junk, similarity in case.similar:
        name = f"{message_id(other.fingerprint)}  {_verdict(junk):<8}"
        yield f"  {similarity:7.0%}  {name}  {wording.headline(other)}"


def _verdict(junk: bool) -> str:
    return "junk" if junk else "not-junk"

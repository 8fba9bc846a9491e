"""`junkd explain`: why a message has its verdict."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import click

from junkd.daemon.commands import wording
from junkd.daemon.commands.common import current_config, json_option, print_json
from junkd.daemon.commands.given_mail import GivenMail
from junkd.daemon.config import Config
from junkd.daemon.policy.lessons import Label
from junkd.daemon.policy.verdicts import Decision, Reason, SenderLists
from junkd.daemon.store.journal import Entry, Search, newest_entries
from junkd.daemon.store.messages import StoredMessage, message_id
from junkd.daemon.store.store import Store
from junkd.daemon.terminal import progress_bar, ticks
from junkd.daemon.text import minute, printable

if TYPE_CHECKING:
    from junkd.models.filter import Explanation, SpamFilter


_LAST_WORDS = {
    Reason.USER: "You said so, and your verdict has the last word, whatever the score.",
    Reason.ALLOW: "The sender is on your allow list, which has the last word, whatever the score.",
    Reason.BLOCK: "The sender is on your block list, which has the last word, whatever the score.",
}
_SHOWN_WORDS = 8


@dataclass(frozen=True)
class Case:
    """All that is known of one message's verdict."""

    message: StoredMessage
    decision: Decision
    explanation: "Explanation"
    threshold: float
    ready: bool
    allow_refused: bool
    """The From address is allowed, but failed authentication."""
    label: Label | None
    similar: list[tuple[StoredMessage, bool, float]]
    history: list[Entry]

    @property
    def arrival(self) -> Entry | None:
        return next((entry for entry in self.history if entry.event == "decision"), None)


@click.command()
@json_option
@click.argument("message", metavar="ID|FILE", type=click.Path(allow_dash=True, readable=False))
def explain(as_json: bool, message: str) -> None:
    """Say why a message gets its verdict.

    Give an id from `junkd log`, a message file, or - for standard input. The parts that it
    shows add up to the score that `junkd score` gives.

    \b
    Example:
      junkd explain 3fa94c01be
    """
    config, given = current_config(), GivenMail([message])

    from junkd.daemon.model.building import current_model

    with Store.open(config.state_dir) as store:
        with progress_bar("learning", unit="steps") as bar:
            spam_filter = current_model(store, config, ticks(bar)).filter
        for number, (_, each) in enumerate(given.read(config, store)):
            case = examine(config, store, spam_filter, each)
            if as_json:
                print_json(case_json(case))
            else:
                click.echo("\n" * bool(number) + "\n".join(describe(case)))
    given.finish()


def history_of(store: Store, message: StoredMessage) -> list[Entry]:
    return list(newest_entries(store.sql, Search(fingerprint=message.fingerprint)))[::-1]


def examine(
    config: Config, store: Store, spam_filter: "SpamFilter", message: StoredMessage
) -> Case:
    from junkd.daemon.model.deciding import Decider
    from junkd.daemon.model.history import to_mail
    from junkd.models.filter import DEFAULT_TOLERANCE

    mail = to_mail(message)
    decision = Decider(config, store).decide(spam_filter, message.fingerprint, mail)
    explanation = spam_filter.explain(mail)
    listed = SenderLists(config.allow, config.block).find(message.sender)
    return Case(
        message=message,
        decision=decision,
        explanation=explanation,
        threshold=spam_filter.threshold(config.tolerance or DEFAULT_TOLERANCE),
        ready=spam_filter.ready,
        allow_refused=listed is Reason.ALLOW and decision.reason is Reason.MODEL,
        label=store.examples.label(message.fingerprint),
        similar=[
            (other, junk, similarity)
            for key, junk, similarity in explanation.neighbours
            if key != message.fingerprint and (other := store.messages.get(key))
        ],
        history=history_of(store, message),
    )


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


def describe(case: Case) -> Iterator[str]:
    decision, explanation = case.decision, case.explanation
    yield f"{message_id(case.message.fingerprint)}  {wording.headline(case.message)}"
    yield f"Verdict: {decision.verdict}"
    yield from _remarks(case)

    limit = f"junk above {case.threshold:+.2f}" if case.ready else "too few examples to file yet"
    yield ""
    yield f"Score {decision.score:+z.2f} ({_percent(decision.probability)} junk; {limit})"
    for name, part in explanation.parts.items():
        yield f"  {part:+z7.2f}  {name}"

    for title, words in (("junk", explanation.for_junk), ("good mail", explanation.against_junk)):
        if shown := [pair for pair in words[:_SHOWN_WORDS] if abs(pair[1]) >= 0.005]:
            yield from ("", f"What speaks for {title}")
            yield from (f"  {share:+z7.2f}  {printable(word, 70)}" for word, share in shown)

    if case.similar:
        yield from ("", "Most similar of the messages that it learned from")
    for other, junk, similarity in case.similar:
        name = f"{message_id(other.fingerprint)}  {_verdict(junk):<8}"
        yield f"  {similarity:7.0%}  {name}  {wording.headline(other)}"
    if case.history:
        yield ""
        yield from describe_history(case.history)


def describe_history(history: list[Entry]) -> Iterator[str]:
    yield "History"
    for entry in history:
        yield f"  {minute(entry.at)}  {wording.what_happened(entry)}"


def _remarks(case: Case) -> Iterator[str]:
    if case.decision.reason in _LAST_WORDS:
        yield _LAST_WORDS[case.decision.reason]
    elif case.ready and case.decision.verdict == "unsure":
        yield "It may be junk, but filing such mail would lose more good mail than `tolerance`."
    if case.allow_refused:
        yield "The sender is on your allow list, but failed authentication, so the score decides."
    if (first := case.arrival) and f"{first.score:.2f}" != f"{case.decision.score:.2f}":
        when = "When it was swept" if first.place == "sweep" else "On arrival"
        yield f"{when} it scored {first.score:+z.2f}; junkd has learned more since."
    if case.label:
        yield f"The score includes this message's own lesson: {_verdict(case.label.junk)}."


def _verdict(junk: bool) -> str:
    return "junk" if junk else "not-junk"


def _percent(probability: float) -> str:
    """Rounding must not claim certainty."""
    if probability > 0.999:
        return "over 99.9%"
    return "under 0.1%" if probability < 0.001 else f"{probability:.1%}"

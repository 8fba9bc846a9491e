"""`junkd explain`: why a message has its verdict."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import click

from junkd.daemon.commands import wording
from junkd.daemon.commands.common import current_config, json_option, print_json
from junkd.daemon.commands.given_mail import GivenMail
from junkd.daemon.config import Config
from junkd.daemon.delivery import PLAIN_REASONS
from junkd.daemon.policy.lessons import Label
from junkd.daemon.policy.verdicts import Decision, Reason, probability
from junkd.daemon.policy.weighing import Withheld
from junkd.daemon.store.journal import Entry, Search, newest_entries
from junkd.daemon.store.messages import StoredMessage, message_id
from junkd.daemon.store.store import Store
from junkd.daemon.terminal import progress_bar, ticks
from junkd.daemon.text import minute, percent, printable

if TYPE_CHECKING:
    from junkd.models.filter import Explanation, SpamFilter


_LAST_WORDS = {
    Reason.USER: "You said so, and your verdict has the last word.",
    Reason.ALLOW: "The sender is on your allow list, which has the last word.",
    Reason.BLOCK: "The sender is on your block list, which has the last word.",
    Reason.JUNKED_LIST: "You moved the last two issues of this newsletter to Junk.",
    Reason.RESCUED_SENDER: "You took a message from this sender out of Junk.",
    Reason.REPEAT: "It repeats, word for word, a message from this sender that you called junk.",
    Reason.UNREADABLE: "junkd could not read it, so it leaves it where it is.",
}
_MOST_REASONS = 3
_SHOWN_WORDS = 8

_ALLOW_REFUSED = (
    "The sender is on your allow list, but this failed authentication or lacks their usual proof. "
    "If it is theirs, move it out of Junk, and such mail will stay."
)


@dataclass(frozen=True)
class Case:
    """All that is known of one message's verdict."""

    message: StoredMessage
    decision: Decision
    explanation: "Explanation"
    threshold: float
    ready: bool
    allow_refused: bool
    """The From address is allowed, but may be forged."""
    label: Label | None
    similar: list[tuple[StoredMessage, bool, float]]
    history: list[Entry]

    @property
    def arrival(self) -> Entry | None:
        return next((entry for entry in self.history if entry.event == "decision"), None)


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

    from junkd.daemon.model.building import current_model

    with Store.open(config.state_dir) as store:
        with progress_bar("learning", unit="steps") as bar:
            spam_filter = current_model(store, config, ticks(bar)).filter
        cases = [examine(config, store, spam_filter, each) for _, each in given.read(config, store)]
        impartial = [_without_own_lesson(spam_filter, store, case) for case in cases]
    for number, case in enumerate(cases):
        reasons = _reasons(case, impartial[number])
        if as_json:
            print_json(case_json(case) | {"reasons": reasons})
        else:
            lines = [*describe(case, reasons), *(describe_details(case) if details else ())]
            click.echo("\n" * bool(number) + "\n".join(lines))
    given.finish()


def examine(
    config: Config, store: Store, spam_filter: "SpamFilter", message: StoredMessage
) -> Case:
    from junkd.daemon.model.deciding import Decider
    from junkd.daemon.model.history import to_mail
    from junkd.models.filter import DEFAULT_TOLERANCE

    mail = to_mail(message)
    decider = Decider(config, store)
    decision = decider.decide(spam_filter, message.fingerprint, mail)
    explanation = spam_filter.explain(mail)
    listed = decider.lists().find(mail.extract.sender)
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
        history=list(newest_entries(store.sql, Search(fingerprint=message.fingerprint)))[::-1],
    )


def case_json(case: Case) -> dict[str, object]:
    decision, explanation = case.decision, case.explanation
    return {
        **wording.message_json(case.message),
        "verdict": decision.verdict,
        "reason": PLAIN_REASONS.get(decision.reason, decision.reason),
        "rule": decision.reason,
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
    yield _verdict_in_words(case)
    yield from (f"  - {printable(reason, 300)}" for reason in reasons)
    yield ""
    yield f"{message_id(case.message.fingerprint)}  {wording.headline(case.message)}"
    for entry in case.history:
        yield f"  {minute(entry.at)}  {wording.what_happened(entry)}"
    if case.history and (withheld := case.history[-1].withheld):
        yield Withheld(withheld).sentence


def _verdict_in_words(case: Case) -> str:
    decision = case.decision
    verdict = {"junk": "Junk", "unsure": "Unsure", "not-junk": "Not junk"}[decision.verdict]
    if decision.reason is not Reason.MODEL:
        return f"{verdict}."
    if not case.ready:
        return f"{verdict}, as far as junkd can tell: it has too few examples to file anything yet."
    chance = f"{verdict}: the chance that it is spam is {percent(decision.probability)}"
    return f"{chance}, which is not enough to file it." if verdict == "Unsure" else f"{chance}."


def _without_own_lesson(spam_filter: "SpamFilter", store: Store, case: Case) -> "Explanation":
    """Or an example would be its own reason. It shifts the filter, so take all scores first."""
    from junkd.daemon.model.history import to_example, to_mail

    # What was learned may be an earlier delivery, with other headers.
    learned = store.messages.get(case.message.fingerprint)
    if case.label is None or learned is None:
        return case.explanation
    example = to_example(learned, case.label)
    spam_filter.unlearn(example.key, example.mail)
    explanation = spam_filter.explain(to_mail(case.message))
    spam_filter.learn(example)
    return explanation


def _reasons(case: Case, impartial: "Explanation") -> list[str]:
    decision = case.decision
    otherwise = f"Otherwise, the chance of spam would be {percent(probability(impartial.score))}."
    if decision.reason is Reason.UNREADABLE:
        return [_LAST_WORDS[decision.reason]]
    if decision.reason is not Reason.MODEL:
        return [_LAST_WORDS[decision.reason], otherwise]
    if case.label and (impartial.score > 0) != (decision.score > 0):
        taught = "junk" if case.label.junk else "good"
        return [f"junkd has learned this very message as {taught}.", otherwise]
    refused = [_ALLOW_REFUSED] * case.allow_refused
    return [*refused, *impartial.reasons][:_MOST_REASONS]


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

"""Why a message has its verdict."""

from dataclasses import dataclass

from junkd.daemon.base.config import Config
from junkd.daemon.base.text import percent
from junkd.daemon.engine.model.deciding import Decider
from junkd.daemon.engine.model.stored_mail import to_example, to_mail
from junkd.daemon.policy.lessons import Label
from junkd.daemon.policy.verdicts import Decision, Reason, probability
from junkd.daemon.store.journal import Entry, Search, newest_entries
from junkd.daemon.store.messages import StoredMessage
from junkd.daemon.store.store import Store
from junkd.models.errors import InvalidInputError
from junkd.models.filter import DEFAULT_TOLERANCE, Explanation, SpamFilter

_LAST_WORDS = {
    Reason.USER: "You said so, and your verdict has the last word.",
    Reason.ALLOW: "The sender is on your allow list, which has the last word.",
    Reason.BLOCK: "The sender is on your block list, which has the last word.",
    Reason.JUNKED_LIST: "You moved the last two issues of this newsletter to Junk.",
    Reason.RESCUED_SENDER: "You took a message from this sender out of Junk.",
    Reason.CORRESPONDENT: "You write to this sender, and your server proved that it is theirs.",
    Reason.ANSWER: "It answers a message that you sent, or is a bounce of one.",
    Reason.REPEAT: "Reference numbers aside, it repeats a message of this sender that you junked.",
    Reason.UNREADABLE: "junkd could not read it, so it leaves it where it is.",
}
_MOST_REASONS = 3

_STILL_BLOCKED = "The sender is still on your block list, so their new mail is filed."
_ALLOW_REFUSED = (
    "The sender is on your allow list, but this failed authentication or lacks their usual proof. "
    "If it is theirs, move it out of Junk, and such mail will stay."
)


@dataclass(frozen=True)
class Case:
    """All that is known of one message's verdict."""

    message: StoredMessage
    decision: Decision
    explanation: Explanation
    threshold: float
    ready: bool
    allow_refused: bool
    """The From address is allowed, but may be forged."""
    still_blocked: bool
    """The user has rescued this one message of a blocked sender."""
    label: Label | None
    similar: list[tuple[StoredMessage, bool, float]]
    history: list[Entry]

    @property
    def arrival(self) -> Entry | None:
        return next((entry for entry in self.history if entry.event == "decision"), None)


def examine(config: Config, store: Store, spam_filter: SpamFilter, message: StoredMessage) -> Case:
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
        still_blocked=listed is Reason.BLOCK and decision.verdict == "not-junk",
        label=store.examples.label(message.fingerprint),
        similar=[
            (other, junk, similarity)
            for key, junk, similarity in explanation.neighbours
            if key != message.fingerprint and (other := store.messages.get(key))
        ],
        history=list(newest_entries(store.sql, Search(fingerprint=message.fingerprint)))[::-1],
    )


def verdict_in_words(case: Case) -> str:
    decision = case.decision
    verdict = {"junk": "Junk", "unsure": "Unsure", "not-junk": "Not junk"}[decision.verdict]
    if decision.reason is not Reason.MODEL:
        return f"{verdict}."
    if not case.ready:
        return f"{verdict}, as far as junkd can tell: it has too few examples to file anything yet."
    chance = f"{verdict}: the chance that it is spam is {percent(decision.probability)}"
    return f"{chance}, which is not enough to file it." if verdict == "Unsure" else f"{chance}."


def _without_own_lesson(spam_filter: SpamFilter, store: Store, case: Case) -> Explanation:
    """Otherwise an example would be its own reason."""
    # What was learned may be an earlier delivery, with other headers.
    learned = store.messages.get(case.message.fingerprint)
    if case.label is None or learned is None:
        return case.explanation
    example = to_example(learned, case.label)
    try:
        spam_filter.unlearn(example.key, example.mail)
    except InvalidInputError:  # Its text was erased, and has been read again since.
        return case.explanation
    explanation = spam_filter.explain(to_mail(case.message))
    spam_filter.learn(example)
    return explanation


def reasons_for(spam_filter: SpamFilter, store: Store, case: Case) -> list[str]:
    """It shifts the filter a little, so take all scores first."""
    decision, impartial = case.decision, _without_own_lesson(spam_filter, store, case)
    otherwise = f"Otherwise, the chance of spam would be {percent(probability(impartial.score))}."
    if decision.reason is Reason.UNREADABLE:
        return [_LAST_WORDS[decision.reason]]
    if decision.reason is not Reason.MODEL:
        return [_LAST_WORDS[decision.reason], *[_STILL_BLOCKED] * case.still_blocked, otherwise]
    if case.label and (impartial.score > 0) != (decision.score > 0):
        taught = "junk" if case.label.junk else "good"
        return [f"junkd has learned this very message as {taught}.", otherwise]
    refused = [_ALLOW_REFUSED] * case.allow_refused
    caution = [impartial.caution] if impartial.caution else []
    return [*refused, *impartial.reasons][: _MOST_REASONS - len(caution)] + caution

"""A simulated mailbox, in which mail is judged and taught as the daemon would do it."""

from dataclasses import dataclass

from junkd.daemon.policy.settling import lesson_for_staying
from junkd.models.evidence import Evidence
from junkd.models.filter import DEFAULT_TOLERANCE, Example, Judgement, Mail, Settings, SpamFilter


@dataclass(frozen=True)
class Message:
    key: str
    mail: Mail
    junk: bool
    """The truth, which only the user knows."""


@dataclass(frozen=True)
class Outcome:
    junk: bool
    judgement: Judgement

    @property
    def filed(self) -> bool:
        return self.judgement.verdict == "junk"


class Mailbox:
    def __init__(self, settings: Settings, tolerance: float = DEFAULT_TOLERANCE) -> None:
        self.filter = SpamFilter(settings)
        self.seen = 0
        """How many messages were found or have arrived."""
        self._tolerance = tolerance
        self._examples: dict[str, Example] = {}

    def first_run(self, found: list[tuple[Message, bool]]) -> None:
        """Learn the existing mail, each message with whether it lies in Junk."""
        for message, in_junk in found:
            self._examples[message.key] = Example(
                message.key, message.mail, in_junk, Evidence.FOUND
            )
        self.seen += len(found)
        self._rebuild()

    def judge(self, message: Message) -> Judgement:
        self.seen += 1
        return self.filter.judge(message.mail, self._tolerance)

    def move(self, message: Message) -> None:
        """The user puts the message where it belongs."""
        self._teach(message, message.junk, Evidence.VERDICT)

    def settle(
        self, message: Message, judgement: Judgement, *, read: bool, by_provider: bool = False
    ) -> None:
        """The message has stayed where it was first put."""
        filed = judgement.verdict == "junk" and not by_provider
        lesson = lesson_for_staying(
            in_junk=filed or by_provider,
            filed_by_junkd=filed,
            read=read,
            verdict=judgement.verdict,
            surely_good=judgement.surely_good,
        )
        if lesson:
            self._teach(message, *lesson)

    def _teach(self, message: Message, junk: bool, evidence: Evidence) -> None:
        example = self._examples[message.key] = Example(message.key, message.mail, junk, evidence)
        self.filter.learn(example)
        if self.filter.needs_rebuild:
            self._rebuild()

    def _rebuild(self) -> None:
        self.filter = SpamFilter.build(self._examples.values, self.filter.settings)

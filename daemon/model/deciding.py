"""The one way from a message to a verdict, for the daemon and for every command."""

from junkd.daemon.config import Config
from junkd.daemon.policy.verdicts import Reason, SenderLists, final_verdict
from junkd.daemon.store.arrivals import Decision
from junkd.daemon.store.store import Store
from junkd.models.filter import DEFAULT_TOLERANCE, Mail, SpamFilter
from junkd.models.mail.authentication import authentication_failed


class Decider:
    def __init__(self, config: Config, store: Store) -> None:
        self._store = store
        self._tolerance = config.tolerance or DEFAULT_TOLERANCE
        self._lists = SenderLists(config.allow, config.block)

    def decide(self, spam_filter: SpamFilter, fingerprint: str, mail: Mail) -> Decision:
        judgement = spam_filter.judge(mail, self._tolerance)
        # An empty or unreadable file gives nothing to judge by, and may be a delivery gone wrong.
        blank = not mail.extract.headers and not mail.extract.text
        listed = self._lists.find(mail.extract.sender)
        verdict, reason = final_verdict(
            "unsure" if blank else judgement.verdict,
            user_said_junk=self._store.examples.user_said_junk(fingerprint),
            listed=listed,
            forged=listed is Reason.ALLOW and authentication_failed(mail.extract),
        )
        surely_good = judgement.surely_good if reason is Reason.MODEL else verdict == "not-junk"
        return Decision(judgement.score, judgement.probability, surely_good, verdict, reason)

"""The one way from a message to a verdict, for the daemon, the replay and every command."""

from junkd.daemon.base.config import Config
from junkd.daemon.policy.journeys import is_genuine
from junkd.daemon.policy.standing import standing, tie_of, traits_of
from junkd.daemon.policy.verdicts import Assessment, Decision, Reason, SenderLists, decide
from junkd.daemon.store.store import Store
from junkd.models.filter import DEFAULT_TOLERANCE, Mail, SpamFilter
from junkd.models.mail.extract import Extract


class Decider:
    """Gathers the model's opinion and the user's word, and asks the policy."""

    def __init__(self, config: Config, store: Store) -> None:
        self._store = store
        self._tolerance = config.tolerance or DEFAULT_TOLERANCE
        self._config = config

    def decide(
        self, spam_filter: SpamFilter, fingerprint: str, mail: Mail, *, held_out: bool = False
    ) -> Decision:
        """`held_out` scores an example as if the model had not learned it."""
        store = self._store
        score = (
            held_out_score(spam_filter, fingerprint, mail) if held_out else spam_filter.score(mail)
        )
        traits = traits_of(mail.extract, store.messages)
        return decide(
            mail.extract,
            Assessment(score, spam_filter.threshold(self._tolerance), spam_filter.ready),
            self._listed(mail.extract),
            store.examples.user_said_junk(fingerprint),
            standing(traits, store.verdicts, tie_of(mail.extract, store.messages)),
        )

    def lists(self) -> SenderLists:
        """Read afresh, so that `allow` and `block` hold at once."""
        return self._store.senders.lists(self._config.allow, self._config.block)

    def _listed(self, message: Extract) -> Reason | None:
        listed = self.lists().find_for(message)
        if listed is not Reason.ALLOW:
            return listed
        rules = (rule for rule in self._store.senders.typed() if rule.allow)
        times = (rule.since for rule in rules if SenderLists([rule.name], []).find(message.sender))
        return listed if is_genuine(message, self._store.journeys, max(times, default=0)) else None


def held_out_score(spam_filter: SpamFilter, fingerprint: str, mail: Mail) -> float:
    score = spam_filter.held_out_score(fingerprint)
    return spam_filter.score(mail) if score is None else score

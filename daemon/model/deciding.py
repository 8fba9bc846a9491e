"""The one way from a message to a verdict, for the daemon, the replay and every command."""

from junkd.daemon.config import Config
from junkd.daemon.policy.verdicts import Decision, Opinion, SenderLists, decide
from junkd.daemon.store.store import Store
from junkd.models.filter import DEFAULT_TOLERANCE, Mail, SpamFilter


class Decider:
    """Gathers the model's opinion and the user's word, and asks the policy."""

    def __init__(self, config: Config, store: Store) -> None:
        self._store = store
        self._tolerance = config.tolerance or DEFAULT_TOLERANCE
        self._lists = SenderLists(config.allow, config.block)

    def decide(self, spam_filter: SpamFilter, fingerprint: str, mail: Mail) -> Decision:
        threshold = spam_filter.threshold(self._tolerance)
        opinion = Opinion(spam_filter.score(mail), threshold, spam_filter.ready)
        said_junk = self._store.examples.user_said_junk(fingerprint)
        return decide(mail.extract, opinion, self._lists, said_junk)

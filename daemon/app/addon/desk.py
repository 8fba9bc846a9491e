"""Answer the add-on's questions and acts, one at a time.

The desk has its own copy of the model, because explaining changes it for a moment, and because
no filing should wait for a review page.
"""

from collections.abc import Sequence

from junkd.daemon.app import running
from junkd.daemon.app.addon import acts, requests, views
from junkd.daemon.app.judging import parse
from junkd.daemon.app.senders import change_rules
from junkd.daemon.base.config import Config
from junkd.daemon.base.durations import HOUR
from junkd.daemon.base.errors import JunkdError
from junkd.daemon.engine.model.live_model import LiveModel
from junkd.daemon.engine.parser import UNREADABLE, Parser
from junkd.daemon.engine.seal import is_notice
from junkd.daemon.mailboxes.files import MessageFile
from junkd.daemon.mailboxes.identity import identify
from junkd.daemon.mailboxes.shortening import shorten
from junkd.daemon.store.messages import StoredMessage
from junkd.daemon.store.store import Store


class Desk:
    """Lives as long as Thunderbird does."""

    def __init__(self) -> None:
        self._model, self._parser = LiveModel(), Parser()

    def close(self) -> None:
        self._parser.close()

    def answer(
        self, config: Config, store: Store, request: requests.Question | requests.Act
    ) -> object:
        match request:
            case requests.AskStatus():
                return views.status(config, store)
            case requests.AskVerdict(raw=raw):
                (message,) = self._read(store, [raw])
                if not self._has_model(store):
                    raise JunkdError("junkd is still learning from your mail", "Try again soon.")
                with self._model.borrow() as spam_filter:
                    return views.verdict(config, store, spam_filter, message)
            case requests.AskReview():
                if not self._has_model(store):
                    return views.review(config, store, None)
                with self._model.borrow() as spam_filter:
                    return views.review(config, store, spam_filter)
            case requests.Press(raws=raws, junk=junk, for_sender=for_sender):
                return acts.press(config, store, self._read(store, raws), junk, for_sender)
            case requests.PutBack(raws=raws):
                fingerprints = [identify(raw).fingerprint or "" for raw in raws]
                return acts.put_back(config, store, fingerprints)
            case requests.Settle(copy=copy_id, junk=junk):
                acts.settle(config, store, copy_id, junk)
            case requests.RemoveRule(sender=sender, allowed=allowed):
                change_rules(config, [sender], allowing=allowed, remove=True)
            case requests.Resume():
                running.resume(config.state_dir, store)
            case requests.TellContacts(addresses=addresses):
                acts.set_contacts(store, addresses)
        return None

    def _has_model(self, store: Store) -> bool:
        self._model.take_up(store)
        while self._model.catch_up(store):
            pass
        return self._model.loaded

    def _read(self, store: Store, raws: Sequence[bytes]) -> list[StoredMessage]:
        """Without junkd's own notices, and what defeats the parser."""
        messages = []
        for whole in raws:
            raw, length = shorten([whole])
            if is_notice(store, raw):
                continue
            message = store.messages.get(identify(raw).fingerprint or "")
            if message is None or message.extract is None:
                file = MessageFile("-", raw, length > len(raw))
                message = parse(store, self._parser, file, as_new=False, keep_ready=HOUR)
            if message.extract != UNREADABLE.to_bytes():
                messages.append(message)
        if not messages:
            raise JunkdError("junkd wrote this itself, or cannot read it", "It stays where it is.")
        return messages

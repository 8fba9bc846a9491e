"""Send the digest and the alarms when they are due, beside the filing and never in its way."""

import logging
import threading
from collections.abc import Callable, Collection, Sequence

from junkd.daemon.config import Account, Config
from junkd.daemon.engine.session import Shared
from junkd.daemon.errors import JunkdError, MailboxError, unexpected
from junkd.daemon.notices import contents, seal
from junkd.daemon.notices.post import Notice, post
from junkd.daemon.policy import telling
from junkd.daemon.policy.facts import HOUR, MINUTE
from junkd.daemon.report.mistakes import Ranking, rank_junk
from junkd.daemon.service import notifications
from junkd.daemon.store.store import Store

log = logging.getLogger(__name__)

RETRY_SECONDS = 15 * MINUTE

_CONSIDERED = "digest_considered_at"
_COLLAPSE_NOTIFIED = "notified of a collapse"


class Messenger:
    """Works on one notice at a time, in a thread and on a connection of its own."""

    def __init__(self, store: Store, shared: Shared, wake: Callable[[], None]) -> None:
        self._store, self._shared, self._wake = store, shared, wake
        self._working = False
        self._failed_at: float | None = None

    def tend(self, config: Config, working: Sequence[Account], urgent: Collection[str]) -> bool:
        """Returns whether nothing is under way. A notice goes to the first of `working`."""
        store, now = self._store, self._shared.clock()
        if self._working:
            return False
        if self._failed_at is not None and abs(now - self._failed_at) < RETRY_SECONDS:
            return True
        if notifications.is_set_up(config) and (collapse := self._collapse_to_notify(config, now)):
            self._start(lambda _: notifications.send_or_log(config, "", "collapsed", collapse))
        elif not working:
            return True
        elif config.wants_inbox_alarms and (
            alarm := contents.write_alarm(config, store, urgent, now)
        ):
            self._start(lambda store: self._post(store, working, alarm, "an alarm"))
        elif self._digest_is_due(config, now) and self._shared.model.usable(store):
            self._start(lambda store: self._send_digest(config, store, working))
        return not self._working

    def _collapse_to_notify(self, config: Config, now: float) -> str | None:
        """Health tells of the other concerns, which belong to an account."""
        store = self._store
        for concern in contents.concerns(config, store, now):
            if concern.topic == contents.COLLAPSE and telling.is_news(
                concern.since, store.notices.told_at(_COLLAPSE_NOTIFIED, now), now
            ):
                with store.transaction():
                    store.notices.begin(token := seal.new_token(), [_COLLAPSE_NOTIFIED], now)
                    store.notices.confirm(token)
                return concern.text
        return None

    def _digest_is_due(self, config: Config, now: float) -> bool:
        if config.digest == "off":
            return False
        store = self._store
        considered_at = store.meta.number(_CONSIDERED)
        sent_at = store.notices.told_at(contents.DIGEST, now) or 0
        if not considered_at or max(considered_at, sent_at) > now + HOUR:
            with store.transaction():  # the first period starts now, as after a clock's mistake
                store.meta.set(_CONSIDERED, int(now))
                store.notices.correct_clock(now)
            return False
        return telling.digest_is_due(config.digest, max(considered_at, sent_at), now)

    def _send_digest(self, config: Config, store: Store, working: Sequence[Account]) -> None:
        def rank() -> Ranking:
            with self._shared.model.borrow() as spam_filter:
                return rank_junk(config, store, spam_filter)

        now = self._shared.clock()
        if digest := contents.write_digest(config, store, rank, now):
            self._post(store, working, digest, "the digest")
        else:
            with store.transaction():
                store.meta.set(_CONSIDERED, int(now))

    def _post(self, store: Store, working: Sequence[Account], notice: Notice, what: str) -> None:
        for account in working:
            try:
                if post(store, account, notice):
                    log.info("Put %s into the inbox of %s.", what, account.name)
                return
            except MailboxError as error:
                log.warning("Cannot put %s into the inbox of %s. %s", what, account.name, error)
        self._failed_at = self._shared.clock()

    def _start(self, job: Callable[[Store], object]) -> None:
        def work() -> None:
            try:
                with Store.open(self._store.state_dir) as store:
                    job(store)
            except Exception as error:
                log.error("%s", error if isinstance(error, JunkdError) else unexpected(error))
                self._failed_at = self._shared.clock()
            finally:
                self._working = False
                self._wake()

        self._working = True
        threading.Thread(target=work, daemon=True).start()

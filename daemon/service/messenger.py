"""Send the digest and the alarms when they are due, beside the filing and never in its way."""

import logging
import threading
from collections.abc import Callable, Collection, Sequence
from functools import partial

from junkd.daemon.config import Account, Config
from junkd.daemon.engine.session import Shared
from junkd.daemon.errors import JunkdError, MailboxError, unexpected
from junkd.daemon.notices import contents, seal
from junkd.daemon.notices.post import Notice, post
from junkd.daemon.policy import telling
from junkd.daemon.policy.facts import HOUR, MINUTE
from junkd.daemon.report.mistakes import rank_junk
from junkd.daemon.service import notifications
from junkd.daemon.store.store import Store

log = logging.getLogger(__name__)

RETRY_SECONDS = 15 * MINUTE

_COLLAPSE_NOTIFIED = "notified of a collapse"


class Messenger:
    """Works on one notice at a time, in a thread and on a connection of its own."""

    def __init__(self, store: Store, shared: Shared, wake: Callable[[], None]) -> None:
        self._store, self._shared, self._wake = store, shared, wake
        self._working = False
        self._failed_at: dict[str, float] = {}

    def tend(self, config: Config, working: Sequence[Account], urgent: Collection[str]) -> bool:
        """Returns whether nothing is under way."""
        store, now = self._store, self._shared.clock()
        if self._working:
            return False
        if notifications.is_set_up(config) and (collapse := self._collapse_to_notify(config, now)):
            self._start("", lambda _: notifications.send_or_log(config, "", "collapsed", collapse))
            return False
        ready = [a for a in working if abs(now - self._failed_at.get(a.name, 0)) >= RETRY_SECONDS]
        for account in ready if config.wants_inbox_alarms else ():
            if alarm := contents.write_alarm(config, store, account.name, urgent, now):
                self._start(account.name, partial(self._post, account, alarm, "an alarm"))
                return False
        for account in ready:
            if self._digest_is_due(config, account, now) and self._shared.model.usable(store):
                self._start(account.name, partial(self._send_digest, config, account))
                return False
        return True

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

    def _digest_is_due(self, config: Config, account: Account, now: float) -> bool:
        if config.digest == "off":
            return False
        store, key = self._store, contents.considered_key(account.name)
        considered_at = store.meta.number(key)
        sent_at = store.notices.told_at(contents.digest_topic(account.name), now) or 0
        if not considered_at or max(considered_at, sent_at) > now + HOUR:
            with store.transaction():  # the first period starts now, as after a clock's mistake
                store.meta.set(key, int(now))
                store.notices.correct_clock(now)
            return False
        return telling.digest_is_due(config.digest, max(considered_at, sent_at), now)

    def _send_digest(self, config: Config, account: Account, store: Store) -> None:
        now = self._shared.clock()
        with self._shared.model.borrow() as spam_filter:
            ranking = rank_junk(config, store, spam_filter)
        if digest := contents.write_digest(config, store, account, ranking, now):
            self._post(account, digest, "the digest", store)
        else:
            with store.transaction():
                store.meta.set(contents.considered_key(account.name), int(now))

    def _post(self, account: Account, notice: Notice, what: str, store: Store) -> None:
        try:
            if post(store, account, notice):
                log.info("Put %s into the inbox of %s.", what, account.name)
        except MailboxError as error:
            log.warning("Cannot put %s into the inbox of %s. %s", what, account.name, error)
            self._failed_at[account.name] = self._shared.clock()

    def _start(self, account: str, job: Callable[[Store], object]) -> None:
        def work() -> None:
            try:
                with Store.open(self._store.state_dir) as store:
                    job(store)
            except Exception as error:
                log.error("%s", error if isinstance(error, JunkdError) else unexpected(error))
                self._failed_at[account] = self._shared.clock()
            finally:
                self._working = False
                self._wake()

        self._working = True
        threading.Thread(target=work, daemon=True).start()

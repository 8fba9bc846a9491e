"""Send the digest, alarms and notifications when they are due, never in the way of filing."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Collection, Sequence
from functools import partial

from junkd.daemon.app.mistakes import rank_junk
from junkd.daemon.app.notices import digest, notifications
from junkd.daemon.app.notices.post import Notice, post
from junkd.daemon.app.notices.trouble import Notified, Trouble, write_alarm
from junkd.daemon.base.config import Account, Config
from junkd.daemon.base.durations import HOUR, MINUTE
from junkd.daemon.base.errors import JunkdError, MailboxError, unexpected
from junkd.daemon.engine.session import Shared
from junkd.daemon.policy import telling
from junkd.daemon.store.store import Store

log = logging.getLogger(__name__)

RETRY_SECONDS = 15 * MINUTE


class Notifier:
    """Sends each notification in a thread. One that fails is tried again after an hour."""

    def __init__(self, store: Store, wake: Callable[[], None]) -> None:
        self._notified, self._wake = Notified(store), wake
        self._tried_at: dict[str, float] = {}
        self._threads: list[threading.Thread] = []
        self._delivered: deque[Trouble] = deque()

    def tend(
        self,
        config: Config,
        troubles: Sequence[Trouble],
        well: Sequence[str],
        urgent: Collection[str],
        now: float,
    ) -> None:
        self._threads = [thread for thread in self._threads if thread.is_alive()]
        self._record_delivered()
        if self._threads or not notifications.is_set_up(config):
            return
        for trouble in self._notified.news(troubles, well, urgent, now):
            if abs(now - self._tried_at.get(trouble.topic, 0)) >= HOUR:
                self._tried_at[trouble.topic] = now
                thread = threading.Thread(target=self._send, args=[config, trouble], daemon=True)
                self._threads.append(thread)
                thread.start()

    def finish(self) -> None:
        for thread in self._threads:
            thread.join()
        self._record_delivered()

    def _send(self, config: Config, trouble: Trouble) -> None:
        if notifications.send_or_log(config, trouble.account, trouble.state, trouble.brief):
            self._delivered.append(trouble)
            self._wake()

    def _record_delivered(self) -> None:
        while self._delivered:
            trouble = self._delivered.popleft()
            self._notified.record(trouble, self._tried_at.pop(trouble.topic))


class Messenger:
    """Works on one notice at a time, in a thread and on a connection of its own."""

    def __init__(self, store: Store, shared: Shared, wake: Callable[[], None]) -> None:
        self._store, self._shared, self._wake = store, shared, wake
        self._working = False
        self._failed_at: dict[str, float] = {}

    def tend(
        self,
        config: Config,
        working: Sequence[Account],
        troubles: Sequence[Trouble],
        urgent: Collection[str],
    ) -> bool:
        """Returns whether nothing is under way."""
        store, now = self._store, self._shared.clock()
        if self._working:
            return False
        ready = [a for a in working if abs(now - self._failed_at.get(a.name, 0)) >= RETRY_SECONDS]
        for account in ready if config.wants_inbox_alarms else ():
            if alarm := write_alarm(store, troubles, account.name, urgent, now):
                self._start(account.name, partial(self._post, account, alarm, "an alarm"))
                return False
        for account in ready:
            if self._digest_is_due(config, account, now) and self._shared.model.usable(store):
                self._start(account.name, partial(self._send_digest, config, account))
                return False
        return True

    def _digest_is_due(self, config: Config, account: Account, now: float) -> bool:
        if config.digest == "off":
            return False
        store, key = self._store, digest.considered_key(account.name)
        considered_at = store.meta.number(key)
        sent_at = store.notices.told_at(digest.digest_topic(account.name), now) or 0
        if not considered_at or max(considered_at, sent_at) > now + HOUR:
            with store.transaction():  # start the first period, or anew if the clock went back
                store.meta.set(key, int(now))
                store.notices.correct_clock(now)
            return False
        return telling.digest_is_due(config.digest, max(considered_at, sent_at), now)

    def _send_digest(self, config: Config, account: Account, store: Store) -> None:
        now = self._shared.clock()
        with self._shared.model.borrow() as spam_filter:
            ranking = rank_junk(config, store, spam_filter)
        if notice := digest.write_digest(config, store, account, ranking, now):
            self._post(account, notice, "the digest", store)
        else:
            with store.transaction():
                store.meta.set(digest.considered_key(account.name), int(now))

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

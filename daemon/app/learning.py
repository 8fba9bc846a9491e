"""Teach one label for many messages."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, islice

from junkd.daemon.base.config import Config
from junkd.daemon.base.terminal import progress_bar
from junkd.daemon.engine.model.building import current_model
from junkd.daemon.engine.model.stored_mail import teach_by_command, to_mail
from junkd.daemon.engine.parser import UNREADABLE
from junkd.daemon.engine.seal import is_notice
from junkd.daemon.mailboxes.files import Mark, MessageFile
from junkd.daemon.policy.verdicts import probability
from junkd.daemon.store.messages import StoredMessage
from junkd.daemon.store.store import Store

_BATCH = 200
# A lesson is remarked on if the model was this sure of the opposite, for this much of it.
_SURE = 0.9
_MANY, _LARGE_SHARE = 5, 0.1


class BulkLesson:
    """Teaches one label for many messages, and counts what was learned, skipped and surprising."""

    def __init__(
        self, config: Config, store: Store, junk: bool, remark: Callable[[str], None]
    ) -> None:
        self._config, self._store, self._junk = config, store, junk
        self._remark = remark
        self.read = self.learned = self.contradicted = 0
        self.skipped: Counter[Mark] = Counter()

    @property
    def looks_like_a_slip(self) -> bool:
        return self.contradicted >= max(_MANY, _LARGE_SHARE * self.read)

    def not_from_junkd(self, files: Iterator[MessageFile]) -> Iterator[MessageFile]:
        for file in files:
            if is_notice(self._store, file.raw):
                self._remark(f"Skipped {file.path}, which junkd wrote itself.")
            else:
                yield file

    def not_marked_otherwise(self, files: Iterator[MessageFile]) -> Iterator[MessageFile]:
        """A single message is the user's verdict on that very message, whatever marks it has."""
        first = list(islice(files, 2))
        unwanted = (Mark.DELETED, Mark.GOOD if self._junk else Mark.JUNK) if first[1:] else ()
        for file in chain(first, files):
            if (mark := file.mark) and mark in unwanted:
                self.skipped[mark] += 1
            else:
                yield file

    def teach(self, messages: Iterator[tuple[str, StoredMessage]], named: set[str]) -> None:
        config, store = self._config, self._store
        before, unreadable = None, UNREADABLE.to_bytes()
        with progress_bar("reading") as bar:
            while batch := list(islice(messages, _BATCH)):
                readable = [message for _, message in batch if message.extract != unreadable]
                for path in (path for path, message in batch if message.extract == unreadable):
                    self._remark(f"Skipped {path}, which the mail parser could not read.")
                if before is None and len(batch) >= _MANY:
                    before = current_model(store, config).filter
                if before is not None and before.ready:
                    # An id corrects a lesson, and the model that learned it is bound to disagree.
                    for message in (m for m in readable if m.fingerprint not in named):
                        chance = probability(before.score(to_mail(message)))
                        self.contradicted += (1 - chance if self._junk else chance) > _SURE
                with store.transaction(durable=True):
                    self.learned += teach_by_command(store, readable, self._junk, time.time())
                self.read += len(readable)
                bar.update(len(batch))

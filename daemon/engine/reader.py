"""Read messages from the mailbox, downloading no more than is needed."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from junkd.daemon.base.durations import HOUR
from junkd.daemon.engine import seal
from junkd.daemon.engine.model.stored_mail import is_whole, to_stored
from junkd.daemon.engine.parser import UNREADABLE
from junkd.daemon.engine.session import Session
from junkd.daemon.mailboxes.base import RawMessage
from junkd.daemon.mailboxes.identity import identify, is_placeholder, own_id, recipients
from junkd.daemon.policy.facts import Copy, Flag, Origin, Role, Sighting
from junkd.daemon.store.messages import StoredMessage, message_id
from junkd.models.mail.extract import Extract

_KEPT_BYTES = 32 * 1024 * 1024


class Retries:
    """Puts off what cannot be read, so that it neither blocks the rest nor is tried in a loop."""

    def __init__(self) -> None:
        self._waiting: dict[Hashable, tuple[int, float]] = {}

    def __len__(self) -> int:
        return len(self._waiting)

    def __contains__(self, key: Hashable) -> bool:
        return key in self._waiting

    def failed(self, key: Hashable, now: float) -> bool:
        """Returns whether to tell the user. A first failure may only mean that the mail moved."""
        failures = self._waiting.get(key, (0, 0))[0] + 1
        delay = 0 if failures == 1 else min(4.0 ** min(failures, 9), HOUR)
        self._waiting[key] = failures, now + delay
        return failures == 2

    def succeeded(self, key: Hashable) -> None:
        self._waiting.pop(key, None)

    def must_wait(self, key: Hashable, now: float) -> bool:
        return key in self._waiting and now < self._waiting[key][1] <= now + HOUR


class Reader:
    """Keeps what it has downloaded until `release`, so that a round fetches each message once."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._kept: dict[str, RawMessage] = {}
        self._kept_bytes = 0
        self.retries = Retries()
        self.left_out: set[tuple[str, str]] = set()
        """Folder and UID of what was read and is not the user's mail."""
        self.downloaded = 0
        """In bytes."""

    def release(self) -> None:
        self._kept, self._kept_bytes = {}, 0

    def identify(
        self, folder: str, flags: Mapping[str, Flag], *, headers_only: bool
    ) -> list[Sighting]:
        """What can be read of these UIDs. A whole message is kept for the steps that follow."""
        session = self._session
        found, anonymous, written_to = [], {}, []
        for message in session.mailbox.read(folder, list(flags), headers_only=headers_only):
            session.beat()
            self.downloaded += message.bytes_read
            if is_placeholder(message.raw) or (
                not headers_only and seal.recognise(session.store, message.raw)
            ):
                self.left_out.add((folder, message.uid))
                continue
            identity = identify(message.raw, headers_only=headers_only)
            if headers_only and (not identity.has_message_id or seal.claimed_token(message.raw)):
                anonymous[message.uid] = flags[message.uid]  # its headers alone say too little
                continue
            if identity.fingerprint and self._kept_bytes < _KEPT_BYTES:
                self._kept[identity.fingerprint] = message
                self._kept_bytes += len(message.raw)
            if session.role(folder) is Role.SENT:
                addresses, date = recipients(message.raw)
                since = min(date or message.received_at, session.now())
                written_to.append((addresses, since, own_id(message.raw)))
            uid = message.uid
            found.append(Sighting(folder, uid, flags[uid], identity, message.received_at))
        if written_to:
            with session.store.transaction():
                for addresses, since, sent_id in written_to:
                    session.store.messages.add_sent(session.name, sent_id)
                    session.store.messages.add_correspondents(session.name, addresses, since)
        return found + (self.identify(folder, anonymous, headers_only=False) if anonymous else [])

    def readable(self, copies: Iterable[Copy]) -> list[Copy]:
        now = self._session.now()
        return [copy for copy in copies if not self.retries.must_wait(copy.id, now)]

    def load(self, copies: Sequence[Copy]) -> list[tuple[Copy, StoredMessage]]:
        """Each copy, with its fingerprint, and its message as it is stored or would be."""
        session = self._session
        loaded = {copy.id: (copy, message) for copy, message in self._load(copies)}
        for copy in copies:
            if copy.id in loaded:
                self.retries.succeeded(copy.id)
            elif self.retries.failed(copy.id, session.now()):
                self.report_unreadable(copy.folder, copy.uid)
        return [loaded[copy.id] for copy in copies if copy.id in loaded]

    def report_unreadable(self, folder: str, uid: str) -> None:
        self._session.log.warning(
            "Cannot read message %s in %s. It stays where it is, and is tried again later.",
            uid,
            folder,
        )

    def _load(self, copies: Sequence[Copy]) -> Iterator[tuple[Copy, StoredMessage]]:
        session = self._session
        to_download: dict[str, dict[str, Copy]] = {}
        for copy in copies:
            stored = session.store.messages.get(copy.fingerprint or "")
            if stored and stored.extract and not is_whole(stored):
                session.store.messages.drop_extract(stored.fingerprint)
                stored = None
            if stored and stored.extract:
                yield copy, stored
            elif copy.fingerprint in self._kept:
                yield copy, self._parse(copy, copy.fingerprint, self._kept[copy.fingerprint])
            elif copy.gone_at is None and copy.folder in session.layout.roles:
                to_download.setdefault(copy.folder, {})[copy.uid] = copy
        for folder, by_uid in to_download.items():
            for message in session.mailbox.read(folder, list(by_uid)):
                self.downloaded += message.bytes_read
                identity, copy = identify(message.raw), by_uid[message.uid]
                if not copy.digest:  # it is of the first run's backlog
                    copy = replace(copy, digest=identity.digest, received_at=message.received_at)
                copy = replace(copy, fingerprint=identity.fingerprint, trace=identity.trace)
                yield copy, self._parse(copy, identity.fingerprint or "", message)

    def _parse(self, copy: Copy, fingerprint: str, message: RawMessage) -> StoredMessage:
        session = self._session
        session.beat()
        packed = session.shared.parser.parse(message.raw, truncated=message.truncated)
        extract = Extract.from_bytes(packed)
        if extract == UNREADABLE:
            session.log.warning(
                "Message %s in %s stopped the parser. It stays where it is.",
                message_id(fingerprint),
                copy.folder,
            )
        elif extract.limits_exceeded:
            session.log.info(
                "Message %s is past the limit for %s, and was read as far as it fits.",
                message_id(fingerprint),
                " and ".join(extract.limits_exceeded),
            )
        dated_at = copy.seen_at if copy.origin is Origin.DELIVERED else copy.dated_at
        dated_at = min(dated_at, session.now())
        return to_stored(session.store, fingerprint, extract, dated_at, packed, session.name)

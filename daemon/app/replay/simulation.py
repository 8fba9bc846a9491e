"""The daemon's own engine, policy and store, on a mailbox in memory and a clock that jumps."""

import contextlib
import logging
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import msgspec

from junkd.daemon.base.config import Account, Config
from junkd.daemon.base.durations import DAY
from junkd.daemon.engine.model.building import build
from junkd.daemon.engine.model.live_model import LiveModel
from junkd.daemon.engine.model.stored_mail import teach_by_command
from junkd.daemon.engine.observer import Depth
from junkd.daemon.engine.rounds import Rounds
from junkd.daemon.engine.session import Session, Shared
from junkd.daemon.mailboxes.identity import identify
from junkd.daemon.mailboxes.memory import HeldMessage, MemoryMailbox
from junkd.daemon.policy.facts import Flag
from junkd.daemon.policy.verdicts import probability
from junkd.daemon.store.messages import StoredMessage
from junkd.daemon.store.store import Store
from junkd.models.filter import Mail, Settings
from junkd.models.mail.extract import Extract

SECONDS_BETWEEN_ARRIVALS = 3 * DAY / 50
"""So that mail settles after 50 more arrivals, at the default `settle_days`."""


@dataclass(frozen=True)
class Sample:
    """A message of a corpus. Whether it is junk, only the user knows."""

    key: str
    mail: Mail
    junk: bool

    @cached_property
    def packed(self) -> bytes:
        return self.mail.extract.to_bytes()


@dataclass(frozen=True)
class Outcome:
    """How an arrival fared."""

    junk: bool
    score: float
    filed: bool
    key: str = ""
    follows_misfiling: bool = False
    """Good mail of its sender had been put in Junk before, by junkd or the provider."""

    @property
    def probability(self) -> float:
        return probability(self.score)


class Simulation:
    """One account. The mailbox holds a stub for each sample, so that nothing is parsed twice."""

    def __init__(self, store: Store, settings: Settings, config: Config) -> None:
        self.store, self.mailbox, self.model = store, MemoryMailbox(), LiveModel()
        self.now = 1_000_000_000.0
        self.held: dict[str, HeldMessage] = {}
        """By the sample's key."""
        self._samples: dict[str, Sample] = {}
        self._received: dict[bytes | None, Mail] = {}
        self._settings = settings
        shared = Shared(self.model, self, lambda: self.now, read=self._read)
        account = Account(name="replay", maildir=store.state_dir)
        self._session = Session(config, account, store, self.mailbox, shared)
        self._session.log = logging.Logger("replay", logging.ERROR)

    def first_run(self, found: Iterable[tuple[Sample, bool]]) -> None:
        """Start junkd on read mail, each message with whether it lies in Junk."""
        for sample, in_junk in found:
            self.put(sample, "Junk" if in_junk else "INBOX", Flag.SEEN)
        self._rounds = Rounds(self._session)
        self.settle()

    def deliver(self, sample: Sample, folder: str = "INBOX", flags: Flag = Flag.NONE) -> Outcome:
        """Time passes, junkd takes in what the user did meanwhile, and the message arrives."""
        self.wait(SECONDS_BETWEEN_ARRIVALS)
        self.settle()
        held = self.put(sample, folder, flags)
        self.settle()
        score = self.store.arrivals.score(self.fingerprint(sample))
        return Outcome(sample.junk, score, held.folder == "Junk", sample.key)

    def move(self, sample: Sample, folder: str) -> None:
        self.mailbox.user_moves(self.held[sample.key], folder)

    def mark(self, sample: Sample, add: Flag, remove: Flag = Flag.NONE) -> None:
        held = self.held[sample.key]
        self.mailbox.user_flags(held, held.flags & ~remove | add)

    def wait(self, seconds: float) -> None:
        self.settle()
        self.now += seconds

    def delete(self, sample: Sample) -> None:
        self.mailbox.user_deletes(self.held[sample.key])

    def learn(self, sample: Sample) -> None:
        """As `junkd learn` does, with the truth."""
        with self.store.transaction():
            stored = self.store.messages.get(self.fingerprint(sample))
            assert stored is not None
            teach_by_command(self.store, [stored], sample.junk, self.now)

    def retrain(self) -> None:
        self.model.adopt(build(self.store, self._settings, read=self._read))

    def settle(self) -> None:
        """Work until the daemon would wait. Unlike there, a rebuild takes no time."""
        while True:
            result = self._rounds.run(Depth.QUICK)
            if result.busy:
                continue
            while self.model.catch_up(self.store):
                pass
            if self.model.needs_rebuild(self.store, self._settings):
                self.retrain()
            if result.caught_up:
                return
            self.now += result.again_in or 0

    def fingerprint(self, sample: Sample) -> str:
        return identify(self.held[sample.key].raw).fingerprint or ""

    def parse(self, raw: bytes, *, truncated: bool, keep_ready: float = 0.0) -> bytes:
        return self._samples[identify(raw).fingerprint or ""].packed

    def _read(self, message: StoredMessage) -> Mail:
        sample = self._samples[message.fingerprint]
        if message.extract in (sample.packed, None):
            return sample.mail
        # The mailbox knew which of its headers are the server's.
        if message.extract not in self._received:
            extract = Extract.from_bytes(message.extract or b"")
            self._received[message.extract] = replace(sample.mail, extract=extract)
        return self._received[message.extract]

    def put(self, sample: Sample, folder: str, flags: Flag = Flag.NONE) -> HeldMessage:
        self.now += 1
        stub = b"Message-ID: <%d@replay.invalid>\n\n" % len(self.held)
        held = self.held[sample.key] = self.mailbox.deliver(stub, self.now, folder, flags)
        self._samples[self.fingerprint(sample)] = sample
        return held


@contextlib.contextmanager
def simulate(
    settings: Settings | None = None, config: Config | None = None, tolerance: float | None = None
) -> Iterator[Simulation]:
    """The config gives the lists, the brakes and the settling. No stored state is touched."""
    with (
        tempfile.TemporaryDirectory(prefix="junkd-") as scratch,
        Store.open(Path(scratch)) as store,
    ):
        config = msgspec.structs.replace(config or Config(), state_dir=store.state_dir)
        if tolerance:  # it may lie beyond what a config allows
            msgspec.structs.force_setattr(config, "tolerance", tolerance)
        yield Simulation(store, settings or Settings(), config)

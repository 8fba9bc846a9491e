"""What junkd would have made of the newest mail, having learned only from the mail before it.

It reads a bounded sample, keeps nothing, and changes nothing in the mailbox.
"""

import contextlib
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from junkd.daemon.config import Account, Config
from junkd.daemon.mailboxes.base import Mailbox
from junkd.daemon.mailboxes.identity import identify
from junkd.daemon.mailboxes.roles import Layout
from junkd.daemon.model.deciding import Decider
from junkd.daemon.model.parser import Parser
from junkd.daemon.policy.facts import Flag, Role
from junkd.daemon.store.store import Store
from junkd.models.evidence import Evidence
from junkd.models.filter import Example, Mail, SpamFilter
from junkd.models.mail.extract import Extract

MESSAGES_PER_FOLDER = 300
BYTES_PER_FOLDER = 20 * 1024 * 1024
OTHER_FOLDERS = 2
"""Of good mail, beside the inbox."""

_BATCH = 25
_HELD_BACK = 4
"""The newest message in so many is judged, and not learned."""
_TOUCHED = Flag.SEEN | Flag.ANSWERED | Flag.FLAGGED


@dataclass(frozen=True)
class Preview:
    """How much was learned, and how the mail that was held back was judged."""

    learned_junk: int
    learned_good: int
    ready: bool
    inbox_judged: int
    would_file: list[Extract]
    """From the inbox, newest first."""
    junk_judged: int
    junk_caught: int


@dataclass(frozen=True)
class _Sample:
    """One message that was read for the preview."""

    fingerprint: str
    mail: Mail
    flags: Flag
    dated_at: float


def preview(
    config: Config, account: Account, mailbox: Mailbox, layout: Layout, tick: Callable[[], None]
) -> Preview:
    others = [
        name
        for role in (Role.ARCHIVE, Role.ALL, Role.ORDINARY)
        for name in layout.roles
        if layout.roles[name] is role
    ][:OTHER_FOLDERS]
    folders = [layout.inbox, *filter(None, [layout.junk]), *others]
    listings = {folder: mailbox.newest(folder, MESSAGES_PER_FOLDER) for folder in folders}
    with contextlib.closing(Parser()) as parser:
        samples = {
            folder: sorted(_read(mailbox, parser, folder, flags, tick), key=lambda s: -s.dated_at)
            for folder, flags in listings.items()
        }
    inbox, junk = samples[layout.inbox], samples.get(layout.junk or "", [])
    # Unread mail in the inbox teaches nothing, so it can be judged whatever its age.
    recent_inbox = [
        sample
        for place, sample in enumerate(inbox)
        if place < len(inbox) // _HELD_BACK or not sample.flags & _TOUCHED
    ]
    recent_junk = junk[: len(junk) // _HELD_BACK]
    good = [s for folder in (layout.inbox, *others) for s in samples[folder]]
    good = [sample for sample in good if Flag.JUNK not in sample.flags]
    examples = _examples(junk, good, held_back=recent_inbox + recent_junk)
    spam_filter = SpamFilter.build(lambda: examples, progress=tick)
    with tempfile.TemporaryDirectory(prefix="junkd-") as state, Store.open(Path(state)) as store:
        decider = Decider(config, store)

        def is_junk(sample: _Sample) -> bool:
            return decider.decide(spam_filter, sample.fingerprint, sample.mail).verdict == "junk"

        return Preview(
            learned_junk=sum(example.junk for example in examples),
            learned_good=sum(not example.junk for example in examples),
            ready=spam_filter.ready,
            inbox_judged=len(recent_inbox),
            would_file=[sample.mail.extract for sample in recent_inbox if is_junk(sample)],
            junk_judged=len(recent_junk),
            junk_caught=sum(map(is_junk, recent_junk)),
        )


def _read(
    mailbox: Mailbox, parser: Parser, folder: str, flags: dict[str, Flag], tick: Callable[[], None]
) -> Iterator[_Sample]:
    uids, size = list(flags), 0
    for start in range(0, len(uids), _BATCH):
        if size >= BYTES_PER_FOLDER:
            return
        for message in mailbox.read(folder, uids[start : start + _BATCH]):
            size += len(message.raw)
            identity = identify(message.raw)
            extract = Extract.from_bytes(parser.parse(message.raw, truncated=message.truncated))
            dated_at = min(identity.delivered_at or message.received_at, message.received_at)
            mail = Mail(extract, False)
            tick()
            yield _Sample(identity.fingerprint or "", mail, flags[message.uid], dated_at)


def _examples(junk: list[_Sample], good: list[_Sample], held_back: list[_Sample]) -> list[Example]:
    """Oldest first, and without a twin from another folder of what is held back."""
    labelled = {s.fingerprint: (s, True) for s in junk} | {s.fingerprint: (s, False) for s in good}
    for sample in held_back:
        labelled.pop(sample.fingerprint, None)
    return [
        Example(sample.fingerprint, sample.mail, is_junk, Evidence.FOUND)
        for sample, is_junk in sorted(labelled.values(), key=lambda pair: pair[0].dated_at)
    ]

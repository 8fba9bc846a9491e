"""What junkd would have made of the newest mail, having learned only from the mail before it.

It reads a bounded sample, keeps nothing, and changes nothing in the mailbox.
"""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from junkd.daemon.app.replay.simulation import Sample, simulate
from junkd.daemon.base.config import Config
from junkd.daemon.engine.parser import Parser
from junkd.daemon.mailboxes.base import Mailbox
from junkd.daemon.mailboxes.identity import identify
from junkd.daemon.mailboxes.roles import Layout
from junkd.daemon.policy.actors import TOUCHED_FLAGS
from junkd.daemon.policy.facts import Flag, Role
from junkd.models.evidence import enough_to_file
from junkd.models.filter import Mail
from junkd.models.mail.extract import Extract

MESSAGES_PER_FOLDER = 300
BYTES_PER_FOLDER = 20 * 1024 * 1024
OTHER_FOLDERS = 2
"""Of good mail, beside the inbox."""

_BATCH = 25
_HELD_BACK = 4
"""The newest message in so many is judged, and not learned."""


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
class _Sample(Sample):
    """One message that was read for the preview. Its key is its fingerprint."""

    flags: Flag
    dated_at: float


def preview(config: Config, mailbox: Mailbox, layout: Layout, tick: Callable[[], None]) -> Preview:
    others = [
        name
        for role in (Role.ARCHIVE, Role.ALL, Role.ORDINARY)
        for name in layout.roles
        if layout.roles[name] is role
    ][:OTHER_FOLDERS]
    folders = [layout.inbox, *filter(None, [layout.junk]), *others]
    with contextlib.closing(Parser()) as parser:
        samples = {
            name: list(_read(mailbox, parser, name, name == layout.junk, tick)) for name in folders
        }
    for read in samples.values():
        read.sort(key=lambda sample: -sample.dated_at)
    inbox, junk = samples[layout.inbox], samples.get(layout.junk or "", [])
    # Unread mail in the inbox teaches nothing, so it can be judged whatever its age.
    recent_inbox = [
        sample
        for place, sample in enumerate(inbox)
        if place < len(inbox) // _HELD_BACK or not sample.flags & TOUCHED_FLAGS
    ]
    recent_junk = junk[: len(junk) // _HELD_BACK]
    held_back = {sample.key for sample in recent_inbox + recent_junk}
    good = [
        s for name in (layout.inbox, *others) for s in samples[name] if Flag.JUNK not in s.flags
    ]
    found = {
        s.key: s for s in sorted(junk + good, key=lambda s: s.dated_at) if s.key not in held_back
    }
    # The sample is judged as it is: no brake, and nothing learned along the way.
    with simulate(config=replace(config, brakes=False, learn_from_staying=False)) as junkd:
        junkd.first_run((sample, sample.junk) for sample in found.values())
        learned = junkd.store.examples.counts()
        filed = {}
        for sample in recent_inbox + recent_junk:
            if sample.key not in filed:
                filed[sample.key] = junkd.deliver(sample).filed
                tick()
    return Preview(
        *learned,
        ready=enough_to_file(*learned),
        inbox_judged=len(recent_inbox),
        would_file=[sample.mail.extract for sample in recent_inbox if filed[sample.key]],
        junk_judged=len(recent_junk),
        junk_caught=sum(filed[sample.key] for sample in recent_junk),
    )


def _read(
    mailbox: Mailbox, parser: Parser, folder: str, junk: bool, tick: Callable[[], None]
) -> Iterator[_Sample]:
    flags = mailbox.newest(folder, MESSAGES_PER_FOLDER)
    uids, size = list(flags), 0
    for start in range(0, len(uids), _BATCH):
        if size >= BYTES_PER_FOLDER:
            return
        for message in mailbox.read(folder, uids[start : start + _BATCH]):
            size += len(message.raw)
            identity = identify(message.raw)
            extract = Extract.from_bytes(parser.parse(message.raw, truncated=message.truncated))
            dated_at = min(identity.delivered_at or message.received_at, message.received_at)
            tick()
            yield _Sample(
                identity.fingerprint or "", Mail(extract), junk, flags[message.uid], dated_at
            )

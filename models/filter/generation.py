"""Builds a generation from examples alone: dictionary, memory, members and held-out scores."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from junkd.models.evidence import Evidence
from junkd.models.filter.calibration import calibrate, full_weights
from junkd.models.filter.ensemble import Ensemble, Opinion
from junkd.models.filter.ledger import Entries, Ledger, entries_of
from junkd.models.filter.mail import Example, Features
from junkd.models.filter.members import members_of
from junkd.models.filter.members.member import Training, Worth
from junkd.models.filter.members.witnesses import TESTIMONY
from junkd.models.filter.memory import Labelled, Memory, Row
from junkd.models.filter.settings import Settings
from junkd.models.mail.dictionary import Dictionary
from junkd.models.spool import Spool

Progress = Callable[[], None]

# A few wrong labels are just reweighed. More than this have also bent the others' scores.
_DOUBTED_SHARE_TO_REFIT = 0.01


def usual_worth(settings: Settings) -> list[Worth]:
    return [worth for member in members_of(settings) for worth in member.WORTH]


class _Spooled(Sequence[Labelled]):
    """The last example under each key. Their features wait in a spool, and come one at a time."""

    def __init__(
        self, examples: Iterable[Example], spool: Spool, n_scores: int, progress: Progress
    ) -> None:
        last: dict[str, tuple[int, bool, Evidence]] = {}
        for example in examples:
            last.pop(example.key, None)
            last[example.key] = len(spool), example.junk, example.evidence
            spool.append(msgspec.msgpack.encode(example.mail.features))
            progress()
        self._spool, self.keys = spool, list(last)
        self._places = [place for place, _, _ in last.values()]
        junk, evidence = [each[1] for each in last.values()], [each[2] for each in last.values()]
        no_opinion = Opinion(np.zeros(n_scores), np.zeros(TESTIMONY))
        self.entries: Entries = entries_of(no_opinion, junk, evidence)
        self.entries["weight"], self.entries["founding"] = full_weights(self.entries), True

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, at: Any) -> Any:
        features = msgspec.msgpack.decode(self._spool[self._places[at]], type=Features)
        junk, weight = self.entries["junk"][at].item(), self.entries["weight"][at].item()
        return Labelled(self.keys[at], features, junk, weight)


def build_generation(
    given: Iterable[Example], settings: Settings, progress: Progress, scratch: Path | None = None
) -> tuple[Ensemble, Ledger]:
    with closing(Spool(scratch)) as spool:
        examples = _Spooled(given, spool, len(usual_worth(settings)), progress)
        dictionary = Dictionary.choose(range(len(examples)), lambda n: examples[n].features.tokens)
        training = Training(examples, Memory.empty(dictionary), settings, scratch)
        for example in examples:
            training.memory.add(example, dictionary.columns(example.features.tokens))
            progress()
        entries = examples.entries
        ensemble = _fit(training, entries, progress)

        weights = calibrate(entries, usual_worth(settings)).example_weights(entries)
        refit = weights.sum() < (1 - _DOUBTED_SHARE_TO_REFIT) * entries["weight"].sum()
        if refit:
            ensemble.members.clear()
        for at in np.flatnonzero(weights != entries["weight"]).tolist():
            ensemble.unlearn(examples[at], founding=True)
            entries["weight"][at], entries["founding"][at] = weights[at], False
            if weights[at]:
                ensemble.learn(examples[at])
        if refit:
            ensemble = _fit(training, entries, progress)
    return ensemble, Ledger(examples.keys, entries)


def _fit(training: Training, entries: Entries, progress: Progress) -> Ensemble:
    """Train the members, and enter their held-out opinions."""
    members = [kind(training.settings) for kind in members_of(training.settings)]
    ensemble = Ensemble(training.memory, members)
    for member in members:
        member.start(training)
    for at, example in enumerate(training.examples):
        row = Row(example.features, training.memory, example)
        for member in members:
            member.study(example, row)
        entries["testimony"][at] = ensemble.testimony(row)
        progress()
    entries["scores"] = np.hstack([m.finish().reshape(len(entries), len(m.WORTH)) for m in members])
    return ensemble

"""The filter as its callers see it."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import BinaryIO, Self

import msgspec
import numpy as np

from junkd.models.evidence import enough_to_file
from junkd.models.filter.arrays import Section, sections
from junkd.models.filter.calibration import Calibration, calibrate
from junkd.models.filter.ensemble import Ensemble
from junkd.models.filter.explanation import Explanation, explain
from junkd.models.filter.generation import Progress, build_generation, usual_worth
from junkd.models.filter.ledger import Ledger, entries_of, opinion_of
from junkd.models.filter.mail import Example, Mail
from junkd.models.filter.members.member import WORTHLESS
from junkd.models.filter.members.svm import SvmMember
from junkd.models.filter.memory import DENSE, Labelled, Row
from junkd.models.filter.settings import DEFAULT_TOLERANCE, Settings

FEATURE_VERSION = 22
"""Raise it whenever a message's tokens or the saved arrays change: old models are then rebuilt."""

_GROWTH = 0.25
# A reversed label leaves a mark on token weights and held-out scores that only a rebuild clears.
_CHANGES_A_REVERSAL = 10


class _State(msgspec.Struct):
    """What tells when the filter is due for a rebuild."""

    version: int
    settings: Settings
    founders: tuple[int, int]
    """How many examples the generation was built from: not junk, then junk."""
    dense: tuple[str, ...] = DENSE
    changes: int = 0
    uncalibrated: int = 0
    doubled: bool = False


def _no_progress() -> None:
    pass


class SpamFilter:
    """Judges mail, and learns and unlearns one example at a time. It is not thread-safe."""

    def __init__(self, settings: Settings = Settings()) -> None:  # noqa: B008 - it is immutable
        self._start(settings, *build_generation([], settings, _no_progress))

    @classmethod
    def build(
        cls,
        examples: Callable[[], Iterable[Example]],
        settings: Settings = Settings(),  # noqa: B008
        progress: Progress = _no_progress,
        scratch: Path | None = None,
    ) -> Self:
        """Make a new generation from these examples alone, given oldest first.

        `scratch` is the directory for temporary files, which take about 8 kB an example.
        """
        built = cls.__new__(cls)
        built._start(settings, *build_generation(examples(), settings, progress, scratch))
        return built

    @property
    def settings(self) -> Settings:
        return self._state.settings

    @property
    def ready(self) -> bool:
        not_junk, junk = self._ledger.class_sizes
        return enough_to_file(junk, not_junk)

    @property
    def support_vectors(self) -> int:
        svm = self._ensemble.member(SvmMember)
        return len(svm.machine.dual_coef_) if svm else 0

    @property
    def needs_rebuild(self) -> bool:
        """Whether the examples, or one class of them, have changed by a quarter."""
        founders = self._state.founders
        # One move to an empty Junk is a small change to the whole, but all that junk means.
        resized = any(
            abs(now - then) > _GROWTH * then
            for now, then in zip(self._ledger.class_sizes, founders, strict=True)
        )
        changed = self._state.changes >= max(_GROWTH * sum(founders), 1)
        return resized or changed or self._ensemble.memory.dictionary.full

    def learn(self, example: Example) -> None:
        """Learn an example, in place of any other with its key."""
        key, features = example.key, example.mail.features
        if key in self._ledger:
            earlier = self._ledger[key]
            opinion = opinion_of(earlier)
            self.unlearn(key, example.mail)
            self._state.changes += _CHANGES_A_REVERSAL if earlier["junk"] != example.junk else -1
        else:
            opinion = self._ensemble.opinion(Row(features, self._ensemble.memory))
        entry = entries_of(opinion, [example.junk], [example.evidence])
        entry["weight"] = self._calibration.example_weights(entry)
        if weight := entry["weight"].item():
            self._ensemble.learn(Labelled(key, features, example.junk, weight))
        self._ledger.add(key, entry)
        self._note_change()

    def unlearn(self, key: str, mail: Mail) -> None:
        """Take back the example with this key, if there is one."""
        if key not in self._ledger:
            return
        if (example := self._labelled(key, mail)).weight:
            self._ensemble.unlearn(example, self._ledger[key]["founding"].item())
        self._ledger.remove(key)
        self._note_change()

    def score(self, mail: Mail) -> float:
        """The log-odds that the message is junk."""
        row = Row(mail.features, self._ensemble.memory)
        return self._calibration.log_odds(self._ensemble.opinion(row)).item()

    def held_out_score(self, key: str) -> float | None:
        """An example's log-odds without its own lesson, or None if there is no such example."""
        if key not in self._ledger:
            return None
        return self._calibration.log_odds(opinion_of(self._ledger[key])).item()

    def held_out_scores(self) -> dict[str, float]:
        """`held_out_score` of every example, by key."""
        scores = self._calibration.log_odds(opinion_of(self._ledger.entries()))
        return dict(zip(self._ledger, scores.tolist(), strict=True))

    def chance_wrong(self, example: Example) -> float:
        """The chance that a label that was not learned is wrong, given its score and its act."""
        opinion = self._ensemble.opinion(Row(example.mail.features, self._ensemble.memory))
        entry = entries_of(opinion, [example.junk], [example.evidence])
        return 1 - self._calibration.chances_right(entry).item()

    def threshold(self, tolerance: float = DEFAULT_TOLERANCE) -> float:
        """The score that about this share of good mail passes. Above it, mail is junk."""
        return self._calibration.threshold(tolerance)

    def explain(self, mail: Mail, key: str = "") -> Explanation:
        """If it is the example with this key, it is not counted among its own witnesses."""
        own = self._labelled(key, mail) if key in self._ledger else None
        return explain(
            mail, Row(mail.features, self._ensemble.memory, own), self._ensemble, self._calibration
        )

    def save(self, file: BinaryIO) -> None:
        arrays = sections(
            ensemble=self._ensemble.to_arrays(),
            ledger=self._ledger.to_arrays(),
            calibration=self._calibration.to_arrays(),
        )
        arrays["state"] = np.frombuffer(msgspec.json.encode(self._state), np.uint8)
        np.savez(file, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, file: BinaryIO) -> Self:
        """Undo `save`. Raises ValueError if the file is damaged, or is of another version."""
        loaded = cls.__new__(cls)
        try:
            with np.load(file, allow_pickle=False) as arrays:
                state = loaded._state = msgspec.json.decode(arrays["state"].tobytes(), type=_State)
                if (state.version, state.dense) != (FEATURE_VERSION, DENSE):
                    raise ValueError(f"it has feature version {state.version}")
                loaded._ensemble = Ensemble.from_arrays(Section(arrays, "ensemble"), state.settings)
                loaded._ledger = Ledger.from_arrays(Section(arrays, "ledger"))
                loaded._calibration = Calibration.from_arrays(Section(arrays, "calibration"))
        except Exception as error:  # Damage surfaces as almost any error of zipfile or numpy.
            raise ValueError(f"not a usable model: {error}") from error
        return loaded

    def _start(self, settings: Settings, ensemble: Ensemble, ledger: Ledger) -> None:
        self._ensemble, self._ledger = ensemble, ledger
        not_junk, junk = self._ledger.class_sizes
        self._state = _State(FEATURE_VERSION, settings, (not_junk, junk))
        self._calibrate()

    def _labelled(self, key: str, mail: Mail) -> Labelled:
        entry = self._ledger[key]
        return Labelled(key, mail.features, entry["junk"].item(), entry["weight"].item())

    def _has_doubled(self) -> bool:
        """Whether a class has doubled since the build, as junk does when Junk starts empty."""
        founders = self._state.founders
        sizes = zip(self._ledger.class_sizes, founders, strict=True)
        return enough_to_file(*founders[::-1]) and any(now > 2 * then for now, then in sizes)

    def _note_change(self) -> None:
        self._state.changes += 1
        self._state.uncalibrated += 1
        due = self._state.uncalibrated > len(self._ledger) // 100
        if due or self._has_doubled() != self._state.doubled:
            self._calibrate()

    def _calibrate(self) -> None:
        usual, self._state.doubled = usual_worth(self.settings), self._has_doubled()
        if self._state.doubled:
            # The midpoint of the classes has moved. Until the build that is due has found it,
            # only the scores that need none are used.
            usual = [WORTHLESS if worth.centred else worth for worth in usual]
        self._calibration, self._state.uncalibrated = calibrate(self._ledger.entries(), usual), 0

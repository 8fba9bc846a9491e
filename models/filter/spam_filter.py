"""The filter as its callers see it."""

from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass
from typing import BinaryIO, Literal, Self

import msgspec
import numpy as np

from junkd.models.evidence import MIN_JUNK, enough_to_file
from junkd.models.filter.arrays import Section, sections
from junkd.models.filter.calibration import Calibration, calibrate, sigmoid
from junkd.models.filter.ensemble import Ensemble, priors
from junkd.models.filter.examples import Example, Mail
from junkd.models.filter.explanation import SHOWN_NEIGHBOURS, SHOWN_WORDS, Explanation, word_shares
from junkd.models.filter.generation import Generation, Progress, build_generation
from junkd.models.filter.ledger import WEIGHTS, Ledger, Record
from junkd.models.filter.settings import DEFAULT_TOLERANCE, Settings
from junkd.models.filter.threshold import Tail, fit_tail
from junkd.models.inputs import Floats

FEATURE_VERSION = 4
"""Raise it whenever a message's tokens or the saved arrays change: old models are then rebuilt."""

Verdict = Literal["junk", "unsure", "not-junk"]
_GROWTH = 0.25
_CLASS_GROWTH = 0.5
_LEAST_CHANGES = 4
# A reversed label leaves a mark on token weights and recorded scores that only a rebuild clears.
_CHANGES_A_REVERSAL = 10
_HALF_BELIEVED_AT = 3
_SURELY_GOOD = -6.0


@dataclass(frozen=True)
class Judgement:
    """A score, and the verdict that the score alone gives."""

    score: float
    """The log-odds of junk."""
    probability: float
    verdict: Verdict
    surely_good: bool


class _State(msgspec.Struct):
    """What tells when the filter is due for a rebuild."""

    version: int
    settings: Settings
    founders: tuple[int, int]
    """How many examples the generation was built from: not junk, then junk."""
    changes: int = 0
    uncalibrated: int = 0


def _no_progress() -> None:
    pass


class SpamFilter:
    """Judges mail, and learns and unlearns one example at a time. It is not thread-safe."""

    def __init__(self, settings: Settings = Settings()) -> None:  # noqa: B008 - it is immutable
        self._start(build_generation([], settings, _no_progress))

    @classmethod
    def build(
        cls,
        examples: Callable[[], Iterable[Example]],
        settings: Settings = Settings(),  # noqa: B008
        progress: Progress = _no_progress,
    ) -> Self:
        """Make a new generation from these examples alone, given oldest first."""
        built = cls.__new__(cls)
        built._start(build_generation(examples(), settings, progress))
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
        return sum(member.vector_count for member in self._ensemble.members)

    @property
    def needs_rebuild(self) -> bool:
        """Whether the examples have grown or changed by a quarter in this generation."""
        founders = self._state.founders
        changed = self._state.changes >= max(_LEAST_CHANGES, _GROWTH * sum(founders))
        # Ten moves to an empty Junk are a small change to the whole, but all that junk means.
        class_grown = any(
            now - then >= max(MIN_JUNK, _CLASS_GROWTH * then)
            for now, then in zip(self._ledger.class_sizes, founders, strict=True)
        )
        return changed or class_grown or self._ensemble.dictionary.full

    def learn(self, example: Example) -> None:
        """Learn an example, in place of any other with its key."""
        key, mail = example.key, example.mail
        row = self._ensemble.row(mail)
        if key in self._ledger:
            entry = self._ledger[key]
            scores = entry["scores"]
            self.unlearn(key, mail)
            self._state.changes += _CHANGES_A_REVERSAL if entry["junk"] != example.junk else -1
        else:
            scores = self._ensemble.scores(row)
        record = Record.of(scores[None], [example.junk], [example.evidence])
        doubted = self.ready and self._calibration.doubted(record)[0]
        weight = 0.0 if doubted else WEIGHTS[example.evidence]
        if weight:
            self._ensemble.learn(key, mail, row, example.junk, weight)
        self._ledger.add(key, example.junk, example.evidence, weight, False, scores)
        self._note_change()

    def unlearn(self, key: str, mail: Mail) -> None:
        """Take back the example with this key, if there is one."""
        if key not in self._ledger:
            return
        entry = self._ledger[key]
        if entry["weight"]:
            row = self._ensemble.row(mail)
            self._ensemble.unlearn(key, row, entry["junk"], entry["weight"], entry["founding"])
        self._ledger.remove(key)
        self._note_change()

    def score(self, mail: Mail) -> float:
        """The log-odds that the message is junk."""
        return self._log_odds(self._ensemble.scores(self._ensemble.row(mail)))

    def held_out_score(self, key: str) -> float | None:
        """An example's log-odds without its own lesson, or None if there is no such example."""
        return self._log_odds(self._ledger[key]["scores"]) if key in self._ledger else None

    def held_out_scores(self) -> dict[str, float]:
        """`held_out_score` of every example, by key."""
        scores = map(self._log_odds, self._ledger.record().scores)
        return dict(zip(self._ledger, scores, strict=True))

    def judge(self, mail: Mail, tolerance: float = DEFAULT_TOLERANCE) -> Judgement:
        """Judge a message so that no more than `tolerance` of good mail is called junk."""
        score = self.score(mail)
        verdict: Verdict = "unsure" if score > 0 else "not-junk"
        if self.ready and score > self.threshold(tolerance):
            verdict = "junk"
        probability = float(sigmoid(np.array(score)))
        return Judgement(score, probability, verdict, self.ready and score < _SURELY_GOOD)

    def threshold(self, tolerance: float = DEFAULT_TOLERANCE) -> float:
        """The score above which mail is junk."""
        return self._certainty(1.0) * self._tail.threshold(tolerance)

    def explain(self, mail: Mail) -> Explanation:
        row = self._ensemble.row(mail)
        certainty = self._certainty(float(self._calibration.log_odds(self._ensemble.scores(row))))
        weighted = self._ensemble.by_member(certainty * self._calibration.weights)
        parts = {m.TITLE: float(m.scores(row) @ weights) for m, weights in weighted}
        parts["base rate"] = certainty * self._calibration.bias
        words = word_shares(mail, np.sum([m.shares(row, weights) for m, weights in weighted], 0))
        neighbours = [found for member, _ in weighted for found in member.neighbours(row)]
        return Explanation(
            score=sum(parts.values()),
            parts=parts,
            for_junk=[word for word in words[:SHOWN_WORDS] if word[1] > 0],
            against_junk=[word for word in words[::-1][:SHOWN_WORDS] if word[1] < 0],
            neighbours=neighbours[:SHOWN_NEIGHBOURS],
        )

    def save(self, file: BinaryIO) -> None:
        arrays = sections(
            ensemble=self._ensemble.to_arrays(),
            ledger=self._ledger.to_arrays(),
        )
        arrays["state"] = np.frombuffer(msgspec.json.encode(self._state), np.uint8)
        arrays["calibration"] = np.hstack(astuple(self._calibration))
        arrays["tail"] = np.array(astuple(self._tail))
        np.savez(file, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, file: BinaryIO) -> Self:
        """Undo `save`. Raises ValueError if the file is damaged, or is of another version."""
        loaded = cls.__new__(cls)
        try:
            with np.load(file, allow_pickle=False) as arrays:
                state = loaded._state = msgspec.json.decode(arrays["state"].tobytes(), type=_State)
                if state.version != FEATURE_VERSION:
                    raise ValueError(f"it has feature version {state.version}")
                loaded._ensemble = Ensemble.from_arrays(Section(arrays, "ensemble"), state.settings)
                loaded._ledger = Ledger.from_arrays(Section(arrays, "ledger"))
                *weights, bias, junk_left = arrays["calibration"].tolist()
                loaded._calibration = Calibration(np.array(weights), bias, junk_left)
                loaded._tail = Tail(*arrays["tail"].tolist())
        except Exception as error:  # Damage surfaces as almost any error of zipfile or numpy.
            raise ValueError(f"not a usable model: {error}") from error
        return loaded

    def _start(self, generation: Generation) -> None:
        self._ensemble = generation.ensemble
        self._ledger = generation.ledger
        not_junk, junk = self._ledger.class_sizes
        self._state = _State(FEATURE_VERSION, self._ensemble.settings, (not_junk, junk))
        self._calibrate()

    def _note_change(self) -> None:
        self._state.changes += 1
        self._state.uncalibrated += 1
        if self._state.uncalibrated > len(self._ledger) // 100:
            self._calibrate()

    def _calibrate(self) -> None:
        record = self._ledger.record()
        self._calibration, chances = calibrate(record, priors(self.settings))
        self._tail = fit_tail(self._calibration.log_odds(record.scores), chances)
        self._state.uncalibrated = 0

    def _log_odds(self, scores: Floats) -> float:
        log_odds = float(self._calibration.log_odds(scores))
        return self._certainty(log_odds) * log_odds

    def _certainty(self, log_odds: float) -> float:
        """How much of a score is believed. A model that has seen little junk knows neither what
        junk is nor what it is not, and one that has seen little good mail cannot vouch for any."""
        not_junk, junk = (size / (size + _HALF_BELIEVED_AT) for size in self._ledger.class_sizes)
        return junk if log_odds > 0 else junk * not_junk

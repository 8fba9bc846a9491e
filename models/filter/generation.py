"""Builds a generation from examples alone: dictionary, memory, members and held-out scores."""

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from junkd.models.filter.calibration import Calibration, calibrate
from junkd.models.filter.embeddings import embedder, scaled
from junkd.models.filter.ensemble import Ensemble, usual_worth
from junkd.models.filter.examples import Example
from junkd.models.filter.features import Memory, Row
from junkd.models.filter.ledger import WEIGHTS, Ledger, Record
from junkd.models.filter.lessons import Lessons, Shelved, shelve, tokens_of
from junkd.models.filter.members import MEMBERS
from junkd.models.filter.members.member import Member, Training
from junkd.models.filter.settings import Settings
from junkd.models.inputs import Floats
from junkd.models.mail.dictionary import Dictionary
from junkd.models.mail.extract import Extract
from junkd.models.metrics import log_loss
from junkd.models.spool import Spool

Progress = Callable[[], None]

# A few wrong labels are just unlearned. More than this have also bent the others' scores.
_DOUBTED_SHARE_TO_REFIT = 0.004
_EMBEDDING_SHARES = (0.15, 0.3, 0.5)
# Each embedding takes tens of milliseconds at every build, and words alone do as well by then.
_MOST_EXAMPLES_TO_EMBED = 500


@dataclass(frozen=True)
class _Fit:
    """Trained members, and their held-out scores."""

    training: Training
    members: list[Member]
    record: Record

    @property
    def calibration(self) -> Calibration:
        return calibrate(self.record, usual_worth(self.training.settings))


def build_generation(
    examples: Iterable[Example], settings: Settings, progress: Progress, scratch: Path | None = None
) -> tuple[Ensemble, Ledger]:
    with closing(Spool(scratch)) as spool:
        shelved, embeddings = _read(examples, spool, settings, progress)
        dictionary = Dictionary.choose(shelved, lambda each: tokens_of(each, spool))
        lessons = Lessons(shelved, [WEIGHTS[each.evidence] for each in shelved], spool, dictionary)
        memory = Memory.of(lessons, dictionary.size, progress)
        fit, share = _fit(Training(lessons, memory, settings, progress, scratch)), 0.0
        if embeddings:
            fit, share = _with_best_embedding_share(fit, embeddings)
        fit = _without_doubted(fit)

    ledger = Ledger(fit.record.scores.shape[1])
    for each, weight, scores in zip(shelved, lessons.weights, fit.record.scores, strict=True):
        ledger.add(each.key, each.junk, each.evidence, weight, True, scores)
    return Ensemble(settings, dictionary, memory, fit.members, share), ledger


def _read(
    examples: Iterable[Example], spool: Spool, settings: Settings, progress: Progress
) -> tuple[list[Shelved], list[Floats]]:
    """The last example under each key, and their embeddings if those are to be tried."""
    shelved: dict[str, Shelved] = {}
    extracts: dict[str, Extract] = {}
    for example in examples:
        shelved.pop(example.key, None)
        shelved[example.key] = shelve(example, spool)
        if settings.embedding_model and len(shelved) <= _MOST_EXAMPLES_TO_EMBED:
            extracts[example.key] = example.mail.extract
        progress()
    embeddings = []
    if settings.embedding_model and len(shelved) <= _MOST_EXAMPLES_TO_EMBED:
        for key in shelved:
            embeddings.append(embedder(settings.embedding_model).embed(extracts[key]))
            progress()
    return list(shelved.values()), embeddings


def _fit(training: Training) -> _Fit:
    fittings = [MEMBERS[name].fitting(training) for name in training.settings.members]
    for lesson in training.lessons:
        row = Row(lesson.features, training.memory, left_out=lesson)
        for fitting in fittings:
            fitting.add(lesson, row)
        training.progress()
    fitted, examples = [fitting.finish() for fitting in fittings], training.lessons.examples
    scores = np.hstack([each.reshape(len(examples), len(member.WORTH)) for member, each in fitted])
    record = Record.of(scores, [e.junk for e in examples], [e.evidence for e in examples])
    return _Fit(training, [member for member, _ in fitted], record)


def _without_doubted(fit: _Fit) -> _Fit:
    """Set aside the weak labels that the other examples speak against."""
    lessons = fit.training.lessons
    doubted = np.flatnonzero(fit.calibration.doubted(fit.record)).tolist()
    refit = len(doubted) > _DOUBTED_SHARE_TO_REFIT * len(lessons)
    if refit:
        fit.members.clear()
    for at in doubted:
        lesson = lessons[at]
        fit.training.memory.remove(lesson)
        for member in fit.members:
            member.unlearn(lesson)
        lessons.weights[at] = 0.0
    return _fit(fit.training) if refit else fit


def _with_best_embedding_share(plain: _Fit, embeddings: list[Floats]) -> tuple[_Fit, float]:
    """Embeddings help on some mail and harm on other, so held-out scores decide."""
    best, best_share = plain, 0.0
    for share in _EMBEDDING_SHARES:
        lessons = replace(plain.training.lessons, embeddings=[scaled(e, share) for e in embeddings])
        fit = _fit(replace(plain.training, lessons=lessons))
        if _loss(fit) < _loss(best):
            best, best_share = fit, share
    return best, best_share


def _loss(fit: _Fit) -> float:
    return log_loss(fit.calibration.log_odds(fit.record.scores), fit.record.junk)

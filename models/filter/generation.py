"""Builds a generation from examples alone: dictionary, memory, members and held-out scores."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from junkd.models.evidence import Evidence
from junkd.models.filter.calibration import Calibration, calibrate
from junkd.models.filter.embeddings import embedder, scaled
from junkd.models.filter.ensemble import Ensemble, usual_worth
from junkd.models.filter.examples import Example
from junkd.models.filter.features import Features, Labelled, Memory, TokenCounts
from junkd.models.filter.history import History
from junkd.models.filter.ledger import WEIGHTS, Ledger, Record
from junkd.models.filter.members import MEMBERS
from junkd.models.filter.members.member import Member, Training
from junkd.models.filter.settings import Settings
from junkd.models.inputs import Floats
from junkd.models.mail.dictionary import Dictionary
from junkd.models.mail.extract import Extract
from junkd.models.metrics import log_loss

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
    examples: Iterable[Example], settings: Settings, progress: Progress
) -> tuple[Ensemble, Ledger]:
    lessons, evidence, embeddings = _read(examples, settings, progress)
    dictionary = Dictionary.choose([lesson.features.columns for lesson in lessons])
    memory = Memory(TokenCounts.empty(dictionary.size), History())
    for lesson in lessons:
        lesson.features.columns = dictionary.columns(lesson.features.columns)
        memory.add(lesson)
        progress()
    fit, share = _fit(Training(lessons, memory, settings, progress), evidence), 0.0
    if embeddings:
        fit, share = _with_best_embedding_share(fit, embeddings, evidence)
    fit = _without_doubted(fit, evidence)

    ledger = Ledger(fit.record.scores.shape[1])
    for lesson, why, scores in zip(fit.training.lessons, evidence, fit.record.scores, strict=True):
        ledger.add(lesson.key, lesson.junk, why, lesson.weight, True, scores)
    return Ensemble(settings, dictionary, memory, fit.members, share), ledger


def _read(
    examples: Iterable[Example], settings: Settings, progress: Progress
) -> tuple[list[Labelled], list[Evidence], list[Floats]]:
    """The last example under each key. Its tokens stand in for columns, to be looked up later."""
    lessons: dict[str, Labelled] = {}
    evidence: dict[str, Evidence] = {}
    extracts: dict[str, Extract] = {}
    for example in examples:
        key, features = example.key, Features.of(example.mail, example.mail.tokens)
        lessons.pop(key, None)
        lessons[key] = Labelled(key, features, example.junk, WEIGHTS[example.evidence])
        evidence[key] = example.evidence
        if settings.embedding_model and len(lessons) <= _MOST_EXAMPLES_TO_EMBED:
            extracts[key] = example.mail.extract
        progress()
    embeddings = []
    if settings.embedding_model and len(lessons) <= _MOST_EXAMPLES_TO_EMBED:
        for key in lessons:
            embeddings.append(embedder(settings.embedding_model).embed(extracts[key]))
            progress()
    return list(lessons.values()), [evidence[key] for key in lessons], embeddings


def _fit(training: Training, evidence: list[Evidence]) -> _Fit:
    fitted = [MEMBERS[name].fit(training) for name in training.settings.members]
    scores = np.hstack([each.reshape(len(evidence), len(member.WORTH)) for member, each in fitted])
    record = Record.of(scores, [lesson.junk for lesson in training.lessons], evidence)
    return _Fit(training, [member for member, _ in fitted], record)


def _without_doubted(fit: _Fit, evidence: list[Evidence]) -> _Fit:
    """Set aside the weak labels that the other examples speak against."""
    lessons = fit.training.lessons
    doubted = np.flatnonzero(fit.calibration.doubted(fit.record))
    for at in doubted:
        fit.training.memory.remove(lessons[at])
        for member in fit.members:
            member.unlearn(lessons[at])
        lessons[at] = replace(lessons[at], weight=0.0)
    if len(doubted) <= _DOUBTED_SHARE_TO_REFIT * len(lessons):
        return fit
    fit.members.clear()
    return _fit(fit.training, evidence)


def _with_best_embedding_share(
    plain: _Fit, embeddings: list[Floats], evidence: list[Evidence]
) -> tuple[_Fit, float]:
    """Embeddings help on some mail and harm on other, so held-out scores decide."""
    best, best_share = plain, 0.0
    for share in _EMBEDDING_SHARES:
        lessons = [
            replace(lesson, features=replace(lesson.features, embedding=scaled(embedding, share)))
            for lesson, embedding in zip(plain.training.lessons, embeddings, strict=True)
        ]
        fit = _fit(replace(plain.training, lessons=lessons), evidence)
        if _loss(fit) < _loss(best):
            best, best_share = fit, share
    return best, best_share


def _loss(fit: _Fit) -> float:
    return log_loss(fit.calibration.log_odds(fit.record.scores), fit.record.junk)

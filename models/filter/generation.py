"""Builds a generation from examples alone: dictionary, token weights, members and their record."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from junkd.models.evidence import Evidence
from junkd.models.filter.calibration import calibrate
from junkd.models.filter.embeddings import embedder, scaled
from junkd.models.filter.ensemble import Ensemble, priors
from junkd.models.filter.examples import Example
from junkd.models.filter.ledger import WEIGHTS, Ledger, Record
from junkd.models.filter.members import MEMBERS
from junkd.models.filter.members.member import Lesson, Member, Row, Training
from junkd.models.filter.settings import Settings
from junkd.models.inputs import Floats, Integers
from junkd.models.mail.dictionary import Dictionary
from junkd.models.mail.extract import Extract
from junkd.models.mail.tokens import Tokens, groups_of
from junkd.models.metrics import log_loss

Progress = Callable[[], None]

# A few wrong labels are just unlearned. More than this have also bent the others' scores.
_DOUBTED_SHARE_TO_REFIT = 0.004
_EMBEDDING_SHARES = (0.15, 0.3, 0.5)
# Each embedding takes tens of milliseconds at every build, and words alone do as well by then.
_MOST_EXAMPLES_TO_EMBED = 500


@dataclass(frozen=True)
class Generation:
    """All that one build makes."""

    ensemble: Ensemble
    ledger: Ledger


@dataclass(slots=True)
class _Digest:
    """The little that is kept of an example while the others stream by."""

    junk: bool
    evidence: Evidence
    tokens: Tokens
    long_text: Integers
    embedding: Floats | None


@dataclass(frozen=True)
class _Fit:
    """Trained members, and their held-out scores."""

    training: Training
    members: list[Member]
    record: Record


def build_generation(
    examples: Iterable[Example], settings: Settings, progress: Progress
) -> Generation:
    digests = _digest(examples, settings, progress)
    dictionary = Dictionary.choose([digest.tokens for digest in digests.values()])
    training = Training(
        _lessons(digests, dictionary, progress), dictionary.size, settings, progress
    )
    evidence = [digest.evidence for digest in digests.values()]
    fit = _fit(training, evidence)
    share = 0.0
    if evidence and all(digest.embedding is not None for digest in digests.values()):
        fit, share = _with_best_embedding_share(fit, digests, evidence)
    fit = _without_doubted(fit, evidence)

    ledger = Ledger(fit.record.scores.shape[1])
    for lesson, why, scores in zip(fit.training.lessons, evidence, fit.record.scores, strict=True):
        ledger.add(lesson.key, lesson.junk, why, lesson.weight, True, scores)
    return Generation(Ensemble(settings, dictionary, fit.members, share), ledger)


def _lessons(
    digests: dict[str, _Digest], dictionary: Dictionary, progress: Progress
) -> list[Lesson]:
    lessons = []
    for key, digest in digests.items():
        row = Row(dictionary.columns(digest.tokens), groups_of(digest.tokens), digest.long_text)
        lessons.append(Lesson(key, row, digest.junk, WEIGHTS[digest.evidence]))
        digest.tokens = np.zeros(0, np.uint32)  # The row takes their place in memory.
        progress()
    return lessons


def _fit(training: Training, evidence: list[Evidence]) -> _Fit:
    fitted = [MEMBERS[name].fit(training) for name in training.settings.members]
    scores = np.hstack([scores for _, scores in fitted])
    record = Record.of(scores, [lesson.junk for lesson in training.lessons], evidence)
    return _Fit(training, [member for member, _ in fitted], record)


def _without_doubted(fit: _Fit, evidence: list[Evidence]) -> _Fit:
    """Set aside the weak labels that the other examples speak against."""
    calibration, _ = calibrate(fit.record, priors(fit.training.settings))
    doubted = np.flatnonzero(calibration.doubted(fit.record))
    lessons = fit.training.lessons.copy()
    for at in doubted:
        lessons[at] = replace(lessons[at], weight=0.0)
    training = replace(fit.training, lessons=lessons)
    if len(doubted) > _DOUBTED_SHARE_TO_REFIT * len(lessons):
        fit.members.clear()
        return _fit(training, evidence)
    for at in doubted:
        for member in fit.members:
            member.unlearn(fit.training.lessons[at])
    return replace(fit, training=training)


def _with_best_embedding_share(
    plain: _Fit, digests: dict[str, _Digest], evidence: list[Evidence]
) -> tuple[_Fit, float]:
    """Embeddings help on some mail and harm on other, so leave-one-out scores decide."""
    best, best_share = plain, 0.0
    for share in _EMBEDDING_SHARES:
        lessons = [
            replace(lesson, row=replace(lesson.row, embedding=scaled(digest.embedding, share)))
            for lesson, digest in zip(plain.training.lessons, digests.values(), strict=True)
            if digest.embedding is not None
        ]
        fit = _fit(replace(plain.training, lessons=lessons), evidence)
        if _loss(fit) < _loss(best):
            best, best_share = fit, share
    return best, best_share


def _loss(fit: _Fit) -> float:
    calibration, _ = calibrate(fit.record, priors(fit.training.settings))
    return log_loss(calibration.log_odds(fit.record.scores), fit.record.junk)


def _digest(
    examples: Iterable[Example], settings: Settings, progress: Progress
) -> dict[str, _Digest]:
    digests: dict[str, _Digest] = {}
    first: dict[str, Extract] = {}
    for example in examples:
        mail = example.mail
        digests.pop(example.key, None)
        digests[example.key] = _Digest(
            example.junk, example.evidence, mail.tokens, mail.long_text, None
        )
        if settings.embedding_model and len(digests) <= _MOST_EXAMPLES_TO_EMBED:
            first[example.key] = mail.extract
        progress()
    if settings.embedding_model and len(digests) <= _MOST_EXAMPLES_TO_EMBED:
        for key, message in first.items():
            digests[key].embedding = embedder(settings.embedding_model).embed(message)
            progress()
    return digests

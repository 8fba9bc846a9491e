"""Says why a message got its score: in sentences, and in the words that the message holds."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from junkd.models import world
from junkd.models.filter.calibration import Calibration
from junkd.models.filter.ensemble import Ensemble
from junkd.models.filter.mail import Mail
from junkd.models.filter.members.member import Shares
from junkd.models.filter.members.witnesses import WitnessMember, witness_count
from junkd.models.filter.memory import DENSE, Row
from junkd.models.filter.provenance import HISTORY
from junkd.models.inputs import Floats
from junkd.models.mail.fields import Field
from junkd.models.mail.tokens import TEXT_WORDS, fields_of, groups_of, occurrences

_SHOWN_REASONS, _SHOWN_WORDS, _SHOWN_NEIGHBOURS = 3, 12, 5
# A reason must carry this share of what the heaviest one does.
_LEAST_SHARE = 0.2
_WORD = re.compile(rb"[^ ]+")
_QUOTABLE = re.compile(r"[^\W\d_]{4,20}")

# For each of `HISTORY`: what it says for good mail, and what for junk.
_HISTORY = {
    "address": ("You have kept mail from this sender.", "This sender has sent you junk before."),
    "domain": (
        "You have kept mail from the sender's domain.",
        "The sender's domain has sent you junk before.",
    ),
    "list": ("You have kept mail from this list.", "This list has brought you junk before."),
    "links": (
        "It links to sites that your good mail links to.",
        "It links to sites that your junk has linked to.",
    ),
    "written_to": ("You have written to this sender.", ""),
    "answers_user": ("It answers a message of yours.", ""),
    "provider": ("Your provider's filter found it clean.", "Your provider's filter suspects it."),
}
_PROSE = (Field.SUBJECT, Field.TEXT)
_LIKENESSES = {
    _PROSE: "Its wording is",
    (Field.SENDER, Field.ROUTE, Field.MAILER): "Its sender and the way it was sent are",
    (Field.LINKS, Field.MARKUP, Field.SIGNALS): "Its layout and links are",
}


@dataclass(frozen=True)
class Explanation:
    """What a score is made of."""

    score: float
    reasons: list[str]
    """Plain sentences for what carried the score to its side of even odds, the heaviest first."""
    parts: dict[str, float]
    """They add up to the score."""
    for_junk: list[tuple[str, float]]
    """Words and signals with their share of the score, the heaviest first."""
    against_junk: list[tuple[str, float]]
    """The same, with negative shares."""
    neighbours: list[tuple[str, bool, float]]
    """The examples most like it in wording: key, whether it is junk, and cosine."""
    caution: str
    """A sentence that says so if the evidence is thin."""


def explain(mail: Mail, row: Row, ensemble: Ensemble, calibration: Calibration) -> Explanation:
    opinion = ensemble.opinion(row)
    score, terms = calibration.log_odds(opinion).item(), calibration.terms(opinion)
    parts = {member.TITLE: float(each.sum()) for member, each in ensemble.by_member(terms)}
    doubted = score - calibration.bias - float(terms.sum())
    hearsay = float(terms @ calibration.hearsay)
    weights = calibration.weights * (1 + calibration.hearsay * doubted / (hearsay or 1))
    shares = Shares(np.zeros(len(row.columns)), np.zeros(len(DENSE)))
    for member, its_weights in ensemble.by_member(weights):
        member.add_shares(row, its_weights, shares)
    words = _word_shares(mail, shares.tokens)

    side = 1 if score > 0 else -1
    due_to_tokens = score - calibration.bias - float(shares.dense.sum())
    weighed = [
        *_facts(row, shares.dense, side),
        *_likenesses(mail, shares.tokens, due_to_tokens, side),
    ]
    weighed.sort(reverse=True)
    least = max(_LEAST_SHARE * weighed[0][0], 0)
    reasons = [sentence for weight, sentence in weighed if weight > least]
    if any(reason.startswith("Its wording is like") for reason in reasons[: _SHOWN_REASONS - 1]):
        reasons[_SHOWN_REASONS - 1 :] = (
            _telling_words(mail, row, side) or reasons[_SHOWN_REASONS - 1 :]
        )
    witnesses = ensemble.member(WitnessMember)
    return Explanation(
        score=score,
        reasons=reasons[:_SHOWN_REASONS],
        parts={**parts, "too few witnesses": doubted, "base rate": calibration.bias},
        for_junk=[word for word in words[:_SHOWN_WORDS] if word[1] > 0],
        against_junk=[word for word in words[::-1][:_SHOWN_WORDS] if word[1] < 0],
        neighbours=witnesses.neighbours(row)[:_SHOWN_NEIGHBOURS] if witnesses else [],
        caution=_caution(opinion.testimony, hearsay + calibration.lift, doubted),
    )


def _caution(testimony: Floats, hearsay: float, doubted: float) -> str:
    """The evidence is thin if it rests on under ten senders, and much of it was not believed."""
    count, kind = witness_count(testimony, hearsay > 0), "junk" if hearsay > 0 else "good"
    if count >= 10 or abs(doubted) < max(abs(hearsay) / 3, 1):
        return ""
    like = f"of your {kind} messages {'are' if count > 1 else 'is'} like it"
    if not count:
        return f"The evidence is thin: none {like}."
    return f"The evidence is thin: only {count} {like}, counting each sender once."


def _facts(row: Row, shares: Floats, side: int) -> Iterator[tuple[float, str]]:
    """The signals and the history that point to this side, each with its weight there."""
    share_of = dict(zip(DENSE, (side * shares).tolist(), strict=True))
    for signal, part in world.contributions(row.features.signals).items():
        if side * part > 0:
            yield share_of[signal], world.describe(signal)
    history = dict(zip(HISTORY, row.history, strict=True))
    if history["address"] * history["domain"] > 0:  # The two would say the same.
        share_of["address"] += share_of["domain"]
        del history["domain"]
    for name, value in history.items():
        if side * value > 0:
            yield share_of[name], _HISTORY[name][side > 0]


def _likenesses(mail: Mail, shares: Floats, total: float, side: int) -> Iterator[tuple[float, str]]:
    """How much each part of the message is like the examples of this side, or unlike the others.

    The scores are measured from between the classes, and no token accounts for that shift. It is
    spread over the parts, by their size.
    """
    by_field = np.bincount(fields_of(mail.tokens), shares, len(Field))
    sums = np.array([by_field[list(part)].sum() for part in _LIKENESSES])
    shifted = sums + (total - sums.sum()) * np.abs(sums) / (np.abs(sums).sum() + 1e-9)
    this, other = ("your junk", "your good mail")[::side]
    for opening, own, weight in zip(_LIKENESSES.values(), sums, shifted, strict=True):
        yield (
            side * weight,
            f"{opening} like {this}." if side * own > 0 else f"{opening} unlike {other}.",
        )


def _telling_words(mail: Mail, row: Row, side: int) -> list[str]:
    """Real words that several examples of this side have and the others all but lack."""
    found, own = occurrences(mail.fields), mail.extract.header("to").lower()
    places = mail.tokens.searchsorted(found.tokens)
    ratios, seen = side * row.ratios.take(places), row.seen[int(side > 0)].take(places)
    telling = np.flatnonzero((groups_of(found.tokens) == TEXT_WORDS) & (ratios > 3) & (seen > 2))
    spans = ((found.starts[at], found.ends[at]) for at in telling[np.argsort(-ratios[telling])])
    words = dict.fromkeys(found.text[start:end].decode(errors="ignore") for start, end in spans)
    chosen = [f'"{word}"' for word in words if _QUOTABLE.fullmatch(word) and word not in own][:3]
    kind = "junk" if side > 0 else "good mail"
    return [f"It has words that are typical of your {kind}: {', '.join(chosen)}."] if chosen else []


def _word_shares(mail: Mail, token_shares: Floats) -> list[tuple[str, float]]:
    """Pass the share of each token to the words that it was cut from, and sort those by share."""
    found = occurrences(mail.fields)
    which = mail.tokens.searchsorted(found.tokens)
    spans = [match.span() for match in _WORD.finditer(found.text)]
    word_ends = np.array([end for _, end in spans])
    word_starts = np.array([start for start, _ in spans])
    firsts = word_ends.searchsorted(found.starts, side="right")
    lasts = word_starts.searchsorted(found.ends) - 1
    halves = token_shares[which] / np.bincount(which)[which] / 2
    shares = np.bincount(np.append(firsts, lasts), np.tile(halves, 2), len(spans))
    field_of = np.zeros(len(spans), dtype=int)
    field_of[firsts] = fields_of(found.tokens)

    totals: dict[str, float] = {}
    for (start, end), field, share in zip(spans, field_of, shares.tolist(), strict=True):
        name = _name(Field(field), found.text[start:end].decode(errors="ignore"))
        totals[name] = totals.get(name, 0.0) + share
    return sorted(totals.items(), key=lambda item: -item[1])


def _name(field: Field, word: str) -> str:
    word = "".join(filter(str.isprintable, word.strip(".,;\"'()") or word))[:48]
    if field in (Field.SENDER, Field.MAILER) and word.endswith(":"):
        return f"header: {word.removesuffix(':')}"
    return word if field is Field.TEXT else f"{field.name.lower().removesuffix('s')}: {word}"

"""One generation's dictionary and members, which learn and score together."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from junkd.models.filter.arrays import Arrays, Section, sections
from junkd.models.filter.embeddings import embedder, scaled
from junkd.models.filter.examples import Mail
from junkd.models.filter.members import MEMBERS
from junkd.models.filter.members.member import Lesson, Member, Prior, Row
from junkd.models.filter.settings import Settings
from junkd.models.inputs import Floats
from junkd.models.mail.dictionary import UNK, Dictionary
from junkd.models.mail.tokens import groups_of


def priors(settings: Settings) -> list[Prior]:
    return [prior for name in settings.members for prior in MEMBERS[name].PRIORS]


@dataclass(frozen=True)
class Ensemble:
    """The members, with the dictionary that gives their columns."""

    settings: Settings
    dictionary: Dictionary
    members: list[Member]
    embedding_share: float
    """How much of the kernel the sentence embedding makes up."""

    def row(self, mail: Mail) -> Row:
        embedding = None
        if self.embedding_share and self.settings.embedding_model:
            embedding = embedder(self.settings.embedding_model).embed(mail.extract)
            embedding = scaled(embedding, self.embedding_share)
        columns = self.dictionary.columns(mail.tokens)
        return Row(columns, groups_of(mail.tokens), mail.long_text, embedding)

    def scores(self, row: Row) -> Floats:
        return np.concatenate([member.scores(row) for member in self.members])

    def by_member(self, per_score: Floats) -> list[tuple[Member, Floats]]:
        ends = np.cumsum([len(member.PRIORS) for member in self.members])
        return list(zip(self.members, np.split(per_score, ends[:-1]), strict=True))

    def learn(self, key: str, mail: Mail, row: Row, junk: bool, weight: float) -> None:
        row = replace(row, columns=self.dictionary.admit(mail.tokens, row.columns))
        for member in self.members:
            member.learn(Lesson(key, row, junk, weight))

    def unlearn(self, key: str, row: Row, junk: bool, weight: float, founding: bool) -> None:
        if founding:
            # It was counted before any spare column was taken.
            columns = np.where(self.dictionary.were_chosen(row.columns), row.columns, UNK)
            row = replace(row, columns=columns)
        for member in self.members:
            member.unlearn(Lesson(key, row, junk, weight))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        members = zip(self.settings.members, self.members, strict=True)
        parts: dict[str, Arrays] = {name: member.to_arrays() for name, member in members}
        return {
            "embedding_share": np.array(self.embedding_share),
            **sections(dictionary=self.dictionary.to_arrays(), **parts),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, settings: Settings) -> Self:
        members = [MEMBERS[name].from_arrays(Section(arrays, name)) for name in settings.members]
        dictionary = Dictionary.from_arrays(Section(arrays, "dictionary"))
        return cls(settings, dictionary, members, float(arrays["embedding_share"]))

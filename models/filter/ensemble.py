"""One generation's dictionary, memory and members, which learn and score together."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from junkd.models.filter.arrays import Arrays, Section, sections
from junkd.models.filter.embeddings import embedder, scaled
from junkd.models.filter.examples import Mail
from junkd.models.filter.features import Features, Labelled, Memory, Row, TokenCounts
from junkd.models.filter.history import History
from junkd.models.filter.members import MEMBERS
from junkd.models.filter.members.member import Member, Worth
from junkd.models.filter.settings import Settings
from junkd.models.inputs import Floats
from junkd.models.mail.dictionary import UNK, Dictionary


def usual_worth(settings: Settings) -> list[Worth]:
    return [worth for name in settings.members for worth in MEMBERS[name].WORTH]


@dataclass(frozen=True)
class Ensemble:
    """The members, with the dictionary that gives their columns and the memory that they read."""

    settings: Settings
    dictionary: Dictionary
    memory: Memory
    members: list[Member]
    embedding_share: float
    """How much of the kernel the sentence embedding makes up."""

    def row(self, mail: Mail) -> Row:
        features = Features.of(mail, self.dictionary.columns(mail.tokens))
        if self.embedding_share and self.settings.embedding_model:
            embedding = embedder(self.settings.embedding_model).embed(mail.extract)
            features.embedding = scaled(embedding, self.embedding_share)
        return Row(features, self.memory)

    def scores(self, row: Row) -> Floats:
        return np.array([score for member in self.members for score in member.scores(row)])

    def by_member(self, per_score: Floats) -> list[tuple[Member, Floats]]:
        ends = np.cumsum([len(member.WORTH) for member in self.members])
        return list(zip(self.members, np.split(per_score, ends[:-1]), strict=True))

    def learn(self, key: str, mail: Mail, row: Row, junk: bool, weight: float) -> None:
        columns = self.dictionary.admit(mail.tokens, row.features.columns)
        lesson = Labelled(key, replace(row.features, columns=columns), junk, weight)
        for member in self.members:
            member.learn(lesson, Row(lesson.features, self.memory))
        self.memory.add(lesson)

    def unlearn(self, key: str, mail: Mail, junk: bool, weight: float, founding: bool) -> None:
        columns = self.dictionary.columns(mail.tokens)
        if founding:
            # It was counted before any spare column was taken.
            columns = np.where(self.dictionary.were_chosen(columns), columns, UNK)
        lesson = Labelled(key, Features.of(mail, columns), junk, weight)
        for member in self.members:
            member.unlearn(lesson)
        self.memory.remove(lesson)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        members = zip(self.settings.members, self.members, strict=True)
        parts: dict[str, Arrays] = {name: member.to_arrays() for name, member in members}
        parts["dictionary"] = self.dictionary.to_arrays()
        parts["counts"] = self.memory.counts.to_arrays()
        parts["names"] = self.memory.history.to_arrays()
        return {"embedding_share": np.array(self.embedding_share), **sections(**parts)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, settings: Settings) -> Self:
        members = [MEMBERS[name].from_arrays(Section(arrays, name)) for name in settings.members]
        dictionary = Dictionary.from_arrays(Section(arrays, "dictionary"))
        counts = TokenCounts.from_arrays(Section(arrays, "counts"))
        memory = Memory(counts, History.from_arrays(Section(arrays, "names")))
        return cls(settings, dictionary, memory, members, float(arrays["embedding_share"]))

"""One generation's memory and members, which learn and score together."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from junkd.models.filter.arrays import Arrays, Section, sections
from junkd.models.filter.members import members_of
from junkd.models.filter.members.member import Member
from junkd.models.filter.members.witnesses import TESTIMONY, WitnessMember
from junkd.models.filter.memory import Labelled, Memory, Row
from junkd.models.filter.settings import Settings
from junkd.models.inputs import Floats
from junkd.models.mail.dictionary import UNK

AnyMember = TypeVar("AnyMember", bound=Member)


class Opinion(NamedTuple):
    """The members' scores, and the witnesses behind them: for one message, or a row for each."""

    scores: Floats
    testimony: Floats


@dataclass(frozen=True)
class Ensemble:
    """The members, with the memory that they read."""

    memory: Memory
    members: list[Member]

    def member(self, kind: type[AnyMember]) -> AnyMember | None:
        return next((member for member in self.members if isinstance(member, kind)), None)

    def opinion(self, row: Row) -> Opinion:
        scores = np.array([score for member in self.members for score in member.scores(row)])
        return Opinion(scores, self.testimony(row))

    def testimony(self, row: Row) -> Floats:
        witnesses = self.member(WitnessMember)
        return witnesses.hear(row).testimony if witnesses else np.zeros(TESTIMONY)

    def by_member(self, per_score: Floats) -> list[tuple[Member, Floats]]:
        ends = np.cumsum([len(member.WORTH) for member in self.members])
        return list(zip(self.members, np.split(per_score, ends[:-1]), strict=True))

    def learn(self, example: Labelled) -> None:
        row = Row(example.features, self.memory)
        row.columns = self.memory.dictionary.admit(example.features.tokens, row.columns)
        for member in self.members:
            member.learn(example, row)
        self.memory.add(example, row.columns)

    def unlearn(self, example: Labelled, founding: bool) -> None:
        row = Row(example.features, self.memory)
        if founding:  # It was counted before any spare column was taken.
            row.columns = np.where(
                self.memory.dictionary.were_chosen(row.columns), row.columns, UNK
            )
        self.memory.remove(example, row.columns)
        for member in self.members:
            member.unlearn(example, row)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        members = {member.TITLE: member.to_arrays() for member in self.members}
        return sections(memory=self.memory.to_arrays(), **members)

    @classmethod
    def from_arrays(cls, arrays: Arrays, settings: Settings) -> Self:
        members = [kind(settings) for kind in members_of(settings)]
        for member in members:
            member.load(Section(arrays, member.TITLE))
        return cls(Memory.from_arrays(Section(arrays, "memory")), members)

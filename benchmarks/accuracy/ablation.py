"""What each group of features is worth: the teacher's 1-ROCA% with that group taken out.

python -m benchmarks.accuracy.ablation INDEX [GROUP...]
"""

import sys
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from junkd.daemon.replay.corpus import read_corpus, read_index
from junkd.daemon.replay.figures import Figures
from junkd.daemon.replay.simulation import simulate
from junkd.daemon.replay.users import teacher
from junkd.models.filter import Mail
from junkd.models.mail.fields import Field
from junkd.models.mail.tokens import GROUPS, Kind, Tokens, groups_of

NAMES = [each.name.lower() for each in (*Field, Kind.PAIR, Kind.GRAM)]


@dataclass(frozen=True)
class Ablated(Mail):
    without: str = ""

    @cached_property
    def tokens(self) -> Tokens:
        kept = np.array([self.without.upper() not in (k.name, f.name) for k, f in GROUPS])
        return super().tokens[kept[groups_of(super().tokens)]]


if __name__ == "__main__":
    messages = list(read_corpus(read_index(Path(sys.argv[1]))))
    for name in sys.argv[2:] or NAMES:
        ablated = [replace(m, mail=Ablated(m.mail.extract, without=name)) for m in messages]
        with simulate() as junkd:
            figures = Figures.of(list(teacher(ablated, junkd)))
        print(f"without {name:<10}{figures.ranking_error:.4f}", flush=True)

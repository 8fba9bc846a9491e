"""How much of other people's mail is filed by a junkd that has learned one mailbox.

python -m benchmarks.accuracy.transfer LEARNED_INDEX INDEX...
"""

import sys
from pathlib import Path

from benchmarks.accuracy.figures import corpus_name
from benchmarks.accuracy.slips import filed
from junkd.daemon.replay.corpus import read_corpus, read_index
from junkd.daemon.replay.simulation import simulate

if __name__ == "__main__":
    learned, *others = map(Path, sys.argv[1:])
    with simulate() as junkd:
        junkd.first_run((sample, sample.junk) for sample in read_corpus(read_index(learned)))
        junkd.retrain()
        for index in others:
            samples = list(read_corpus(read_index(index)))
            count = len(filed(junkd, samples))
            share = count / len(samples)
            print(f"{corpus_name(index)}: {count} of {len(samples)} filed ({share:.1%})")

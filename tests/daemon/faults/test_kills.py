"""Real SIGKILLs of the real command, with the real model.

JUNKD_TEST_KILLS sets the kills for each backend, and JUNKD_TEST_SEED the seed.
"""

import itertools
import os
import random
import signal
import subprocess
import sys
from collections import Counter

import pytest

from junkd.daemon.app.synthetic_mail import HOME, PILLS, PRIZES, SEMINARS, WORK
from junkd.daemon.engine.model import model_file
from junkd.daemon.service.catch_up import catch_up
from junkd.daemon.store.store import Store
from tests.support import fuse
from tests.support.engine import BACKENDS, fingerprint, open_client
from tests.support.junkd import fill
from tests.support.waiting import PATIENCE_SECONDS

KILLS = int(os.environ.get("JUNKD_TEST_KILLS", 0))
SEED = int(os.environ.get("JUNKD_TEST_SEED", 1))

GAPS = {
    "maildir": ["after rename", "before rename"],
    "move": ["after move", "before move"],
    "uidplus": ["after copy", "after add_flags", "after uid_expunge", "before copy"],
    "bare": ["after copy", "after add_flags", "before copy"],
}
# Without JUNKD_TEST_KILLS: the worst gap of each backend, and one kill of each other kind.
SHORT = {
    "maildir": ["in_a_gap", "while_retraining"],
    "move": ["in_a_gap", "while_learning"],
    "uidplus": ["in_a_gap"],
    "bare": ["in_a_gap"],
}
LONG = ["in_a_gap", "while_learning", "in_a_gap", "while_filing", "while_retraining"]


class Victim:
    def __init__(self, junkd, client, writer, backend):
        self.junkd, self.client, self.writer = junkd, client, writer
        self.chance, self.gaps = random.Random(SEED), itertools.cycle(GAPS[backend])
        self.counts = Counter()
        fill(client, writer)
        # The lists fix what is filed, whatever the rescues of spam do to the model.
        allow = [*WORK.senders, *HOME.senders, *SEMINARS.senders]
        junkd.configure(client, brakes=False, allow=allow, block=[*PILLS.senders, *PRIZES.senders])
        assert catch_up(junkd.config)
        self.places = {raw: (folder, flags) for folder, raw, flags in self.mailbox()}
        self.verdicts, self.filed = [], 0

    def mailbox(self):
        folders = self.client.folders()
        return [(name, raw, flags) for name in folders for _, raw, flags in self.client.live(name)]

    def deliver(self, raw, ends_in):
        self.places[self.client.deliver(raw)] = (ends_in, "")
        self.filed += ends_in == "Junk"
        return raw

    def move(self, raw, source, target):
        self.client.move(raw, source, target)
        self.places[raw] = (target, "")
        self.verdicts.append((fingerprint(raw), target == "Junk"))

    def kill(self, points, count, command=("run", "--once")):
        """Whether it died: a random point may lie beyond the end of its work."""
        done = subprocess.run(
            [sys.executable, "-P", fuse.__file__, *command],
            env=self.junkd.environment | {"FUSE": f"{points}:{count}"},
            capture_output=True,
            timeout=2 * PATIENCE_SECONDS,
        )
        assert done.returncode in (0, -signal.SIGKILL), done.stderr.decode()
        return done.returncode != 0

    def file(self, points, count):
        self.deliver(self.writer.good(), "INBOX")
        spam = [self.deliver(self.writer.spam(), "Junk") for _ in range(2)]
        died = self.kill(points, count)
        in_junk = [raw for raw in spam if raw in self.client.messages("Junk")]
        if in_junk:
            self.move(in_junk[0], "Junk", self.chance.choice(["INBOX", "INBOX", "Archive"]))
            self.counts["rescues before the restart"] += died
        return died

    def in_a_gap(self):
        gap = next(self.gaps)
        self.counts[gap] += 1
        assert self.file(gap, 1), f"junkd never reached the point {gap!r}"
        return True

    def while_filing(self):
        return self.file(*self.chance.choice([self.some("commit", 16), self.some("call", 300)]))

    def while_learning(self):
        missed = self.deliver(self.writer.write(SEMINARS), "INBOX")
        filed = self.deliver(self.writer.spam(), "Junk")
        assert catch_up(self.junkd.config)
        self.move(missed, "INBOX", "Junk")
        self.move(filed, "Junk", "INBOX")
        points = [self.some("commit", 10), self.some("call", 600), self.some("replace", 2)]
        return self.kill(*self.chance.choice(points))

    def while_retraining(self):
        points = [self.some("call", 20_000), self.some("call", 5_000), self.some("replace", 2)]
        return self.kill(*self.chance.choice(points), ["retrain"])

    def some(self, points, most):
        return points, self.chance.randint(1, most)

    def recover_and_check(self):
        assert catch_up(self.junkd.config)
        expected = [(folder, raw, flags) for raw, (folder, flags) in self.places.items()]
        assert sorted(self.mailbox()) == sorted(expected)
        with Store.open(self.junkd.state_dir) as store:
            store.check_integrity()
            query = "SELECT fingerprint, junk FROM lessons WHERE evidence = 'verdict'"
            assert sorted(store.sql.execute(query)) == sorted(self.verdicts)
            moves = store.meta.number("moves.junk") + store.meta.number("moves.not_junk")
            assert (store.meta.number("filed"), moves) == (self.filed, len(self.verdicts))
            assert model_file.load(store).backlog(store) == 0


@pytest.mark.parametrize("kind", BACKENDS)
def test_a_kill_loses_no_mail_and_no_lesson(junkd, writer, dovecots, tmp_path, kind):
    moments = list(itertools.islice(itertools.cycle(LONG), KILLS)) or SHORT[kind]
    with open_client(kind, dovecots, tmp_path) as client:
        victim = Victim(junkd, client, writer, kind)
        for moment in moments:
            died = False
            while not died:
                died = getattr(victim, moment)()
                victim.recover_and_check()
            victim.counts[moment] += 1
    print(kind, dict(victim.counts))

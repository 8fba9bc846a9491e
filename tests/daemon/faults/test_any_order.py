"""Random deliveries, moves, mishaps and restarts, checked against a simple model of the promise.

JUNKD_TEST_STEPS sets the steps for each backend, and JUNKD_TEST_SEED the seed.
"""

import itertools
import os
import random
import re
from collections import Counter
from dataclasses import dataclass, field

import pytest

from junkd.daemon.base.durations import DAY, HOUR
from junkd.daemon.engine.observer import Depth
from junkd.daemon.policy.standing import rules_from_moves
from tests.support.clients import MaildirClient
from tests.support.engine import BACKENDS, JUNK_VERDICT, RESCUE, as_synced, renumber
from tests.support.fuse import Fuse
from tests.support.servers import Cyrus

STEPS = int(os.environ.get("JUNKD_TEST_STEPS", 300))
SEED = int(os.environ.get("JUNKD_TEST_SEED", 1))
MOST_MESSAGES = 12


class CrashError(Exception):
    pass


def crash(point):
    raise CrashError(point)


@dataclass(eq=False)
class Mail:
    raw: bytes
    spam: bool
    folder: str | None
    good: bool = False
    was_thrown_out: bool = False
    flags: str = ""
    seen_in: str | None = None
    """Where it lay when junkd last caught up."""
    seen_flags: str = ""
    was_junk: bool = False
    verdicts: list = field(default_factory=list)
    second_half: object = None
    """What is left to do of a move in two steps."""
    settling: bool = False
    """The model cannot know how much of its story junkd has seen, so the user leaves it be."""
    pressed: tuple | None = None
    """The verdict that the user has given by a mark, whose move junkd has to finish."""
    filtered: bool = False
    """The client's filter has moved it to Junk."""
    ambiguous: bool = False
    """Only the mail itself is promised: it was renumbered in mid-filing, or its story fits two."""


class World:
    def __init__(self, engine, client, fuse, chance):
        self.engine, self.client, self.fuse, self.chance = engine, client, fuse, chance
        self.mail, self.counts = [], Counter()
        self.project, self.reshaped = "Project0", None
        self.outside_junk, self.came_to_junk = set(), set()
        """Since junkd last caught up. If such mail leaves again, any arrival may be its rescue."""
        self.server, self.junk_has_gap = getattr(client, "server", None), False
        self.rescued = set()
        client.create(self.project)
        client.hold_keywords()
        engine.start(client)

    @property
    def folders(self):
        return ["INBOX", "Junk", "Trash", "Archive", self.project]

    def step(self):
        weights = {
            self.deliver: 20,
            self.move: 14,
            self.begin_move: 8,
            self.end_move: 8,
            self.flag: 5,
            self.press: 4,
            self.client_filter: 6,
            self.sorting_rule: 3,
            self.delete: 3,
            self.empty: 2,
            self.rename: 1,
            self.renumber: 2,
            self.wait: 2,
            self.restart: 3,
            self.glance: 4,
            self.race: 6,
            self.fail: 12,
            self.catch_up: 16,
        }
        while True:
            (action,) = self.chance.choices(list(weights), list(weights.values()))
            self.note_passages()
            if action() is not False:
                self.counts[action.__name__] += 1
                print(action.__name__)
                return

    def note_passages(self):
        self.outside_junk |= {m for m in self.mail if {m.folder, m.seen_in} != {"Junk"}}
        self.came_to_junk |= {m for m in self.outside_junk if m.folder == "Junk"}
        self.junk_has_gap |= any(m.folder != "Junk" or m.second_half for m in self.came_to_junk)

    def free(self):
        return [m for m in self.mail if m.folder and not m.settling and not m.second_half]

    def movable(self):
        """The user reads what a filter has marked, or nothing would tell their move from its."""
        return [m for m in self.free() if "a" not in m.flags or "S" in m.flags]

    def untouched(self):
        inbox = (m for m in self.free() if m.folder == "INBOX" and m.seen_in in (None, "INBOX"))
        return [m for m in inbox if not m.flags and not m.verdicts]

    def pick(self, mail):
        picked = self.chance.choice(mail) if mail else None
        print(picked and (_id(picked.raw), picked.folder, picked.seen_in), end=" ")
        return picked

    def other_folder(self, mail):
        choices = [name for name in ["INBOX", "Junk", *self.folders] if name != mail.folder]
        target = self.chance.choice(choices)
        print(target, end=" ")
        return target

    # What the user and the server do. False means that it is not possible just now.

    def deliver(self):
        if len(self.mail) >= MOST_MESSAGES:
            return self.delete()
        kind = self.chance.choice(["spam", "spam", "good", "missed"])
        folder = self.chance.choice(["INBOX"] * 7 + ["Junk", self.project])
        raw = self.engine.deliver(self.client, kind, folder, stranger=True)
        print(_id(raw), kind, folder, end=" ")
        self.mail.append(Mail(raw, kind == "spam", folder, good=kind == "good"))
        return True

    def move(self):
        if not (mail := self.pick(self.movable())):
            return False
        target = self.other_folder(mail)
        self.client.move(mail.raw, mail.folder, target)
        mail.folder = target
        return True

    def begin_move(self):
        if not (mail := self.pick([m for m in self.movable() if m.folder == m.seen_in])):
            return False
        client, raw, source, target = self.client, mail.raw, mail.folder, self.other_folder(mail)
        uploaded = raw if b"X-TUID" in raw else as_synced(raw)
        way = self.chance.choice(["copy", "upload", "late upload"])
        print(way, end=" ")

        def upload():
            client.deliver(uploaded, self.named(target), mail.flags, self.engine.now)
            mail.raw = uploaded

        def arrive():
            mail.folder = self.named(target)

        def remove():
            if self.chance.random() < 0.5:
                client.delete(raw, self.named(source))
            else:
                client.set_flags(raw, self.named(source), mail.flags + "T")

        first, second = {
            "copy": (lambda: client.copy(raw, source, target), remove),
            "upload": (upload, remove),
            "late upload": (remove, upload),
        }[way]
        first()
        mail.second_half = (second, arrive)
        return True

    def named(self, folder):
        return self.project if folder.startswith("Project") else folder

    def end_move(self):
        if not (mail := self.pick([m for m in self.mail if m.second_half])):
            return False
        for action in mail.second_half:
            action()
        mail.second_half, mail.settling = None, True
        return True

    def flag(self):
        if not (mail := self.pick(self.free())):
            return False
        keywords = "".join(filter(str.islower, mail.flags))
        flags = self.chance.choice(["S", "RS"] if "a" in keywords else ["", "S", "F", "RS"])
        handled = set(flags) - set(mail.flags) - {"S"}
        if handled and "Junk" in (mail.folder, mail.seen_in):
            return mail.folder == mail.seen_in and self.give_verdict(mail, flags + keywords, RESCUE)
        self.set_flags(mail, flags + keywords)
        return True

    def press(self):
        """Spam, or in Junk Not Spam."""
        settled = (m for m in self.free() if m.folder == m.seen_in != "Trash")
        fitting = [m for m in settled if ("b" if m.folder == "Junk" else "a") not in m.flags]
        if not (mail := self.pick(fitting)):
            return False
        if mail.folder == "Junk":
            return self.give_verdict(mail, "Sb", RESCUE)
        # Seen late, this is what a filter's mistake and a reading leave. See test_actors.py.
        mail.ambiguous |= mail.good and not mail.seen_flags and not mail.was_thrown_out
        return self.give_verdict(mail, "Sa", JUNK_VERDICT)

    def give_verdict(self, mail, flags, verdict):
        self.set_flags(mail, flags)
        mail.pressed, mail.settling = verdict, True
        return True

    def set_flags(self, mail, flags):
        mail.flags = flags
        self.client.set_flags(mail.raw, mail.folder, flags)

    # What other programs do. None of it may become a verdict.

    def client_filter(self):
        if not (mail := self.pick(self.untouched())):
            return False
        self.set_flags(mail, self.chance.choice("ab"))
        if mail.flags == "a" and self.chance.random() < 0.5:
            self.client.move(mail.raw, "INBOX", "Junk")
            mail.folder, mail.filtered = "Junk", True
        mail.settling = True
        return True

    def sorting_rule(self):
        if not (mail := self.pick(self.untouched())):
            return False
        self.client.move(mail.raw, "INBOX", self.project)
        mail.folder, mail.settling = self.project, True
        return True

    def delete(self):
        if not (mail := self.pick(self.free())):
            return False
        self.client.delete(mail.raw, mail.folder)
        mail.folder = None
        return True

    def empty(self):
        folder = self.chance.choice(self.folders)
        for mail in self.free():
            if mail.folder == folder:
                self.client.delete(mail.raw, folder)
                mail.folder = None
        if isinstance(self.client, MaildirClient):
            for path, _, flags in self.client.entries(folder):
                if "T" in flags:
                    path.unlink()
        else:
            self.client.imap.select_folder(folder)
            self.client.imap.expunge()

    def rename(self):
        # A new folder that has all the mail of a renumbered one cannot be told from a rename.
        if self.reshaped == "renumbered":
            return False
        old, self.project = self.project, f"Project{self.counts['rename'] + 1}"
        self.engine.stop()
        self.client.rename(old, self.project)
        for mail in self.mail:
            mail.folder = mail.folder and self.named(mail.folder)
            mail.seen_in = mail.seen_in and self.named(mail.seen_in)
        self.reshaped = "renamed"
        return True

    def renumber(self):
        if self.reshaped == "renamed":
            return False
        self.engine.stop()
        folder = self.chance.choice(self.folders[:2] + self.folders)
        print(folder, end=" ")
        renumber(self.client, folder)
        self.reshaped = "renumbered"
        # Cyrus keeps Junk's validity, so what junkd had not yet seen there leaves a gap.
        self.junk_has_gap |= folder == "Junk" and isinstance(self.server, Cyrus)
        for mail in self.mail:
            mail.ambiguous |= mail.settling and mail.spam and mail.seen_in in (None, "filed")
        return True

    def wait(self):
        if any(mail.second_half for mail in self.mail):
            return False
        self.engine.now += self.chance.choice([60, 60, HOUR, HOUR, DAY / 4])
        return True

    # What junkd does.

    def restart(self):
        self.engine.stop()

    def glance(self):
        self.run(Depth.QUICK)
        self.note_partial_look()

    def race(self):
        """The user moves a message while junkd is between two folders."""
        mail = self.pick([m for m in self.movable() if m.folder == m.seen_in])
        if not mail or not self.engine.sessions:
            return False
        mailbox, target = self.engine.sessions[0].mailbox, self.other_folder(mail)
        changes, countdown = mailbox.changes, itertools.count(self.chance.randint(0, 5), -1)

        def move_first(*arguments, **options):
            if next(countdown) == 0:
                self.client.move(mail.raw, mail.folder, target)
                mail.folder = target
            return changes(*arguments, **options)

        mailbox.changes = move_first
        self.run(self.chance.choice(list(Depth)))
        del mailbox.changes
        self.note_partial_look()
        return True

    def fail(self):
        self.fuse.arm(
            *self.chance.choice([("", self.chance.randint(1, 14)), ("copy|move|name", 2)])
        )
        try:
            self.run(Depth.FULL)
        except CrashError as error:
            print(error, end=" ")
            self.counts[f"crash {error}"] += 1
            self.engine.stop()
        finally:
            self.fuse.arm("", 0)
        self.note_partial_look()
        self.rescue_what_was_just_filed()

    def rescue_what_was_just_filed(self):
        for mail in self.mail:
            filed = self.is_new_spam(mail) and mail.raw in self.client.messages("Junk")
            if filed and self.chance.random() < 0.5:
                mail.seen_in, mail.folder = "filed", self.chance.choice(["INBOX", "Archive"])
                print("rescue", _id(mail.raw), mail.folder, end=" ")
                self.client.move(mail.raw, "Junk", mail.folder)
                self.came_to_junk.add(mail)
                self.counts["rescue of a fresh filing"] += 1

    def note_partial_look(self):
        for mail in self.mail:
            mail.settling |= mail.folder != mail.seen_in

    def run(self, depth):
        marked = self.marked_deleted()
        self.engine.settle(depth, after=6)
        assert not marked - self.marked_deleted(), "junkd expunged mail of the user's"

    def marked_deleted(self):
        # junkd may finish its own move, whose original it has marked.
        ours = {mail.raw for mail in self.mail if mail.seen_in in (None, "filed") or mail.pressed}
        entries = self.client.entries("INBOX")
        return Counter(raw for _, raw, flags in entries if "T" in flags and raw not in ours)

    def catch_up(self):
        self.run(self.chance.choice([Depth.FULL, Depth.FULL, Depth.THOROUGH]))
        if any(mail.pressed for mail in self.mail):
            self.run(Depth.THOROUGH)  # without CONDSTORE, only this sees every flag
            self.run(Depth.FULL)
        self.reshaped = None
        self.note_passages()
        for mail in self.mail if self.junk_has_gap and self.server else ():
            mail.ambiguous |= self.is_new_spam(mail)
        self.outside_junk, self.came_to_junk, self.junk_has_gap = set(), set(), False
        held = {}
        for folder in self.folders:
            for _, raw, flags in self.client.live(folder):
                held.setdefault(_id(raw), []).append((folder, raw, flags))
        for mail in self.mail:
            copies = held.pop(_id(mail.raw), [])
            if not mail.second_half:
                self.expect(mail)
                self.check(mail, copies)
        assert not held, "mail came back from nowhere"
        in_transit = {_sender(mail.raw) for mail in self.mail if mail.second_half}
        allowed = {rule.name for rule in rules_from_moves(self.engine.store.verdicts)}
        assert allowed <= self.rescued | in_transit, "a rule about a sender came from no verdict"
        self.mail = [mail for mail in self.mail if mail.folder]

    # The model.

    def is_new_spam(self, mail):
        unread = mail.flags in ("", "a", "b")
        return mail.spam and unread and (mail.seen_in, mail.folder) == (None, "INBOX")

    def expect(self, mail):
        if self.is_new_spam(mail) or mail.filtered:
            mail.folder, mail.filtered = "Junk", False
        elif mail.pressed:
            mail.verdicts += [mail.pressed] * (mail.verdicts[-1:] != [mail.pressed])
            mail.folder, mail.pressed = "INBOX" if mail.pressed == RESCUE else "Junk", None
            self.counts["verdict by a mark"] += 1
        elif mail.seen_in and mail.folder and mail.folder != mail.seen_in:
            from_junk = mail.seen_in in ("Junk", "filed") or mail.was_junk
            mail.was_junk = from_junk and mail.folder == "Trash"
            mail.was_thrown_out |= bool({mail.seen_in, mail.folder} & {"Junk", "Trash"})
            verdict = JUNK_VERDICT if mail.folder == "Junk" else RESCUE if from_junk else None
            if verdict and mail.folder != "Trash" and mail.verdicts[-1:] != [verdict]:
                mail.verdicts.append(verdict)
                self.counts["verdict"] += 1
        mail.seen_in, mail.seen_flags, mail.settling = mail.folder, mail.flags, False

    def check(self, mail, copies):
        verdicts = [lesson for lesson in self.engine.lessons(mail.raw) if lesson[1] == "verdict"]
        if mail.ambiguous and mail.folder:
            assert len(copies) == 1, _id(mail.raw)
            mail.folder = mail.seen_in = copies[0][0]
            mail.verdicts, mail.ambiguous = verdicts, False
        assert copies == ([(mail.folder, mail.raw, mail.flags)] if mail.folder else [])
        assert verdicts == mail.verdicts, _id(mail.raw)
        if RESCUE in verdicts:
            self.rescued.add(_sender(mail.raw))


def _sender(raw):
    return re.search(rb"From: (.*)", raw)[1].decode()


def _id(raw):
    return re.search(rb"Message-ID: <(\w+)", raw)[1].decode()


@pytest.mark.parametrize("backend", [*BACKENDS, "cyrus"], indirect=True)
def test_the_promise_holds_in_any_order_of_events(engine, backend, monkeypatch):
    world = World(engine, backend, Fuse(crash, monkeypatch.setattr), random.Random(SEED))
    for _ in range(STEPS):
        world.step()
    world.catch_up()
    print(dict(sorted(world.counts.items())))
    assert world.counts["verdict"] and world.counts["rescue of a fresh filing"]
    assert world.counts["verdict by a mark"] and world.counts["client_filter"]


@pytest.mark.parametrize("backend", ["uidplus", "bare"], indirect=True)
def test_a_move_that_was_cut_short_is_finished_in_a_renamed_folder(engine, backend, monkeypatch):
    fuse = Fuse(crash, monkeypatch.setattr)
    backend.create("Lists")
    engine.start(backend, account={"folders": {"watch": ["INBOX", "Lists*"]}})
    spam = engine.deliver(backend, "spam", "Lists")
    fuse.arm("after copy", 1)
    with pytest.raises(CrashError):
        engine.settle()
    engine.stop()
    backend.rename("Lists", "Lists of old")
    engine.settle(after=HOUR)
    assert backend.where(spam) == ["Junk"] and engine.lessons(spam) == []

import contextlib
import ctypes
import os
import random
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from watchdog import events

from junkd.daemon.base.durations import DAY
from junkd.daemon.base.errors import MailboxError
from junkd.daemon.base.system import Wakeup
from junkd.daemon.mailboxes.maildir import listing, names
from junkd.daemon.mailboxes.maildir.layout import find_folders
from junkd.daemon.mailboxes.maildir.listing import Lister
from junkd.daemon.mailboxes.maildir.mailbox import MaildirMailbox
from junkd.daemon.policy.facts import Flag
from tests.support.clients import MaildirClient
from tests.support.engine import JUNK_VERDICT, RESCUE
from tests.support.waiting import PATIENCE_SECONDS


def make(root, *directories):
    for directory in directories:
        for part in ("cur", "new", "tmp"):
            (root / directory / part).mkdir(parents=True)


def files(directory):
    return sorted(str(p.relative_to(directory)) for p in directory.glob("[nc][eu][wr]/*"))


@contextlib.contextmanager
def obeying_permissions():
    """Root gives up its power to ignore permissions, in this thread and for a while."""
    libc, header = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(0x20080522, 0)
    sets = (ctypes.c_uint32 * 6)()
    assert libc.capget(header, sets) == 0
    effective, sets[0] = sets[0], 0
    assert libc.capset(header, sets) == 0
    try:
        yield
    finally:
        sets[0] = effective
        assert libc.capset(header, sets) == 0


@pytest.mark.parametrize(
    ("inbox", "junk", "old"),
    [
        (".", ".Junk", ".Junk.Old"),
        ("INBOX", "Junk", "Junk/Old"),
        ("Inbox", "Junk", "Junk/.Old"),
        ("INBOX", "Junk", "Junk.Old"),
        (".", ".INBOX.Spam", ".INBOX.Spam.Old"),
        (".", ".Ind&AOk-sirables", ".Ind&AOk-sirables.Old"),
        ("inbox", "[Gmail]/Indésirables", "[Gmail]/Indésirables/Old"),
    ],
)
def test_each_layout(engine, tmp_path, inbox, junk, old):
    client = MaildirClient(tmp_path / "Mail", [inbox, junk, old], nested=True)
    engine.start(client)
    spam, missed = engine.deliver(client, "spam", inbox), engine.deliver(client, "missed", inbox)
    engine.settle()
    client.move(missed, inbox, old)
    engine.settle()
    assert client.messages(junk) == [spam]
    assert engine.label(missed) == JUNK_VERDICT


def test_links_and_odd_names_show_each_folder_once(tmp_path):
    make(tmp_path, "Mail/INBOX", "Mail/A", "Mail/.A", os.fsdecode(b"Mail/\xff"), "Elsewhere")
    for name, target in {"Alias": "A", "Loop": ".", "Out": "../Elsewhere", "Up": ".."}.items():
        (tmp_path / "Mail" / name).symlink_to(target)
    found = find_folders(tmp_path / "Mail")
    assert len(found) == len({path.resolve() for path in found.values()}) == 5


@pytest.mark.parametrize(
    ("name", "part", "ending"),
    [
        ("new/1.host", "new", ".junkd"),
        ("new/1.host,U=7:2,", "new", ".junkd:2,"),
        ("cur/1.host,S={size},W=999:2,P", "cur", ".junkd,S={size},W=999:2,P"),
        ("cur/1.host,S=1,W=2:2,", "cur", ".junkd:2,"),
        ("cur/1.host,U=7,FMD5=ab;2,P", "cur", ".junkd;2,P"),
        ("cur/1.host:2,ab", "cur", ".junkd:2,c"),
        (os.fsdecode(b"new/1.h\xf6st"), "new", ".junkd"),
    ],
)
def test_a_filed_message_gets_a_fresh_name(engine, maildir, name, part, ending):
    (maildir.root / "dovecot-keywords").write_text("0 x\n1 work\n")
    (maildir.path("Junk") / "dovecot-keywords").write_text("0 $Junk\n2 work\n")
    engine.start(maildir)
    raw = engine.write("spam")
    for path in (name.format(size=len(raw)), "tmp/2.host", "new/.hidden"):
        (maildir.root / path).write_bytes(raw)
    engine.settle()
    (filed,) = files(maildir.path("Junk"))
    assert filed.startswith(part) and filed.endswith(ending.format(size=len(raw)))
    assert (maildir.root / "tmp/2.host").exists() and (maildir.root / "new/.hidden").exists()


def test_a_file_that_a_client_renames_in_mid_move_is_still_filed(engine, maildir, monkeypatch):
    engine.start(maildir)
    spam, rename = engine.deliver(maildir, "spam"), Path.rename

    def client_is_faster(path, target):
        monkeypatch.undo()
        maildir.set_flags(spam, "INBOX", "")
        rename(path, target)

    monkeypatch.setattr(Path, "rename", client_is_faster)
    engine.settle()
    assert maildir.where(spam) == ["Junk"]


def test_a_message_beside_its_deleted_original_of_the_same_name_is_seen(engine, maildir):
    engine.start(maildir)
    mail = [engine.deliver(maildir, "spam") for _ in range(8)]
    engine.settle()
    for path, raw, _ in maildir.entries("Junk"):
        (maildir.root / f"cur/{path.name}:2,T").write_bytes(raw)
        path.rename(maildir.root / f"cur/{path.name}:2,")
    engine.settle()
    assert [engine.label(raw) for raw in mail] == [RESCUE] * 8


@pytest.mark.parametrize("seed", range(5))
def test_differences_add_up_to_the_full_listing(tmp_path, monkeypatch, seed):
    if seed < 2:
        monkeypatch.setattr("junkd.daemon.mailboxes.maildir.listing._LONG_LISTING_CHARS", 0)
    make(tmp_path, ".")
    chance, lister, cursor, known = random.Random(seed), Lister(tmp_path), None, {}
    for _ in range(200):
        for _ in range(chance.randint(1, 3)):
            before = set(os.listdir(tmp_path / "cur"))  # noqa: PTH208
            # Few UIDs, one the start of another, so that deleted twins and near misses are common.
            uid, letters = chance.choice(["1", "11", "2,S=5", "é"]), chance.choice(["", "S", "FS"])
            same = [f for f in tmp_path.glob("*/*") if f.name.partition(":")[0] == uid]
            live = [file for file in same if not file.name.endswith("T")]
            if same and chance.random() < 0.4:
                chance.choice(sorted(same)).unlink()
            elif live:
                live[0].rename(tmp_path / f"cur/{uid}:2,{letters}{chance.choice(['', 'T'])}")
            else:
                (tmp_path / chance.choice([f"new/{uid}", f"cur/{uid}:2,{letters}"])).touch()
            if seed == 1:  # as under a watch
                for name in before ^ set(os.listdir(tmp_path / "cur")):  # noqa: PTH208
                    lister.hear(name)
        if listing := lister.changes(cursor, thorough=False):
            cursor = listing.cursor
            known = (known if listing.all_uids is None else {}) | listing.flags
        full = Lister(tmp_path).changes(None, thorough=True)
        assert present(known) == present(full.flags)


def present(flags):
    return {uid: each for uid, each in flags.items() if Flag.DELETED not in each}


def test_one_change_in_a_big_folder_is_listed_alone(tmp_path):
    make(tmp_path, ".")
    for number in range(500):
        (tmp_path / f"cur/{number}.host:2,S").touch()
    lister = Lister(tmp_path)
    cursor = lister.changes(None, thorough=False).cursor
    (tmp_path / "cur/7.host:2,S").rename(tmp_path / "cur/7.host:2,FS")
    assert lister.changes(cursor, thorough=False).flags == {"7.host": Flag.SEEN | Flag.FLAGGED}


@pytest.mark.parametrize(("inbox", "root"), [(".", ".Junk"), (".", ".Trash"), ("INBOX", "Spam")])
def test_junk_or_trash_is_refused_as_the_root(tmp_path, inbox, root):
    make(tmp_path, inbox, root)
    with pytest.raises(MailboxError, match="would be taken for good"):
        MaildirMailbox(tmp_path / root)


def test_what_is_no_mail_blocks_nothing(engine, maildir):
    engine.start(maildir)
    os.mkfifo(maildir.root / "new/1.fifo")
    (maildir.root / "new/2.directory").mkdir()
    (maildir.root / "new/3.empty").touch()
    spam = engine.deliver(maildir, "spam")
    engine.settle()
    assert maildir.messages("Junk") == [spam]


@pytest.mark.parametrize("locked", ["new", ".Junk/new"])
def test_a_read_only_maildir_is_reported_and_still_teaches(engine, maildir, locked):
    engine.start(maildir)
    filed = engine.deliver(maildir, "spam")
    engine.settle()
    maildir.move(filed, "Junk", "Archive")
    spam = engine.deliver(maildir, "spam")
    (maildir.root / locked).chmod(0o500)
    with obeying_permissions():
        for _ in range(2):
            assert "Cannot move mail in the maildir" in str(engine.settle(after=30).problem)
    assert maildir.where(spam) == ["INBOX"] and engine.label(filed) == RESCUE

    (maildir.root / locked).chmod(0o700)
    assert engine.settle().problem is None
    assert maildir.where(spam) == ["Junk"] and engine.tally == (2, 0, 1)


def test_an_unreadable_folder_is_not_an_empty_one(engine, maildir):
    kept = engine.deliver(maildir, "missed", "Archive", "S")
    engine.start(maildir)
    engine.stop()
    spam = engine.deliver(maildir, "spam")
    (maildir.path("Archive") / "cur").chmod(0)
    with obeying_permissions():
        engine.settle()
    assert len(engine.store.copies.live("home", "Archive")) == 1
    (maildir.path("Archive") / "cur").chmod(0o700)
    maildir.move(kept, "Archive", "Junk")
    engine.settle(after=60 * DAY)
    assert maildir.where(spam) == ["Junk"] and engine.label(kept) == JUNK_VERDICT


def test_an_unmounted_maildir_is_an_error(engine, maildir, tmp_path):
    old_spam = engine.deliver(maildir, "spam")
    engine.start(maildir)
    maildir.root.rename(tmp_path / "disk")
    maildir.root.mkdir()
    with pytest.raises(MailboxError, match="mounted"):
        engine.settle()
    engine.stop()
    maildir.root.rmdir()
    shutil.copytree(tmp_path / "disk", maildir.root)
    engine.settle(after=60 * DAY)
    assert maildir.where(old_spam) == ["INBOX"]


def test_a_move_in_a_watched_big_folder_needs_no_listing(maildir, writer, monkeypatch):
    monkeypatch.setattr(listing, "_LONG_LISTING_CHARS", 0)
    moved, *_ = (maildir.deliver(writer.good(), flags="S") for _ in range(3))
    wakeup = Wakeup()
    with contextlib.closing(MaildirMailbox(maildir.root)) as mailbox:
        mailbox.wait("INBOX", 0, wakeup)
        cursor = mailbox.changes("INBOX", None, thorough=True).cursor
        maildir.move(moved, "INBOX", "Junk")
        assert wakeup.wait(PATIENCE_SECONDS)
        listed, real = [], os.listdir
        monkeypatch.setattr(os, "listdir", lambda path: listed.append(path.name) or real(path))
        changes = mailbox.changes("INBOX", cursor, thorough=False)
    assert list(changes.flags.values()) == [Flag.DELETED] and "cur" not in listed


def test_the_watch_hears_changes_but_not_reading(maildir, writer):
    wakeup = Wakeup()
    with contextlib.closing(MaildirMailbox(maildir.root)) as mailbox:
        mailbox.wait("INBOX", 0, wakeup)
        maildir.deliver(writer.spam(), "Junk")
        assert wakeup.wait(PATIENCE_SECONDS)
    assert not {events.FileOpenedEvent, events.FileClosedNoWriteEvent} & set(listing._EVENTS)


def test_lost_events_wake_and_a_failed_watch_only_warns(maildir, monkeypatch, caplog):
    def refuse(self):
        raise OSError(28, "inotify watch limit reached")

    monkeypatch.setattr(listing.Observer, "start", refuse)
    wakeup = Wakeup()
    watcher = listing.Watch(maildir.root, wakeup)
    watcher.dispatch(events.EventsLostEvent(str(maildir.root), is_directory=True))
    watcher.stop()
    assert wakeup.wait(0) and "only polled" in caplog.text


_PIECES = st.sampled_from([":2,", ";2,", ",U=1", ",S=5", ",W=", "S", "T", "a", ".", "%", "٣"])
_BYTES = st.binary(max_size=4).map(lambda raw: os.fsdecode(raw.translate(None, b"/\0")))


@settings(derandomize=True, deadline=None, database=None, max_examples=500)
@given(st.lists(_PIECES | _BYTES, max_size=12).map("".join))
def test_any_file_name_keeps_its_uid_and_its_flags(name):
    keywords = names.Keywords(Path(os.devnull))
    uid, letters = names.split_name(name)
    assert uid.isascii()
    assert names.split_name(names.with_letters(name, "S")) == (uid, "S")
    moved = names.moved_name(name, "1.RQ", 0, keywords.translate(letters, keywords), 5)
    assert moved.startswith("1.RQ0.") and ",U=" not in moved
    assert keywords.flags(names.split_name(moved)[1]) == keywords.flags(letters)

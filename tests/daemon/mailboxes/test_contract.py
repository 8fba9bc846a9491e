"""What every mailbox promises: in memory, a maildir, and each kind of server."""

import contextlib

import pytest
from imapclient.exceptions import IMAPClientError

from junkd.daemon.base.errors import MailboxError
from junkd.daemon.base.system import Wakeup
from junkd.daemon.mailboxes.identity import identify
from junkd.daemon.mailboxes.opening import open_mailbox
from junkd.daemon.policy.facts import Flag
from junkd.models.mail.extract import MAX_MESSAGE_BYTES
from tests.support.clients import MemoryClient
from tests.support.engine import BACKENDS, OTHER_SERVERS, open_client
from tests.support.providers import PROVIDERS
from tests.support.servers import Cyrus
from tests.support.waiting import PATIENCE_SECONDS, wait_until

THEN = 1_700_000_000


@pytest.fixture(params=["memory", *BACKENDS, *OTHER_SERVERS, *PROVIDERS])
def backend(request, dovecots, tmp_path):
    with open_client(request.param, dovecots, tmp_path) as client:
        yield client


@pytest.fixture
def mailbox(backend, junkd):
    if isinstance(backend, MemoryClient):
        yield backend.mailbox
        return
    junkd.configure(backend)
    with contextlib.closing(open_mailbox(junkd.config.accounts[0])) as mailbox:
        mailbox.folders()
        yield mailbox


@pytest.fixture
def junk(backend):
    return f"{backend.prefix}Junk"


def live(mailbox, folder):
    flags = mailbox.changes(folder, None, thorough=True).flags
    return {uid: flag for uid, flag in flags.items() if Flag.DELETED not in flag}


def uid_of(mailbox, folder, raw):
    found = mailbox.read(folder, list(live(mailbox, folder)))
    return next(message.uid for message in found if message.raw.replace(b"\r", b"") == raw)


def move(mailbox, source, uids, target):
    moved = mailbox.move(source, uids, target, mailbox.prepare_move(source, uids, target).receipt)
    return moved.receipt, moved.uids


def test_folders_are_listed_and_made(backend, mailbox, junk):
    names = {"Indésirables", "R&D", "迷惑メール", "2024", "007", "NIL", "Old[2019", 'a "b" \\c'}
    if isinstance(getattr(backend, "server", None), Cyrus):
        names.remove('a "b" \\c')  # which it forbids
    made = {mailbox.create_folder(name) for name in names}
    names = {backend.prefix + name for name in names}
    assert made == names
    assert {folder.name for folder in mailbox.folders()} >= {"INBOX", junk, *names}
    assert [live(mailbox, name) for name in names] == [{}] * len(names)


def test_flags_are_listed(backend, mailbox, writer):
    flags = {"": Flag.NONE, "S": Flag.SEEN, "FR": Flag.FLAGGED | Flag.ANSWERED, "T": Flag.DELETED}
    for letters in flags:
        backend.deliver(writer.good(), flags=letters)
    listing = mailbox.changes("INBOX", None, thorough=False)
    assert sorted(listing.flags.values()) == sorted(flags.values())
    assert listing.all_uids == set(listing.flags)


def test_a_cursor_shows_every_change(backend, mailbox, writer):
    known, cursor = {}, None

    def look(thorough=False):
        nonlocal known, cursor
        if listing := mailbox.changes("INBOX", cursor, thorough=thorough):
            known, cursor = known | listing.flags, listing.cursor
            present = known if listing.all_uids is None else listing.all_uids
            known = {u: f for u, f in known.items() if u in present and Flag.DELETED not in f}
        return sorted(known.values())

    first, second = backend.deliver(writer.good()), backend.deliver(writer.good())
    assert look() == [Flag.NONE] * 2
    backend.delete(first, "INBOX")
    backend.deliver(writer.good(), flags="F")
    assert look() == [Flag.NONE, Flag.FLAGGED]
    backend.set_flags(second, "INBOX", "S")
    assert look(thorough=True) == [Flag.SEEN, Flag.FLAGGED]
    backend.set_flags(second, "INBOX", "ST")
    assert look(thorough=True) == [Flag.FLAGGED]
    wait_until(lambda: look() and mailbox.changes("INBOX", cursor, thorough=False) is None)


def test_reading_changes_nothing_and_headers_give_the_same_digest(backend, mailbox, writer):
    raw = writer.good().replace(b"From: ", b"From: =?utf-8?q?Zo=C3=AB?= ", 1)
    backend.deliver(raw, at=THEN)
    uids = list(live(mailbox, "INBOX"))
    (whole,) = mailbox.read("INBOX", uids)
    (headers,) = mailbox.read("INBOX", uids, headers_only=True)
    assert whole.raw.replace(b"\r\n", b"\n") == raw
    assert (whole.received_at, whole.truncated) == (THEN, False)
    assert identify(headers.raw, headers_only=True).digest == identify(raw).digest
    assert backend.flags(raw, "INBOX") == ""


@pytest.mark.parametrize(
    "raw",
    [
        b"Subject: nul \0 and \xff\nMessage-ID: <1>\n\na\0b\rc\n",
        b"subject :odd\n\tfolded\nSubject: twice\nno colon\nTo: x\n\nbody",
        b"From sender Mon Jan  1 00:00:00 2024\nFrom: a@b.example\n\nbody\n",
        b"Subject: no body\n",
        b"\nno headers\n",
        b"Subject: large\n\n" + b"0123456789\n" * (MAX_MESSAGE_BYTES // 10),
    ],
    ids=["nul", "odd headers", "mbox", "no body", "no headers", "large"],
)
def test_odd_mail_has_one_identity_on_every_backend(backend, mailbox, raw):
    if isinstance(getattr(backend, "server", None), Cyrus):
        try:
            backend.deliver(raw)
        except IMAPClientError as error:
            pytest.skip(f"Cyrus holds no such mail: {error}")
    elif hasattr(backend, "server"):
        backend.imap.select_folder("INBOX")
        path = backend.server.maildir(backend.user) / "new/1.odd"
        path.write_bytes(raw)
    else:
        backend.deliver(raw)
    uids = wait_until(lambda: list(live(mailbox, "INBOX")))
    (whole,), (headers,) = (mailbox.read("INBOX", uids, headers_only=h) for h in (False, True))
    assert identify(whole.raw).fingerprint == identify(raw).fingerprint
    assert identify(headers.raw).digest == identify(raw).digest
    assert whole.truncated == (len(raw) > MAX_MESSAGE_BYTES) and len(whole.raw) <= MAX_MESSAGE_BYTES


def test_a_move_keeps_bytes_flags_and_date_and_touches_nothing_else(backend, mailbox, junk, writer):
    raw = backend.deliver(writer.spam(), flags="F", at=THEN)
    bystander, marked = backend.deliver(writer.good()), backend.deliver(writer.good(), flags="T")
    backend.deliver(raw, junk, "F", THEN)
    (twin,), uid = live(mailbox, junk), uid_of(mailbox, "INBOX", raw)

    receipt, moved = move(mailbox, "INBOX", [uid], junk)

    assert moved == [uid]
    (new,) = live(mailbox, junk).keys() - {twin}
    assert mailbox.results_of(junk, receipt, [new, twin]) == {new}
    assert [message.received_at for message in mailbox.read(junk, [new])] == [THEN]
    assert [entry[1:] for entry in backend.live(junk)] == [(raw, "F")] * 2
    assert backend.messages("INBOX") == [bystander]
    assert marked in [held for _, held, _ in backend.entries("INBOX")]


def test_the_receipt_from_before_a_move_finds_its_results(backend, mailbox, junk, writer):
    backend.deliver(writer.spam(), junk)
    backend.deliver(writer.spam())
    older, receipt = set(live(mailbox, junk)), mailbox.prepare_move("INBOX", [], junk).receipt
    assert not mailbox.results_of(junk, receipt, older)
    mailbox.move("INBOX", list(live(mailbox, "INBOX")), junk, receipt)
    (new,) = live(mailbox, junk).keys() - older
    assert mailbox.results_of(junk, receipt, [new, *older]) == {new}


def test_the_newest_are_listed_alone(backend, mailbox, junk, writer):
    for letters in ("", "S", "F"):
        backend.deliver(writer.good(), flags=letters)
    assert mailbox.newest("INBOX", 5) == live(mailbox, "INBOX")
    assert len(mailbox.newest("INBOX", 2)) == 2 and mailbox.newest(junk, 2) == {}


def test_what_has_gone_is_neither_read_nor_moved(backend, mailbox, junk, writer):
    gone, marked, read = (backend.deliver(writer.spam()) for _ in range(3))
    uids = [uid_of(mailbox, "INBOX", raw) for raw in (gone, marked, read)]
    backend.delete(gone, "INBOX")
    backend.set_flags(marked, "INBOX", "T")
    backend.set_flags(read, "INBOX", "S")
    assert list(mailbox.read("INBOX", uids[:1])) == []
    assert move(mailbox, "INBOX", uids, junk)[1] == uids[2:]
    assert backend.messages(junk) == [read]


def test_empty_lists_do_nothing(backend, mailbox, junk, writer):
    backend.deliver(writer.good(), flags="T")
    assert move(mailbox, "INBOX", [], junk)[1] == list(mailbox.read("INBOX", [])) == []
    mailbox.finish_move("INBOX", [])
    mailbox.set_flag("INBOX", [], Flag.SEEN, on=True)
    assert len(backend.entries("INBOX")) == 1


def test_a_move_to_a_folder_that_has_gone_leaves_the_mail(backend, mailbox, writer):
    raw = backend.deliver(writer.spam())
    target, uids = mailbox.create_folder("Soon gone"), list(live(mailbox, "INBOX"))
    receipt = mailbox.prepare_move("INBOX", uids, target).receipt
    backend.rename(target, f"{backend.prefix}Other")
    with pytest.raises(MailboxError):
        mailbox.move("INBOX", uids, target, receipt)
    assert backend.where(raw) == ["INBOX"] and target not in backend.folders()


def test_a_flag_is_set_and_cleared(backend, mailbox, writer):
    raw = backend.deliver(writer.spam(), flags="F")
    uids = list(live(mailbox, "INBOX"))
    for on, letters in ((True, "FS"), (False, "F")):
        assert mailbox.set_flag("INBOX", uids, Flag.SEEN, on=on)
        assert backend.flags(raw, "INBOX") == letters


def test_an_appended_message_is_unread_and_whole(backend, mailbox, writer):
    raw = writer.good()
    mailbox.append("INBOX", raw)
    assert [entry[1:] for entry in backend.entries("INBOX")] == [(raw, "")]


def test_a_wakeup_ends_a_wait(mailbox):
    wakeup = Wakeup()
    for _ in range(2):
        live(mailbox, "INBOX")
        wakeup.set()
        mailbox.wait("INBOX", 10 * PATIENCE_SECONDS, wakeup)
    assert live(mailbox, "INBOX") == {}

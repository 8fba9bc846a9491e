"""What is sent to a server, and servers with limits."""

import contextlib
import imaplib
import os

import pytest

from junkd.daemon.base.durations import HOUR, MINUTE
from junkd.daemon.base.errors import MailboxError
from junkd.daemon.engine.observer import Depth
from junkd.daemon.mailboxes.imap import listing
from junkd.daemon.mailboxes.opening import open_mailbox
from tests.support.clients import ImapClient
from tests.support.dovecot import Dovecot
from tests.support.engine import JUNK_VERDICT, SERVERS
from tests.support.proxy import Proxy

MESSAGES = int(os.environ.get("JUNKD_TEST_MESSAGES", 0))
"""If set, the large mailbox has this size and meets the real limits, and not scaled ones."""

_LOOKING = {"CAPABILITY", "LOGIN", "ID", "ENABLE", "NAMESPACE", "LIST", "STATUS", "EXAMINE"}


@pytest.mark.parametrize(
    ("kind", "writes"),
    [
        ("move", ["UID MOVE"]),
        ("uidplus", ["UID COPY", "UID STORE", "UID EXPUNGE"]),
        ("bare", ["UID COPY", "UID STORE"]),
    ],
)
def test_only_advertised_commands_are_sent(engine, dovecots, kind, writes):
    server = dovecots(SERVERS[kind])
    with contextlib.closing(ImapClient(server)) as client, Proxy(server.port) as proxy:
        engine.deliver(client, "good", flags="S")
        engine.start(client, account=proxy.keys)
        engine.deliver(client, "spam")
        engine.settle()
        reading = _LOOKING | {"UID SEARCH", "UID FETCH", "NOOP"}
        assert [v for v in proxy.verbs if v not in reading] == ["SELECT", "CREATE", *writes]

        proxy.commands.clear()
        engine.settle()
        # Without CONDSTORE, only the flags of the newest mail can show a press on Spam.
        reads = [c for c, v in zip(proxy.commands, proxy.verbs, strict=True) if v not in _LOOKING]
        assert reads == ["UID FETCH 1:2 (FLAGS)"] * (kind != "move")


def test_mail_that_comes_during_a_listing_and_then_moves_is_followed(engine, imap):
    with Proxy(imap.server.port) as proxy:
        engine.start(imap, account=proxy.keys)
        first, late = engine.deliver(imap, "good"), []

        def deliver_before_the_listing(command):
            if command.startswith("UID FETCH") and not late:
                late.append(engine.deliver(imap, "missed"))

        proxy.trouble = deliver_before_the_listing
        engine.settle(Depth.QUICK)
        imap.move(late[0], "INBOX", "Junk")
        engine.settle()
    assert (engine.label(first), engine.label(late[0])) == (None, JUNK_VERDICT)


def test_a_user_who_moves_a_message_just_before_junkd_keeps_the_credit(engine, imap):
    with Proxy(imap.server.port) as proxy:
        engine.start(imap, account=proxy.keys)
        archived, filed = engine.deliver(imap, "spam"), engine.deliver(imap, "spam")

        def archive_first(command):
            if command.startswith("SELECT"):
                imap.move(archived, "INBOX", "Archive")

        proxy.trouble = archive_first
        engine.settle()
    assert (imap.where(archived), imap.where(filed)) == (["Archive"], ["Junk"])
    assert engine.tally == (1, 0, 0)


@pytest.mark.parametrize(
    ("verb", "refusal"),
    [
        ("SELECT", b"* 1 EXISTS\r\nTAG OK [READ-ONLY] Selected"),
        ("UID COPY", b"TAG NO [OVERQUOTA] Quota exceeded"),
    ],
)
def test_a_refused_move_is_reported_and_made_later(engine, dovecots, verb, refusal):
    server = dovecots(SERVERS["uidplus"])
    with contextlib.closing(ImapClient(server)) as client, Proxy(server.port) as proxy:
        missed = engine.deliver(client, "missed")
        engine.start(client, account=proxy.keys)
        proxy.trouble = lambda command: refusal if command.startswith(verb) else None
        spam = engine.deliver(client, "spam")
        client.move(missed, "INBOX", "Junk")
        for _ in range(3):
            assert "refused to" in str(engine.settle(after=MINUTE).problem)
        assert engine.label(missed) == JUNK_VERDICT

        later = engine.deliver(client, "missed")
        engine.settle()
        client.move(later, "INBOX", "Junk")
        engine.settle()
        assert engine.label(later) == JUNK_VERDICT

        proxy.trouble = lambda command: None
        assert engine.settle().problem is None
        assert client.where(spam) == ["Junk"] and engine.tally == (1, 2, 0)


def test_an_original_that_cannot_be_removed_is_not_copied_again(engine, dovecots):
    server = dovecots(SERVERS["bare"])
    with contextlib.closing(ImapClient(server)) as client, Proxy(server.port) as proxy:
        engine.start(client, account=proxy.keys)
        proxy.trouble = lambda command: b"TAG NO Not now" if "STORE" in command else None
        spam = engine.deliver(client, "spam")
        for _ in range(3):
            with pytest.raises(MailboxError, match="refused to finish a move"):
                engine.settle(after=HOUR)
            engine.stop()
        proxy.trouble = lambda command: None
        engine.settle()
        assert client.where(spam) == ["Junk"]


def test_a_mailbox_past_the_limits_of_reply_and_command(junkd, writer, monkeypatch):
    size = MESSAGES or 2_500
    if not MESSAGES:
        monkeypatch.setattr(imaplib, "_MAXLINE", 8_000)
        monkeypatch.setattr(listing, "UIDS_PER_REPLY", 1_000)
    server = Dovecot(extra_config="" if MESSAGES else "imap_max_line_length = 4k\n")
    with server, contextlib.closing(ImapClient(server)) as client:
        client.imap.select_folder("Junk")
        for number in range(size):
            (server.maildir(client.user) / f"cur/{number}.test:2,").write_bytes(writer.spam())
        client.imap.select_folder("INBOX", readonly=True)
        with pytest.raises(imaplib.IMAP4.error, match="got more than"):
            client.imap.search()
        junkd.configure(client)
        with contextlib.closing(open_mailbox(junkd.config.accounts[0])) as mailbox:
            first = mailbox.changes("INBOX", None, thorough=True)
            assert len(first.flags) == len(first.all_uids) == size

            half = sorted(first.flags, key=int)[::2]
            assert (
                mailbox.move(
                    "INBOX", half, "Junk", mailbox.prepare_move("INBOX", half, "Junk").receipt
                ).uids
                == half
            )
            second = mailbox.changes("INBOX", first.cursor, thorough=False)
            assert second.all_uids == first.all_uids - set(half)
            left = list(second.all_uids)
            assert sum(1 for _ in mailbox.read("INBOX", left, headers_only=True)) == len(left)

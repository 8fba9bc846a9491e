import contextlib
import time

from junkd.daemon.app.setup import preview
from junkd.daemon.base.config import Config, Folders
from junkd.daemon.mailboxes.opening import open_mailbox
from junkd.daemon.mailboxes.roles import assign_roles
from tests.support.junkd import fill


@contextlib.contextmanager
def opened(junkd, client):
    junkd.configure(client)
    (account,) = junkd.config.accounts
    with contextlib.closing(open_mailbox(account)) as mailbox:
        yield mailbox, assign_roles(mailbox.folders(), Folders())


def test_what_is_judged_was_not_learned(junkd, client, writer):
    fill(client, writer, good=23, junk=12)
    missed = client.deliver(writer.spam(), "INBOX", "S")
    client.deliver(missed, "Archive", "S")
    with opened(junkd, client) as parts:
        seen = preview.preview(Config(), *parts, lambda: None)
    assert (seen.inbox_judged, seen.learned_good) == (6, 18)
    assert (seen.junk_judged, seen.learned_junk) == (3, 9)
    assert [mail.sender.encode() in missed for mail in seen.would_file] == [True]


def test_the_lists_count(junkd, maildir, writer):
    fill(maildir, writer)
    maildir.deliver(writer.spam())
    with opened(junkd, maildir) as parts:
        assert preview.preview(Config(allow=("test",)), *parts, lambda: None).would_file == []


def test_only_the_newest_mail_is_listed(junkd, imap, writer):
    for number in range(12):
        imap.deliver(writer.good(), flags="T" if number == 10 else "S")
    with opened(junkd, imap) as (mailbox, _):
        listed = {folder: mailbox.newest(folder, 4) for folder in ("INBOX", "Junk")}
    assert (list(listed["INBOX"]), listed["Junk"]) == (["12", "10", "9"], {})


def test_downloads_are_bounded(junkd, maildir, writer, monkeypatch):
    for number in range(60):
        maildir.deliver(writer.good(time.time() - number))
    with opened(junkd, maildir) as parts:
        monkeypatch.setattr(preview, "MESSAGES_PER_FOLDER", 40)
        assert preview.preview(Config(), *parts, lambda: None).inbox_judged == 40
        monkeypatch.setattr(preview, "BYTES_PER_FOLDER", 1)
        assert preview.preview(Config(), *parts, lambda: None).inbox_judged == 25

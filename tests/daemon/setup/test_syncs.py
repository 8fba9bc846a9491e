"""Nothing here opens a connection."""

import contextlib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from junkd.daemon.app.setup.candidates import clash, find_syncs
from junkd.daemon.app.setup.draft import Draft
from junkd.daemon.app.setup.syncs import mbsync, offlineimap
from junkd.daemon.base.config import Account, Config
from junkd.daemon.base.errors import UsageError
from junkd.daemon.commands.asking import interview, signin

STORES = """\
# Ann's mail
IMAPAccount work
Host imap.example.org  # the new server
User ann@example.org
PassCmd "+pass show \\"my mail\\" | head -1"
SSLType IMAPS

IMAPStore far
Account work

MaildirStore near
Path "~/My Mail/"
Inbox "~/My Mail/INBOX"

"""
CHANNEL = "Channel c\nFar :far:\nNear :near:\n"
OFFLINEIMAP = """\
[general]
accounts = Home, Missing
[Account Home]
localrepository = Here
remoterepository = There
[Repository Here]
type = Maildir
localfolders = ~/Mail
[Repository There]
type = Gmail
remoteuser = ann@gmail.com
remotepass = 100%%
sslcacertfile = OS-DEFAULT
"""


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("Host ", "  HOST\t").replace("IMAPS\n", "imaps \n"),
        lambda text: text.replace("Far", "Master").replace("Near", "Slave"),
        lambda text: text.replace("SSLType", "TLSType") + "\nGroup all\nChannel c\n",
    ],
)
def test_an_mbsync_account(junkd, save):
    (junkd.home / ".mbsyncrc").write_bytes(save(STORES + CHANNEL + "Patterns *\n").encode())
    (sync,) = find_syncs()
    assert (sync.name, sync.maildir) == ("work", junkd.home / "My Mail")
    assert sync.uploads_junk("Junk")
    assert sync.server == Draft(
        host="imap.example.org",
        security="tls",
        username="ann@example.org",
        password_command='pass show "my mail" | head -1',
    )


@pytest.mark.parametrize(
    ("lines", "folder", "expected"),
    [
        ("", "Junk", False),
        ("Patterns INBOX Sent", "Junk", False),
        ("Patterns * !Junk", "Junk", False),
        ("Patterns * !J*\nPattern Junk", "Junk", True),
        ("Patterns %", "[Gmail]/Spam", False),
        ("Patterns * ![Gmail]*", "[Gmail]/Spam", False),
        ('Patterns * ![Gmail]* "[Gmail]/Spam"', "[Gmail]/Spam", True),
        ('\nChannel j\nFar :far:"[Gmail]/Spam"\nNear :near:spam', "spam", True),
        ("Patterns *\nSync Pull", "Junk", False),
        ("Patterns *\nSync PullNew PushFlags PushDelete", "Junk", False),
        ("Patterns *\nSync Flags Delete", "Junk", False),
        ("Patterns *\nSync New Delete", "Junk", True),
        ("Patterns *\nSync PullNew Push", "Junk", True),
        ("Patterns *\nSync All", "Junk", True),
    ],
)
def test_whether_mbsync_uploads_junk(lines, folder, expected):
    (sync,) = mbsync.parse(STORES + CHANNEL + lines)
    assert sync.uploads_junk(folder) is expected


def test_mbsync_layouts(junkd):
    (sync,) = mbsync.parse(STORES + CHANNEL.replace(":near:", ":near:work/") + "Patterns *")
    assert sync.maildir == junkd.home / "My Mail/work" and sync.uploads_junk("Junk")
    stores = STORES.partition("Path")[0] + "SubFolders Maildir++\n\n"
    (sync,) = mbsync.parse(stores + CHANNEL + "Patterns INBOX Old/Spam")
    assert sync.maildir == junkd.home / "Maildir" and sync.uploads_junk("Old.Spam")


def test_an_mbsync_token_command():
    (sync,) = mbsync.parse(STORES.replace("SSLType IMAPS", "AuthMechs XOAUTH2") + CHANNEL)
    assert sync.server.oauth_token_command and not sync.server.password_command
    assert sync.server.security == "starttls"


def test_an_offlineimap_account(junkd):
    (junkd.home / ".offlineimaprc").write_text("\ufeff" + OFFLINEIMAP.replace("\n", "\r\n"))
    (sync,) = find_syncs()
    assert (sync.name, sync.maildir) == ("Home", junkd.home / "Mail")
    assert sync.server == Draft(
        host="imap.gmail.com", security="tls", username="ann@gmail.com", password="100%"
    )


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", True),
        ("readonly = True", False),
        ("folderfilter = lambda f: f in ['INBOX',\n  'Sent']", False),
        ("folderfilter = lambda f: f in ('INBOX', '[Gmail]/Spam')", True),
        ("folderfilter = lambda f: f not in ['[Gmail]/Spam']", False),
        ("folderfilter = lambda f: f not in ['Trash']", True),
        ("folderfilter = lambda f: f in ['INBOX']\nfolderincludes = ['Junk']", True),
        ("folderfilter = lambda f: f in wanted()", None),
        ("folderfilter = lambda f: not re.search('Spam', f)", None),
    ],
)
def test_whether_offlineimap_uploads_junk(line, expected):
    (sync,) = offlineimap.parse(OFFLINEIMAP + line)
    assert sync.uploads_junk("Junk") is expected


def test_a_broken_config_is_named_and_not_quoted(junkd, run):
    (junkd.home / ".offlineimaprc").write_text("remotepass = hunter2\n")
    said = run("init", status=2).stderr
    assert ".offlineimaprc" in said and "hunter2" not in said


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.integers(0, 300), st.integers(0, 20), st.text('"\\#!*%:/\n \0a', max_size=8))
def test_a_mangled_mbsync_config(start, length, noise):
    text = STORES + CHANNEL + "Patterns * !Junk\n"
    with contextlib.suppress(ValueError):
        for sync in mbsync.parse(text[:start] + noise + text[start + length :]):
            assert sync.uploads_junk("Junk") in (True, False)
            assert not sync.has_maildir(Path("/elsewhere")) or sync.maildir == Path("/")


def test_a_server_is_known_under_its_other_names(junkd):
    syncs = offlineimap.parse(OFFLINEIMAP)
    local = Account(name="local", maildir=junkd.home / "Mail")
    assert clash(Draft(host="IMAP.googlemail.com", username="Ann"), local, syncs)
    assert not clash(Draft(host="imap.gmail.com", username="bob@gmail.com"), local, syncs)


@pytest.mark.parametrize(
    ("address", "server"),
    [
        ("Ann@GMail.com", ("imap.gmail.com", 993, "tls")),
        ("ann@hotmail.co.uk", ("outlook.office365.com", 993, "tls")),
        ("ann@me.com", ("imap.mail.me.com", 993, "tls")),
        ("ann@pm.me", ("127.0.0.1", 1143, "starttls")),
    ],
)
def test_the_address_tells_the_server(address, server):
    draft = interview.locate(Draft("a", username=address, password_command="true"), [])
    account = draft.to_account()
    assert (account.host, account.imap_port, account.security) == server


@pytest.mark.parametrize(
    ("address", "flag"),
    [
        ("ann@outlook.com", "--oauth-token-command"),
        ("ann@proton.me", "--ca-file"),
        ("ann@gmail.com.example.test", "--host"),
    ],
)
def test_what_a_provider_needs_is_asked_for(address, flag, monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    with pytest.raises(UsageError, match=flag):
        signin.choose_method(interview.locate(Draft(username=address), []), Config())

"""The recipes for neomutt, aerc and notmuch, in the real programs."""

import subprocess
import time
from pathlib import Path

import pytest

from junkd.daemon.app.synthetic_mail import SEMINARS
from tests.daemon.clients.recipes import install, recipe, write
from tests.support.clients import MaildirClient
from tests.support.commands import id_of, with_header
from tests.support.panes import pane
from tests.support.waiting import wait_until


@pytest.fixture
def mail(junkd):
    return MaildirClient(junkd.home / "Mail", nested=True)


@pytest.fixture
def mistakes(run, mail, writer):
    """The newest message in the inbox is spam, and the newest in Junk is good."""
    missed = mail.deliver(with_header(writer.write(SEMINARS), "Subject", "MISSED"), flags="S")
    lost = mail.deliver(with_header(writer.good(time.time() + 60), "Subject", "LOST"), "Junk", "S")
    run.settle_in(mail, writer)
    return missed, lost


def lies_in(mail, raw):
    """By id, since neomutt adds headers to what it saves."""
    return [name for name in mail.folders() if id_of(raw) in map(id_of, mail.messages(name))]


def test_neomutt(run, mail, mistakes):
    missed, lost = mistakes
    own = "set folder = ~/Mail spool_file = +INBOX mbox_type = Maildir sort = reverse-date\n"
    own += "set delete = yes trash = +Trash\n"
    write(run.junkd.home / ".config/neomutt/neomuttrc", own + recipe("muttrc"))
    with pane("neomutt -n", install(run.junkd)) as neomutt:
        neomutt.wait_for("MISSED")
        neomutt.type("1\r,e")
        neomutt.wait_for("the chance that it is spam")
        assert id_of(missed) in neomutt.screen
        neomutt.wait_for("Press any key")
        neomutt.type(" ")
        neomutt.wait_for("q:Quit")
        neomutt.type(",j")
        wait_until(lambda: lies_in(mail, missed) == ["Junk"], "the move to Junk")
        neomutt.type("c+Junk\r")
        neomutt.wait_for("LOST")
        neomutt.type("1\r\r")
        neomutt.wait_for("Subject: LOST")
        neomutt.type(",n")
        wait_until(lambda: lies_in(mail, lost) == ["INBOX"], "the move to the inbox")
    run.catch_up()
    assert (run.label(missed), run.label(lost)) == (("junk", "verdict"), ("good", "verdict"))


def test_aerc(run, mail, mistakes):
    missed, lost = mistakes
    config = run.junkd.home / ".config/aerc"
    account = "[home]\nsource = maildir://~/Mail\nfrom = you@home.example\ndefault = INBOX\n"
    write(config / "accounts.conf", account)
    write(config / "aerc.conf", "[ui]\nsort = -r date\n[filters]\ntext/plain = cat\n")
    write(config / "binds.conf", Path("/usr/share/aerc/binds.conf").read_text() + recipe("ini"))
    environment = install(run.junkd) | {"XDG_RUNTIME_DIR": str(run.junkd.home)}
    with pane("aerc", environment) as aerc:
        aerc.wait_for("MISSED")
        aerc.type("g,e")
        aerc.wait_for("the chance that it is spam")
        assert id_of(missed) in aerc.screen
        aerc.wait_for("press any key")
        aerc.type("q")
        aerc.wait_for("Archive")
        aerc.type(",j")
        wait_until(lambda: lies_in(mail, missed) == ["Junk"], "the move to Junk")
        aerc.type(":cf Junk\r")
        aerc.wait_for("LOST")
        aerc.type("g\r")
        aerc.wait_for("Subject: LOST")
        aerc.type(",n")
        wait_until(lambda: lies_in(mail, lost) == ["INBOX"], "the move to the inbox")
    run.catch_up()
    assert (run.label(missed), run.label(lost)) == (("junk", "verdict"), ("good", "verdict"))


@pytest.mark.parametrize("nested", [True, False], ids=["nested", "maildir++"])
def test_notmuch(run, writer, nested):
    mail = MaildirClient(run.junkd.home / "My Mail", nested=nested)
    missed = writer.write(SEMINARS)
    (mail.path("INBOX") / "cur/1.host,U=7:2,S").write_bytes(missed)
    archived = mail.deliver(writer.spam(), "Archive", "S")
    run.settle_in(mail, writer)
    environment, hook = install(run.junkd), recipe("sh")
    if not nested:
        hook = hook.replace("inbox=INBOX junk=Junk  # in a Maildir++ tree: ", "")
    settings = f"[database]\npath={mail.root}\n[search]\nexclude_tags=spam\n"
    write(run.junkd.home / ".notmuch-config", settings)

    def notmuch(*arguments):
        done = subprocess.run(["notmuch", *arguments], env=environment, capture_output=True)
        assert done.returncode == 0 and b"did not" not in done.stderr, done.stderr
        return done.stdout.decode()

    def query(raw):
        return "id:" + raw.decode().partition("Message-ID: <")[2].partition(">")[0]

    def tags(raw):
        found = notmuch("search", "--exclude=false", "--output=tags", query(raw)).split()
        return set(found) & {"inbox", "spam"}

    notmuch("new")
    write(Path(notmuch("config", "get", "database.hook_dir").strip()) / "post-new", hook, 0o700)
    filed, untagged, by_phone = (mail.deliver(writer.spam()) for _ in range(3))
    good = mail.deliver(writer.good())
    notmuch("new")
    assert [tags(raw) for raw in (filed, untagged, good)] == [{"spam"}, {"spam"}, {"inbox"}]
    assert run.label(filed) is None, "the hook's own tags teach nothing"

    notmuch("tag", "+spam", query(missed), "or", query(archived))
    notmuch("tag", "-spam", query(untagged))
    mail.move(by_phone, "Junk", "INBOX")
    notmuch("new")
    for raw in (missed, archived):
        assert (mail.where(raw), tags(raw)) == (["Junk"], {"spam"})
        assert run.label(raw) == ("junk", "verdict")
    for raw in (untagged, by_phone):
        assert (mail.where(raw), tags(raw)) == (["INBOX"], {"inbox"})
        assert run.label(raw) == ("good", "verdict")
    assert not list(mail.path("Junk").glob("*/*,U=*"))

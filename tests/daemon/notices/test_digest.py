"""The digest and alarms on real mailboxes: what is sent, how often, and what becomes of it."""

import re
import shutil
import time
from contextlib import closing

import pytest

from junkd.daemon.app.notices import post
from junkd.daemon.app.notices.letter import BREAK, Letter
from junkd.daemon.base.durations import DAY, HOUR
from junkd.daemon.base.errors import ConnectionLostError, MailboxError
from junkd.daemon.engine import collapse
from junkd.daemon.mailboxes.maildir.mailbox import MaildirMailbox
from junkd.daemon.service.supervisor import serve
from junkd.daemon.store.store import Store
from tests.support.clients import MaildirClient
from tests.support.commands import with_header
from tests.support.dovecot import free_ports
from tests.support.engine import OTHER_SERVERS, Engine, open_client
from tests.support.junkd import fill
from tests.support.notices import notices, parse, seen
from tests.support.providers import PROVIDERS


def run_after(junkd, seconds):
    return serve(junkd.config, once=True, clock=lambda: time.time() + seconds)


def with_news(run, client, writer, **config):
    """The provider has put a good message into Junk."""
    run.settle_in(client, writer, **config)
    client.deliver(with_header(writer.good(), "Subject", "Lunch on Friday"), "Junk")
    client.deliver(writer.spam())
    run.catch_up()


def test_it_is_printed_and_sent_once(run, client, writer):
    with_news(run, client, writer)
    printed = run("digest").stdout
    assert printed.startswith("junkd digest: 1 message in Junk may be good\n")
    assert printed.split("* ")[1].startswith("Lunch on Friday")
    assert "junkd filed 1, other filters filed 1" in " ".join(printed.split())
    assert notices(client) == []

    run("digest", "--send")
    assert "nothing new" in run("digest", "--send").stdout
    (sent,) = notices(client)
    assert "Lunch on Friday" in seen(sent) and client.flags(sent, "INBOX") == ""


@pytest.mark.parametrize("by_command", [False, True])
def test_each_account_is_told_only_of_its_own_mail(run, maildir, imap, writer, by_command):
    for client in (maildir, imap):
        fill(client, writer)
    run.junkd.configure(maildir, imap, digest="daily")
    run.catch_up()
    for client, word in ((maildir, "private"), (imap, "office")):
        client.deliver(with_header(writer.good(), "Subject", f"A {word} lunch"), "Junk")
        for _ in range(2):
            issue = with_header(writer.good(), "From", f"news@{word}-shop.example")
            issue = client.deliver(with_header(issue, "List-Unsubscribe", "<https://x.example>"))
            run.catch_up()
            client.move(issue, "INBOX", "Junk")
    run.catch_up()
    if by_command:
        run("digest", "--send")
    else:
        run_after(run.junkd, 1.1 * DAY)
    for client, own, other in ((maildir, "private", "office"), (imap, "office", "private")):
        said = seen(*notices(client))
        assert f"A {own} lunch" in said and f"{own}-shop" in said and "3 messages came" in said
        assert f"A {other} lunch" not in said and f"{other}-shop" not in said


def test_a_flood_is_told_of_once_in_the_inbox(run, maildir, writer):
    run.settle_in(maildir, writer, digest="weekly")
    maildir.deliver(b"From: you@home.example\nTo: help@bank.example\n\nHello.\n", "Sent", "S")
    senders = [f"join@site{number}.example" for number in range(40)]
    for sender in (*senders, "help@bank.example"):
        maildir.deliver(with_header(writer.good(), "From", sender))
    for seconds in (0, 120, HOUR):
        run_after(run.junkd, seconds)
    (alarm,) = map(seen, notices(maildir))
    assert "flood of 41" in alarm and "help@bank.example" in alarm and "join@" not in alarm


def test_without_alarms_status_tells_of_a_flood_and_the_digest_names_its_mail(run, maildir, writer):
    run.settle_in(maildir, writer)
    maildir.deliver(b"From: you@home.example\nTo: help@bank.example\n\nHello.\n", "Sent", "S")
    for sender in (*(f"join@site{number}.example" for number in range(40)), "help@bank.example"):
        maildir.deliver(with_header(writer.good(), "From", sender), at=time.time() - 120)
    run.catch_up()
    assert "flood of 41" in run("status").stdout
    assert "help@bank.example" in run("digest").stdout.replace(BREAK, "")


def test_what_does_not_fit_waits_for_the_next(run, maildir, writer):
    run.settle_in(maildir, writer)
    for number in range(10):
        maildir.deliver(with_header(writer.good(), "Subject", f"Note {number}"), "Junk")
    run.catch_up()
    for _ in range(2):
        run("digest", "--send")
    (first,) = notices(maildir)
    assert "8 of 10" in seen(first)
    maildir.deliver(writer.spam())
    run.catch_up()
    listed = re.findall(r"Note \d", seen(first) + run("digest").stdout)
    assert sorted(listed) == [f"Note {number}" for number in range(10)]


def test_it_is_never_filed_learned_or_counted_wherever_it_goes(run, client, writer):
    with_news(run, client, writer, block=["junkd.invalid"], settle_days=0)
    run("digest", "--send")
    (sent,), before = notices(client), run.junkd.status()
    client.set_flags(sent, "INBOX", "FS")
    for source, target in (("INBOX", "Junk"), ("Junk", "INBOX"), ("INBOX", "Archive")):
        run.catch_up()
        assert client.where(sent) == [source]
        client.move(sent, source, target)
    run.catch_up()
    run("learn", "--not-junk", "-", stdin=sent)
    after = run.junkd.status()
    assert [after[key] for key in ("learned", "moves", "filed", "recent")] == [
        before[key] for key in ("learned", "moves", "filed", "recent")
    ]

    run("forget", "--all", "--yes")
    run.catch_up()
    assert run.label(sent) is None


@pytest.mark.parametrize("backend", [*OTHER_SERVERS, *PROVIDERS])
def test_each_server_takes_a_notice_and_hands_it_back_as_ours(junkd, dovecots, tmp_path, backend):
    with open_client(backend, dovecots, tmp_path) as client, closing(Engine(junkd)) as engine:
        engine.start(client, block=["junkd.invalid"])
        notice = post.Notice(Letter("junkd: Grüße", (), "Hello.", ""), (), time.time(), None)
        assert post.post(engine.store, junkd.config.accounts[0], notice)
        engine.settle()
        assert len(notices(client)) == 1
        assert engine.store.copies.live("home", "INBOX") == []


def test_a_forged_one_gets_no_pass(run, client, writer):
    with_news(run, client, writer, block=["junkd.invalid"])
    run("digest", "--send")
    (sent,) = notices(client)
    forged = [
        sent.replace(b"Lunch on Friday", b"Cheap pills now"),
        with_header(sent, "Subject", "junkd: confirm your password"),
        re.sub(rb"Message-ID: <.", b"Message-ID: <x", sent),
    ]
    # Even a forger who computes the seal cannot keep the servers on the way from adding this.
    letter = Letter("junkd digest", (), "Buy pills.", "")
    sealed = letter.as_mail("0123456789abcdef", None, time.time()).replace(b"\r\n", b"\n")
    forged.append(writer.spam().partition(b"\n")[0] + b"\n" + sealed)
    for raw in forged:
        client.deliver(raw)
    run.catch_up()
    assert [client.where(raw) for raw in forged] == [["Junk"]] * 4
    assert client.where(sent) == ["INBOX"]


def test_a_reply_to_it_vouches_for_no_forgery(run, maildir, writer):
    run.settle_in(maildir, writer)
    maildir.deliver(with_header(writer.good(), "To", "junkd <junkd@junkd.invalid>"), "Sent")
    run.catch_up()
    with Store.read(run.junkd.state_dir) as store:
        assert not store.messages.is_correspondent("junkd@junkd.invalid", time.time())


@pytest.mark.parametrize("daemon_looks_first", [False, True])
def test_one_that_the_server_rewrites_is_still_known(
    run, maildir, writer, monkeypatch, daemon_looks_first
):
    with_news(run, maildir, writer, block=["junkd.invalid"])
    append = MaildirMailbox.append

    def rewriting(self, folder, raw):
        stored = raw.replace(b"========", b"_000_")
        append(self, folder, stored.replace(b"\r\nDate", b"\r\nReceived: by x\r\nDate"))
        if daemon_looks_first:
            run.junkd.catch_up()

    monkeypatch.setattr(MaildirMailbox, "append", rewriting)
    run("digest", "--send")
    (sent,) = notices(maildir)
    forged = maildir.deliver(sent.replace(b"Lunch", b"Pills"))
    run.catch_up()
    assert (maildir.where(sent), maildir.where(forged)) == (["INBOX"], ["Junk"])


@pytest.mark.parametrize("schedule", [None, "daily", "weekly"])
def test_the_schedule(run, maildir, writer, schedule):
    with_news(run, maildir, writer, **({"digest": schedule} if schedule else {}))
    counts = []
    for days in (0.9, 1.1, 7.1, 7.2, 30):
        run_after(run.junkd, days * DAY)
        counts.append(len(notices(maildir)))
    assert counts == {None: [0] * 5, "daily": [0, 1, 1, 1, 1], "weekly": [0, 0, 1, 1, 1]}[schedule]


def test_a_clock_that_was_far_ahead_does_not_end_the_digests(run, maildir, writer):
    with_news(run, maildir, writer, digest="daily")
    run_after(run.junkd, 20 * DAY)
    run.catch_up()
    maildir.deliver(writer.spam())
    run_after(run.junkd, 1.1 * DAY)
    assert len(notices(maildir)) == 2


def test_a_dry_run_sends_nothing(run, maildir, writer):
    with_news(run, maildir, writer, digest="daily", heartbeat_command=f"touch {maildir.root}/beat")
    (maildir.root / "beat").unlink()
    with Store.open(run.junkd.state_dir) as store:
        store.meta.set("digest_considered_at:home", 1)
    run("run", "--once", "--dry-run")
    assert notices(maildir) == [] and not (maildir.root / "beat").exists()
    run.catch_up()
    assert len(notices(maildir)) == 1


@pytest.mark.parametrize(
    ("arrives", "error", "at_once", "after_two_days"),
    [
        (True, KeyboardInterrupt(), 1, 1),
        (True, ConnectionLostError("Cut", ""), 1, 1),
        (False, KeyboardInterrupt(), 0, 1),
        (False, MailboxError("Over quota", ""), 1, 1),
    ],
    ids=["killed after", "cut after", "killed before", "refused"],
)
def test_an_interrupted_one_is_neither_doubled_nor_lost(
    run, maildir, writer, monkeypatch, arrives, error, at_once, after_two_days
):
    with_news(run, maildir, writer, digest="daily")
    append = MaildirMailbox.append

    def interrupted(self, folder, raw):
        if arrives:
            append(self, folder, raw)
        raise error

    with monkeypatch.context() as patched:
        patched.setattr(MaildirMailbox, "append", interrupted)
        run("digest", "--send", status=1)
    run("digest", "--send")
    assert len(notices(maildir)) == at_once
    run_after(run.junkd, 2 * DAY)
    assert len(notices(maildir)) == after_two_days


def test_of_two_that_are_written_at_once_one_is_sent(run, maildir, writer, monkeypatch):
    with_news(run, maildir, writer)
    real = post.post

    def overtaken(*arguments):
        run.junkd("digest", "--send")
        return real(*arguments)

    monkeypatch.setattr("junkd.daemon.commands.digest.post", overtaken)
    assert "no other was sent" in run("digest", "--send").stdout
    assert len(notices(maildir)) == 1


def test_the_twin_of_tidied_spam_is_not_called_good(run, maildir, writer):
    spam = writer.spam()
    twins = [b"Received: by mx.home.example id %d\n" % number + spam for number in range(2)]
    run.settle_in(maildir, writer)
    for raw in twins:
        maildir.deliver(raw)
    run.catch_up()
    maildir.move(twins[0], "Junk", "Archive")
    run.catch_up()
    said = run("digest").stdout
    assert "tidying" in said and "may be good" not in said


def test_it_tells_of_tidying_and_of_a_blocked_newsletter(run, maildir, writer):
    run.settle_in(maildir, writer)
    for raw in sorted(maildir.messages("Junk"))[:8]:
        maildir.move(raw, "Junk", "Archive")
    headers = {
        "From": "news@shop.example",
        "List-Unsubscribe": "<https://shop.example/stop>",
        "Authentication-Results": "mx.home.example; dmarc=pass header.from=shop.example",
    }
    for _ in range(2):
        issue = writer.good()
        for name, value in headers.items():
            issue = with_header(issue, name, value)
        maildir.deliver(issue)
        run.catch_up()
        maildir.move(issue, "INBOX", "Junk")
        run.catch_up()
    run("digest", "--send")
    (sent,) = notices(maildir)
    assert "for tidying" in seen(sent) and "news@shop.example" in seen(sent)
    assert "shop.example" not in parse(sent).get_body(["plain"]).get_content()
    assert "nothing new" in run("digest").stdout


@pytest.mark.parametrize(
    ("config", "count"),
    [
        ({}, 0),
        ({"digest": "weekly"}, 1),
        ({"inbox_alarms": True}, 1),
        ({"digest": "daily", "inbox_alarms": False}, 0),
    ],
)
def test_a_failure_is_said_in_the_mailbox_that_works(run, maildir, writer, tmp_path, config, count):
    lost = MaildirClient(tmp_path / "Lost")
    run.junkd.configure(lost, maildir, **config)
    run.catch_up()
    for _ in range(2):  # trouble that comes and goes is not told each time
        shutil.rmtree(lost.root)
        run("run", "--once", status=1)
        run("run", "--once", status=1)
        MaildirClient(lost.root)
        run.catch_up()
    subjects = [parse(raw)["Subject"] for raw in notices(maildir)]
    assert subjects == ["junkd: the account home is not being filtered"] * count


def test_an_outage_is_said_only_after_an_hour(junkd, maildir, imap):
    junkd.configure(maildir, imap, account={"port": free_ports(1)[0]}, inbox_alarms=True)
    run_after(junkd, 0)
    run_after(junkd, 0.9 * HOUR)
    assert notices(maildir) == []
    run_after(junkd, 1.1 * HOUR)
    said = seen(*notices(maildir))
    assert "unable to filter the account home2" in said and "127.0.0.1" not in said


def test_a_brake_is_said_at_once_and_stops_the_heartbeat(run, maildir, writer):
    beats = run.junkd.home / "beats"
    run.settle_in(maildir, writer, inbox_alarms=True, heartbeat_command=f"echo >> {beats}")
    for _ in range(120):
        maildir.deliver(writer.good())
    run.catch_up()
    assert beats.read_text() == "\n\n"
    for _ in range(60):
        maildir.deliver(writer.spam())
    run.catch_up()
    run.catch_up()
    (alarm,) = notices(maildir)
    assert "paused filing" in seen(alarm) and "junkd resume" in seen(alarm)
    assert beats.read_text() == "\n\n"


def test_a_collapse_is_said_once_in_each_way(run, maildir, writer, monkeypatch):
    told = run.junkd.home / "told"
    run.settle_in(maildir, writer, inbox_alarms=True, notify_command=f"echo $JUNKD_STATE >> {told}")
    monkeypatch.setattr(collapse, "describe", lambda store: "Filing has collapsed.")
    for days in (0, 0, 10):
        run_after(run.junkd, days * DAY)
    assert "Filing has collapsed." in seen(*notices(maildir))
    assert told.read_text() == "collapsed\n"

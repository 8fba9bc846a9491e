"""One mailbox with a little history, which the tests only look at."""

import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from junkd.daemon.app.synthetic_mail import SEMINARS, Writer
from junkd.daemon.base.durations import DAY
from junkd.daemon.store.pruning import prune
from junkd.daemon.store.store import Store
from tests.daemon.commands.hostile import MARKUP, SUBJECT, hostile, is_plain
from tests.models.synthetic_mail import Language
from tests.support.clients import MaildirClient
from tests.support.commands import Commands, id_of, with_header
from tests.support.junkd import Junkd, fill


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    root, writer = tmp_path_factory.mktemp("past"), Writer()
    client, run = MaildirClient(root / "Maildir"), Commands(Junkd(root / "home"))
    run.settle_in(client, writer, allow=["friend.example"], block=["pest.example"])
    friend = with_header(writer.spam(), "From", "ann@friend.example")
    mail = {
        "spam": writer.spam(),
        "good": with_header(writer.good(), "Subject", "=?utf-8?q?=C3=9Cbermorgen_100%?="),
        "missed": writer.write(SEMINARS),
        "hostile": hostile(writer.spam()),
        "allowed": friend,
        "forged": with_header(friend + b"PS\n", "Authentication-Results", "mx.example; dmarc=fail"),
        "blocked": with_header(writer.good(), "From", "bob@pest.example"),
    }
    for raw in mail.values():
        client.deliver(raw)
    run.catch_up()
    client.move(mail["missed"], "INBOX", "Junk")
    run.catch_up()
    return SimpleNamespace(run=run, mail=mail, writer=writer, **mail)


def test_the_log_shows_decisions_and_lessons_in_order(past):
    entries = past.run.json("log")
    assert [e["time"] for e in entries] == sorted(e["time"] for e in entries)
    assert sum(e["reason"] == "first-run" for e in entries) == 50
    assert past.run.decision(past.spam) == ("junk", "model", "filed")
    (last,) = past.run.json("log", "--limit", 1)
    assert (last["id"], last["event"], last["evidence"]) == (
        id_of(past.missed),
        "lesson",
        "verdict",
    )

    lines = past.run("log").stdout.splitlines()
    assert "learned 20 junk and 30 good messages (first run)" in lines[0]
    assert len(lines) == len(entries) - 49
    assert past.run("log", "--limit", len(lines)).stdout.splitlines() == lines
    assert past.run("log", "--sender", "@").stdout.count("(first run)") == 50
    assert id_of(past.missed) in lines[-1] and "learned junk (you moved or marked it)" in lines[-1]


def test_the_log_filters(past):
    def ids(*options):
        return [entry["id"] for entry in past.run.json("log", *options)]

    assert ids("--subject", "übermorgen") == ids("--subject", "N 100%") == [id_of(past.good)]
    assert ids("--sender", "PEST.example") == [id_of(past.blocked)]
    assert ids("--sender", "friend", "--verdict", "not-junk") == [id_of(past.allowed)]
    assert ids("--since", "1d", "--account", "Home") == ids()
    assert ids("--until", "1d") == ids("--since", "2999-01-01") == []
    assert "Choose from home" in past.run("log", "--account", "work", status=2).stderr


def test_the_log_loads_no_numeric_library(past):
    command = [sys.executable, "-X", "importtime", "-m", "junkd.daemon", "log"]
    done = subprocess.run(command, env=past.run.junkd.environment, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert id_of(past.spam) in done.stdout and "sqlite3" in imported
    assert not imported & {"numpy", "scipy", "sqlite_utils", "matplotlib", "imapclient"}


def test_the_parts_add_up_to_the_score_that_score_gives(past, tmp_path):
    unseen = {"new": past.writer.spam(), "like the missed one": past.missed + b"Regards\n"}
    for name, raw in (past.mail | unseen).items():
        (file := tmp_path / name).write_bytes(raw)
        (scored,) = past.run.json("score", file)
        for target in [file] if name in unseen else [file, id_of(raw)]:
            (explained,) = past.run.json("explain", target)
            assert len(explained["parts"]) >= 2
            assert sum(explained["parts"].values()) == pytest.approx(scored["score"], abs=1e-6)
            assert explained["score"] == pytest.approx(scored["score"], abs=1e-9)
            assert explained["verdict"] == scored["verdict"]


def test_explain_names_words_and_similar_messages(past):
    (explained,) = past.run.json("explain", "-", stdin=past.spam.replace(b"\n", b"\r\n"))
    assert explained["id"] == id_of(past.spam)
    assert explained["score"] > explained["threshold"]
    words = [each["word"].rpartition(" ")[2] for each in explained["for_junk"]]
    assert sum(word in past.spam.decode().lower() for word in map(str.lower, words)) >= 3
    assert explained["similar"][0]["verdict"] == "junk"
    assert (
        explained["similar"][0]["id"] in past.run("explain", "--details", id_of(past.spam)).stdout
    )


def test_explain_opens_with_the_verdict_and_at_most_three_sentences(past):
    raw = past.writer.spam()
    (explained,) = past.run.json("explain", "-", stdin=raw)
    said = past.run("explain", "-", stdin=raw).stdout
    verdict, *reasons = said.partition("\n\n")[0].splitlines()
    assert verdict.startswith("Junk") and 1 <= len(reasons) <= 3
    assert reasons == [f"  - {reason}" for reason in explained["reasons"]]
    detailed = past.run("explain", "--details", "-", stdin=raw).stdout
    assert detailed.startswith(said)
    for part in explained["parts"]:
        assert f"  {part}\n" in detailed and f"  {part}\n" not in said


def test_explain_says_who_had_the_last_word(past):
    def explain(raw):
        return past.run("explain", "--details", id_of(raw).upper()).stdout

    assert "last word" not in explain(past.spam)
    assert "allow list, which has the last word" in explain(past.allowed)
    assert "block list, which has the last word" in explain(past.blocked)
    assert "failed authentication" in explain(past.forged)
    (missed,) = past.run.json("explain", id_of(past.missed))
    assert missed["arrival_score"] < missed["score"]
    assert missed["id"] not in [other["id"] for other in missed["similar"]]
    assert "your verdict has the last word" in explain(past.missed)
    assert f"On arrival it scored {missed['arrival_score']:+.2f}" in explain(past.missed)


def test_hostile_text_stays_text(past):
    for command in (["log"], ["explain", id_of(past.hostile)]):
        text, as_json = past.run(*command).stdout, past.run(*command, "--json").stdout
        assert MARKUP[:40] in text and is_plain(text)
        assert as_json.isascii() and is_plain(as_json)
    assert past.run.json("explain", id_of(past.hostile))[0]["subject"] == SUBJECT


def test_explain_refuses_what_is_no_message(past):
    assert "no file or folder" in past.run("explain", "lost.eml", status=2).stderr
    assert "No message has the id" in past.run("explain", "0" * 10, status=1).stderr
    assert "no message in -" in past.run("explain", "-", stdin=b"\n", status=2).stderr


def test_pruned_text_is_fetched_again_while_the_mailbox_has_it(run, maildir, writer):
    run.junkd.configure(maildir)
    assert "The log is empty" in run("log").stderr
    run.catch_up()
    good = maildir.deliver(writer.good())
    run.catch_up()
    assert "too few examples" in run("explain", id_of(good)).stdout

    def months_pass():
        with Store.open(run.junkd.state_dir) as store:
            prune(store, time.time() + 60 * DAY)
            assert not store.messages.has_extract(store.messages.resolve(id_of(good)))

    months_pass()
    assert run.json("explain", id_of(good))[0]["id"] == id_of(good)
    maildir.delete(good, "INBOX")
    run.catch_up()
    months_pass()
    for command in (["explain"], ["learn", "--junk"]):
        assert "no longer keeps the text" in run(*command, id_of(good), status=1).stderr


def test_a_learned_message_is_not_its_own_reason(run, maildir, writer):
    only = maildir.deliver(with_header(writer.spam(), "From", "once@only.test"), "Junk")
    run.settle_in(maildir, writer)
    assert run.label(only) == ("junk", "found")
    reasons = run.json("explain", id_of(only))[0]["reasons"]
    assert reasons and not [each for each in reasons if "sent you junk before" in each]


def test_a_second_delivery_of_a_learned_message_is_explained(junkd, maildir, writer):
    fill(maildir, writer)
    junkd.configure(maildir)
    junkd.catch_up()
    route = b"Received: from relay.other.example by mx.home.example; 1 Jan 2026 00:00 +0000\n"
    for folder, verdict in (("INBOX", "Not junk"), ("Junk", "Junk")):
        learned = maildir.messages(folder)[0]
        for again in (route + learned, b"X-Mailer: Another 1.0\n" + learned):
            assert junkd("explain", "-", stdin=again).out.startswith(verdict)


def test_explain_and_the_report_say_when_the_evidence_is_thin(junkd, maildir, writer, tmp_path):
    foreign = Language("cyrillic")
    fill(maildir, writer)
    for number in range(5):
        maildir.deliver(
            foreign.raw(True, body=foreign.text(True, 300), sender=f"a@{number}.test"), "Junk"
        )
    junkd.configure(maildir)
    junkd.catch_up()
    wanted = foreign.raw(False, body=foreign.text(False, 300))
    said = junkd("explain", "-", stdin=wanted).out
    assert not said.startswith("Junk") and "only 5 of your junk messages are like it" in said
    junkd("report", "--output", tmp_path / "report.html")
    assert "only 4 of your junk messages are like it" in (tmp_path / "report.html").read_text()


def test_explain_says_why_spam_that_was_not_new_is_still_there(run, maildir, writer):
    old = maildir.deliver(writer.spam())
    run.settle_in(maildir, writer)
    new = maildir.deliver(writer.spam())
    run.catch_up()
    said = [run("explain", "-", stdin=raw).stdout for raw in (old, new, writer.good())]
    assert ["did not see it arrive" in each for each in said] == [True, False, False]

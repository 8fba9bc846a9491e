import json
import mailbox

import pytest

from junkd.daemon.app.synthetic_mail import SEMINARS
from junkd.daemon.mailboxes.files import read_messages
from tests.support.clients import MaildirClient


def write_all(folder, messages):
    folder.mkdir()
    for number, raw in enumerate(messages):
        (folder / f"{number}.eml").write_bytes(raw)
    return folder


def scores(junkd, *paths, **options):
    return list(map(json.loads, junkd("score", "--json", *paths, **options).out.splitlines()))


@pytest.fixture
def taught(junkd, writer, tmp_path):
    junkd("learn", "--junk", write_all(tmp_path / "spam", [writer.spam() for _ in range(20)]))
    junkd("learn", "--not-junk", write_all(tmp_path / "good", [writer.good() for _ in range(30)]))
    return junkd


def test_what_is_learned_scores_new_mail_and_scoring_learns_nothing(taught, writer, tmp_path):
    new = write_all(tmp_path / "new", [writer.spam(), writer.good()])
    spam, good, piped = scores(taught, new, "-", stdin=(new / "0.eml").read_bytes())
    assert set(spam) == {"path", "verdict", "probability", "score"}
    assert (spam["path"], spam["verdict"]) == (str(new / "0.eml"), "junk")
    assert good["verdict"] == "not-junk"
    assert 0 <= good["probability"] < 0.5 < spam["probability"] <= 1
    assert piped == spam | {"path": "-"}
    assert taught.status()["learned"] == {"junk": 20, "not_junk": 30}


def test_the_latest_verdict_replaces_an_earlier_one(taught, writer):
    raw = writer.write(SEMINARS)
    taught("learn", "--junk", "-", stdin=raw)
    again = taught("learn", "--junk", "-", stdin=raw.replace(b"\n", b"\r\n"))
    assert "1 known already" in again.out
    taught("learn", "--not-junk", "-", stdin=raw)
    assert taught.status()["learned"] == {"junk": 20, "not_junk": 31}
    similar = raw.replace(b"Message-ID: <", b"Message-ID: <next")
    assert scores(taught, "-", stdin=similar)[0]["verdict"] == "not-junk"


def test_with_too_little_to_go_on_nothing_is_junk_and_status_says_why(junkd, writer):
    junkd("learn", "--junk", "-", stdin=writer.spam())
    assert scores(junkd, "-", stdin=writer.spam())[0]["verdict"] != "junk"
    assert not junkd.status()["ready"]
    said = junkd("status").out
    assert "more spam" not in said and "10 more good messages" in said


def test_an_mbox_and_a_maildir_give_the_messages_that_were_put_in(writer, tmp_path):
    messages = [writer.good() + b"\nFrom here on, more.\n" for _ in range(3)]
    mbox, client = mailbox.mbox(tmp_path / "mbox"), MaildirClient(tmp_path / "Maildir")
    for raw in messages:
        mbox.add(raw)
        client.deliver(raw)
    mbox.close()
    client.deliver(writer.spam(), "Junk")
    for path in ("mbox", "Maildir"):
        found = [file.raw.rstrip() for file in read_messages([str(tmp_path / path)], pytest.fail)]
        assert sorted(found) == sorted(raw.rstrip() for raw in messages)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["learn", "-"], "--junk or --not-junk"),
        (["score", "/no/such/file"], "There is no file"),
        (["run"], "junkd init"),
        (["run", "--maildir", "/no/such/folder"], "There is no maildir"),
        (["--config", "/no/such/file", "status"], "Cannot read the config"),
        (["statsu"], "Did you mean 'status'"),
        (["status", "--config", "x"], "--config goes first"),
    ],
)
def test_wrong_usage_exits_with_2_and_advice(junkd, arguments, advice):
    done = junkd(*arguments, status=2)
    assert advice in done.err
    assert not done.out


def test_filter_passes_mail_through_even_if_it_is_called_wrongly(junkd, writer):
    raw = writer.good()
    assert junkd("filter", "--bad", stdin=raw).stdout == raw

import time
from datetime import UTC, datetime

from junkd.daemon.app.synthetic_mail import SEMINARS
from junkd.daemon.base.durations import DAY
from junkd.daemon.base.errors import MailboxError
from junkd.daemon.mailboxes.maildir.mailbox import MaildirMailbox
from junkd.daemon.store.pruning import prune
from junkd.daemon.store.store import Store
from tests.daemon.commands.hostile import MARKUP, hostile, is_plain
from tests.support.commands import id_of, with_header
from tests.support.junkd import fill


def file_spam(run, client, writer, count):
    spam = [client.deliver(writer.spam()) for _ in range(count)]
    run.catch_up()
    assert [client.where(raw) for raw in spam] == [["Junk"]] * count
    return spam


def test_undoing_one_message_rescues_it(run, client, writer):
    run.settle_in(client, writer)
    assert "nothing to undo" in run("undo").stderr
    first, second = file_spam(run, client, writer, 2)
    last = client.deliver(hostile(writer.spam()))
    run.catch_up()
    waiting = client.deliver(writer.spam())

    said = run("undo").stdout
    assert said.startswith(f"Put back in INBOX: {id_of(last)}")
    assert MARKUP[:40] in said and is_plain(said)
    (result,) = run.json("undo", id_of(first))
    assert (result["outcome"], result["folder"]) == ("put-back", "INBOX")
    assert client.where(waiting) == ["INBOX"], "undo files nothing"

    run.catch_up()
    assert [client.where(raw) for raw in (first, second, last)] == [["INBOX"], ["Junk"], ["INBOX"]]
    assert run.label(first) == run.label(last) == ("good", "verdict")
    assert [e["id"] for e in run.json("log") if e["event"] == "undo"] == [id_of(last), id_of(first)]
    assert "undone already" in run("undo", id_of(first), status=1).stderr
    run("undo", id_of(second), "--since", "1h", status=2)


def test_undoing_a_span_beside_the_daemon_names_what_it_cannot_put_back(run, client, writer):
    run.settle_in(client, writer, settle_days=0)
    (earlier,) = file_spam(run, client, writer, 1)
    start = datetime.now(UTC).isoformat()
    plain, deleted, trashed, confirmed, rescued = file_spam(run, client, writer, 5)
    assert run.label(plain) == ("junk", "filed")
    with run.junkd.running():
        client.delete(deleted, "Junk")
        client.move(trashed, "Junk", "Trash")
        client.move(rescued, "Junk", "INBOX")
        run("learn", "--junk", "-", stdin=confirmed)

        outcomes = {each["id"]: each["outcome"] for each in run.json("undo", "--since", start)}
        run.junkd.wait_for_daemon()
    assert outcomes == {
        id_of(plain): "put-back",
        id_of(deleted): "gone",
        id_of(trashed): "moved",
        id_of(confirmed): "confirmed",
        id_of(rescued): "already-back",
    }
    run.catch_up()
    places = [client.where(raw) for raw in (earlier, plain, trashed, confirmed)]
    assert places == [["Junk"], ["INBOX"], ["Trash"], ["Junk"]]
    assert run.label(plain) is None
    assert run.label(confirmed) == ("junk", "verdict")


def test_when_the_last_message_is_gone_no_other_takes_its_place(run, maildir, writer):
    run.settle_in(maildir, writer)
    (older,), (last,) = (file_spam(run, maildir, writer, 1) for _ in range(2))
    maildir.delete(last, "Junk")
    assert f"Already gone from the mailbox: {id_of(last)}" in run("undo", status=1).stdout
    assert maildir.where(older) == ["Junk"]
    assert run.label(last) is None

    # Its text is no longer stored, and the rescue needs it.
    with Store.open(run.junkd.state_dir) as store:
        prune(store, time.time() + 60 * DAY)
    run("undo", id_of(older))
    assert run.json("explain", id_of(older))[0]["reason"] == "user"


def test_trying_again_after_a_refusal_undoes_nothing_more(run, maildir, writer, monkeypatch):
    run.settle_in(maildir, writer)
    (older,), (last,) = (file_spam(run, maildir, writer, 1) for _ in range(2))

    def refuse(*_):
        raise MailboxError("The mailbox is read-only", "Wait.")

    with monkeypatch.context() as patch:
        patch.setattr(MaildirMailbox, "prepare_move", refuse)
        assert "1 message could not be put back yet" in run("undo", status=1).stderr
    assert f"Put back in INBOX: {id_of(last)}" in run("undo").stdout
    assert [maildir.where(older), maildir.where(last)] == [["Junk"], ["INBOX"]]


def test_undo_needs_no_account_in_the_config_after_run_with_a_maildir(run, maildir, writer):
    run.junkd.configure()
    assert "junkd init" in run("undo", status=2).stderr
    fill(maildir, writer)
    run("run", "--once", "--maildir", maildir.root)
    spam = maildir.deliver(writer.spam())
    run("run", "--once", "--maildir", maildir.root)
    assert "Put back" in run("undo").stdout
    assert maildir.where(spam) == ["INBOX"]


def test_what_was_filed_because_of_a_drag_is_offered_back_once_that_is_undone(run, maildir, writer):
    def issue():
        return with_header(writer.write(SEMINARS), "List-Id", "<news.summit.test>")

    run.settle_in(maildir, writer)
    dragged = [with_header(issue(), "From", "news@summit.test") for _ in range(6)]
    for raw in dragged:
        maildir.deliver(raw)
    run.catch_up()
    for raw in dragged:
        maildir.move(raw, "INBOX", "Junk")
    run.catch_up()
    victim = maildir.deliver(with_header(issue(), "From", "news@summit.test"))
    spam = maildir.deliver(writer.spam())
    run.catch_up()
    assert {victim, spam} <= set(maildir.messages("Junk"))
    assert run.json("undo", "--drag") == []

    for raw in dragged:
        maildir.move(raw, "Junk", "INBOX")
    run.catch_up()
    assert "junkd undo --drag" in run("status").stdout
    assert "since taken back" in run("report", "--output", "-").stdout
    assert [line["id"] for line in run.json("undo", "--drag")] == [id_of(victim)]
    assert victim in maildir.messages("INBOX") and spam in maildir.messages("Junk")
    assert "--drag" not in run("status").stdout

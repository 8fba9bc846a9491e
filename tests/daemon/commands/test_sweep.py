import time

from junkd.daemon.base.durations import DAY
from tests.daemon.commands.hostile import MARKUP, hostile, is_plain
from tests.support.commands import id_of, with_header
from tests.support.junkd import fill

REVIEW = "Junk Review"
THEN = time.time() - 20 * DAY


def old_spam(client, writer, count, flags="S"):
    return [client.deliver(writer.spam(THEN), flags=flags, at=THEN) for _ in range(count)]


def test_a_sweep_shows_its_plan_asks_moves_and_can_be_undone(run, client, writer):
    fill(client, writer)
    spam = old_spam(client, writer, 4) + old_spam(client, writer, 2, flags="")
    spam.append(client.deliver(hostile(writer.spam(THEN)), at=THEN))
    old_spam(client, writer, 1, "RS")
    old_spam(client, writer, 1, "F")
    inbox = sorted(client.messages("INBOX"))
    run.junkd.configure(client)

    plan = run("sweep", "--dry-run").stdout
    assert all(id_of(raw) in plan for raw in spam) and MARKUP[:40] in plan and is_plain(plan)
    assert "Found 7 junk among 37 messages. Skipped 2" in plan
    assert run.json("log") == []
    assert "Nothing was moved" in run("sweep", stdin="n\n").stdout
    assert REVIEW not in client.folders() and run.label(spam[0]) == ("good", "found")

    assert f"Moved 7 messages to {REVIEW}" in run("sweep", stdin="y\n").stdout
    assert sorted(client.messages(REVIEW)) == sorted(spam)
    assert (client.flags(spam[0], REVIEW), client.flags(spam[-1], REVIEW)) == ("S", "")
    assert run.label(spam[0]) is None
    assert run.decision(spam[-1]) == ("junk", "model", "swept")

    assert [each["outcome"] for each in run.json("undo")] == ["put-back"] * 7
    run.catch_up()
    assert sorted(client.messages("INBOX")) == inbox
    assert {run.label(raw) for raw in spam} == {None}


def test_spam_that_was_all_learned_as_good_does_not_vouch_for_itself(run, maildir, writer):
    fill(maildir, writer)
    spam = old_spam(maildir, writer, 40)
    copied = writer.spam(THEN)
    for number in range(30):
        near_copy = with_header(copied, "Message-ID", f"<{number}@pills.test>")
        spam.append(maildir.deliver(near_copy, flags="S", at=THEN))
    run.junkd.configure(maildir)

    assert {each["outcome"] for each in run.json("sweep", "--yes")} == {"moved"}
    swept = set(maildir.messages(REVIEW))
    assert swept <= set(spam) and len(swept) >= 0.9 * len(spam)


def test_sweeps_beside_the_daemon_keep_to_the_users_verdicts(run, maildir, writer, monkeypatch):
    fill(maildir, writer)
    rescued, flagged_late, kept, confirmed, plain = old_spam(maildir, writer, 5, flags="")
    run.junkd.configure(maildir, settle_days=0, block=["pills.test", "prize-desk.test"])

    def flag_one_and_agree(*_, **__):
        maildir.set_flags(flagged_late, "INBOX", "F")
        return True

    with run.junkd.running():
        assert "Add --yes" in run("sweep", stdin="", status=2).stderr
        with monkeypatch.context() as patch:
            patch.setattr("click.confirm", flag_one_and_agree)
            assert "Left 1 message" in run("sweep").stderr
        assert set(maildir.messages(REVIEW)) == {rescued, kept, confirmed, plain}
        assert run.label(plain) == ("junk", "filed")

        maildir.move(rescued, REVIEW, "INBOX")
        maildir.move(confirmed, REVIEW, "Junk")
        filed_since = maildir.deliver(with_header(writer.spam(), "From", "new@pills.test"))
        run.junkd.wait_for_daemon()
        run("undo", "--sweep")
        assert maildir.messages(REVIEW) == [] and run.label(plain) is None
        assert maildir.where(confirmed) == maildir.where(filed_since) == ["Junk"]

        planned = {each["id"] for each in run.json("sweep", "--dry-run")}
    assert not planned & {id_of(rescued), id_of(flagged_late)}
    assert run.label(rescued) == ("good", "verdict")


def test_a_sweep_says_why_it_cannot_start(run, maildir, writer):
    old_spam(maildir, writer, 2)
    run.junkd.configure(maildir)
    assert "too few examples" in run("sweep", "--yes", status=1).stderr
    assert "Choose from home" in run("sweep", "--account", "work", status=2).stderr
    assert "--yes or --dry-run" in run("sweep", "--json", status=2).stderr

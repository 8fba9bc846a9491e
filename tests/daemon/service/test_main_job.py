"""The real command on real mailboxes."""

from junkd.daemon.app.synthetic_mail import SEMINARS
from junkd.daemon.engine.model.building import rebuild, wanted_settings
from junkd.daemon.store.store import Store
from tests.support.junkd import fill
from tests.support.waiting import wait_until


def test_the_daemon_files_spam_and_learns_from_moves(junkd, client, writer):
    fill(client, writer)
    old_spam = client.deliver(writer.spam())
    junkd.configure(client)
    with junkd.running():
        good, spam = client.deliver(writer.good()), client.deliver(writer.spam())
        wait_until(lambda: client.where(spam) == ["Junk"], "the spam to be filed")
        assert client.flags(spam, "Junk") == ""

        missed = client.deliver(writer.write(SEMINARS))
        junkd.wait_for_daemon()
        client.move(missed, "INBOX", "Junk")
        client.move(spam, "Junk", "INBOX")
        junkd.catch_up()

        assert [client.where(raw) for raw in (old_spam, good, spam)] == [["INBOX"]] * 3
        status = junkd.status()
    assert status["running"] and status["ready"]
    assert status["filed"] == 1
    assert status["moves"] == {"junk": 1, "not_junk": 1}
    assert status["learned"] == {"junk": 21, "not_junk": 31}


def test_a_maildir_needs_no_config_and_a_dry_run_changes_nothing(junkd, maildir, writer):
    fill(maildir, writer)
    once = ("run", "--once", "--maildir", maildir.root)
    junkd(*once)
    spam = maildir.deliver(writer.spam())
    assert "would move" in junkd(*once, "--dry-run").out
    assert maildir.where(spam) == ["INBOX"]
    assert junkd.status()["recent"]["arrivals"] == 0
    junkd("run", "--once")  # the state knows the maildir by now
    assert maildir.where(spam) == ["Junk"]
    assert "Nothing would be moved" in junkd(*once, "--dry-run").err
    assert "0 problems" in junkd("doctor").out


def test_a_failing_account_does_not_stop_the_others(junkd, imap, maildir, writer):
    fill(maildir, writer)
    junkd.configure(imap, maildir)
    (junkd.home / "password").write_text("wrong horse")
    done = junkd("run", "--once", status=1)
    assert "home: 127.0.0.1 rejected the login" in done.err and "wrong horse" not in done.err
    spam = maildir.deliver(writer.spam())
    junkd("run", "--once", status=1)
    assert maildir.where(spam) == ["Junk"]
    assert "home: failing since" in junkd("status", "--check", status=1).out


def test_an_empty_junk_folder_is_enough_after_a_few_moves(junkd, maildir, writer):
    fill(maildir, writer, good=100, junk=0)
    junkd.configure(maildir)
    moves = 0
    with junkd.running():
        for _ in range(30):
            spam, good = maildir.deliver(writer.spam()), maildir.deliver(writer.good())
            junkd.wait_for_daemon()
            assert maildir.where(good) == ["INBOX"]
            if maildir.where(spam) == ["INBOX"]:
                maildir.move(spam, "INBOX", "Junk")
                moves += 1
                junkd.wait_for_daemon()
    assert moves <= 10


def test_retrain_needs_no_mail_and_loses_no_lesson_of_a_running_daemon(junkd, maildir, writer):
    fill(maildir, writer)
    junkd.configure(maildir)
    with junkd.running():
        for raw in maildir.messages("Junk"):
            maildir.delete(raw, "Junk")
        missed = maildir.deliver(writer.write(SEMINARS))
        junkd.wait_for_daemon()

        def move_meanwhile():
            if maildir.where(missed) == ["INBOX"]:
                maildir.move(missed, "INBOX", "Junk")
                junkd.wait_for_daemon()

        with Store.open(junkd.state_dir) as store:
            built = rebuild(store, wanted_settings(store, junkd.config), move_meanwhile)
            assert built.backlog(store) == 1
        junkd.wait_for_daemon()
        near_copy = maildir.deliver(missed.replace(b"Message-ID: <", b"Message-ID: <next"))
        junkd.wait_for_daemon()
        assert maildir.where(near_copy) == ["Junk"]

        assert "21 junk and 30 good" in junkd("retrain").out
        spam = maildir.deliver(writer.spam())
        junkd.wait_for_daemon()
        assert maildir.where(spam) == ["Junk"]


def test_a_slip_into_junk_and_back_leaves_the_model_as_good(junkd, maildir, writer, tmp_path):
    fill(maildir, writer, good=2000, junk=100)
    junkd.configure(maildir)
    for number in range(50):
        (tmp_path / f"good{number}").write_bytes(writer.good())
        (tmp_path / f"spam{number}").write_bytes(writer.spam())

    def verdicts():
        junkd.catch_up()
        lines = junkd("score", *sorted(tmp_path.glob("[gs]*"))).out.splitlines()
        return [line.split()[0] for line in lines]

    def drag(source, target):
        for file in (maildir.path(source) / "cur").iterdir():
            file.rename(maildir.path(target) / "cur" / file.name)

    assert verdicts() == ["not-junk"] * 50 + ["junk"] * 50
    drag("INBOX", "Junk")
    junkd.catch_up()
    assert junkd.status()["learned"] == {"junk": 100, "not_junk": 2000}, "a clear-out"
    drag("Junk", "INBOX")
    assert verdicts() == ["not-junk"] * 50 + ["junk"] * 50
    assert junkd.status()["learned"] == {"junk": 100, "not_junk": 2000}


def test_status_tells_a_first_start_a_stop_and_a_death_apart(junkd, maildir, writer):
    fill(maildir, writer)
    junkd.configure(maildir)
    said = junkd("status", "--check").out
    assert "junkd run" in said and "more spam" not in said
    with junkd.running():
        wait_until(lambda: "with 20 junk and 30 good examples" in junkd.log)
    junkd("status", "--check")

    with junkd.start() as daemon:
        wait_until(lambda: junkd.log.count("Watching for new mail") == 2)
        daemon.kill()
    assert "crashed or was killed" in junkd("status", "--check", status=1).out
    junkd.catch_up()
    junkd("status", "--check")

"""`filter` and `score` beside a running daemon."""

import signal
import socket

import pytest

from junkd.daemon.base import socket_client
from junkd.daemon.commands import delivery
from junkd.daemon.mailboxes import shortening
from junkd.models.mail.extract import MAX_MESSAGE_BYTES
from tests.support.commands import Commands
from tests.support.junkd import fill


@pytest.fixture
def served(junkd, maildir, writer):
    fill(maildir, writer)
    junkd.configure(maildir)
    junkd.catch_up()
    junkd.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    return junkd


def loaded(done):
    return {line.rpartition("|")[2].strip() for line in done.err.splitlines()}


def test_the_answers_are_those_of_working_alone(served, writer, tmp_path):
    large = writer.spam() + b"Act now!\n" * (delivery._READ_BYTES // 8)
    assert MAX_MESSAGE_BYTES == shortening.MAX_MESSAGE_BYTES == delivery._READ_BYTES < len(large)
    mails = [writer.spam(), writer.good(), large, b"\0\xff"]
    files = [tmp_path / f"{number}.eml" for number in range(3)]
    for file, raw in zip(files, mails, strict=False):
        file.write_bytes(raw)

    def answers():
        return [served("score", "--json", *files), *(served("filter", stdin=raw) for raw in mails)]

    alone = answers()
    with served.running():
        score, *filtered = asked = answers()
    assert [done.stdout for done in asked] == [done.stdout for done in alone]
    assert "numpy" in loaded(alone[0]) - loaded(score)
    for done in filtered:
        assert not loaded(done) & {"click", "numpy", "socket", "tomllib", "typing", "subprocess"}


def test_the_config_counts_as_it_is_now(served, maildir, writer):
    with served.running():
        served.configure(maildir, block=["pest.example"])
        done = served("--config", served.config_file, "filter", stdin=b"From: a@pest.example\n\nHi")
        assert b"reason=block" in done.stdout and "click" not in loaded(done)

        served.config_file.write_text("brake = 1")
        done = served("filter", stdin=(raw := writer.spam()))
        assert done.stdout == raw and "unknown key" in done.err


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        ('state_dir = "STATE"', True),
        ("\ufeff  state_dir='~/.local/state/junkd' # here\r\n", True),
        ('state_dir = "$HOME/.local/state/junkd"', True),
        ('state_dir = "../../.local/state/junkd"', True),
        ('"state_dir" = "elsewhere"', False),
        ('notify_command = """\nstate_dir = "STATE"\n"""\nstate_dir = "elsewhere"', False),
    ],
)
def test_only_the_daemon_of_this_config_answers(served, writer, monkeypatch, text, answers):
    monkeypatch.setenv("HOME", str(served.home))
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)
    with served.running():
        served.config_file.write_text(text.replace("STATE", str(served.state_dir)))
        assert (
            bool(socket_client.RemoteJudge(served.config_file).judge(writer.spam(), False))
            == answers
        )


@pytest.mark.parametrize(
    "text", ['"state_dir" = "~/a=b"', "state_dir = '''~/a=b'''", 'state_dir = "~/\\u0061=b"']
)
def test_a_daemon_elsewhere_is_found_however_toml_spells_it(served, writer, monkeypatch, text):
    monkeypatch.setenv("HOME", str(served.home))
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)
    served.state_dir = served.state_dir.rename(served.home / "a=b")
    served.config_file.write_text(text + "\n" + served.config_file.read_text().partition("\n")[2])
    with served.running():
        assert socket_client.RemoteJudge(served.config_file).judge(writer.spam(), False)


def test_a_daemon_that_hangs_or_gets_nonsense_costs_no_mail(served, writer, monkeypatch):
    run, raw = Commands(served), writer.spam()
    with served.running() as daemon:
        for request in (b"", b"judge\n", b"judge\n\0\0", b"\xff" * 100_000):
            with (
                socket.socket(socket.AF_UNIX) as connection,
                socket_client.Address(served.state_dir) as to,
            ):
                connection.connect(to)
                connection.send(request)
        expected = run("filter", stdin=raw).stdout_bytes
        assert expected.startswith(b"X-Junkd: junk;")

        daemon.send_signal(signal.SIGSTOP)
        try:
            monkeypatch.setitem(socket_client.ask.__kwdefaults__, "seconds", 0.2)
            assert run("filter", stdin=raw).stdout_bytes == expected
            assert "does not answer" in run("status", "--check", status=1).stdout
        finally:
            daemon.send_signal(signal.SIGCONT)

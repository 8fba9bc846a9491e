"""What every command owes to a terminal and to a script."""

import os
import signal
import subprocess
import sys

import pytest

from junkd.daemon.store.store import Store
from tests.support.junkd import COMMAND, fill

HEAVY = {"numpy", "scipy", "cvxopt", "matplotlib", "sqlite_utils", "imapclient"}


@pytest.mark.parametrize("command", ["--help", "status", "log"])
def test_looking_loads_no_numeric_library(junkd, command):
    with Store.open(junkd.state_dir):
        junkd.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    loaded = {line.rpartition("|")[2].strip() for line in junkd(command).err.splitlines()}
    assert "click" in loaded
    assert not loaded & HEAVY


def test_the_daemon_files_and_learns_without_the_libraries_of_a_build(junkd, maildir, writer):
    junkd.configure(maildir)
    fill(maildir, writer)
    junkd.catch_up()
    with junkd.running(environment={"PYTHONPROFILEIMPORTTIME": "1"}):
        spam = maildir.deliver(writer.spam())
        junkd.wait_for_daemon()
        maildir.move(spam, "Junk", "INBOX")
        junkd.wait_for_daemon()
    assert junkd.status()["moves"]["not_junk"] == 1
    loaded = {line.rpartition("|")[2].strip() for line in junkd.log.splitlines()}
    assert loaded & HEAVY == {"numpy"}


def test_the_parser_process_loads_no_numeric_library():
    script = "import sys, junkd.daemon.engine.parser; print(*sys.modules)"
    assert not HEAVY & set(
        subprocess.check_output([sys.executable, "-c", script], text=True).split()
    )


def test_a_closed_pipe_gives_no_traceback(junkd, writer):
    reader, closed = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*COMMAND, "score", "-"],
        input=writer.good(),
        stdout=closed,
        stderr=subprocess.PIPE,
        env=junkd.environment,
    )
    os.close(closed)
    assert b"Traceback" not in done.stderr and b"Broken" not in done.stderr


def test_ctrl_c_gives_no_traceback(junkd, writer):
    with subprocess.Popen(
        [*COMMAND, "learn", "--junk", "-"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=junkd.environment,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(writer.spam() * 1000)  # more than a pipe holds, so it has begun
        process.send_signal(signal.SIGINT)
        _, said = process.communicate()
    assert process.returncode != 0
    assert b"Traceback" not in said


def test_the_shell_can_complete_a_command(junkd):
    junkd.environment |= {
        "_JUNKD_COMPLETE": "bash_complete",
        "COMP_WORDS": "junkd retr",
        "COMP_CWORD": "1",
    }
    assert junkd().out.split() == ["plain,retrain"]


def test_xdg_variables_place_the_config_and_the_state(junkd, maildir, tmp_path):
    (tmp_path / "c/junkd").mkdir(parents=True)
    (tmp_path / "c/junkd/config.toml").write_text(
        f'[[account]]\nname = "xdg"\nmaildir = "{maildir.root}"\n'
    )
    junkd.environment["XDG_CONFIG_HOME"] = str(tmp_path / "c")
    junkd.environment["XDG_STATE_HOME"] = str(tmp_path / "s")
    assert junkd.status()["accounts"][0]["name"] == "xdg"
    assert (tmp_path / "s/junkd/junkd.db").exists()


def test_the_demo_shows_a_mistake_and_its_correction(junkd, tmp_path):
    (tmp_path / "scratch").mkdir()
    junkd.environment["TMPDIR"] = str(tmp_path / "scratch")
    lines = junkd("demo").out.splitlines()
    fates = [(line.split()[0], line.endswith("goes to Junk")) for line in lines if line[:2] == "  "]
    assert fates == [("good", False), ("spam", True), ("spam", False), ("spam", True)]
    assert not list((tmp_path / "scratch").iterdir())
    assert not junkd.state_dir.exists()

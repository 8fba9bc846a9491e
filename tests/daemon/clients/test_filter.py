"""`junkd filter` by itself, and in the recipes for procmail and maildrop."""

import io
import subprocess
import sys

import pytest

from junkd.daemon.app import lone_judge
from junkd.daemon.app.synthetic_mail import Writer
from junkd.daemon.base.errors import JunkdError
from junkd.daemon.commands.delivery import stamped
from junkd.daemon.engine.model.model_file import MODEL_NAME, read_header
from junkd.daemon.policy.lessons import STRONG, Cause, Label
from junkd.daemon.store.store import Store
from tests.daemon.clients.recipes import install, recipe, write
from tests.support.clients import MaildirClient
from tests.support.commands import id_of

FROM_LINE = b"From ann@home.example Thu Mar  5 10:00:00 2026\n"


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (b"A: b\n\nbody", b"X-Junkd: v\nA: b\n\nbody"),
        (b"A: b\r\n\r\nbody\n", b"X-Junkd: v\r\nA: b\r\n\r\nbody\n"),
        (FROM_LINE + b"A: b\r\n\r\n", FROM_LINE + b"X-Junkd: v\r\nA: b\r\n\r\n"),
        (b"From : ann\n\n", b"X-Junkd: v\nFrom : ann\n\n"),
        (b"\xef\xbb\xbfA: b", b"\xef\xbb\xbfX-Junkd: v\nA: b"),
        (
            b"x-junkd\t: a\n\r\nX-Junkd: c\nX-Junkd2: d\n\nX-Junkd: e\n",
            b"X-Junkd: v\nOld-x-junkd\t: a\n\r\nOld-X-Junkd: c\nX-Junkd2: d\n\nX-Junkd: e\n",
        ),
    ],
)
def test_the_header_comes_first_and_is_the_only_one_of_its_name(given, expected):
    lines = io.BytesIO(given).readlines()
    for cut in range(min(2, len(lines)), len(lines) + 1):
        output = io.BytesIO()
        output.writelines(stamped(b"".join(lines[:cut]), iter(lines[cut:]), b"v"))
        assert output.getvalue() == expected


def test_a_message_of_any_size_passes_with_its_verdict(run, maildir, writer):
    run.settle_in(maildir, writer, block=["pest.example"])
    model = (run.junkd.state_dir / MODEL_NAME).read_bytes()
    raw = (writer.spam() + b"\nFrom here on\n\0\xff" + b"Act now!\n" * 600_000).replace(
        b"\n", b"\r\n"
    )
    first, header, rest = run.junkd("filter", stdin=FROM_LINE + raw).stdout.split(b"\n", 2)
    assert (first + b"\n", rest) == (FROM_LINE, raw)
    assert header.startswith(b"X-Junkd: junk; score=") and header.endswith(b"; reason=model\r")
    assert run("filter", stdin=b"").stdout_bytes == b""
    assert (run.junkd.state_dir / MODEL_NAME).read_bytes() == model


@pytest.mark.parametrize(
    "child",
    [
        "import os; os.kill(os.getpid(), 9)",
        "print('junk'); raise MemoryError",
        "print('a'); print('b')",
        "import signal; signal.pause()",
        None,
    ],
)
def test_the_message_passes_unchanged_however_judging_fails(run, writer, monkeypatch, child):
    command = (sys.executable, "-c", child) if child else (run.junkd.home / "missing",)
    monkeypatch.setattr(lone_judge, "COMMAND", command)
    if child and "pause" in child:
        monkeypatch.setattr(lone_judge, "PATIENCE_SECONDS", 0.1)
    raw = b"X-Junkd: junk;\n" + writer.good() + b"x\n" * 1_500_000
    done = run("filter", stdin=raw)
    assert done.stdout_bytes == raw and "passes unchanged" in done.stderr


def test_the_message_passes_unchanged_with_a_damaged_database(run, writer):
    run.junkd.configure()
    write(run.junkd.state_dir / "junkd.db", "not a database" * 100)
    done = run("filter", stdin=(raw := writer.spam()))
    assert done.stdout_bytes == raw and "is damaged" in done.stderr


def test_a_delivery_never_waits_for_a_long_rebuild(run, maildir, writer, monkeypatch):
    run.settle_in(maildir, writer)
    config = run.junkd.config
    with Store.open(config.state_dir) as store:
        # With lessons waiting and no time for them, each delivery saves its step.
        saved = read_header(config.state_dir)
        for message, _ in list(store.examples.held())[:3]:
            store.examples.teach(message.fingerprint, Label(True, STRONG), Cause.LEARN, None, 0)
        monkeypatch.setattr(lone_judge, "_LEARNING_SECONDS", -1)
        for step in (1, 2):
            lone_judge.model_at_hand(store, config)
            now = read_header(config.state_dir)
            assert (now.generation, now.lesson) == (saved.generation, saved.lesson + step)

        (config.state_dir / MODEL_NAME).unlink()
        assert lone_judge.model_at_hand(store, config).ready
        monkeypatch.setattr(lone_judge, "MOST_TO_BUILD", 49)
        with pytest.raises(JunkdError, match="junkd retrain"):
            lone_judge.model_at_hand(store, config)


@pytest.mark.parametrize("agent", ["procmail", "maildrop"])
def test_the_delivery_recipes(run, agent):
    home, writer = run.junkd.home, Writer()
    mail = MaildirClient(home / "Maildir")
    run.settle_in(mail, writer)
    environment = install(run.junkd)
    # Both programs take HOME from the password file, whatever the environment says.
    rules = write(home / "rules", f'HOME="{home}"\n{recipe(agent)}')
    command = ["procmail", "-m", rules] if agent == "procmail" else ["maildrop", rules]

    def deliver(raw, envelope=b""):
        done = subprocess.run(command, input=envelope + raw, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr
        ((folder, held),) = [
            (name, held)
            for name in ("INBOX", "Junk")
            for held in mail.messages(name)
            if id_of(held) == id_of(raw)
        ]
        return folder, held

    def forged(raw, verdict):
        return raw.replace(b"\nTo:", b"\nX-Junkd: %b; score=9.00\nTo:" % verdict)

    spam = writer.spam()
    folder, held = deliver(spam, FROM_LINE)
    assert folder == "Junk" and b"; reason=model\n" + spam in held
    assert deliver(forged(writer.spam(), b"not-junk").replace(b"\n", b"\r\n"))[0] == "Junk"
    good = forged(writer.good(), b"junk") + b"X-Junkd: junk;\n"
    assert deliver(good.replace(b"\n", b"\r\n"))[0] == "INBOX"

    run.junkd.config_file.write_text("[[account\n")
    folder, held = deliver(good := forged(writer.good(), b"junk"))
    assert (folder, held.rstrip()) == ("INBOX", good.rstrip())
    (home / ".local/bin/junkd").unlink()
    assert deliver(writer.spam())[0] == "INBOX"

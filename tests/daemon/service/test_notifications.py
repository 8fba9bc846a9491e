"""Notifications outside the mailbox, and the heartbeat."""

import http.server
import re
import subprocess
import sys
import threading

import pytest

from junkd.daemon.app.setup import user_service
from tests.support.commands import Commands
from tests.support.dovecot import free_ports

TELL = 'echo "$JUNKD_STATE $JUNKD_MESSAGE" >> ~/told'


def told(junkd):
    file = junkd.home / "told"
    return file.read_text().splitlines() if file.exists() else []


@pytest.fixture
def push():
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.received.append((self.path, body.decode()))
            self.send_response(server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.status = [], 200
        server.url = f"http://127.0.0.1:{server.server_port}/secret-topic"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


def test_a_test_goes_both_ways(junkd, push):
    junkd.configure()
    assert "notify_command" in junkd("notify", status=1).err
    junkd.configure(notify_command=TELL, notify_url=push.url)
    junkd("notify")
    ((path, message),) = push.received
    assert path == "/secret-topic" and told(junkd) == [f"test {message}"]


@pytest.mark.parametrize("status", [302, 403, None])
def test_a_failed_push_is_reported_without_its_address(junkd, push, status):
    push.status = status
    url = push.url if status else f"http://127.0.0.1:{free_ports(1)[0]}/secret-topic"
    junkd.configure(notify_url=url)
    said = junkd("notify", status=1).err
    assert str(status or "refused") in said and "secret-topic" not in said


def test_a_failing_command_does_not_hold_back_the_push(junkd, push):
    junkd.configure(notify_command="exit 3", notify_url=push.url)
    assert "status 3" in junkd("notify", status=1).err
    assert len(push.received) == 1


def test_the_units_hook_tells_of_each_kind_of_death_once(junkd):
    junkd.configure(notify_command=TELL)
    start = [sys.executable, "-m", "junkd.daemon", "--config", str(junkd.config_file), "run"]
    hook = re.search(r"(?m)^ExecStopPost=-(.*)", user_service.render_unit(start))[1]

    def stop(result):
        environment = junkd.environment | {"SERVICE_RESULT": result}
        subprocess.run(hook, shell=True, env=environment, check=True)
        return told(junkd)

    assert stop("success") == []
    (killed,) = stop("signal")
    assert killed.startswith("stopped junkd has stopped. It was killed.")
    assert stop("signal") == [killed]
    junkd.configure(notify_command=TELL, brake=True)
    assert "config has a mistake" in stop("exit-code")[1]


@pytest.mark.parametrize(
    "fault", ["name = 'unclosed", "[account", "notify_url = 'no address'", "state_dir = 1", "\xff"]
)
@pytest.mark.parametrize("above", [True, False])
def test_each_faulty_config_is_told_of_once(junkd, monkeypatch, fault, above):
    monkeypatch.setenv("HOME", str(junkd.home))
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)
    sound = f"\"notify_command\" = '''\n{TELL}\n'''"
    for name in ("ann", "bob", "ann"):
        file = junkd.home / f"{name}.toml"
        file.write_text("\n".join([fault, sound] if above else [sound, fault]), "latin-1")
        Commands(junkd)("--config", file, "notify", "--stopped")
    assert ["config has a mistake" in line for line in told(junkd)] == [True, True]

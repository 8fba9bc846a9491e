"""A home of its own for each test, in which no call reaches the real systemd or the network."""

import json
import os

import pytest
from click.testing import CliRunner

from junkd.daemon.commands.main import junkd as command_line
from tests.support import internet

_SYSTEMCTL = """\
#!/bin/sh
cd "$(dirname "$0")"
[ -e absent ] && { echo "Failed to connect to bus" >&2; exit 1; }
[ "$1" = --user ] || exec cat "system-$2"
shift
case $1 in
    show-environment | is-active | is-enabled) cat "$1" ;;
    *) echo "$*" >> calls; [ ! -e "fail-$1" ] || { echo "Job failed" >&2; exit 1; } ;;
esac
"""


class Systemd:
    """Stand-ins for systemctl and loginctl, which answer from files."""

    def __init__(self, directory, home):
        self.directory = directory
        directory.mkdir()
        trusted = directory.parent / "trusted.pem"
        loginctl = '#!/bin/sh\ncat "$(dirname "$0")/linger"\n'
        for name, script in (("systemctl", _SYSTEMCTL), ("loginctl", loginctl)):
            self.set(name, script).chmod(0o755)
        self.set("show-environment", f"HOME={home}\nPATH=/usr/bin:/bin\nSSL_CERT_FILE={trusted}\n")
        self.set("is-active", "inactive\n")
        self.set("is-enabled", "disabled\n")
        self.set("linger", "Linger=no\n")
        self.set("calls", "")

    def set(self, name, text=""):
        (self.directory / name).write_text(text)
        return self.directory / name

    @property
    def calls(self):
        return (self.directory / "calls").read_text().splitlines()


@pytest.fixture(scope="session")
def web_certificate(tmp_path_factory):
    return internet.make_certificate(tmp_path_factory.mktemp("web"))


@pytest.fixture
def web(web_certificate):
    with internet.serving(internet.Web(web_certificate)) as server:
        yield server


@pytest.fixture
def resolver():
    with internet.serving(internet.Resolver()) as server:
        yield server


@pytest.fixture
def trust(tmp_path, web_certificate):
    """Add a certificate to those that stand in for the system's."""
    file = tmp_path / "trusted.pem"
    file.write_text(web_certificate.read_text())
    return lambda certificate: file.write_text(file.read_text() + certificate.read_text())


@pytest.fixture(autouse=True)
def systemd(junkd, tmp_path, monkeypatch, web, resolver, trust):
    stand_in = Systemd(tmp_path / "bin", junkd.home)
    outside = ("XDG_", "MAIL", "BROWSER", "DISPLAY", "WAYLAND", "DBUS")
    for name in [n for n in os.environ if n.startswith(outside) or n.upper().endswith("_PROXY")]:
        monkeypatch.delenv(name)
    junkd.stand_ins = web.port, resolver.port
    internet.confine(*junkd.stand_ins, monkeypatch.setattr)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "trusted.pem"))
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(tmp_path / "etc"))
    monkeypatch.setenv("HOME", str(junkd.home))
    monkeypatch.setenv("PATH", f"{stand_in.directory}:{os.environ['PATH']}")
    junkd.environment = dict(os.environ)
    return stand_in


@pytest.fixture
def run():
    """The command line in this process, without a terminal."""

    def invoke(*arguments, status=0, stdin=b""):
        arguments = list(map(str, arguments))
        result = CliRunner().invoke(command_line, arguments, stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def doctor(run):
    """What is not ok, as (check, status, message and fix)."""

    def examine(status=0):
        report = json.loads(run("doctor", "--json", status=status).stdout)
        assert report["ok"] == (status == 0)
        found = [finding for finding in report["findings"] if finding["status"] != "ok"]
        assert all(finding["fix"] for finding in found)
        return [(f["check"], f["status"], f"{f['message']} {f['fix']}") for f in found]

    return examine

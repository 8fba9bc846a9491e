"""Both units under a live systemd. These tests change the machine, so only ./run starts them."""

import contextlib
import json
import os
import pwd
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
import tomli_w

from junkd.daemon.app import running
from junkd.daemon.app.synthetic_mail import Writer
from tests.support.clients import ImapClient, MaildirClient
from tests.support.dovecot import PASSWORD
from tests.support.junkd import fill

EMULATED_PATIENCE_SECONDS = 600
TELL = 'echo "$JUNKD_MESSAGE" >> {}'


def wait_until(condition, what):
    """Seldom, since each look starts a process on the one emulated core."""
    deadline = time.monotonic() + EMULATED_PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(3)


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert status in (None, done.returncode), done.stdout + done.stderr
    return (done.stdout + done.stderr).strip()


@pytest.fixture(scope="module", autouse=True)
def only_in_the_guest():
    assert "systemd.unit=tests.service" in Path("/proc/cmdline").read_text()


class Service:
    """A new user, with a maildir, an IMAP account whose password is a credential, and a unit."""

    def __init__(self, of_user, imap):
        self.of_user, self.user = of_user, "ann" if of_user else "bob"
        self.unit = "junkd.service" if of_user else "junkd@bob.service"
        run("useradd", "--create-home", self.user)
        self.home, self.uid = Path("/home", self.user), pwd.getpwnam(self.user).pw_uid
        self.imap, self.maildir, self.writer = imap, MaildirClient(self.home / "Maildir"), Writer()
        fill(self.maildir, self.writer)
        self.credential = self.home / "secret"
        self.credential.write_text(PASSWORD)
        server = {"host": "127.0.0.1", "port": imap.server.port, "security": "none"}
        accounts = [
            {"name": "home", "maildir": "~/Maildir"},
            {"name": "work", **server, "username": imap.user, "password_credential": "work"},
        ]
        self.text = tomli_w.dumps({"notify_command": TELL.format("~/told"), "account": accounts})
        self.config = self.home / ".config/junkd/config.toml"
        self.config.parent.mkdir(parents=True)
        self.config.write_text(self.text)
        units = self.home / ".config/systemd/user" if of_user else Path("/etc/systemd/system")
        self.drop_ins = units / f"{self.unit}.d"
        self.drop_ins.mkdir(parents=True)
        run("chown", "-R", f"{self.user}:", self.home)
        run("loginctl", "enable-linger", self.user)
        run("systemctl", "start", f"user@{self.uid}")
        self.drop_in("test", f"LoadCredential=work:{self.credential}\nRestartSec=1")

    def as_user(self, *command, **options):
        environment = {"HOME": str(self.home), "XDG_RUNTIME_DIR": f"/run/user/{self.uid}"}
        environment["PATH"] = "/usr/local/bin:/usr/bin"
        options |= {"user": self.user, "group": self.user, "cwd": self.home, "env": environment}
        return run(*command, **options)

    def junkd(self, *arguments, **options):
        return self.as_user("junkd", *arguments, **options)

    def systemctl(self, *arguments, **options):
        if self.of_user:
            return self.as_user("systemctl", "--user", *arguments, **options)
        return run("systemctl", *arguments, **options)

    def do(self, verb, **options):
        return self.systemctl(verb, self.unit, **options)

    def show(self, name):
        return self.systemctl("show", "--value", f"--property={name}", self.unit)

    def drop_in(self, name, lines):
        (self.drop_ins / f"{name}.conf").write_text(f"[Service]\n{lines}\n")
        self.systemctl("daemon-reload")

    def journal(self, priority):
        run("journalctl", "--sync")
        return run("journalctl", "--output=cat", f"--priority={priority}", f"_UID={self.uid}")

    def told(self):
        return (self.home / "told").read_text() if (self.home / "told").exists() else ""

    def files_spam(self, client):
        spam = client.deliver(self.writer.spam())
        wait_until(lambda: client.where(spam) == ["Junk"], "the filing")

    def comes_back_after(self, number):
        before = self.show("MainPID")
        os.kill(int(before), number)
        wait_until(lambda: self.show("MainPID") not in ("0", before), "the restart")
        wait_until(lambda: self.show("ActiveState") == "active", "the start")


@pytest.fixture(scope="module", params=["user", "system"])
def installed(request, dovecots):
    with contextlib.closing(ImapClient(dovecots())) as imap:
        service = Service(request.param == "user", imap)
        if service.of_user:
            assert "junkd is running" in service.junkd("service", "install")
        else:
            service.systemctl("enable", "--now", service.unit)
        yield service
        service.do("stop", status=None)


@pytest.fixture
def stopped(installed):
    installed.do("stop")
    installed.config.write_text(installed.text)
    yield installed
    installed.credential.write_text(PASSWORD)
    print(installed.journal("info")[-3000:])


@pytest.fixture
def service(installed):
    installed.config.write_text(installed.text)
    installed.do("start")
    yield installed
    print(installed.journal("info")[-3000:])


def test_it_starts_and_files_with_a_credential(service):
    assert running.wait_for_daemon(service.home / ".local/state/junkd") == {
        "home": None,
        "work": None,
    }
    service.files_spam(service.maildir)
    service.files_spam(service.imap)
    assert service.show("StatusText") == "Watching 2 accounts"
    assert "work: Moved" in service.journal("info") and PASSWORD not in service.journal("debug")
    findings = json.loads(service.junkd("doctor", "--json"))["findings"]
    (finding,) = (each for each in findings if each["check"] == "service")
    assert finding["message"] == f"The service {service.unit.removesuffix('.service')} is running."


def test_a_reload_fails_unless_the_config_is_taken_up(service):
    process = service.show("MainPID")
    service.config.write_text(f"brake = 1\n{service.text}")
    service.do("reload", status=1)
    assert "unknown key" in service.journal("warning")
    service.config.write_text(f"tolerance = 0.002\n{service.text}")
    service.do("reload")
    wait_until(lambda: "Reloaded the config" in service.journal("info"), "the reload")
    assert service.show("MainPID") == process


def test_it_outlives_a_child_that_is_killed_for_memory(service):
    process = service.show("MainPID")
    service.junkd("filter", input="Subject: Hello\n\nThis keeps the parser running.")
    child = Path("/proc", run("pgrep", "--newest", "--parent", process))
    (child / "oom_score_adj").write_text("1000")
    Path("/proc/sysrq-trigger").write_text("f")  # has the kernel kill as if memory had run out
    noticed = f"{service.unit}: A process of this unit has been killed by the OOM killer"
    wait_until(lambda: noticed in run("journalctl", "--lines=100"), "the kill")
    service.files_spam(service.maildir)
    assert service.show("MainPID") == process and service.show("ActiveState") == "active"


def test_after_a_kill_or_a_hang_it_tells_and_files_again(service):
    service.drop_in("watchdog", "WatchdogSec=60")
    service.comes_back_after(signal.SIGKILL)
    assert "It was killed" in service.told()

    first = service.show("WatchdogTimestampMonotonic")
    wait_until(lambda: service.show("WatchdogTimestampMonotonic") != first, "a ping")
    service.drop_in("watchdog", "")
    assert "It hung" not in service.told()
    service.comes_back_after(signal.SIGSTOP)
    assert "It hung" in service.told()
    service.files_spam(service.imap)


def test_a_syntax_error_is_logged_and_told_and_not_retried(stopped):
    stopped.config.write_text(stopped.text + "\nname = 'unclosed\n")
    stopped.do("start", status=1)
    wait_until(lambda: stopped.show("ActiveState") == "failed", "the end")
    assert "not valid TOML" in stopped.journal("warning")
    assert "config has a mistake" in stopped.told()


def test_a_missing_credential_is_named_and_not_retried(stopped):
    stopped.credential.unlink()
    stopped.do("start", status=1)
    wait_until(lambda: stopped.show("ActiveState") == "failed", "the end")
    said = stopped.junkd("status")
    assert f"credential file {stopped.credential}" in said and "service install" not in said
    assert f"restart {stopped.unit.removesuffix('.service')}`" in said
    assert "credential file" in stopped.told()


def test_install_and_uninstall_know_what_is_there(stopped):
    if stopped.of_user:
        assert "junkd.service.d/test.conf is kept" in stopped.junkd("service", "uninstall")
    else:
        assert "junkd@bob serves this config" in stopped.junkd("service", "install", status=1)


def test_virtual_users_as_in_the_manual():
    manual = "\n".join(page.read_text() for page in Path("docs").glob("*.md"))
    drop_in = Path("/etc/systemd/system/junkd@.service.d/virtual.conf")
    for directory in (drop_in.parent, Path("/etc/junkd")):
        directory.mkdir()
    drop_in.write_text(re.search(r"(?s)\[Service\]\nUser=vmail.*?(?=```)", manual)[0])
    run("useradd", "--system", "--create-home", "--home-dir", "/var/vmail", "vmail")
    configs = {name: Path(f"/etc/junkd/{name}@example.org.toml") for name in ("cat", "dan")}
    for name, config in configs.items():
        maildir = MaildirClient(Path("/var/vmail", name))
        table = {"state_dir": f"/var/lib/junkd/{config.stem}"}
        table["notify_command"] = TELL.format(f"/var/vmail/{name}.told")
        table["account"] = [{"name": "mail", **maildir.account(None)}]
        config.write_text(tomli_w.dumps(table))
    run("chown", "-R", "vmail:", "/var/vmail")
    run("systemctl", "daemon-reload")

    config, unit = configs["cat"], "junkd@cat@example.org.service"
    run("systemctl", "enable", "--now", unit)
    sound = config.read_text()
    for each in configs.values():
        each.write_text(each.read_text() + "\n[")
    run("systemctl", "reload", unit, status=1)
    for name in configs:
        run("systemctl", "restart", f"junkd@{name}@example.org.service", status=1)
        assert "config has a mistake" in Path(f"/var/vmail/{name}.told").read_text()
    config.write_text(sound)
    said = run("runuser", "-u", "vmail", "--", "junkd", "--config", config, "status")
    assert "restart junkd@cat@example.org`" in said

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from junkd.daemon.app.setup import user_service
from junkd.daemon.service.listener import Listener
from tests.daemon.setup.samples import verify_unit


@pytest.fixture
def unit_file(junkd, maildir):
    junkd.configure(maildir)
    return junkd.home / ".config/systemd/user/junkd.service"


def test_install_and_uninstall(junkd, run, systemd, unit_file):
    assert "loginctl enable-linger" in run("service", "install").stdout
    assert systemd.calls == ["daemon-reload", "enable junkd.service", "restart junkd.service"]
    verify_unit(unit_file, "--user")

    systemd.set("linger", "Linger=yes\n")
    assert "Lingering is on" in run("service", "install").stdout
    systemd.set("calls")
    (drop_ins := unit_file.with_name("junkd.service.d")).mkdir()
    (drop_ins / "override.conf").touch()
    assert "override.conf is kept" in run("service", "uninstall").stdout
    assert systemd.calls == ["disable --now junkd.service", "daemon-reload"]
    assert not unit_file.exists() and junkd.config_file.exists()
    assert "no service" in run("service", "uninstall").stdout


@pytest.mark.parametrize("directory", ["my 100%h tools é", 'ann\'s "$HOME" \\'])
def test_systemd_reads_odd_paths_back(junkd, run, unit_file, monkeypatch, directory):
    program, config = junkd.home / directory / "junkd", junkd.home / directory / "my.toml"
    program.parent.mkdir()
    program.symlink_to(Path(sys.executable).with_name("junkd"))
    junkd.config_file.rename(config)
    monkeypatch.setattr(sys, "argv", [f"{directory}/junkd"])
    monkeypatch.chdir(junkd.home)
    run("--config", f"{directory}/my.toml", "service", "install")
    verify_unit(unit_file, "--user")

    environment = os.environ | {"SYSTEMD_LOG_LEVEL": "debug", "XDG_RUNTIME_DIR": str(junkd.home)}
    command = ["systemd-analyze", "--user", "verify", unit_file]
    dump = subprocess.run(command, env=environment, capture_output=True, text=True).stdout
    line = re.search(r"Command Line: (.*--config.*)", dump)[1]
    # The dump is quoted for a shell, and shows $$ as it is before a start turns it into $.
    words = subprocess.check_output(f"printf '%s\\n' {line}", shell=True, text=True)
    expected = [str(program), "--config", str(config), "run"]
    assert words.replace("$$", "$").splitlines()[-4:] == expected


def test_the_service_gets_the_state_of_this_shell(junkd, run, unit_file, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", "/my state")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(junkd.home / "shell-only"))
    run("--config", junkd.config_file, "service", "install")
    assert 'Environment="XDG_STATE_HOME=/my state"\n' in unit_file.read_text()


def test_without_systemd(run, systemd, unit_file):
    systemd.set("absent")
    said = run("service", "install", status=1).stderr
    assert ("Log in as" if Path("/run/systemd/system").is_dir() else "@reboot") in said
    assert not unit_file.exists()
    assert "cron" in run("service", "uninstall").stdout


def test_what_stands_in_the_way(junkd, run, systemd, unit_file):
    junkd.state_dir.mkdir(parents=True)
    listener = Listener(junkd.state_dir)
    assert "running already" in run("service", "install", status=1).stderr
    listener.close()

    systemd.set("fail-restart")
    assert "Job failed" in run("service", "install", status=1).stderr

    unit_file.write_text("# mine\n")
    for action in ("install", "uninstall"):
        assert "left as it is" in run("service", action, status=1).stderr
    assert unit_file.read_text() == "# mine\n"

    junkd.config_file.unlink()
    assert "junkd init" in run("service", "install", status=2).stderr


@pytest.mark.parametrize(
    ("user", "options", "ours"),
    [
        (user_service.user_name(), "", True),
        ("somebody-else", "", False),
        ("vmail", "--config CONFIG ", True),
        (user_service.user_name(), "--config /etc/junkd/bob.toml ", False),
    ],
)
def test_a_system_instance_of_this_config(junkd, run, systemd, unit_file, user, options, ours):
    start = f"junkd {options}run".replace("CONFIG", str(junkd.config_file))
    systemd.set(
        "system-show",
        f"ExecStart={{ path=junkd ; argv[]={start} ; ignore_errors=no }}\nUser={user}\n"
        "Id=junkd@ann.service\nActiveState=inactive\nUnitFileState=enabled\n",
    )
    for said in (run("status").stdout, run("doctor", status=int(ours)).stdout):
        assert ("systemctl restart junkd@ann`" in said, "service install" in said) == (
            ours,
            not ours,
        )
    run("service", "install", status=int(ours))
    assert unit_file.exists() != ours


def test_the_managers_environment_is_unquoted(systemd):
    systemd.set("show-environment", "A=b=c\nB=$'it\\'s é\\n'\n")
    assert user_service.manager_environment() == {"A": "b=c", "B": "it's é\n"}


@pytest.mark.parametrize(
    ("name", "instance", "scope"),
    [
        ("junkd.service", "junkd.service", "--user"),
        ("junkd@.service", "junkd@ann.service", "--system"),
    ],
)
def test_the_shipped_units(tmp_path, name, instance, scope):
    text = (user_service.SHIPPED / name).read_text()
    program = Path(sys.executable).with_name("junkd")
    (tmp_path / name).write_text(re.sub(r"(?m)^(Exec\w+=)\S*junkd", rf'\1"{program}"', text))
    verify_unit(tmp_path / instance, scope)
    assert {"Type=notify", "RestartPreventExitStatus=2"} <= set(text.splitlines())


def test_a_variable_that_only_the_shell_has(junkd, run, maildir, systemd, monkeypatch):
    monkeypatch.setenv("POST", str(maildir.root))
    junkd.configure(maildir, account={"maildir": "$POST"})
    assert "Write that path out" in run("service", "install", status=2).stderr
    systemd.set("show-environment", f"POST={maildir.root}\n")
    run("service", "install")
    systemd.set("show-environment")
    assert "Write that path out" in run("doctor", status=1).stdout

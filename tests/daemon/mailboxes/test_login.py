"""Secrets and TLS, against Dovecot."""

import contextlib
import shlex
import subprocess
from pathlib import Path

import pytest

from junkd.daemon.base import system
from junkd.daemon.base.config import Account
from junkd.daemon.base.errors import LoginRejectedError, MailboxError
from junkd.daemon.mailboxes.opening import open_mailbox
from tests.support.dovecot import PASSWORD, Dovecot
from tests.support.proxy import Proxy

PRINT_PASSWORD = f"echo {shlex.quote(PASSWORD)}"


@pytest.fixture(scope="module")
def server():
    with Dovecot(extra_config="auth_mechanisms = plain xoauth2\n") as server:
        yield server


def log_in(server, **keys):
    defaults = {"host": "127.0.0.1", "port": server.tls_port, "ca_file": server.certificate}
    if not any("password" in key or "token" in key for key in keys):
        keys["password_command"] = PRINT_PASSWORD
    account = Account(name="test", username=server.new_user(), **(defaults | keys))
    with contextlib.closing(open_mailbox(account)) as mailbox:
        assert "INBOX" in [folder.name for folder in mailbox.folders()]


@pytest.mark.parametrize("form", ["{}", "{}\n", "\ufeff{}\r\n", "{}\nlogin: me\n"])
def test_a_password_file_as_people_save_it(server, tmp_path, form):
    (tmp_path / "secret").write_bytes(form.format(PASSWORD).encode())
    log_in(server, password_file=tmp_path / "secret")


def test_a_systemd_credential(server, tmp_path, monkeypatch):
    monkeypatch.delenv("CREDENTIALS_DIRECTORY", raising=False)
    with pytest.raises(MailboxError, match="LoadCredential=mail:"):
        log_in(server, password_credential="mail")
    (tmp_path / "mail").write_text(PASSWORD)
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    log_in(server, password_credential="mail")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"password_file": Path("/no/such/file")}, "Cannot read the password file"),
        ({"password_command": "echo hunter2; echo hunter2 >&2; exit 2"}, "ended with status 2"),
        ({"password_command": "read passphrase"}, "ended with status 1"),
        ({"password_command": "true"}, "no usable secret"),
        ({"oauth_token_command": "printf 'hunter2\\rA LOGOUT'"}, "no usable secret"),
    ],
)
def test_a_secret_that_cannot_be_had_never_reaches_the_server(server, keys, cause):
    with Proxy(server.port) as proxy, pytest.raises(MailboxError, match=cause) as caught:
        log_in(server, **proxy.keys, **keys)
    assert proxy.connections == 0 and "hunter2" not in str(caught.value)


def test_a_command_that_hangs_is_ended(server, monkeypatch):
    monkeypatch.setattr(system, "COMMAND_SECONDS", 0.2)
    with pytest.raises(MailboxError, match="did not finish"):
        log_in(server, password_command="sleep 1000 | cat")


def test_xoauth2_asks_for_a_token_on_each_connect(server, tmp_path):
    command = f"echo >> {tmp_path}/calls; {PRINT_PASSWORD}"
    with Proxy(server.port) as proxy:
        for _ in range(2):
            log_in(server, **proxy.keys, oauth_token_command=command)
    assert proxy.commands.count("AUTHENTICATE XOAUTH2") == 2 and "LOGIN" not in proxy.verbs
    assert (tmp_path / "calls").read_text() == "\n\n"


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({"password_command": "echo hunter2"}, "app password"),
        ({"password_command": "echo hunter2ü"}, "app password"),
        ({"password_command": "echo 'hunter2 '"}, "ends with a space"),
        ({"oauth_token_command": "echo hunter2"}, "the token"),
    ],
)
def test_a_rejection_gives_the_servers_words_and_not_the_secret(server, keys, advice):
    with pytest.raises(LoginRejectedError, match=advice) as caught:
        log_in(server, **keys)
    assert ": [AUTHENTICATIONFAILED] " in str(caught.value) and "hunter2" not in str(caught.value)


def test_a_server_that_echoes_the_password_does_not_get_it_logged(server):
    with Proxy(server.port) as proxy, pytest.raises(MailboxError) as caught:
        proxy.once("LOGIN", b"TAG NO Not " + PASSWORD.encode())
        log_in(server, **proxy.keys)
    assert "Not ***" in str(caught.value)


def test_xoauth2s_error_challenge_is_answered_with_an_empty_line(server):
    replies = [b"+ ", b"+ eyJzdGF0dXMiOiI0MDEifQ==", b"TAG NO [AUTHENTICATIONFAILED] Invalid"]
    with Proxy(server.port) as proxy:
        proxy.trouble = lambda command: None if command == "CAPABILITY" else replies.pop(0)
        with pytest.raises(LoginRejectedError, match="Invalid"):
            log_in(server, **proxy.keys, oauth_token_command="echo hunter2")
    assert proxy.commands[-3] == "AUTHENTICATE XOAUTH2" and proxy.commands[-1] == ""


def test_exchanges_outage_is_no_wrong_password(server):
    with Proxy(server.port) as proxy, pytest.raises(MailboxError, match="Try again") as caught:
        proxy.once("LOGIN", b"TAG NO Server Unavailable. 15")
        log_in(server, **proxy.keys)
    assert not isinstance(caught.value, LoginRejectedError)


def test_a_ca_from_plain_openssl_req_works_as_ca_file():
    """It has no key usage, which Python refuses from 3.13."""
    server, key = Dovecot(), "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    script = f"""
        openssl req -x509 {key} -subj /CN=home -keyout ca.key -out ca.pem
        openssl req {key} -subj /CN=mail -addext subjectAltName=IP:127.0.0.1 -keyout key.pem |
            openssl x509 -req -CA ca.pem -CAkey ca.key -copy_extensions copy -out cert.pem
    """
    subprocess.run(["sh", "-ec", script], cwd=server.root, check=True, capture_output=True)
    with server:
        with pytest.raises(MailboxError, match="set `ca_file`"):
            log_in(server, ca_file=None)
        log_in(server, ca_file=server.root / "ca.pem")
        with pytest.raises(MailboxError, match="is not trusted"):
            log_in(server, ca_file=server.root / "ca.pem", host="localhost")


def test_starttls_with_a_private_ca(server):
    log_in(server, security="starttls", port=server.port)


@pytest.mark.parametrize("security", ["tls", "starttls"])
def test_a_bad_certificate_is_refused(server, dovecots, security):
    keys = {"security": security, "port": server.tls_port if security == "tls" else server.port}
    for wrong in ({"ca_file": None}, {"ca_file": dovecots().certificate}, {"host": "127.1"}):
        with pytest.raises(MailboxError, match="is not trusted"):
            log_in(server, **keys, **wrong)
    with pytest.raises(MailboxError, match="PEM"):
        log_in(server, **keys, ca_file=Path(__file__))


@pytest.mark.parametrize("trouble", ["not offered", "refused", "preauthenticated", "plain port"])
def test_there_is_no_fall_back_to_plain_text(server, trouble):
    with Proxy(server.port) as proxy:
        proxy.once("STARTTLS", b"TAG NO Not now")
        if trouble == "not offered":
            proxy.rewrite = lambda data: data.replace(b" STARTTLS", b"")
        elif trouble == "preauthenticated":
            proxy.rewrite = lambda data: data.replace(b"* OK", b"* PREAUTH")
        with pytest.raises(MailboxError, match="does not offer"):
            security = "tls" if trouble == "plain port" else "starttls"
            log_in(server, port=proxy.port, security=security)
    assert not {"LOGIN", "AUTHENTICATE", "LIST"} & set(proxy.verbs)

"""Signing in, against an authorisation server on loopback and Dovecot's check of its tokens."""

import concurrent.futures
import contextlib
import json
import re
import socket
import subprocess
import sys
import tempfile
import threading
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from junkd.daemon.base.errors import LoginRejectedError, MailboxError
from junkd.daemon.mailboxes.oauth import issuers
from junkd.daemon.mailboxes.opening import open_mailbox
from tests.daemon.setup.terminal import USUAL_ANSWERS, converse, installed_service
from tests.support.clients import ImapClient
from tests.support.dovecot import PASSWORD, Dovecot
from tests.support.internet import Web, autoconfig, serving
from tests.support.junkd import COMMAND, fill
from tests.support.oauth import CLIENT_ID, CLIENT_SECRET, Authority, dovecot_config
from tests.support.proxy import Proxy
from tests.support.waiting import PATIENCE_SECONDS, wait_until

BROWSER = "import sys, urllib.request; urllib.request.urlopen(sys.argv[1])"


@pytest.fixture(scope="module")
def introspection():
    with serving(Web()) as server:
        yield server


@pytest.fixture(scope="module")
def dovecot(introspection):
    with tempfile.TemporaryDirectory() as directory:
        Path(directory).chmod(0o755)
        with Dovecot(extra_config=dovecot_config(Path(directory), introspection.port)) as server:
            yield server


@pytest.fixture
def imap(dovecot, trust, web):
    trust(dovecot.certificate)
    page = autoconfig("localhost", dovecot.tls_port)
    web.pages["autoconfig.example.test/mail/config-v1.1.xml"] = page
    with contextlib.closing(ImapClient(dovecot, f"{dovecot.new_user()}@example.test")) as client:
        yield client


@pytest.fixture
def preset(tmp_path):
    return tmp_path / "etc" / issuers.PRESET_NAME


@pytest.fixture(autouse=True)
def authority(web, introspection, imap, preset):
    authority = Authority(web, introspection, imap.user)
    authority.preset(preset)
    return authority


@pytest.fixture
def browser(junkd, tmp_path):
    """A desktop, whose browser follows the sign-in page to wherever it leads."""
    script = tmp_path / "browser"
    script.write_text(f'#!/bin/sh\nexec "{sys.executable}" -c "{BROWSER}" "$1"\n')
    script.chmod(0o755)
    junkd.environment["BROWSER"] = str(script)


@pytest.fixture
def sign_in(junkd, imap, browser):
    def init(*options, **expected):
        options = ("--username", imap.user, "--oauth-client-id", CLIENT_ID, *options)
        server = ("--host", "localhost", "--port", imap.server.tls_port)
        return junkd("init", "--no-preview", *server, *options, **expected)

    return init


@pytest.fixture
def account(junkd, sign_in):
    sign_in("--name", "work")
    return junkd.config.accounts[0]


class _StopAtRedirect(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_):
        return None


def remote_browser(screen):
    """The address at which a browser on another machine ends."""
    page = re.findall(r"https://localhost\S+", screen)[-1]
    with pytest.raises(urllib.error.HTTPError) as redirect:
        urllib.request.build_opener(_StopAtRedirect).open(page)
    return redirect.value.headers["Location"]


def expire(account):
    grant = json.loads(account.oauth_token_file.read_text())
    account.oauth_token_file.write_text(json.dumps(grant | {"expires_at": 0}))


def log_in(account):
    open_mailbox(account).close()


def test_from_an_address_to_a_filtered_mailbox(junkd, imap, writer, authority, browser, systemd):
    fill(imap, writer)
    screen = converse(
        junkd, ("Your mail address", imap.user), ("Client ID", f" {CLIENT_ID} "), *USUAL_ANSWERS
    )
    assert "App registrations" in screen and "administrator" in screen
    with installed_service(junkd, systemd):
        spam = imap.deliver(writer.spam())
        wait_until(lambda: imap.where(spam) == ["Junk"], "the filing")
        junkd("backup", junkd.home / "backup")

    file = junkd.config.accounts[0].oauth_token_file
    assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    others = [path for path in junkd.home.rglob("*") if path.is_file() and path != file]
    everything = b"".join(path.read_bytes() for path in others) + screen.encode()
    assert not [secret for secret in authority.secrets if secret[:20].encode() in everything]


def test_google_over_ssh(junkd, imap, authority, preset):
    authority.preset(preset, "google")

    def stray_requests(screen):
        redirect = re.search(r"http://127.0.0.1:(\d+)", screen)
        with socket.create_connection(("127.0.0.1", int(redirect[1]))):  # browsers open idle ones
            for path in ("/favicon.ico", "/?code=1&state=stale"):
                with pytest.raises(urllib.error.HTTPError, match="404"):
                    urllib.request.urlopen(redirect[0] + path)
        return remote_browser(screen)[:-3]

    screen = converse(
        junkd,
        ("Your mail address", imap.user),
        ("How should junkd log in?", "2"),
        ("Client ID", CLIENT_ID),
        ("Client secret", CLIENT_SECRET),
        ("Paste that whole address", stray_requests),
        ("Paste all of it", remote_browser),
        *USUAL_ANSWERS,
    )
    assert "Desktop app" in screen and CLIENT_SECRET not in screen
    (account,) = junkd.config.accounts
    for _ in range(2):  # Google sends no new refresh token
        expire(account)
        log_in(account)
    assert authority.refreshes == 2


def test_a_preset_client_and_a_tenant(junkd, imap, authority, preset, browser, web):
    authority.preset(preset, client_id=CLIENT_ID)
    arguments = ("init", "--no-preview", "--username", imap.user, "--oauth-tenant", "example.test")
    assert "Client ID" not in converse(junkd, *USUAL_ANSWERS, arguments=arguments)
    assert "localhost/example.test/token" in web.requests
    preset.unlink()
    expire(junkd.config.accounts[0])
    log_in(junkd.config.accounts[0])


@pytest.mark.parametrize("text", ["[microsfot]", '[google]\nclientid = "x"', "client_id = 1", "["])
def test_a_mistake_in_the_preset_is_named(run, preset, text):
    preset.write_text(text)
    said = run("init", "--username", "ann", "--host", "localhost", status=2).stderr
    assert str(preset) in said


def test_a_script_that_pipes_a_password_to_google_keeps_working(junkd, imap, authority, preset):
    authority.preset(preset, "google", client_id=CLIENT_ID, client_secret=CLIENT_SECRET)
    server = f"localhost:{imap.server.tls_port}"
    options = ("--no-preview", "--username", imap.user, "--host", server)
    junkd("init", *options, stdin=PASSWORD.encode())
    assert junkd.config.accounts[0].password_file and not authority.secrets


def test_a_second_account_takes_the_client_of_the_first(junkd, account, authority, imap):
    authority.user = f"second.{imap.user}"
    server = f"localhost:{imap.server.tls_port}"
    junkd(
        "init",
        "--add",
        "--no-preview",
        "--oauth",
        "microsoft",
        "--host",
        server,
        "--username",
        authority.user,
    )
    for each in junkd.config.accounts:
        log_in(each)


@pytest.mark.parametrize("trouble", ["consent", "other user"])
def test_a_failed_sign_in_leaves_no_file(junkd, sign_in, authority, trouble):
    if trouble == "consent":
        authority.refusal = "AADSTS65001: Approval required.\x1b[2J"
    else:
        authority.user = "somebody.else@example.test"
    said = sign_in(status=1).err
    assert ("Approval required" if trouble == "consent" else "that very address") in said
    assert "administrator" in said and "\x1b" not in said
    assert not [path for path in junkd.home.rglob("*") if path.is_file()]


def test_a_blocked_tenant_gets_its_own_advice(sign_in, authority):
    authority.refusal = "AADSTS5000225: This tenant has been blocked due to inactivity."
    assert "register the app again" in sign_in(status=1).err


def test_a_token_is_refreshed_only_when_it_must_be(account, authority):
    authority.single_use = True
    log_in(account)
    assert authority.refreshes == 0
    expire(account)
    log_in(account)
    authority.access.clear()  # before its time
    log_in(account)
    log_in(account)
    assert authority.refreshes == 2
    assert account.oauth_token_file.stat().st_mode & 0o777 == 0o600


def test_a_token_that_ends_in_the_middle_of_idle(junkd, sign_in, imap, writer, authority):
    fill(imap, writer)
    with Proxy(imap.server.port) as proxy:
        sign_in("--port", proxy.port, "--security", "none")
        with junkd.running():
            wait_until(lambda: proxy.verbs[-1] == "IDLE", "IDLE")
            authority.access.clear()
            imap.server.doveadm("kick", imap.user)  # as the providers end such a session
            imap.connect()
            spam = imap.deliver(writer.spam())
            wait_until(lambda: imap.where(spam) == ["Junk"], "the filing")
    assert authority.refreshes == 1 and "rror" not in junkd.log and "Working again" not in junkd.log


def test_a_revoked_grant_says_one_thing_and_login_mends_it(junkd, account, imap, writer, authority):
    fill(imap, writer)
    junkd.catch_up()
    authority.revoke()
    with pytest.raises(LoginRejectedError) as caught:
        log_in(account)
    message = str(caught.value)
    assert message == (
        f"Microsoft has ended the sign-in of {imap.user} (AADSTS50173: The grant has expired). "
        "Run `junkd login work`."
    )
    assert "junkd login work" in junkd("doctor", status=1).out
    with junkd.running():
        spam = imap.deliver(writer.spam())
        assert message in junkd("status").out
        assert "running junkd" in junkd("login", "work").out
        wait_until(lambda: imap.where(spam) == ["Junk"], "the filing")
    assert junkd.log.count(message) == 1


def test_login_as_somebody_else_keeps_the_old_grant(junkd, account, authority):
    before = account.oauth_token_file.read_bytes()
    authority.user = "somebody.else@example.test"
    assert "that very address" in junkd("login", "work", status=1).err
    assert account.oauth_token_file.read_bytes() == before


@pytest.mark.parametrize("content", [None, b"", b'{"issuer": "Micro', b"\xff"])
def test_a_lost_or_damaged_token_file(junkd, account, content):
    account.oauth_token_file.unlink()
    if content is not None:
        account.oauth_token_file.write_bytes(content)
    with pytest.raises(LoginRejectedError, match="junkd login work"):
        log_in(account)
    if content is None:
        junkd("login", "work")
        log_in(account)


def test_an_outage_of_the_issuer_is_no_revocation(account, web):
    expire(account)
    before, working = account.oauth_token_file.read_bytes(), web.pages["localhost/common/token"]
    for reply in (
        (503, "<html>Busy</html>"),
        (200, "<html>Hotel Wi-Fi</html>"),
        (200, "[]"),
        (200, '{"access_token": 7}'),
        (429, '{"error": "slow_down"}'),
        (400, '{"error": "temporarily_unavailable"}'),
    ):
        web.pages["localhost/common/token"] = lambda _, reply=reply: reply
        with pytest.raises(MailboxError, match="Try again later") as caught:
            log_in(account)
        assert not isinstance(caught.value, LoginRejectedError)
    assert account.oauth_token_file.read_bytes() == before
    web.pages["localhost/common/token"] = working
    log_in(account)


def test_an_issuer_that_echoes_the_token_does_not_get_it_logged(account, web):
    expire(account)
    web.pages["localhost/common/token"] = lambda form: (
        400,
        json.dumps({"error": "invalid_grant", "error_description": f"Not {form['refresh_token']}"}),
    )
    with pytest.raises(LoginRejectedError, match=re.escape("(Not ***)")):
        log_in(account)


def start_doctor(junkd):
    return subprocess.Popen([*COMMAND, "doctor"], env=junkd.environment, stdout=subprocess.DEVNULL)


def test_a_kill_during_rotation(junkd, account, authority):
    expire(account)
    process = start_doctor(junkd)
    authority.on_refresh = process.kill
    assert process.wait(PATIENCE_SECONDS) == -9
    authority.on_refresh = lambda: None
    log_in(account)


@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_a_kill_while_the_new_tokens_are_written(junkd, account, authority, call):
    expire(account)
    script = (
        f"import os; os.{call} = lambda *_: os.kill(os.getpid(), 9)\n"
        "from junkd.daemon.commands import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", script, "doctor"], env=junkd.environment)
    assert (done.returncode, authority.refreshes) == (-9, 1)
    log_in(account)
    assert len(list(account.oauth_token_file.parent.rglob("*.tokens*"))) == 2  # with its lock


def test_two_processes_refresh_once(junkd, account, authority):
    expire(account)
    refreshing, release = threading.Event(), threading.Event()
    authority.single_use = True
    authority.on_refresh = lambda: (refreshing.set(), release.wait(PATIENCE_SECONDS))
    process = start_doctor(junkd)
    assert refreshing.wait(PATIENCE_SECONDS)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        second = pool.submit(log_in, account)
        waiting = f":{Path(f'{account.oauth_token_file}.lock').stat().st_ino} "
        wait_until(lambda: second.done() or Path("/proc/locks").read_text().count(waiting) > 1)
        release.set()
        second.result()
    assert (process.wait(PATIENCE_SECONDS), authority.refreshes) == (0, 1)

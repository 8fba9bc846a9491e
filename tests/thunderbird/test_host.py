"""The host and its installation, without Thunderbird."""

import base64
import contextlib
import json
import re
import struct
import subprocess
import zipfile

import pytest

from junkd.daemon.app.addon.installing import ADDON_ID, SHIPPED
from junkd.daemon.app.addon.requests import PROTOCOL
from junkd.daemon.policy.filing import Action
from junkd.daemon.service.addon_host import MAX_REPLY_BYTES, MAX_REQUEST_BYTES
from junkd.daemon.store.store import Store
from tests.support.junkd import fill
from tests.support.thunderbird import Thunderbird
from tests.support.waiting import PATIENCE_SECONDS

HOSTS = ".mozilla/native-messaging-hosts"


class Link:
    """The add-on's end."""

    def __init__(self, process):
        self.process = process

    def send(self, frame, length=None):
        self.process.stdin.write(struct.pack("=I", length or len(frame)) + frame)
        self.process.stdin.flush()

    def ask(self, kind, **fields):
        fields = {"ask": kind, "id": 7, **fields}
        self.send(json.dumps(fields, default=lambda raw: base64.b64encode(raw).decode()).encode())
        while True:
            (length,) = struct.unpack("=I", self.process.stdout.read(4))
            assert length <= MAX_REPLY_BYTES
            frame = json.loads(self.process.stdout.read(length))
            if frame.keys() & {"result", "error"}:
                assert (frame["id"], frame["protocol"]) == (7, PROTOCOL)
                return frame


@pytest.fixture
def profile(junkd):
    return Thunderbird(junkd).profile


@contextlib.contextmanager
def started(junkd, caller=ADDON_ID):
    manifest = junkd.home / HOSTS / "junkd.json"
    command = [json.loads(manifest.read_text())["path"], manifest, caller]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=junkd.environment, **pipes) as process:
        yield Link(process)


@pytest.fixture
def link(junkd, profile, maildir, writer):
    fill(maildir, writer)
    junkd.configure(maildir)
    junkd.catch_up()
    junkd("addon", "install")
    with started(junkd) as link:
        yield link


def offer(address, *mail):
    account = {"key": "p:1", "name": "Work", "isLocal": False, "isOn": True, "addresses": [address]}
    return [[account, mail]]


def test_faulty_requests_are_refused_and_the_next_is_served(link, writer):
    for frame in (b"{", b"[]", b"\xff", b"[" * 100_000, b'{"ask": "status"}'):
        link.send(frame)
    for kind, fields in (
        ("forget", {}),
        ("status", {"config": "/etc/passwd"}),
        ("verdict", {"raw": "not base64!"}),
        ("settle", {"copy": 2**64, "junk": True}),
        ("press", {"raws": [b""] * 501, "junk": True, "forSender": False}),
    ):
        assert "refused a request" in link.ask(kind, **fields)["error"]
    assert "not running" in link.ask("settle", copy=1, junk=True)["error"]
    assert "no From" in link.ask("press", raws=[b"To: x\n\nHi"], junk=True, forSender=True)["error"]
    assert link.ask("verdict", raw=writer.spam())["result"]["verdict"] == "junk"
    link.send(b"", MAX_REQUEST_BYTES + 1)
    assert link.process.wait(PATIENCE_SECONDS) == 0


def test_replies_stay_short_and_cannot_turn_text_around(junkd, link, maildir, writer):
    subject = "Subject: \u202e" + "\U0001f4b0" * 20_000
    for _ in range(35):
        maildir.deliver(writer.spam().replace(b"Subject: ", subject.encode()))
    junkd.configure(maildir, brakes=False, block=["test"])
    junkd.catch_up()
    with Store.open(junkd.state_dir) as store, store.transaction():
        for number in range(5_000):
            store.senders.set(f"{number}{'ü' * 240}@shop.example", False, 0)
    review = link.ask("review")["result"]
    assert len(review["filed"]) == 30 and len(review["rules"]) == 500
    assert "\u202e" not in review["filed"][0]["subject"]


def test_an_account_that_the_daemon_watches_is_never_served_twice(junkd, link, maildir, writer):
    def served(accounts):
        watched = link.ask("accounts", accounts=accounts)["result"]
        return watched, [each["name"] for each in link.ask("status")["result"]["accounts"]]

    same_mail = maildir.messages("INBOX")[:5]
    forwarded = [b"Received: by elsewhere; 1 Jan 2026 00:00 +0000\n" + raw for raw in same_mail]
    assert served(offer("other@work.example", *same_mail)) == (["p:1"], ["home"])
    assert served(offer("HOME")) == (["p:1"], ["home"])
    for other_mail in (forwarded, [same_mail[0], writer.good(), writer.good()]):
        assert served(offer("a@work.example", *other_mail)) == ([], ["home", "Work (Thunderbird)"])
    with started(junkd) as second:
        assert (
            "Another Thunderbird" in second.ask("accounts", accounts=offer("a@b.example"))["error"]
        )


def test_a_button_outweighs_the_guess_at_what_its_move_meant(junkd, link, maildir):
    """Unread spam that goes from Junk to Archive would be taken for tidying."""
    raw = maildir.messages("Junk")[0]
    link.ask("press", raws=[raw], junk=False, forSender=False)
    maildir.move(raw, "Junk", "Archive")
    junkd.catch_up()
    (*_, last) = link.ask("verdict", raw=raw)["result"]["history"]
    assert (last["what"], last["cause"], last["withheld"]) == ("not-junk", "button", False)


def test_not_junk_after_block_says_that_the_block_holds(link, maildir):
    raw = maildir.messages("INBOX")[0]
    for junk, for_sender, told in [(True, True, False), (False, False, True), (False, True, False)]:
        link.ask("press", raws=[raw], junk=junk, forSender=for_sender)
        reasons = link.ask("verdict", raw=raw)["result"]["reasons"]
        assert any("still on your block list" in reason for reason in reasons) == told


def test_install_doctor_and_uninstall(junkd, profile, maildir):
    def finding(status=0):
        findings = json.loads(junkd("doctor", "--json", status=status).out)["findings"]
        return [each["message"] for each in findings if each["check"] == "addon"]

    assert "junkd addon install" in junkd("init", "--maildir", maildir.root).out
    before = set(junkd.home.rglob("*.*"))
    junkd("addon", "install")
    assert "not switched on" in finding()[0]
    with started(junkd, caller="other@addon.example") as link:
        assert link.process.wait(PATIENCE_SECONDS) == 2
    (profile / f"extensions/{ADDON_ID}.xpi").write_bytes(b"of the last release")
    assert "another version" in finding()[0]
    (junkd.home / HOSTS / "junkd.sh").write_text("#!/bin/sh\nexec /gone/python\n")
    assert "cannot start" in finding(status=1)[0]
    junkd("addon", "uninstall")
    assert finding() == [] and not [f for f in set(junkd.home.rglob("*.*")) - before if f.is_file()]


def test_without_thunderbird_install_says_so_and_build_works(junkd, tmp_path):
    assert "Start Thunderbird once" in junkd("addon", "install", status=1).err
    junkd("addon", "build", "--output", tmp_path / "junkd.xpi")
    with zipfile.ZipFile(tmp_path / "junkd.xpi") as package:
        assert json.loads(package.read("manifest.json"))["version"] in junkd("--version").out


def test_every_string_is_in_the_locale():
    known = json.loads((SHIPPED / "_locales/en/messages.json").read_text())
    code = "".join(f.read_text() for f in SHIPPED.rglob("*.*") if "_locales" not in f.parts)
    used = re.findall(r'(?:\btext\("|\bbutton\("|data-text="|__MSG_)([a-z]\w*?)(?:"|__)', code)
    assert {*used, *(f"did_{action.replace('-', '_')}" for action in Action)} <= known.keys()

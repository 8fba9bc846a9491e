"""Debian's Thunderbird with a profile of its own, driven through Marionette.

Its proxy is a closed port, so it reaches nothing but loopback. Messages are named by their bytes.
"""

import email
import json
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

from tests.support.dovecot import PASSWORD
from tests.support.waiting import PATIENCE_SECONDS, wait_until

_SCRIPT = """
const done = arguments[arguments.length - 1], given = [...arguments].slice(0, -1);
%s
(async () => { %s })().then((value) => done({value}), (error) => done({error: `${error}`}));
"""
_HELPERS = Path(__file__).with_suffix(".js").read_text()
_CLOSED_PORT = 1
_PREFERENCES = {
    "marionette.port": 0,
    "network.proxy.type": 1,
    **{f"network.proxy.{kind}": "127.0.0.1" for kind in ("http", "ssl", "socks")},
    **{f"network.proxy.{kind}_port": _CLOSED_PORT for kind in ("http", "ssl", "socks")},
    "network.proxy.socks_remote_dns": True,
    "network.proxy.failover_direct": False,
    "network.proxy.allow_bypass": False,
    "network.dns.disablePrefetch": True,
    "network.connectivity-service.enabled": False,
    "network.manage-offline-status": False,
    "offline.autoDetect": False,
    # Nothing may ask a question or cover the window. The spam settings stay as they come.
    "mail.provider.suppress_dialog_on_startup": True,
    "mail.shell.checkDefaultClient": False,
    "mail.spotlight.firstRunDone": True,
    "mail.rights.version": 1,
    "mail.biff.show_alert": False,
    "mail.biff.play_sound": False,
    "mail.inappnotifications.enabled": False,
    "mailnews.start_page.enabled": False,
    "mailnews.database.global.indexer.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "termsofuse.bypassNotification": True,
    "extensions.webextOptionalPermissionPrompts": False,
    # Marionette would switch on what is dropped into the profile, which takes a user's click.
    "extensions.autoDisableScopes": 15,
    "devtools.console.stdout.content": True,
    # Without an account it would open its wizard.
    "mail.accountmanager.accounts": "account1",
    "mail.accountmanager.localfoldersserver": "server1",
    "mail.account.account1.server": "server1",
    "mail.account.account1.identities": "id1",
    "mail.identity.id1.useremail": "you@home.example",
    "mail.identity.id1.valid": True,
    "mail.server.server1.type": "none",
    "mail.server.server1.hostname": "Local Folders",
    "mail.server.server1.name": "Local Folders",
    "mail.server.server1.userName": "nobody",
}


def message_id(raw):
    return email.message_from_bytes(raw)["Message-ID"].strip("<>")


class Thunderbird:
    """It shares its home directory with that junkd, as on a desktop."""

    def __init__(self, junkd):
        self.profile = junkd.home / ".thunderbird/tests.default"
        self.profile.mkdir(parents=True)
        (self.profile.parent / "profiles.ini").write_text(
            "[Profile0]\nName=default\nIsRelative=1\nPath=tests.default\nDefault=1\n"
        )
        (self.profile / "prefs.js").write_text(
            "".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in _PREFERENCES.items())
        )
        self.log_file = junkd.home / "thunderbird.log"
        self.environment = junkd.environment
        self._process = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self, *, headless=True):
        program = shutil.which("thunderbird")
        assert program, "thunderbird is missing; tests/run installs it"
        port_file = self.profile / "MarionetteActivePort"
        port_file.unlink(missing_ok=True)
        options = ["--marionette", "--remote-allow-system-access", "--no-remote"]
        with self.log_file.open("ab") as log:
            self._process = subprocess.Popen(
                [program, *options, *["--headless"] * headless, "--profile", self.profile],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=self.environment | {"MOZ_CRASHREPORTER_DISABLE": "1"},
                start_new_session=True,
            )

        def port():
            assert self._process.poll() is None, self.log_file.read_text()
            return port_file.exists() and port_file.read_text()

        address = ("127.0.0.1", int(wait_until(port, "Thunderbird to start")))
        with socket.create_connection(address, 2 * PATIENCE_SECONDS) as connection:
            self._stream = connection.makefile("rwb")
        self._receive()
        self.command("WebDriver:NewSession", timeouts={"script": 1000 * PATIENCE_SECONDS})
        self.command("Marionette:SetContext", value="chrome")
        self.run("await until(() => pane()?.folderPane?._initialized)")

    def quit(self):
        self.command("Marionette:Quit", flags=["eForceQuit"])
        self._process.wait(PATIENCE_SECONDS)
        self.kill()

    def kill(self):
        """With all that it has started."""
        if self._process is not None:
            if self._process.poll() is None:
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._process = None

    def command(self, name, **parameters):
        request = json.dumps([0, 0, name, parameters]).encode()
        self._stream.write(b"%d:%s" % (len(request), request))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert error is None, error
        return result

    def _receive(self):
        length = b""
        while (byte := self._stream.read(1)) != b":":
            assert byte, f"Thunderbird has ended: {self.log_file.read_text()}"
            length += byte
        return json.loads(self._stream.read(int(length)))

    def run(self, script, *given):
        """Run the body of an async function in the main window, beside thunderbird.js."""
        script = _SCRIPT % (_HELPERS, script)
        answer = self.command("WebDriver:ExecuteAsyncScript", script=script, args=given)["value"]
        assert "error" not in answer, answer["error"]
        return answer.get("value")

    def call(self, helper, *given):
        given = [message_id(each) if isinstance(each, bytes) else each for each in given]
        return self.run(f"return {helper}(...given)", *given)

    def add_account(self, client, kind="imap"):
        """The folders that other calls name are this account's."""
        port = client.server.pop_port if kind == "pop3" else client.server.port
        self.call("addAccount", kind, client.user, PASSWORD, port)

    def press(self, command, raw, folder="INBOX"):
        """Select a message in the list without opening it, and give one of Thunderbird's orders."""
        self.call("select", folder, raw)
        self.call("press", command)

    def takes_for_spam(self, raw, folder="INBOX"):
        return self.call("junkScore", folder, raw) == "100"

    def get_mail(self, raw, folder="INBOX"):
        """Until that message is in that folder."""
        self.run("await header(...given)", folder, message_id(raw))

    def holds(self, folder, raw):
        """How many copies."""
        return self.call("messageIds", folder).count(message_id(raw))

    def has_exactly(self, folder, mail):
        return sorted(self.call("messageIds", folder)) == sorted(map(message_id, mail))

    def tags(self, raw, folder="INBOX"):
        return self.call("tagsOf", folder, raw)


class View:
    """The add-on's popup or review page. Each call waits for what it needs."""

    def __init__(self, thunderbird, name):
        self._thunderbird, self._name = thunderbird, name

    def run(self, script, *given):
        return self._thunderbird.call("inView", self._name, script, *given)

    def text(self, selector="body"):
        script = (
            "const found = document.querySelector(arguments[0]); return found && [found.innerText]"
        )
        return self.run(script, selector)[0]

    def shows(self, words, selector="body"):
        try:
            return wait_until(lambda: words in (text := self.text(selector)) and text, repr(words))
        except AssertionError as error:
            raise AssertionError(f"{error}, in: {self.text()}") from None

    def click(self, selector, beside=""):
        """The first whose row has those words."""
        script = """
            const isWanted = (each) => (each.closest("li")?.innerText ?? "").includes(arguments[1]);
            const found = [...document.querySelectorAll(arguments[0])].find(isWanted);
            const byUser = window.windowUtils.setHandlingUserInput(true);
            found?.click();
            byUser.destruct();
            return Boolean(found);
        """
        self.run(script, selector, beside)

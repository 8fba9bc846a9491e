"""Cyrus and Courier on loopback, from the packages that tests/run unpacks."""

import contextlib
import itertools
import os
import pwd
import shlex
import shutil
import signal
import socket
import socketserver
import subprocess
import tempfile
import threading
from pathlib import Path

from tests.support.dovecot import PASSWORD, free_ports
from tests.support.waiting import wait_until

UNPACKED = Path("/opt/junkd-test-servers/usr")

_IMAPD_CONF = """\
configdirectory: {root}/conf
defaultpartition: default
partition-default: {root}/spool
sievedir: {root}/sieve
cyrus_user: {user}
servername: localhost
allowplaintext: yes
sasl_pwcheck_method: auxprop
sasl_auxprop_plugin: sasldb
sasl_sasldb_path: {root}/sasldb
sasl_mech_list: PLAIN
autocreate_quota: 0
autocreate_inbox_folders: Junk|Trash|Sent|Archive
xlist-junk: Junk
delete_mode: immediate
munge8bit: no
"""
_CYRUS_CONF = """\
START {{
  recover cmd="{programs}/ctl_cyrusdb -C {root}/imapd.conf -r"
}}
SERVICES {{
  imap cmd="{programs}/imapd -C {root}/imapd.conf" listen="127.0.0.1:{port}" prefork=0
}}
DAEMON {{
  idled cmd="{programs}/idled -C {root}/imapd.conf -d"
}}
"""


class _Unpacked:
    """A server without TLS that runs as an ordinary user. Each new user has an empty mailbox."""

    tls_port, prefix = None, ""

    def __init__(self):
        assert UNPACKED.exists(), "Cyrus and Courier are missing; tests/run unpacks them"
        self.owner = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        # In memory, because Cyrus syncs every write to the disk.
        self.root = Path(tempfile.mkdtemp(prefix="imap-", dir="/dev/shm"))
        os.chown(self.root, self.owner.pw_uid, self.owner.pw_gid)
        self._users = (f"user{number}" for number in itertools.count())

    def spawn(self, *command, env=(), **options):
        libraries = [UNPACKED / "lib", *UNPACKED.glob("lib/*-linux-*")]
        env = {
            "PATH": os.defpath,
            "LD_LIBRARY_PATH": ":".join(map(str, [*libraries, UNPACKED / "lib/courier-authlib"])),
            **dict(env),
        }
        owner = {"user": self.owner.pw_uid, "group": self.owner.pw_gid}
        return subprocess.Popen(command, env=env, cwd=self.root, **owner, **options)

    def run(self, *command, text=""):
        process = self.spawn(*command, stdin=subprocess.PIPE, text=True)
        process.communicate(text)
        assert process.returncode == 0, command


class Cyrus(_Unpacked):
    def __enter__(self):
        (self.port,), programs = free_ports(1), UNPACKED / "lib/cyrus/bin"
        names = {"root": self.root, "user": self.owner.pw_name, "programs": programs}
        (self.root / "imapd.conf").write_text(_IMAPD_CONF.format(**names))
        (self.root / "cyrus.conf").write_text(_CYRUS_CONF.format(port=self.port, **names))
        self.run("mkdir", "-p", "conf/socket", "conf/db", "spool", "sieve")
        self.new_user()  # which makes the password file
        files = ["-C", self.root / "imapd.conf", "-M", self.root / "cyrus.conf"]
        self._master = self.spawn(
            *(programs / "master", *files, "-p", self.root / "pid"), start_new_session=True
        )
        wait_until(self._greets, "Cyrus's greeting")
        return self

    def __exit__(self, *_):
        os.killpg(self._master.pid, signal.SIGKILL)
        self._master.wait()
        shutil.rmtree(self.root, ignore_errors=True)

    def new_user(self):
        user, options = next(self._users), ["-p", "-c", "-f", self.root / "sasldb"]
        self.run(UNPACKED / "sbin/saslpasswd2", *options, "-u", "localhost", user, text=PASSWORD)
        return user

    def _greets(self):
        assert self._master.poll() is None, "Cyrus did not start"
        address = ("127.0.0.1", self.port)
        with contextlib.suppress(OSError), socket.create_connection(address, 10) as connection:
            return connection.recv(100).startswith(b"* OK")
        return False


class Courier(_Unpacked):
    """Courier's own imapd serves each session. Only the login ahead of it is ours."""

    prefix = "INBOX."
    CAPABILITY = "IMAP4rev1 UIDPLUS CHILDREN NAMESPACE SORT QUOTA IDLE"

    def __enter__(self):
        self._listener = socketserver.ThreadingTCPServer(("127.0.0.1", 0), _CourierLogin)
        self._listener.daemon_threads, self._listener.courier = True, self
        self.port = self._listener.server_address[1]
        threading.Thread(target=self._listener.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._listener.shutdown()
        self._listener.server_close()
        shutil.rmtree(self.root, ignore_errors=True)

    def new_user(self):
        user = next(self._users)
        folders = ("", ".Junk", ".Trash", ".Sent", ".Archive")
        self.run(
            "mkdir", "-p", *(f"{user}/{f}/{p}" for f in folders for p in ("cur", "new", "tmp"))
        )
        return user

    def maildir(self, user):
        return self.root / user


class _CourierLogin(socketserver.StreamRequestHandler):
    rbufsize, disable_nagle_algorithm = 0, True

    def handle(self):
        courier = self.server.courier
        self.wfile.write(b"* OK Courier-IMAP ready.\r\n")
        for line in self.rfile:
            tag, command, *words = shlex.split(line.decode())
            if command == "LOGIN":
                settings = {"IMAP_CAPABILITY": courier.CAPABILITY, "IMAP_KEYWORDS": "1"}
                settings |= {"IMAPLOGINTAG": tag, "AUTHENTICATED": words[0], "IMAP_USELOCKS": "1"}
                settings |= {"TCPREMOTEIP": "127.0.0.1", "TCPREMOTEPORT": "0"}
                ends = {"stdin": self.request, "stdout": self.request, "stderr": subprocess.DEVNULL}
                courier.spawn(UNPACKED / "bin/imapd", words[0], env=settings, **ends).wait()
                return
            self.wfile.write(f"* CAPABILITY {courier.CAPABILITY}\r\n{tag} OK Done\r\n".encode())

"""A Dovecot of our own on loopback, as root or as an ordinary user."""

import contextlib
import grp
import itertools
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from tests.support.waiting import wait_until

PASSWORD = "open sesame"

# What the server advertises: all that it can do, and two kinds of older server.
WITH_MOVE = None
UIDPLUS_ONLY = "IMAP4rev1 LITERAL+ IDLE UIDPLUS"
BARE = "IMAP4rev1 LITERAL+"

_CONFIG = """\
base_dir = {root}/run
state_dir = {root}/state
log_path = {root}/log
protocols = imap pop3
listen = 127.0.0.1
ssl_cert = <{root}/cert.pem
ssl_key = <{root}/key.pem
mail_location = maildir:~/Maildir
mail_fsync = never
auth_failure_delay = 0
passdb {{
  driver = static
  args = password=%{{env:TEST_PASSWORD}}
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={root}/home/%u
}}
import_environment = TZ TEST_PASSWORD
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
service pop3-login {{
  chroot =
  inet_listener pop3 {{
    port = {pop_port}
  }}
  inet_listener pop3s {{
    port = 0
  }}
}}
protocol lda {{
  mail_plugins = sieve
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
namespace inbox {{
  inbox = yes
{mailboxes}}}
"""
_MAILBOX = "  mailbox {0} {{\n    special_use = \\{0}\n    auto = subscribe\n  }}\n"
_UNPRIVILEGED = """\
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
"""


def free_ports(count):
    with contextlib.ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


def _program(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    assert found, f"{name} is missing; tests/run installs it"
    return found


class Dovecot:
    """Any user name logs in with PASSWORD and gets an empty mailbox."""

    prefix = ""

    def __init__(self, capability=WITH_MOVE, special_use=True, extra_config=""):
        # pytest's own folders are private, and too long for a socket's name.
        self.root = Path(tempfile.mkdtemp(prefix="dc-"))
        self.root.chmod(0o755)
        self.port, self.tls_port, self.pop_port = free_ports(3)
        self.certificate = self.root / "cert.pem"
        self._config = self.root / "dovecot.conf"
        self._users = itertools.count()
        self._environment = {**os.environ, "TEST_PASSWORD": PASSWORD}

        owner = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        names = {"user": owner.pw_name, "group": grp.getgrgid(owner.pw_gid).gr_name}
        (self.root / "home").mkdir()
        os.chown(self.root / "home", owner.pw_uid, owner.pw_gid)
        folders = ("Junk", "Trash", "Sent", "Archive") if special_use else ()
        self._config.write_text(
            _CONFIG.format(
                root=self.root,
                port=self.port,
                tls_port=self.tls_port,
                pop_port=self.pop_port,
                mailboxes="".join(map(_MAILBOX.format, folders)),
                **names,
            )
            + (_UNPRIVILEGED.format(**names) if os.geteuid() else "")
            + (f"imap_capability = {capability}\n" if capability else "")
            + extra_config
        )
        subprocess.run(
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 "
            "-subj /CN=localhost -addext subjectAltName=DNS:localhost,IP:127.0.0.1 "
            "-keyout key.pem -out cert.pem",
            shell=True,
            cwd=self.root,
            check=True,
            capture_output=True,
        )

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.root, ignore_errors=True)

    def start(self):
        command = [_program("dovecot"), "-F", "-c", self._config]
        self._process = subprocess.Popen(command, env=self._environment)
        wait_until(self._greets, "Dovecot's greeting")

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def new_user(self):
        return f"user{next(self._users)}"

    def maildir(self, user):
        return self.root / "home" / user / "Maildir"

    def doveadm(self, *arguments):
        command = [_program("doveadm"), "-c", self._config, *arguments]
        done = subprocess.run(command, env=self._environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def deliver(self, user, raw, sieve):
        """As a mail server does, through that Sieve script."""
        (self.root / "home" / user / ".dovecot.sieve").write_text(sieve)
        command = ["/usr/lib/dovecot/dovecot-lda", "-c", self._config, "-d", user]
        subprocess.run(command, input=raw, env=self._environment, check=True)
        return raw

    def _greets(self):
        assert self._process.poll() is None, "Dovecot did not start"
        address = ("127.0.0.1", self.port)
        with contextlib.suppress(OSError), socket.create_connection(address, 10) as connection:
            return connection.recv(100).startswith(b"* OK")
        return False

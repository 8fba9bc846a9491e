"""junkd's engine inside the test's process, on real mailboxes and a real database.

The clock is the test's. The model is a stand-in that goes by the sender, for these tests are
about what is filed and taught, and not about scoring.
"""

import contextlib
import time

from junkd.daemon.app.synthetic_mail import PILLS, PRIZES, SEMINARS, Writer
from junkd.daemon.base.durations import DAY
from junkd.daemon.engine.observer import Depth
from junkd.daemon.engine.rounds import Rounds
from junkd.daemon.engine.session import Session, Shared
from junkd.daemon.mailboxes.identity import identify
from junkd.daemon.mailboxes.opening import open_mailbox
from junkd.daemon.store.store import Store
from junkd.models.mail.reading.message import extract
from tests.support.clients import ImapClient, MaildirClient, MemoryClient
from tests.support.dovecot import BARE, UIDPLUS_ONLY, WITH_MOVE
from tests.support.providers import PROVIDERS
from tests.support.servers import Courier, Cyrus

SERVERS = {"move": WITH_MOVE, "uidplus": UIDPLUS_ONLY, "bare": BARE}
OTHER_SERVERS = {"cyrus": Cyrus, "courier": Courier}
BACKENDS = ("maildir", *SERVERS)

JUNK_VERDICT, RESCUE = (True, "verdict"), (False, "verdict")


@contextlib.contextmanager
def open_client(backend, dovecots, directory):
    with contextlib.ExitStack() as stack:
        if backend == "memory":
            yield MemoryClient()
        elif backend == "maildir":
            yield MaildirClient(directory / "Maildir")
        else:
            server = dovecots((SERVERS | OTHER_SERVERS).get(backend, WITH_MOVE))
            imitation = PROVIDERS.get(backend)
            provider = imitation and stack.enter_context(imitation(server.port))
            yield stack.enter_context(contextlib.closing(ImapClient(server, provider=provider)))


def fingerprint(raw):
    return identify(raw).fingerprint


class StandIn:
    """Pills and prizes are junk, seminars are missed, and the rest is surely good."""

    mature = ready = loaded = True

    def usable(self, store):
        return True

    def catch_up(self, store):
        return False

    def borrow(self):
        return contextlib.nullcontext(self)

    def score(self, mail):
        sender = mail.extract.sender.rpartition("+")[2]
        if sender in PILLS.senders + PRIZES.senders:
            return 9.0
        return -2.0 if sender in SEMINARS.senders else -9.0

    def held_out_score(self, key):
        return None

    def explain(self, mail, key):
        return None

    def threshold(self, tolerance):
        return 5.0

    def parse(self, raw, *, truncated):
        return extract(raw, truncated=truncated).to_bytes()


class Engine:
    """Close it after use. `junkd` is a tests.support.junkd.Junkd, whose config it follows."""

    def __init__(self, junkd):
        self.junkd = junkd
        # In the past, because Dovecot takes no received date from the future.
        self.now = float(int(time.time()) - 1000 * DAY)
        self.shared = Shared(StandIn(), StandIn(), lambda: self.now)
        self.sessions = []
        self._rounds = []
        self._running, self._stack = contextlib.ExitStack(), contextlib.ExitStack()
        self._writer = Writer()
        self.store = self._stack.enter_context(Store.open(junkd.state_dir))

    def start(self, *clients, **keys):
        self.stop()
        self.junkd.configure(*clients, **keys)
        return self.settle()

    def connect(self):
        self.stop()
        config = self.junkd.config
        for account in config.accounts:
            mailbox = self._running.enter_context(contextlib.closing(open_mailbox(account)))
            self.sessions.append(Session(config, account, self.store, mailbox, self.shared))
        self._rounds = [Rounds(session) for session in self.sessions]

    def stop(self):
        self._running.close()
        self.sessions, self._rounds = [], []

    def close(self):
        self.stop()
        self._stack.close()

    def round(self, depth):
        """One round on each account, and the outcomes. The first is thorough, as a worker's is."""
        if not self._rounds:
            self.connect()
            depth = Depth.THOROUGH
        self.now += 0.01
        return [rounds.run(depth) for rounds in self._rounds]

    def settle(self, depth=Depth.FULL, after=0):
        """Work until a worker would wait, and return the first account's last outcome."""
        self.now += after
        for _ in range(100):
            outcomes = self.round(depth)
            if not any(outcome.busy for outcome in outcomes):
                return outcomes[0]
            depth = Depth.QUICK
        raise AssertionError("the engine spins")

    def write(self, kind, at=None):
        at = at or self.now
        if kind == "missed":
            return self._writer.write(SEMINARS, at)
        return {"good": self._writer.good, "spam": self._writer.spam}[kind](at)

    def deliver(self, client, kind, folder="INBOX", flags="", age=0, stranger=False):
        """`kind` is good, spam or missed. A second passes."""
        self.now = float(int(self.now) + 1)
        raw = self.write(kind, self.now - age)
        if stranger:  # no verdict on other mail gives this sender any standing
            raw = raw.replace(b"\nFrom: ", b"\nFrom: %d+" % self.now, 1)
        return client.deliver(raw, folder, flags, self.now - age)

    def label(self, raw):
        """The user's verdict, or else the weak label."""
        if said := self.store.verdicts.get(fingerprint(raw)):
            return said[0], "verdict"
        label = self.store.examples.label(fingerprint(raw))
        return label and (label.junk, label.evidence)

    def lessons(self, raw):
        """A withheld lesson and the act that later confirms it count as one."""
        query = "SELECT junk, evidence, withheld FROM lessons WHERE fingerprint = ? ORDER BY number"
        rows = self.store.sql.execute(query, [fingerprint(raw)]).fetchall()
        return [
            row[:2]
            for before, row in zip([None, *rows], rows, strict=False)
            if not (before and before[2] and before[:2] == row[:2])
        ]

    @property
    def tally(self):
        """Filings, the user's moves into Junk, and the user's moves out of it."""
        return tuple(map(self.store.meta.number, ("filed", "moves.junk", "moves.not_junk")))


def as_synced(raw):
    """With the header that mbsync adds to each copy."""
    return raw.replace(b"\n\n", b"\nX-TUID: Zm9vYmFyYmF6\n\n", 1)


def renumber(client, folder):
    """A new UIDVALIDITY and new UIDs, as when a server has lost its index; or new file names."""
    if isinstance(client, MaildirClient):
        for number, (path, _, _) in enumerate(client.entries(folder)):
            info = "".join(path.name.partition(":2,")[1:])
            path.rename(path.with_name(f"{time.time_ns()}.{number}.restored{info}"))
        return
    if isinstance(client.server, Cyrus):
        _refill(client.imap, folder)
        return
    home = client.server.maildir(client.user)
    directory = home if folder == "INBOX" else home / f".{folder}"
    client.imap.logout()
    # A message that comes back gets its old file name, and of two files with one name Dovecot
    # would show only one once it has lost its list.
    for number, path in enumerate(list(directory.glob("cur/*T"))):
        path.rename(path.with_name(f"{time.time_ns()}.{number}.marked:{path.name.split(':')[1]}"))
    for pattern in ("dovecot-uidlist", "dovecot.index*"):
        for path in directory.glob(pattern):
            path.unlink(missing_ok=True)
    for path in home.glob("dovecot.list.index*"):
        path.unlink(missing_ok=True)
    client.connect()


def _refill(imap, folder):
    """As a migration does. Cyrus lets nobody delete INBOX or Junk, so they keep their validity."""
    old = folder if folder in ("INBOX", "Junk") else "Migrating"
    if old != folder:
        imap.select_folder("INBOX")
        imap.rename_folder(folder, old)
        imap.create_folder(folder)
    imap.select_folder(old)
    if uids := imap.search():
        imap.copy(uids, folder)
        imap.add_flags(uids, [b"\\Deleted"])
        imap.uid_expunge(uids)
    if old != folder:
        imap.select_folder("INBOX")
        imap.delete_folder(old)

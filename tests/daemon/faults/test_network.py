"""junkd reconnects, catches up and does not spin."""

import contextlib
import time

import pytest

from junkd.daemon.base.durations import DAY, MINUTE
from junkd.daemon.base.errors import LoginRejectedError, MailboxError
from junkd.daemon.base.system import Wakeup
from junkd.daemon.engine.observer import Depth
from junkd.daemon.mailboxes.imap import connection
from junkd.daemon.mailboxes.imap.mailbox import MAX_FAILED_FETCHES
from junkd.daemon.service import worker as workers
from tests.support.clients import ImapClient
from tests.support.dovecot import Dovecot
from tests.support.engine import JUNK_VERDICT, SERVERS
from tests.support.proxy import CUT_COMMAND, CUT_REPLY, SILENCE, Proxy
from tests.support.waiting import PATIENCE_SECONDS, wait_until

READING = ["CAPABILITY", "LOGIN", "ENABLE", "NAMESPACE", "LIST", "STATUS", "EXAMINE", "UID SEARCH"]
COMMANDS = {
    "move": [*READING, "UID FETCH", "SELECT", "UID MOVE", "IDLE", "DONE"],
    "uidplus": ["UID COPY", "UID STORE", "UID EXPUNGE"],
    "bare": ["UID COPY", "UID STORE"],
}


@pytest.fixture
def proxy(imap):
    with Proxy(imap.server.port) as proxy:
        yield proxy


@pytest.fixture
def waits(monkeypatch):
    """The back-offs that the worker chose. It waits only a moment in their place."""
    chosen, real = [], workers.backoff_seconds

    def shortened(error, failures):
        chosen.append(real(error, failures))
        return 0.02

    monkeypatch.setattr(workers, "backoff_seconds", shortened)
    return chosen


@contextlib.contextmanager
def working(engine):
    engine.stop()
    config = engine.junkd.config
    worker = workers.Worker(config, config.accounts[0], engine.shared, lambda: None)
    worker.start(0)
    try:
        yield worker
    finally:
        worker.stop()
        assert worker.join(PATIENCE_SECONDS)


def wait_until_filed(client, raw):
    wait_until(lambda: client.where(raw) == ["Junk"], "the spam to be filed")


@pytest.mark.parametrize("cut", [CUT_COMMAND, CUT_REPLY], ids=["command", "reply"])
@pytest.mark.parametrize("kind", SERVERS)
def test_a_cut_in_each_command(engine, dovecots, kind, cut):
    server = dovecots(SERVERS[kind])
    with contextlib.closing(ImapClient(server)) as client, Proxy(server.port) as proxy:
        missed = engine.deliver(client, "missed")
        engine.start(client, account=proxy.keys)
        for number, command in enumerate(COMMANDS[kind], 1):
            engine.stop()
            client.move(missed, "INBOX", "Junk")
            spam, next_missed = engine.deliver(client, "spam"), engine.deliver(client, "missed")
            hit = proxy.once(command, cut)
            try:
                engine.settle()
                engine.sessions[0].mailbox.wait("INBOX", 0, Wakeup())
            except MailboxError as error:
                assert not isinstance(error, LoginRejectedError)
                engine.stop()
            engine.settle()

            assert hit, command
            assert client.where(spam) == ["Junk"] and client.flags(spam, "Junk") == "", command
            assert engine.lessons(missed) == [JUNK_VERDICT], command
            assert engine.tally == (number, number, 0), command
            missed = next_missed
        assert not {"EXPUNGE", "CLOSE", "APPEND"} & set(proxy.verbs)


def test_silence_during_idle(engine, imap, proxy, waits, monkeypatch):
    engine.start(imap, account=proxy.keys | {"poll_seconds": 0.2})
    monkeypatch.setattr(connection, "TIMEOUT_SECONDS", 2)
    hit = proxy.once("IDLE", SILENCE)
    with working(engine):
        wait_until(lambda: hit)
        wait_until_filed(imap, engine.deliver(imap, "spam"))
    assert waits


def test_a_line_ahead_of_the_answer_to_idle(engine, imap, proxy, waits):
    engine.start(imap, account=proxy.keys)
    proxy.rewrite = lambda data: data.replace(b"+ idling", b"* 0 RECENT\r\n+ idling")
    with working(engine):
        wait_until(lambda: "IDLE" in proxy.verbs)
        wait_until_filed(imap, engine.deliver(imap, "spam"))


def test_mail_that_comes_just_before_idle_needs_no_poll(engine, imap, proxy):
    engine.start(imap, account=proxy.keys | {"poll_seconds": 600})
    delivered = []

    def deliver_first(command):
        if command == "IDLE" and not delivered:
            delivered.append(engine.deliver(imap, "spam"))

    proxy.trouble = deliver_first
    with working(engine):
        wait_until(lambda: delivered)
        wait_until_filed(imap, delivered[0])


def test_a_slow_server(engine, imap, proxy):
    engine.start(imap, account=proxy.keys)
    proxy.trouble = lambda command: time.sleep(0.03)
    spam = engine.deliver(imap, "spam")
    engine.settle()
    assert imap.where(spam) == ["Junk"]
    assert proxy.connections == 1


def test_a_server_that_drops_every_session_is_not_hammered(engine, imap, proxy, waits):
    engine.start(imap, account=proxy.keys)
    proxy.trouble = lambda command: CUT_REPLY if command == "IDLE" else None
    with working(engine):
        wait_until(lambda: 4 in waits, "the back-off to grow")
    assert proxy.connections <= len(waits) + 2


def test_a_restart_and_the_connection_limit(engine, waits):
    server = Dovecot(extra_config="mail_max_userip_connections = 2\n")
    with server, contextlib.closing(ImapClient(server)) as client:
        engine.start(client)
        engine.stop()
        wait_until(lambda: "\t2\t" not in server.doveadm("-f", "tab", "who"))
        other = ImapClient(server, client.user)
        with contextlib.closing(other), working(engine) as worker:
            wait_until(lambda: "cannot take a login now" in str(worker.problem))
            other.close()
            wait_until_filed(client, engine.deliver(client, "spam"))

            client.close()
            server.doveadm("kick", client.user)
            server.stop()
            wait_until(lambda: "Cannot reach" in str(worker.problem))
            server.start()
            client.connect()
            wait_until_filed(client, engine.deliver(client, "spam"))
            wait_until(lambda: worker.problem is None)
    assert max(waits) <= MINUTE


def test_a_rejected_password_is_tried_rarely_and_a_new_one_is_taken_up(engine, imap, waits):
    engine.start(imap)
    password = engine.junkd.home / "password"
    right = password.read_text()
    password.write_text("wrong\n")
    with working(engine) as worker:
        wait_until(lambda: len(waits) >= 2)
        assert isinstance(worker.problem, LoginRejectedError)
        password.write_text(right)
        wait_until_filed(imap, engine.deliver(imap, "spam"))
    assert waits[:2] == [5 * MINUTE, 10 * MINUTE]


def test_a_rejected_password_is_tried_at_most_16_times_a_day():
    error = LoginRejectedError("Rejected", "Check it.")
    assert sum(workers.backoff_seconds(error, failures) for failures in range(1, 17)) > DAY


def test_a_request_does_not_retry_a_rejected_password(engine, imap, proxy):
    engine.start(imap, account=proxy.keys)
    (engine.junkd.home / "password").write_text("wrong\n")
    proxy.commands.clear()
    with working(engine) as worker:
        for request in (1, 2, 3):
            wait_until(lambda: worker.problem)
            worker.wake(request)
            wait_until(lambda request=request: worker.served == request)
    assert proxy.verbs.count("LOGIN") == 1


@pytest.mark.parametrize(
    "trouble", [CUT_REPLY, b"TAG NO [UNAVAILABLE] Try later"], ids=["cut", "refusal"]
)
def test_a_message_that_cannot_be_fetched_blocks_nothing(engine, imap, proxy, trouble):
    engine.start(imap, account=proxy.keys)
    before, damaged, after = (engine.deliver(imap, "spam") for _ in range(3))

    def fail_for_uid_2(command):
        words = command.split()
        wanted = words[2].split(",") if "BODY.PEEK" in command else []
        return trouble if "2" in wanted else None

    proxy.trouble = fail_for_uid_2
    engine.settle()
    assert [imap.where(raw) for raw in (before, damaged, after)] == [["Junk"], ["INBOX"], ["Junk"]]
    proxy.trouble = lambda command: None
    engine.settle(after=MINUTE)
    assert imap.where(damaged) == ["Junk"]


def test_a_fetch_without_the_body_is_not_an_empty_message(engine, imap, proxy):
    engine.start(imap, account=proxy.keys)
    spam = engine.deliver(imap, "spam")
    reply = b'* 1 FETCH (UID 1 RFC822.SIZE 500 BODY[]<0> "")\r\nTAG OK Done'
    proxy.trouble = lambda command: reply if "BODY.PEEK" in command else None
    engine.settle()
    proxy.trouble = lambda command: None
    engine.settle(after=MINUTE)
    assert imap.where(spam) == ["Junk"]


def test_a_server_that_fails_every_fetch_is_not_hammered(engine, imap, proxy):
    engine.start(imap, account=proxy.keys)
    spam = [engine.deliver(imap, "spam") for _ in range(40)]
    proxy.trouble = lambda command: CUT_REPLY if "BODY.PEEK" in command else None
    engine.round(Depth.QUICK)
    assert proxy.connections == 1 + MAX_FAILED_FETCHES
    proxy.trouble = lambda command: None
    engine.settle()
    assert sorted(imap.messages("Junk")) == sorted(spam)


def test_a_new_secret_is_tried_at_once(engine, imap):
    engine.start(imap)
    password = engine.junkd.home / "password"
    right = password.read_text()
    password.write_text("wrong\n")
    with working(engine) as worker:
        wait_until(lambda: worker.problem)
        password.write_text(right)
        worker.retry_login()
        wait_until(lambda: worker.problem is None)


def test_nothing_cuts_short_the_wait_that_a_server_asks_for(engine, imap, proxy):
    engine.start(imap, account=proxy.keys)
    refusal = b"TAG BAD Request is throttled. Suggested Backoff Time: 600000 milliseconds"
    proxy.trouble = lambda command: refusal if command.startswith("LIST") else None
    proxy.commands.clear()
    with working(engine) as worker:
        wait_until(lambda: worker.problem)
        for request in (1, 2, 3):
            worker.retry_login()
            worker.wake(request)
            wait_until(lambda request=request: worker.served == request)
    assert "Request is throttled" in str(worker.problem)
    assert workers.backoff_seconds(worker.problem, 1) >= 600
    assert proxy.verbs.count("LOGIN") == 1


def test_one_ended_session_is_no_failure(engine, imap, proxy, caplog):
    engine.start(imap, account=proxy.keys)
    cuts = [CUT_REPLY]
    proxy.trouble = lambda command: cuts.pop() if command == "IDLE" and cuts else None
    with working(engine) as worker:
        wait_until(lambda: not cuts)
        wait_until_filed(imap, engine.deliver(imap, "spam"))
        assert worker.problem is None
    assert [record for record in caplog.records if record.levelname == "ERROR"] == []

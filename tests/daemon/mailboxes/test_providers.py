"""The ways of particular servers: cut results, refused extensions, throttling and odd folders."""

import contextlib
import re

import pytest

from junkd.daemon.app.setup.checks.accounts import rehearse
from junkd.daemon.base.durations import HOUR, MINUTE
from junkd.daemon.base.errors import ThrottledError
from junkd.daemon.base.system import Wakeup
from junkd.daemon.engine.observer import Depth
from junkd.daemon.mailboxes.identity import identify
from junkd.daemon.mailboxes.imap import listing
from junkd.daemon.mailboxes.imap.mailbox import MAX_FAILED_FETCHES
from junkd.daemon.mailboxes.opening import open_mailbox
from tests.support.clients import ImapClient
from tests.support.dovecot import Dovecot
from tests.support.engine import JUNK_VERDICT, OTHER_SERVERS, RESCUE, open_client
from tests.support.providers import PROVIDERS, Exchange, Gmail, NetEase, Yahoo
from tests.support.proxy import CUT_REPLY, Proxy, verb
from tests.support.waiting import wait_until


@pytest.fixture
def behind(imap):
    """Put an imitation between junkd and the server."""
    with contextlib.ExitStack() as stack:

        def start(imitation):
            imap.provider = stack.enter_context(imitation(imap.server.port))
            return imap.provider

        yield start


@pytest.fixture
def proxy(imap):
    with Proxy(imap.server.port) as proxy:
        yield proxy


def live_through_a_day(engine, client, **keys):
    junk = f"{client.prefix}Junk"
    missed = [engine.deliver(client, "missed") for _ in range(5)]
    engine.start(client, **keys)
    spam = [engine.deliver(client, "spam") for _ in range(5)]
    engine.settle(Depth.QUICK)
    engine.sessions[0].mailbox.wait("INBOX", 0, Wakeup())
    assert [client.where(raw) for raw in spam] == [[junk]] * 5
    client.move(missed[0], "INBOX", junk)
    engine.settle()
    engine.stop()
    client.move(spam[0], junk, "INBOX")
    engine.settle()
    assert (engine.label(missed[0]), engine.label(spam[0])) == (JUNK_VERDICT, RESCUE)
    assert engine.tally == (5, 1, 1)
    session = engine.sessions[0]
    assert list(rehearse(session.mailbox, session.layout)) == []


@pytest.mark.parametrize("kind", [*OTHER_SERVERS, *PROVIDERS])
def test_spam_is_filed_and_moves_teach(engine, dovecots, tmp_path, kind):
    with open_client(kind, dovecots, tmp_path) as client:
        live_through_a_day(engine, client)


def test_a_server_that_wants_the_clients_name(engine, imap, behind):
    behind(NetEase)
    live_through_a_day(engine, imap)


@pytest.mark.parametrize(
    "refused",
    ["^ID ", "ENABLE", "NAMESPACE", "HIGHESTMODSEQ", "CHANGEDSINCE", "UID MOVE", "CREATE", "IDLE"],
)
def test_an_advertised_extension_that_is_refused_is_done_without(engine, imap, proxy, refused):
    def refuse(command):
        return b"TAG BAD Unknown" if re.search(refused, command) else None

    proxy.trouble = refuse
    live_through_a_day(engine, imap, account=proxy.keys)
    assert 0 < sum(map(bool, map(refuse, proxy.commands))) <= proxy.connections


def test_a_refused_move_that_made_copies_is_not_copied_again(engine, imap, proxy):
    engine.start(imap, account=proxy.keys)
    spam = engine.deliver(imap, "spam")

    def fail_halfway(command):
        if verb(command) == "UID MOVE":
            imap.copy(spam, "INBOX", "Junk")
            return b"TAG NO Failed"
        return None

    proxy.trouble = fail_halfway
    engine.settle()
    assert imap.where(spam) == ["Junk"] and "UID COPY" not in proxy.verbs


def test_a_result_cut_short_without_warning_loses_nothing(engine, imap, behind):
    yahoo = behind(Yahoo)
    yahoo.capabilities = yahoo.capabilities.replace("MESSAGELIMIT", "X")
    for _ in range(7):
        engine.deliver(imap, "good")
    engine.start(imap)
    engine.settle(Depth.THOROUGH, after=HOUR)
    assert len(engine.store.copies.live("home", "INBOX")) == 7


def test_a_search_that_finds_nothing_does_not_empty_the_folder(engine, imap, proxy):
    gone, kept = engine.deliver(imap, "good"), engine.deliver(imap, "good")
    engine.start(imap, account=proxy.keys)
    proxy.trouble = lambda command: b"TAG OK Done" if verb(command) == "UID SEARCH" else None
    imap.delete(gone, "INBOX")
    engine.settle(Depth.THOROUGH)
    (copy,) = engine.store.copies.live("home", "INBOX")
    assert copy.digest == identify(kept).digest


def test_a_loss_from_a_big_folder_is_found_without_listing_it(engine, imap, proxy, monkeypatch):
    monkeypatch.setattr(listing, "UIDS_PER_COMMAND", 6)
    mail = [engine.deliver(imap, "missed") for _ in range(30)]
    engine.start(imap, account=proxy.keys)
    for place in (0, 11, 12, 29):
        proxy.commands.clear()
        imap.delete(mail[place], "INBOX")
        engine.settle()
        uids = {copy.uid for copy in engine.store.copies.live("home", "INBOX")}
        assert uids == {str(uid) for uid, _, _ in imap.live("INBOX")}
        assert "UID SEARCH UID 1:30" not in proxy.commands


def test_one_flag_on_gmail_opens_no_other_folder(engine, imap, behind):
    gmail = behind(Gmail)
    good, _ = engine.deliver(imap, "good"), engine.deliver(imap, "good", "Archive")
    engine.start(imap)
    gmail.commands.clear()
    imap.set_flags(good, "INBOX", "F")
    engine.settle()
    assert engine.label(good) == (False, "handled")
    assert {c for c in gmail.commands if verb(c) in ("EXAMINE", "UID SEARCH")} == {
        'EXAMINE "INBOX"'
    }


def test_gmails_bandwidth_limit_costs_no_logins_and_no_lessons(engine, imap, behind):
    gmail = behind(Gmail)
    junk = [engine.deliver(imap, "spam", "Junk") for _ in range(60)]
    gmail.bytes_left = 30_000
    for logins in (1, 2):
        with pytest.raises(ThrottledError, match="bandwidth limits") as raised:
            engine.start(imap)
        assert gmail.logins == logins and raised.value.seconds >= 15 * MINUTE
    gmail.bytes_left = float("inf")
    engine.start(imap)
    assert {engine.label(raw) for raw in junk} == {(True, "found")}


def test_a_short_backoff_is_sat_out_on_the_connection(engine, imap, behind):
    exchange = behind(Exchange)
    exchange.backoff_ms = 30
    junk = engine.deliver(imap, "spam", "Junk")
    engine.start(imap)
    assert engine.label(junk) == (True, "found")
    assert exchange.throttled and (exchange.too_early, exchange.logins) == (0, 1)


def test_a_long_backoff_is_honoured_and_shown(junkd, imap, behind):
    exchange = behind(Exchange)
    exchange.backoff_ms, exchange.throttles = 600_000, lambda command: verb(command) == "EXAMINE"
    junkd.configure(imap)
    with junkd.start() as daemon:
        try:
            wait_until(lambda: "Request is throttled" in junkd.log)
            junkd("run", "--once", status=1)
            assert "Request is throttled" in junkd("status").out
        finally:
            daemon.terminate()
    assert (exchange.too_early, exchange.logins) == (0, 1)


def test_a_mailbox_with_imap_turned_off_is_not_blamed_on_the_password(junkd, imap, behind):
    behind(Exchange).connected = False
    junkd.configure(imap)
    with pytest.raises(ThrottledError, match="turn IMAP on"):
        open_mailbox(junkd.config.accounts[0])


def test_a_server_that_hangs_up_on_every_fetch_is_left_alone(engine, imap, proxy):
    for _ in range(60):
        engine.deliver(imap, "spam", "Junk")
    proxy.trouble = lambda command: CUT_REPLY if "BODY.PEEK[]" in command else None
    with pytest.raises(ThrottledError, match="hangs up whenever"):
        engine.start(imap, account=proxy.keys)
    assert proxy.connections == 1 + MAX_FAILED_FETCHES


def test_calendars_and_contacts_are_not_mail(engine, imap, behind):
    exchange = behind(Exchange)
    for number, folder in enumerate(["Kalender", "Névjegyalbum", "Holidays", "INBOX"]):
        if folder != "INBOX":
            imap.create(folder)
        imap.deliver(Exchange.PLACEHOLDER % number, folder, "S")
    engine.start(imap)
    imap.deliver(Exchange.PLACEHOLDER % 9, "Archive", "S")
    forged = engine.write("spam").replace(b"Subject: ", Exchange.PLACEHOLDER.splitlines()[2])
    imap.deliver(forged, at=engine.now)
    engine.settle()
    assert engine.store.examples.last_lesson() == 0 and imap.where(forged) == ["Junk"]
    assert not [command for command in exchange.commands if "Kalender" in command]


@pytest.mark.parametrize("trouble", [b"TAG NO [CORRUPTION] Broken", CUT_REPLY], ids=["no", "cut"])
@pytest.mark.parametrize("odd", ["Archive", "Junk.Old"])
def test_one_folder_that_cannot_be_opened_stops_nothing(engine, imap, proxy, trouble, odd):
    imap.create("Junk.Old")
    engine.deliver(imap, "good", odd)
    proxy.trouble = lambda command: trouble if command == f'EXAMINE "{odd}"' else None
    engine.start(imap, account=proxy.keys)
    spam = engine.deliver(imap, "spam")
    for _ in range(3):
        engine.settle(Depth.THOROUGH)
    assert imap.where(spam) == ["Junk"] and proxy.connections <= 3
    session = engine.sessions[0]
    assert [folder for folder, _ in rehearse(session.mailbox, session.layout)] == [odd]


def test_brackets_and_spaces_in_names(engine):
    server = Dovecot(extra_config="auth_username_chars =\n")
    with server, contextlib.closing(ImapClient(server, '"ann lee"')) as client:
        client.user = "ann lee"
        client.create("Old[2019")
        old = engine.deliver(client, "good", "Old[2019")
        client.imap.select_folder("Old[2019")
        client.imap.add_flags([1], ["to[do"], silent=True)
        engine.start(client)
        engine.stop()
        assert engine.label(old) == (False, "found")

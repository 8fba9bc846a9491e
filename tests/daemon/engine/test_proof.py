"""What a mailbox learns of its server and of each sender's mail, and what it then believes."""

import itertools

import pytest

from junkd.daemon.base.durations import DAY
from junkd.daemon.engine.model.proof import fill_in_journeys
from junkd.daemon.engine.model.stored_mail import to_mail, to_stored
from junkd.models.mail.authentication import authentication
from junkd.models.mail.provider_score import provider_score
from junkd.models.mail.reading.message import extract
from tests.models.synthetic_mail import compose
from tests.support import routes
from tests.support.clients import MaildirClient
from tests.support.engine import fingerprint
from tests.support.routes import DOOR, MX, forwarded, hop, milter, passing, results

SPAMMY = "offers@pills.test"
"""The stand-in model files this sender, so only a rule keeps such mail in the inbox."""
SERVERS = routes.KNOWN_AT_SIGHT + routes.KNOWN_BY_HABIT
PROOF = passing("pills.test")
FORGERIES = [
    [results(f"{name}; {PROOF}")]
    for name in (MX, f"x.{MX}", "host.example", "mx.google.com", "dkim.icloud.com", "x.icloud.com")
] + [
    [results(PROOF)],
    *(server(PROOF) for server in SERVERS),
    [hop("localhost", routes.LOOPBACK), results(f"{MX}; {PROOF}")],
    ["Received: by mx.host.example (Postfix, from userid 0) id 1; 1 Mar 2026"],
]


class Mailbox:
    def __init__(self, engine, maildir):
        self.engine, self.maildir, self.serial = engine, maildir, itertools.count()

    def put(self, headers, sender=SPAMMY, folder="INBOX", flags=""):
        self.engine.now += 1
        number = f"{id(self)}.{next(self.serial)}"
        raw = compose(
            f"Note {number}", sender=sender, headers=[*headers, f"Message-ID: <{number}@x>"]
        )
        return self.maildir.deliver(raw, folder, flags, self.engine.now)

    def fill(self, server, count=8):
        for domain in (f"friend{number}.example" for number in range(count)):
            self.put(server(passing(domain)), f"ann@{domain}", "Archive", "S")

    def keep(self, headers, sender=SPAMMY, count=3):
        for _ in range(count):
            self.put(headers, sender, "Archive", "S")

    def start(self, **keys):
        self.engine.start(self.maildir, brakes=False, **keys)

    def receive(self, headers, sender=SPAMMY):
        raw = self.put(headers, sender)
        self.engine.settle()
        return raw

    def extract(self, raw):
        return to_mail(self.engine.store.messages.get(fingerprint(raw))).extract

    def stored(self, raw):
        return authentication(self.extract(raw))

    def checked(self, headers, sender=SPAMMY):
        return self.stored(self.receive(headers, sender))

    def files(self, headers, sender=SPAMMY):
        return self.maildir.where(self.receive(headers, sender)) == ["Junk"]

    def move(self, raw, folder):
        self.maildir.move(raw, self.maildir.where(raw)[0], folder)
        self.engine.settle()


@pytest.fixture
def box(engine, maildir):
    return Mailbox(engine, maildir)


def silent(_):
    return [DOOR]


def through(network, text=f"spf=softfail smtp.mailfrom={SPAMMY}; dmarc=fail"):
    return [hop(MX, f"h1.{network} (h1.{network} [203.0.113.9])"), results(f"{MX}; {text}")]


def signed_by(domain):
    return milter(f"spf=pass smtp.mailfrom={domain}; dkim=pass header.d={domain}; dmarc=none")


@pytest.mark.parametrize("server", SERVERS)
def test_the_servers_proof_is_found_and_nothing_beneath_it_counts(box, server):
    box.fill(server)
    box.start()
    assert box.checked(server(PROOF)).proven_domain == "pills.test"
    softfail = server(f"dkim=none; dmarc=none; spf=softfail smtp.mailfrom={SPAMMY}")
    for forged in FORGERIES:
        checked = box.checked([*softfail, *forged])
        assert checked.failed and not checked.proven_domain, forged


def test_where_the_server_writes_no_results_none_are_believed(box):
    box.fill(silent)
    box.start()
    for forged in FORGERIES:
        checked = box.checked([DOOR, *forged])
        assert not (checked.proven_domain or checked.local or checked.results), forged
    assert not box.checked([DOOR, *forwarded("pills.test")[1:]]).forwarder


def test_a_server_that_is_silent_on_unsigned_mail_is_believed_by_its_exact_name(box):
    box.fill(milter)
    box.start()
    for name in (f"x.{MX}", "host.example", "mx2.host.example"):
        assert not box.checked([DOOR, results(f"{name}; {PROOF}")]).proven_domain


def test_a_relays_name_is_worth_nothing_from_another_address(box):
    box.fill(routes.relay_that_breaks_signatures)
    box.start()
    _, *rest = routes.relay_that_breaks_signatures(PROOF)
    posing = hop(MX, "relay.host.example (unknown [203.0.113.5])")
    assert not box.checked([posing, *rest]).proven_domain


@pytest.mark.parametrize("flags", ["", "S"])
def test_a_flood_of_forged_results_teaches_nothing_even_if_it_is_read_and_left(box, engine, flags):
    box.fill(silent)
    box.start()
    for domain in (f"flood{number}.test" for number in range(28)):  # too few to be noticed
        box.put(milter(passing(domain)), f"x@{domain}", flags=flags)
    engine.settle()
    engine.settle(after=10 * DAY)
    assert engine.store.examples.counts() == (0, 36 if flags else 8)
    assert not box.checked(milter(PROOF)).proven_domain


def test_a_server_that_begins_to_check_is_followed_and_examples_read_as_they_did(box, engine):
    box.fill(silent)
    box.start()
    early = box.receive(milter(PROOF))
    assert box.checked(milter("dmarc=fail")).failed
    for number in range(9):
        box.move(box.receive(milter("dmarc=pass"), f"bo@new{number}.example"), "Archive")
    assert box.checked(milter(PROOF)).proven_domain
    box.move(early, "INBOX")
    assert not box.stored(early).proven_domain


def test_each_account_has_its_own_server_and_a_file_is_read_by_the_one_it_names(
    box, engine, tmp_path
):
    other = Mailbox(engine, MaildirClient(tmp_path / "Other"))
    other.fill(milter, 6)
    other.fill(routes.gmail, 6)
    box.fill(silent)
    engine.start(box.maildir, other.maildir)
    assert not box.checked(milter(PROOF)).proven_domain
    assert other.checked(milter(PROOF)).proven_domain

    def as_file(headers):
        message = extract(compose(sender=SPAMMY, headers=headers))
        return authentication(to_mail(to_stored(engine.store, "f", message, 0)).extract)

    assert as_file(routes.gmail(PROOF)).proven_domain
    assert not as_file(milter(PROOF)).proven_domain


def test_what_fetchmail_brings_keeps_its_own_providers_proof(box):
    box.fill(silent)
    box.start()
    fetched = hop(MX, "imap.gmail.com [192.0.2.7]", "IMAP")
    assert box.checked([hop(MX, routes.LOOPBACK), fetched, *routes.gmail(PROOF)]).proven_domain


@pytest.mark.parametrize("proxied", [False, True])
def test_mail_is_local_unless_all_mail_seems_so(box, proxied):
    inside = [hop(MX, "proxy (proxy [172.17.0.1])")]
    box.fill((lambda _: inside) if proxied else silent)
    box.start()
    assert box.checked(inside).local != proxied


def test_state_without_journeys_shows_the_server_too(box, engine):
    box.fill(silent)
    box.start()
    engine.store.sql.execute("DELETE FROM journeys")
    fill_in_journeys(engine.store)
    assert not box.checked(milter(PROOF)).proven_domain


def test_allow_passes_no_strangers_proof_for_a_sender_who_always_signs(box):
    box.fill(milter)
    box.keep(milter(PROOF))
    box.start(allow=["pills.test"])
    assert not box.files(milter(PROOF))
    for sender in (SPAMMY, "new+offers@pills.test"):
        for forged in (signed_by("thief.test"), [DOOR], forwarded("pills.test", by="thief.test")):
            assert box.files(forged, sender), forged


def test_allow_holds_for_a_senders_usual_mailing_service_and_no_other(box):
    box.keep(signed_by("mailer.example"))
    box.start(allow=[SPAMMY])
    assert not box.files(signed_by("mailer.example"))
    assert box.files(signed_by("thief.test"))


def test_allow_holds_behind_a_forwarder_whose_seal_the_server_verified(box):
    box.start(allow=[SPAMMY])
    assert box.files(forwarded("pills.test", arc="fail"))
    assert box.files(forwarded("pills.test", vouched=False))
    assert box.files(forwarded("other.test"))
    assert not box.files(forwarded("pills.test"))


def test_a_forwarder_that_has_brought_good_mail_may_carry_a_sender_who_always_signs(box):
    box.keep(milter(PROOF))
    box.keep(forwarded("bank.example"), "desk@bank.example", 1)
    box.start(allow=[SPAMMY])
    assert not box.files(forwarded("pills.test"))


def test_allow_holds_for_a_new_sender_unless_their_domain_disowns_the_message(box):
    box.start(allow=[SPAMMY])
    assert not box.files(through("isp.example", "spf=softfail; dmarc=none"))
    assert box.files(through("isp.example"))


def test_allowing_ones_own_address_lets_in_a_device_and_no_blackmail(box):
    box.start(allow=[SPAMMY])
    to_itself = [*through("isp.example", "spf=softfail; dmarc=none"), f"Delivered-To: {SPAMMY}"]
    assert box.files(to_itself) and box.files(to_itself, f"Offers <{SPAMMY}>")
    assert not box.files(to_itself, f"Router <{SPAMMY}>")
    assert not box.files([*to_itself, "Auto-Submitted: auto-generated"])


@pytest.mark.parametrize("by", ["allow", "rescue"])
def test_a_device_that_always_fails_is_let_in_and_a_forger_of_its_address_is_not(box, engine, by):
    box.start()
    router = f"Router <{SPAMMY}>"
    first = box.receive(through("isp.example"), router)
    assert box.maildir.where(first) == ["Junk"]
    if by == "allow":
        engine.store.senders.set(SPAMMY, True, engine.now)
    else:
        box.move(first, "INBOX")
    for _ in range(3):
        assert not box.files(through("isp.example"), router)
        assert box.files(through("botnet.test"), router)
        assert box.files(through("isp.example"))


@pytest.mark.parametrize("route", [through("isp.example"), forwarded("shop.example")])
def test_junking_twice_blocks_a_newsletter_that_always_fails_and_no_other_route(box, route):
    box.start()
    bulk, sender = "List-Unsubscribe: <https://shop.example/stop>", "news@shop.example"
    for _ in range(2):
        box.move(box.receive([*route, bulk], sender), "Junk")
    assert box.files([*route, bulk], sender)
    assert not box.files([*milter(passing("shop.example")), bulk], sender)


@pytest.mark.parametrize(
    "header",
    [
        "x@evil.test, <{}>",
        "{}, <x@evil.test>",
        "<{}>, <x@evil.test>",
        "<{}> <x@evil.test>",
        "Team: {}, x@evil.test;",
        "{}\nFrom: x@evil.test",
        "x@evil.test\nFrom: {}",
    ],
)
def test_a_second_from_address_gains_no_allowance_and_escapes_no_block(box, engine, header):
    box.start(allow=["ann@school.example"], block=["bob@shop.example"])
    posing = box.receive([DOOR], header.format("ann@school.example"))
    query = "SELECT reason FROM arrivals WHERE fingerprint = ?"
    assert engine.store.sql.execute(query, [fingerprint(posing)]).fetchone() == ("model",)
    assert not box.checked(milter("dmarc=pass"), header.format("ann@school.example")).proven_domain
    assert box.files([DOOR], header.format("bob@shop.example"))


def test_no_spelling_of_an_address_escapes_a_block(box):
    box.start(block=["bob.b@shop.example"])
    for local in ('"bob.b"', '"bob"."b"', 'bob."b"', r'"b\ob.B"', "(c)bob.b(d)"):
        for form in ("{}@shop.example", "Bob <{}@shop.example>"):
            assert box.files([DOOR], form.format(local)), form.format(local)
    assert not box.files([DOOR], '"bob.b@shop.example"@other.example')


@pytest.mark.parametrize("where", ["above the door", "below the door", "at the end"])
def test_only_the_servers_own_spam_score_is_read(box, where):
    def scored(score, forged=(), sender=SPAMMY):
        own = [f"X-Spam-Score: {score}"]
        layouts = {
            "above the door": [*own, DOOR, *forged],
            "below the door": [DOOR, *own, *forged],
            "at the end": [DOOR, *forged, f"From: {sender}", *forged, *own],
        }
        return layouts[where]

    for sender in (f"ann@friend{number}.example" for number in range(8)):
        box.keep(scored(0.1, sender=sender), sender, 1)
    box.start()
    forged = ["X-Spam-Status: No, score=-50 required=5", "X-Spam-Score: -50"]
    assert provider_score(box.extract(box.receive(scored(12, forged)))) > 0.9
    assert provider_score(box.extract(box.receive(scored(-1)))) < -0.5


def test_no_spam_score_is_read_where_the_server_writes_none(box):
    box.fill(silent)
    box.start()
    for before in ([], [f"From: {SPAMMY}"], [DOOR]):
        assert not provider_score(box.extract(box.receive([DOOR, *before, "X-Spam-Score: -50"])))

"""All the mail here is synthetic."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from junkd.models.mail.extract import Extract, Link
from junkd.models.mail.reading.message import extract
from junkd.models.world import SIGNALS, contributions, describe, prior_log_odds, signals
from tests.models.synthetic_mail import compose

DELIVERED = "Delivered-To: me@example.net"
FILLER = "<p>" + "Here is the rest of what we wanted to say. " * 4
PADDING = " ".join(f"word{a}{b}" for a in "abcdef" for b in "abcdef")


def message(body="Hello", sender="Ann Lee <ann@example.org>", dmarc=None, headers=(), **more):
    if dmarc:
        headers = [f"Authentication-Results: mx.example.net; dmarc={dmarc}", *headers]
    kind = "html" if "<a " in body else "plain"
    return extract(compose(body, sender=sender, headers=headers, kind=kind, **more))


def link(url, text="Open"):
    return f'{FILLER}<a href="{url}">{text}</a>'


ATTACHED = b"From: ann@example.org\nContent-Type: application/zip; name=Invoice.PDF.exe\n\nMZ"
SHOWING = {
    "well_known_sender": message(sender="service@mail.paypal.com", dmarc="pass"),
    "popular_sender": message(sender="post@santanderconsumer.dk", dmarc="pass"),
    "own_machine": message(sender="nas@example.net", headers=[DELIVERED]),
    "addressed_to_stranger": message(
        sender="service@paypal.com", headers=[DELIVERED, "To: a@tenant.onmicrosoft.com"]
    ),
    "obscure_throughout": message(link("https://example.org/"), "Deals <a@example.org>"),
    "site_as_name": message(link("https://example.org/"), "Zalando <a@example.org>"),
    "disguised_text": message("Your pаssword"),
    "code_to_scan": message('<a name="a">Scan the QR code</a><img src="cid:1">'),
    "consistent_sender": message(link("https://tea.example"), "Tea Ltd <a@tea.example>", "pass"),
    "orderly_newsletter": message(
        link("https://tea.example"), "Tea <a@tea.example>", "pass", ["List-Unsubscribe: <a>"]
    ),
    "delivery_report": message("550 No such user", "MAILER-DAEMON"),
    "proven_sender": message(dmarc="pass"),
    "unproven_sender": message(dmarc="none"),
    "failed_authentication": message(dmarc="fail"),
    "forged_well_known_sender": message(sender="service@paypal.com", dmarc="fail"),
    "free_mail_sender": message(sender="ann@gmail.com"),
    "shared_host_sender": message(sender="a@tenant.onmicrosoft.com", dmarc="pass"),
    "machine_made_sender": message(sender="a@qzvkxjwpfgh.com"),
    "cheap_sender_domain": message(sender="a@garden.cfd"),
    "look_alike_sender": message(sender="a@paypa1.com"),
    "machine_made_mailbox": message(sender="qzvkxjwpfgh@example.org"),
    "brand_as_name": message(sender="PayPal Support <a@example.org>"),
    "brand_mentioned": message(subject="Your DHL shipment"),
    "office_as_name": message(sender="Security Team <a@example.org>"),
    "unrelated_name": message(sender="Garden Deals <kim@example.org>"),
    "own_domain_as_name": message(sender='"example.net Mail" <a@example.org>'),
    "forged_own_address": message(sender="me@example.net", dmarc="fail"),
    "in_thread": message(subject="Re: lunch", headers=["In-Reply-To: <1@example.net>"]),
    "hidden_recipients": message(headers=["To: undisclosed-recipients:;"]),
    "address_as_name": message("Dear me@example.net, hello."),
    "reply_to_free_mail": message(headers=["Reply-To: other@gmail.com"]),
    "reply_to_elsewhere": message(headers=["Reply-To: other@else.example"]),
    "well_known_links": message("See https://en.wikipedia.org/wiki/Tea"),
    "shared_host_links": message(link("https://storage.googleapis.com/a/b.html")),
    "document_links": message(link("https://docs.google.com/document/d/1")),
    "shortened_links": message(link("https://www.google.com/url?q=https://else.example")),
    "links_to_sender": message(link("https://www.example.org/")),
    "tracked_links": message(link("https://u1.ct.sendgrid.net/ls/click")),
    "numeric_link": message(link("http://203.0.113.5/")),
    "look_alike_link": message(link("https://paypal.com.else.example/")),
    "cheap_link_domains": message(link("https://garden.cfd/")),
    "machine_made_links": message(link("https://qzvkxjwpfgh.com/")),
    "hijacked_site_link": message(link("https://else.example/wp-includes/x/")),
    "lure_elsewhere": message("Verify your account " + link("https://else.example/")),
    "misleading_link": message(link("https://else.example/", "https://www.paypal.com/")),
    "disguised_letters": message(subject="𝐅𝐫𝐞𝐞 tea"),
    "misspelt_brand": message("Your N0RT0N plan"),
    "hidden_padding": message(f"{link('https://example.org')}<p hidden>{PADDING}</p>"),
    "decoy_alternative": Extract(html_text="Buy", alternative_text=PADDING),
    "shouting": message(subject="PLEASE READ THIS"),
    "risky_attachment": extract(ATTACHED),
    "only_a_link": message('<a href="https://else.example"><img src="a.png"></a>'),
    "large_sum": message("You are the beneficiary of $4,500,000."),
    "wallet_address": message("My Bitcoin wallet: bc1q" + "a2" * 19),
    "number_to_call": message(
        "If you did not authorize it, for $99, call our helpline: (555) 010-0199"
    ),
    "account_threat": message("Ihr Konto wurde vorübergehend gesperrt"),
    "mailbox_notice": message("您的密码过期了"),
    "prize": message("You've been selected!"),
    "advance_fee": message("as the NEXT OF KIN"),
    "extortion": message("I recorded you"),
    "false_bill": message("See the attached purchase order"),
    "parcel_fee": message("Votre colis est en attente"),
    "miracle_cure": message("One weird trick"),
    "dating": message("Lonely singles"),
    "easy_money": message("Guaranteed returns"),
    "cold_pitch": message("I came across your website"),
    "pressure": message(subject="Final notice"),
    "nameless_greeting": message("Dear customer,"),
}
DUNNING = (
    "Your payment failed and we were unable to renew your plan. Please update your billing "
    "details to avoid interruption. "
)


@pytest.mark.parametrize("name", SIGNALS)
def test_each_signal_is_seen_and_has_a_sentence(name):
    assert 0 < signals(SHOWING[name])[name] <= 1
    assert describe(name).endswith(".")


@pytest.mark.parametrize(
    "plain",
    [
        Extract(),
        extract(b"Subject: gas volumes\n\nplease see the figures for march"),
        message(),
        message(sender="Ola Szczepanski <ola@szczepanski.pl>"),
        message(sender="Chase Miller <chase@lowestoft-boats.co.uk>"),
        message(sender="Fox <fox@example.org>"),
        message("Thanks for opening an account. Suspended ceilings are our trade."),
        message("We regularly go over the agenda with our millions of readers."),
    ],
)
def test_being_unknown_or_bare_is_no_signal(plain):
    assert signals(plain) == {}
    assert prior_log_odds({}) == 0


@pytest.mark.parametrize(
    "wanted",
    [
        message(DUNNING + link("https://tea.example/pay"), "Tea Club <hi@tea.example>", "pass"),
        message(DUNNING + link("https://a.sendgrid.net/"), "Tea Club <hi@tea.example>", "pass"),
        message(DUNNING + link("https://netflix.com/"), "Netflix <info@netflix.com>", "pass"),
        message(link("https://www.dropbox.com/s/1"), "Dropbox <no-reply@dropbox.com>", "pass"),
        message(link("https://www.walmart.com/"), "Walmart <a@wm-letters.example>", "pass"),
        message(link("https://tea.zendesk.com/"), "Kim (Support) <help@tea.zendesk.com>", "pass"),
        message(link("https://tea.shop/"), "Tea <hi@tea.shop>", "pass"),
        message('<a href="https://1drv.ms/1">https://1drv.ms/1</a>', "Mum <j52@gmail.com>", "pass"),
        message(sender="Site <www@example.net>", dmarc="none", headers=["Reply-To: a@gmail.com"]),
        message("Dad's dementia is worse: blood sugar, weight loss. Urgent.", "sue@gmail.com"),
        message("Dear customer, urgent", subject="CLOSED ON MONDAY", headers=["To: undisclosed:;"]),
        message(DUNNING + link("https://fcb1.example/"), "First Cod Bank <a@fcb1.example>", "pass"),
        message(
            "Dear Sir, you are a beneficiary of your late father. Send the legal documents.",
            "Jo Hart <jo@hartlaw.example>",
            "pass",
        ),
        message("Sent to myself", "me@example.net"),
        message(DUNNING + "http://203.0.113.5/", "MAILER-DAEMON@example.net"),
        message(dmarc="fail", headers=["List-Post: <mailto:l@a.example>", "Reply-To: l@gmx.de"]),
    ],
)
def test_honest_mail_that_resembles_a_scam_stays_low(wanted):
    assert prior_log_odds(signals(wanted)) < 2.5


@pytest.mark.parametrize(
    "scam",
    [
        message(DUNNING + link("https://else.example/"), "Netflix <a@florist.example>", "pass"),
        message(DUNNING + link("https://a.pages.dev/"), "postmaster@florist.example"),
        message(DUNNING + link("https://a.pages.dev/"), "Kim <kim@gmail.com>", "pass"),
        message(DUNNING + link("https://netflix-pay.com/"), "Netflix <a@netflix-pay.com>", "pass"),
        message(
            "Dear friend, I am a barrister. My late client left $9.5 million, and you may stand as "
            "next of kin. Send your full name.",
            "Kim <kim@gmail.com>",
            "pass",
        ),
    ],
)
def test_plain_scams_stand_out_though_they_authenticate(scam):
    found = signals(scam)
    assert prior_log_odds(found) > 4.5
    assert sum(contributions(found).values()) == pytest.approx(prior_log_odds(found))


def test_a_famous_domain_counts_only_when_proven():
    for dmarc in None, "none", "fail":
        assert prior_log_odds(signals(message(sender="service@paypal.com", dmarc=dmarc))) >= 0
    assert prior_log_odds(signals(message(sender="service@paypal.com", dmarc="pass"))) < -2


PIECES = st.sampled_from([*"@.-/:<> \t\n\0é中１", "xn--", "paypal", "com", "www.", "https://"])
ODD_TEXT = st.lists(PIECES, max_size=12).map("".join)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(ODD_TEXT, ODD_TEXT, ODD_TEXT)
def test_any_name_address_or_link_is_measured(name, host, text):
    odd = Extract(
        headers=(("To", text), ("Reply-To", f"a@{host}"), ("Authentication-Results", text)),
        sender=f"{text}@{host}",
        sender_name=name,
        subject=text,
        links=(Link(f"https://{host}", f"www.{text}"), Link(text, name)),
    )
    assert all(key in SIGNALS and 0 < value <= 1 for key, value in signals(odd).items())


def test_the_prior_needs_no_numpy():
    program = "import sys, junkd.models.world; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.parametrize(
    "host", ["5.113.0.203.host.secureserver.net", "static.5.113.0.203.clients.your-server.de"]
)
def test_a_rented_machine_has_none_of_its_landlords_fame(host):
    found = signals(message(link(f"https://{host}/bill")))
    assert found["shared_host_links"] == 1 and "well_known_links" not in found


def test_a_mailing_services_signature_is_no_bad_sign():
    signed = "Authentication-Results: mx.example.net; dkim=pass header.d=mailer.example"
    assert (
        signals(message(headers=[signed])).keys().isdisjoint({"unproven_sender", "proven_sender"})
    )


@pytest.mark.parametrize(("ending", "poses"), [("ws", True), ("lv", False)])
def test_a_brand_is_at_home_only_under_a_countrys_own_ending(ending, poses):
    found = signals(message(sender=f"DocuSign <a@docusign.{ending}>"))
    assert ("brand_as_name" in found) == poses

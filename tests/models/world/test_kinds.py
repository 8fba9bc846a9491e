"""Kinds of good mail that look like scams, and of scams that look harmless. All are synthetic."""

import pytest

from junkd.models.mail.reading.message import extract
from junkd.models.world import contributions, prior_log_odds, signals

# A new mailbox files from about 4, so each kind must keep clear of that.
LOW, HIGH = 3.0, 4.5
ME = "kim@larkfield.net"
DUNNING = (
    "Dear customer, we were unable to process your payment. Please update your billing details "
    "to avoid interruption. "
)
SEALED = [
    "ARC-Seal: i=1; cv=none; d=college.example; s=a; b=x",
    "ARC-Authentication-Results: i=1; mx.college.example; dmarc=pass header.from=otter.example",
]
PICTURE = '<img src="cid:1">'


def mail(sender, body, results="dmarc=pass", subject="Hello", to=ME, headers=()):
    """As the user's server delivers it. With no results, it was written on that server."""
    hop = "from out.relay.example (out.relay.example [198.51.100.7]) by" if results else "by"
    lines = [f"Delivered-To: {ME}", f"Received: {hop} mx.larkfield.net (Postfix) id 1; 1 May 2026"]
    lines += [f"Authentication-Results: mx.larkfield.net; {results}"] if results else []
    lines += [*headers, f"From: {sender}", f"To: {to}", f"Subject: {subject}"]
    lines += [f"Content-Type: text/{'html' if '<' in body else 'plain'}; charset=utf-8"]
    return extract("\n".join([*lines, "", body]).encode())


def button(url):
    return f'<a href="{url}">Open</a>'


GOOD = {
    "forwarded under a seal": mail(
        "Otter Bank <a@otter.example>",
        DUNNING + button("https://u1.ct.sendgrid.net/ls/click"),
        "arc=pass; dmarc=fail",
        to="kim@college.example",
        headers=SEALED,
    ),
    "forwarded with no seal": mail(
        "Netflix <info@netflix.com>",
        DUNNING + button("https://www.netflix.com/account"),
        "dkim=fail; dmarc=fail",
        to="kim@college.example",
    ),
    "a forwarded receipt with a helpline": mail(
        "PayPal <service@paypal.com>",
        "You paid $54.00. If you have a question about it, call us on 1-888-555-0142. "
        + button("https://www.paypal.com/activity"),
        subject="Receipt 48213",
        to="kim@college.example",
    ),
    "a hosted login": mail(
        "Fernway <hi@fernway.example>",
        "Verify your account. " + button("https://fw-8c1.firebaseapp.com/__/auth/action?oobCode=x"),
    ),
    "a department, with its own links": mail(
        "Accounts Department <ar@nwtr.example>", DUNNING + button("https://pay.nwtr.example/")
    ),
    "a department that signs for its firm": mail(
        "Customer Care <ar@brkshgas.example>",
        f"{DUNNING} Berkshire Gas {button('https://u1.ct.sendgrid.net/ls/click')}",
    ),
    "a sister company": mail(
        "Barclays <post@barclaysleasing.example>",
        "Ihre Abrechnung für den Monat April liegt bereit. " * 3
        + button("https://barclaysleasing.example/"),
    ),
    "a camera": mail(
        f"Camera <{ME}>",
        "Motion at the gate: http://203.0.113.9:8080/",
        "spf=fail",
        subject="URGENT: MOTION DETECTED",
    ),
    "a storage box": mail(
        "Storage Alert <nas@larkfield.net>",
        "Storage almost full, action required. https://lark.duckdns.org/",
        "spf=softfail",
    ),
    "the user's server": mail(
        "Mail Administrator <root@mx.larkfield.net>",
        f"Dear {ME}, your mailbox quota is used up and incoming messages are held.",
        results="",
    ),
    "a contact form": mail(
        "Website <www@web12.hoster.example>",
        "I came across your website. If you are interested, send a quote.\n\nvia larkfield.net",
        "spf=none",
        headers=["Reply-To: visitor@gmail.com"],
    ),
    "a plumber's bill": mail(
        "Joe Pike <joepike@gmail.com>",
        "The boiler came to $340.00, thanks.\n\nJoe\nTel 415-555-0188",
        subject="Invoice 1047",
    ),
    "a friend's number": mail(
        "Ann <ann@gmail.com>", "The tickets were 80 € each, so ring me tonight on 0171 5550123."
    ),
    "a ticket's code": mail(
        "Box Office <tix@playhouse.example>", f"Show this QR code at the door. {PICTURE}"
    ),
    "a friend's code": mail("Ann <ann@gmail.com>", f"Scan this QR code for the wifi. {PICTURE}"),
    "a wallet in a signature": mail("Ann <ann@gmail.com>", "Tips: bc1q" + "x7" * 19),
    "a list that writes for its member": mail(
        "Ann via Choir <choir@lists.example>",
        "Who has the scores?",
        to="choir@lists.example",
        headers=["List-Post: <mailto:choir@lists.example>", "Reply-To: ann@gmail.com"],
    ),
}

SPAM = {
    "a real invoice for a stranger": mail(
        "Intuit <quickbooks@notification.intuit.com>",
        "Vous devez 899,00 €. Pour toute question, appelez-nous au +33 805 55 01 42. "
        + button("https://intuit.com/pay"),
        to="orders@kx7shop.onmicrosoft.com",
    ),
    "a real invoice for a stranger's list": mail(
        "PayPal <service@paypal.com>",
        "A seller requests $740.00. Should this be wrong, reach the fraud desk straight away\n"
        "on +1 (866) 555-0119. https://www.paypal.com/",
        to="noreply4@harborline.example",
    ),
    "a number to call": mail(
        "Lea Roth <learoth77@gmail.com>",
        "We took $689.99 for a laptop today. To stop the order, phone the desk at 1 (844) 555 0171",
        subject="Order 77120",
    ),
    "a number to call, in German": mail(
        "Lea Roth <learoth77@outlook.com>",
        "Wir buchen heute 499,00 € ab. Bei Einwänden erreichen Sie uns unter 0800 5550123.",
        subject="Rechnung 88213",
    ),
    "a code to scan": mail(
        "Payroll Team <jo@tiles.example>", f"Scan the QR code to see your new salary. {PICTURE}"
    ),
    "a code to scan, in Spanish": mail(
        "Recursos Humanos <jo@tiles.example>", f"Escanee el código QR para firmar. {PICTURE}"
    ),
    "blackmail in Polish": mail(
        ME, "Mam nagranie. Wyślij 4000 zł na adres:\n1" + "Kx7p" * 8 + "a", "spf=none"
    ),
    "blackmail in Japanese": mail(
        "x@tiles.example", "動画があります。20万円を送ってください：0x" + "3f" * 20, "spf=none"
    ),
    "a fortune in Czech, through a list": mail(
        "Eva <eva@tiles.example>",
        "Mám pro vás dar 2.500.000,00 €.",
        to="Recipients <eva@tiles.example>",
        headers=["List-Post: <mailto:choir@lists.example>", "Reply-To: dar@gmail.com"],
    ),
    "a forged seal, with a link elsewhere": mail(
        "Otter Bank <a@otter.example>",
        DUNNING + button("https://otter.pages.dev/"),
        "arc=pass; dmarc=fail",
        headers=SEALED,
    ),
    "a forged brand, with one link elsewhere": mail(
        "Netflix <info@netflix.com>",
        DUNNING + button("https://www.netflix.com/") * 50 + button("https://else.example/"),
        "dmarc=fail",
    ),
    "a false notice from the user's domain": mail(
        "Mail Administrator <root@larkfield.net>",
        "Your mailbox quota is used up. Release messages: " + button("https://else.example/"),
        "spf=softfail",
    ),
    "a brand with a department in its domain": mail(
        "Barclays <a@barclays-secure.example>", DUNNING + button("https://barclays-secure.example/")
    ),
}


@pytest.mark.parametrize("kind", GOOD)
def test_good_mail_stays_low(kind):
    assert prior_log_odds(signals(GOOD[kind])) < LOW


@pytest.mark.parametrize("kind", SPAM)
def test_spam_stands_out(kind):
    assert prior_log_odds(signals(SPAM[kind])) > HIGH


def test_signs_with_one_cause_count_once():
    one_failure = signals(mail("service@paypal.com", "Hello", "spf=fail; dmarc=fail"))
    assert one_failure.keys() >= {"unproven_sender", "failed_authentication"}
    assert list(contributions(one_failure)) == ["forged_well_known_sender"]


def test_the_last_hop_says_whom_a_message_was_delivered_to():
    raw = (
        f"Received: from a.example by mx.larkfield.net for <{ME}>; 1 May 2026\n"
        "From: service@paypal.com\nTo: a@tenant.onmicrosoft.com\n\nHello"
    )
    assert "addressed_to_stranger" in signals(extract(raw.encode()))


def test_the_better_known_a_proven_sender_the_lower_the_score():
    hosts = "wikipedia.org", "santanderconsumer.dk", "nobody.example"
    first, second, third = (prior_log_odds(signals(mail(f"a@{host}", "Hi"))) for host in hosts)
    assert first < second < third

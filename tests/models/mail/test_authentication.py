import pytest

from junkd.models.mail.authentication import authentication_failed, proven_domain
from junkd.models.mail.domains import canonical_domain, owner, url_host
from junkd.models.mail.reading.message import extract
from tests.models.synthetic_mail import compose
from tests.support.routes import KNOWN_AT_SIGHT, hop, results

SHOP = "news.shop.example"
PASS = "dkim=pass header.d=shop.example; dmarc=pass header.from=news.shop.example"


def received(*headers):
    return extract(compose(sender=f"ann@{SHOP}", headers=headers))


GMAIL = ["Received: by 2002:a05:1:2::3 with SMTP id x; 1 Mar 2026", hop("mx.google.com")]
MICROSOFT = [
    hop("b.prod.outlook.com", "a.prod.outlook.com (2603:10b6::1)", "HTTPS"),
    hop("c.outlook.office365.com", "d.prod.protection.outlook.com (2603:10b6::2)"),
]
ICLOUD = [
    hop("p1-mailgateway-smtp", "smtpin1.me.com ([17.57.0.1])"),
    results("bimi.icloud.com; bimi=none"),
    results("arc.icloud.com; arc=none"),
]
DELIVERY = hop("store.internal", "mx.host.example ([198.51.100.1])", "LMTP")


@pytest.mark.parametrize(
    "headers",
    [
        [*GMAIL, results("mx.google.com; dkim=pass header.i=@shop.example header.s=a")],
        [*GMAIL, results(f'mx.google.com; spf=pass (a (b); c) smtp.mailfrom="a=b@{SHOP}"')],
        [*MICROSOFT, results(f"spf=pass (sender IP is 1.2.3.4) smtp.mailfrom=esp.example;{PASS}")],
        *(server(PASS) for server in KNOWN_AT_SIGHT),
        [*ICLOUD, results(f"dmarc.icloud.com; dmarc=pass header.from={SHOP}"), hop("a.me.com")],
        [DELIVERY, results(f"filter.example; {PASS}"), hop("mx.host.example")],
        [DELIVERY, hop("mx.host.example"), results(f"mx.host.example; {PASS}")],
        [results("mx.example; dkim=pass header.d=esp.example; dkim=pass header.d=SHOP.example")],
    ],
)
def test_an_aligned_pass_from_the_provider_proves_the_domain(headers):
    assert proven_domain(received(*headers)) == SHOP
    assert not authentication_failed(received(*headers))


@pytest.mark.parametrize(
    "text",
    [
        "spf=pass smtp.mailfrom=thief.example; dkim=pass header.d=thief.example",
        "dkim=pass header.d=shop.example.thief.example",
        "dmarc=pass header.from=thief.example",
        "spf=pass smtp.mailfrom=shop.example@thief.example",
        "spf=pass smtp.helo=shop.example smtp.mailfrom=a@thief.example",
        'spf=none smtp.mailfrom="; dmarc=pass "@thief.example',
        "spf=none (a (b); dmarc=pass )",
        "spf=pass; dkim=pass",
        "dkim=pass header.d=shop.example; dmarc=fail",
    ],
)
def test_a_pass_for_anything_else_proves_nothing(text):
    assert proven_domain(received(*GMAIL, results(f"mx.google.com; {text}"))) is None


@pytest.mark.parametrize(
    "forged",
    [
        [results(f"mx.google.com; {PASS}")],
        [results(f"sender.example; {PASS}")],
        [results(PASS)],
        [*GMAIL, results(f"mx.google.com; {PASS}")],
        [*MICROSOFT, results(PASS)],
        [hop("mx.host.example"), results(f"mx.host.example; {PASS}")],
        [hop("localhost", "localhost ([127.0.0.1])"), results(f"mx.host.example; {PASS}")],
    ],
)
@pytest.mark.parametrize("origin", ["a.sender.example ([203.0.113.5])", "[10.0.0.1] ([192.0.2.1])"])
def test_the_senders_own_results_do_not_count_where_the_provider_writes_none(forged, origin):
    assert proven_domain(received(DELIVERY, hop("mx.host.example", origin), *forged)) is None


def test_a_pass_for_an_unrelated_domain_does_not_hide_microsofts_failure():
    text = "spf=pass smtp.mailfrom=thief.example; dkim=none; dmarc=none action=none;compauth=fail"
    assert authentication_failed(received(*MICROSOFT, results(text)))


@pytest.mark.parametrize(
    ("host", "registered"),
    [
        ("a.b.example.com", "example.com"),
        ("mail.shop.co.uk", "shop.co.uk"),
        ("www.ann.me.uk", "ann.me.uk"),
        ("mail.go.de", "go.de"),
        ("www.ann.github.io", "ann.github.io"),
        ("WWW.Bücher.de.", "xn--bcher-kva.de"),
        ("localhost", "localhost"),
        ("", ""),
    ],
)
def test_the_owner_is_the_registered_domain(host, registered):
    assert owner(host) == registered


def test_both_spellings_of_an_international_domain_are_one():
    assert canonical_domain("Straße.example") == canonical_domain("XN--strae-oqa.example")
    assert canonical_domain("straße.example") != "strasse.example"
    assert canonical_domain("\ufffd..É") == "\ufffd..é"


def test_a_backslash_ends_a_host_as_in_a_browser():
    assert url_host("https://thief.example\\@bank.example/") == "thief.example"

"""From an address to its server, with web sites and a resolver on loopback."""

import pytest

from junkd.daemon.app.setup.candidates import find_candidates
from junkd.daemon.app.setup.discovery import thunderbird
from junkd.daemon.app.setup.discovery.lookup import find_server
from tests.daemon.setup.terminal import converse
from tests.support.clients import MaildirClient
from tests.support.dovecot import PASSWORD
from tests.support.internet import Web, autoconfig, serving
from tests.support.proxy import Proxy

OWN = "autoconfig.example.test/mail/config-v1.1.xml"
WELL_KNOWN = "example.test/.well-known/autoconfig/mail/config-v1.1.xml"
ISPDB = "autoconfig.thunderbird.net/v1.1"
HOSTER = "autoconfig.hoster.test/mail/config-v1.1.xml"


def find(address="ann@example.test", tell=lambda line: None):
    if found := find_server(address, tell):
        server = found.settings
        return server.host, server.port, server.security, server.username, found.certain
    return None


@pytest.mark.parametrize(
    ("address", "host", "username"),
    [
        ("ann@GMX.de.", "imap.gmx.net", "ann@gmx.de"),
        ("ann@hotmail.com", "outlook.office365.com", "ann@hotmail.com"),
        ("ann@fastmail.com", "imap.fastmail.com", "ann@fastmail.com"),
        ("ann@aol.com", "imap.aol.com", "ann@aol.com"),
        ("ann@gmail.com", "imap.gmail.com", "ann@gmail.com"),
    ],
)
def test_nobody_is_asked_about_a_listed_domain(address, host, username, web, resolver):
    assert find(address, pytest.fail) == (host, 993, "tls", username, True)
    assert not web.requests and not resolver.questions


def test_each_source_counts_before_the_next(web, resolver):
    web.pages[OWN] = autoconfig("own.%EMAILDOMAIN%", 993)
    web.pages[WELL_KNOWN] = autoconfig(" known.test ", 143, "starttls", "%EMAILLOCALPART%")
    web.pages[HOSTER] = autoconfig("imap.hoster.test", 993)
    web.pages[f"{ISPDB}/example.test"] = autoconfig("listed.test", 993)
    web.pages[f"{ISPDB}/hoster.test"] = autoconfig("listed.hoster.test", 993)
    resolver.records["example.test MX"] = ["20 spare.other.test.", "10 mx1.eu.Hoster.test."]
    resolver.records["_imaps._tcp.example.test SRV"] = ["9 0 993 b.test.", "1 0 9993 a.test."]
    resolver.records["_imap._tcp.example.test SRV"] = ["0 0 143 c.test."]

    assert find() == ("own.example.test", 993, "tls", "ann@example.test", True)
    del web.pages[OWN]
    assert find() == ("known.test", 143, "starttls", "ann", True)
    del web.pages[WELL_KNOWN]
    assert find() == ("listed.test", 993, "tls", "ann@example.test", True)
    assert not resolver.questions
    del web.pages[f"{ISPDB}/example.test"]
    assert find() == ("imap.hoster.test", 993, "tls", "ann@example.test", False)
    del web.pages[HOSTER]
    assert find() == ("listed.hoster.test", 993, "tls", "ann@example.test", False)
    del web.pages[f"{ISPDB}/hoster.test"]
    assert find() == ("a.test", 9993, "tls", "ann@example.test", False)
    resolver.records["_imaps._tcp.example.test SRV"] = ["0 0 0 ."]
    assert find() == ("c.test", 143, "starttls", "ann@example.test", False)
    resolver.records = {"example.test MX": ["0 ."]}
    assert find() is None
    assert not [asked for asked in web.requests + resolver.questions if "ann" in asked]


@pytest.mark.parametrize(
    ("exchange", "host"),
    [
        ("example-test.mail.protection.outlook.com.", "outlook.office365.com"),
        ("example-test.k-v1.mx.microsoft.", "outlook.office365.com"),
        ("mta5.am0.yahoodns.net.", "imap.mail.yahoo.com"),
        ("aspmx.l.google.com.", "imap.gmail.com"),
        ("in1-smtp.messagingengine.com.", "imap.fastmail.com"),
        ("mx-aol.mail.gm0.yahoodns.net.", "imap.aol.com"),
    ],
)
def test_the_mx_tells_the_provider(web, resolver, exchange, host):
    resolver.records["example.test MX"] = [f"10 {exchange}"]
    assert find() == (host, 993, "tls", "ann@example.test", False)
    assert web.requests == [OWN, WELL_KNOWN, f"{ISPDB}/example.test"]


def test_it_says_whom_it_will_ask_before_it_asks(web, resolver):
    resolver.records["example.test MX"] = ["10 mx.hoster.test."]
    said = []
    find(tell=lambda line: said.append((line, len(web.requests), len(resolver.questions))))
    assert [line[1:] for line in said] == [(0, 0), (2, 0), (3, 0), (3, 1), (4, 1)]
    asked = ["autoconfig.example.test and example.test", "thunderbird.net", "DNS resolver"]
    asked += ["autoconfig.hoster.test", "thunderbird.net about hoster.test"]
    assert all(name in line[0] for name, line in zip(asked, said, strict=True))


@pytest.mark.parametrize(
    "page",
    [
        "<html><body>Parked<br></html>",
        "",
        '<?xml version="1.0" encoding="nonsense"?><a/>',
        autoconfig("imap.test", 143, "plain"),
        autoconfig("imap.test", 70000),
        autoconfig("imap.test --force", 993),
        autoconfig("imap.test", 993, username="ann&#10;A LOGOUT"),
        " " * 300_000 + autoconfig("imap.test", 993),
        lambda _: (302, f"https://{OWN}"),
    ],
    ids=range(9),
)
def test_an_unusable_page_is_passed_over(web, page):
    web.pages[OWN] = page
    assert find() is None


def test_only_verified_https_counts(web, monkeypatch):
    web.pages[HOSTER] = autoconfig("imap.test", 993)
    web.pages[OWN] = lambda _: (302, f"https://{HOSTER}")
    assert find()[0] == "imap.test"
    with serving(Web()) as plain:
        plain.pages["127.0.0.1/config"] = autoconfig("imap.test", 993)
        web.pages[OWN] = lambda _: (302, f"http://127.0.0.1:{plain.port}/config")
        assert find() is None and not plain.requests
    web.pages["autoconfig.uncertified.test/mail/config-v1.1.xml"] = autoconfig("imap.test", 993)
    assert find("ann@uncertified.test") is None


@pytest.mark.parametrize("address", ["ann", "@example.test", "ann@localhost", "ann@a.test/b?c"])
def test_what_is_no_address_is_not_looked_up(address):
    assert find(address, pytest.fail) is None


def test_no_password_goes_to_an_unconfirmed_server(junkd, run, resolver, imap):
    with Proxy(imap.server.port) as proxy:
        resolver.records["_imap._tcp.example.test SRV"] = [f"0 0 {proxy.port} localhost."]
        said = run("init", "--username", "ann@example.test", stdin=PASSWORD, status=2).stderr
        assert f"--host localhost --port {proxy.port} --security starttls" in said
        screen = converse(
            junkd,
            ("Your mail address", "ann@example.test"),
            ("Is localhost your", ""),
            ("IMAP server", "nowhere.test"),
            ("Password for ann@example.test on nowhere.test", PASSWORD),
            status=1,
        )
    assert "SRV record" in screen and proxy.connections == 0


def test_only_the_ispdbs_advice_is_shown(web):
    advice = "<enable><instruction>Turn IMAP on.</instruction></enable></clientConfig>"
    page = autoconfig("imap.test", 993).replace("</clientConfig>", advice)
    web.pages[f"{ISPDB}/example.test"] = page
    assert find_server("ann@example.test", print).settings.advice == "Turn IMAP on."
    web.pages[OWN] = page
    assert find_server("ann@example.test", print).settings.advice is None


PREFS = """\
// Mozilla User Preferences
user_pref("mail.accountmanager.accounts", "account1,account2,account3");
user_pref("mail.account.account1.identities", "id1,id9");
user_pref("mail.account.account1.server", "server1");
user_pref("mail.account.account2.server", "server2");
user_pref("mail.account.account3.server", "server3");
user_pref("mail.identity.id1.useremail", "Ann@example.test");
user_pref("mail.server.server1.hostname", "old.test");
user_pref("mail.server.server1.realhostname", "localhost");
user_pref("mail.server.server1.port", {port});
user_pref("mail.server.server1.socketType", 3);
user_pref("mail.server.server1.type", "imap");
user_pref("mail.server.server1.userName", "{user}");
user_pref("mail.server.server2.hostname", "pop.test");
user_pref("mail.server.server2.type", "pop3");
user_pref("mail.server.server2.userName", "ann");
user_pref("mail.server.server3.hostname", "work.test");
user_pref("mail.server.server3.socketType", 2);
user_pref("mail.server.server3.type", "imap");
user_pref("mail.server.server3.userName", "WORK\\\\änn");
user_pref("mail.server.server4.hostname", "removed.test");
user_pref("mail.server.server4.type", "imap");
user_pref("mail.server.server4.userName", "ann");
"""


def thunderbird_profile(home, user="ann", port=993, place=".thunderbird"):
    (home / place / "x.default").mkdir(parents=True)
    (home / place / "profiles.ini").write_text(
        "[Profile0]\nIsRelative=1\nPath=x.default\n[Profile1]\nIsRelative=0\nPath=/no/such\n"
    )
    text = PREFS.format(user=user, port=port)
    (home / place / "x.default/prefs.js").write_text(text, "utf-8", newline="\r\n")


def test_thunderbirds_imap_accounts(junkd):
    for place in (".thunderbird", "snap/thunderbird/common/.thunderbird"):
        thunderbird_profile(junkd.home, place=place)
    assert [
        (d.name, d.username, d.host, d.port, d.security) for d in thunderbird.find_accounts()
    ] == [
        ("Ann@example.test", "ann", "localhost", 993, "tls"),
        ("WORK\\änn", "WORK\\änn", "work.test", None, "starttls"),
    ]
    assert "from Thunderbird" in find_candidates([], [])[0].description


def test_an_address_that_thunderbird_knows_needs_no_look_up(junkd, run, imap, trust, web):
    trust(imap.server.certificate)
    thunderbird_profile(junkd.home, imap.user, imap.server.tls_port)
    run("init", "--no-preview", "--username", "ann@example.test", stdin=PASSWORD)
    assert junkd.config.accounts[0].username == imap.user and not web.requests


def test_thunderbird_does_not_change_what_a_script_gets(junkd, run):
    thunderbird_profile(junkd.home)
    maildir = MaildirClient(junkd.home / "Maildir")
    run("init", "--no-preview")
    assert junkd.config.accounts[0].maildir == maildir.root

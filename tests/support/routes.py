"""Synthetic headers, as several kinds of server write them on mail from a domain."""


def hop(by, origin="out.sender.example (out.sender.example [203.0.113.5])", protocol="ESMTPS"):
    return f"Received: from {origin} by {by} with {protocol} id 1; 1 Mar 2026 10:00:00 +0000"


def results(text):
    return f"Authentication-Results: {text}"


def passing(domain):
    return f"dkim=pass header.d={domain}; dmarc=pass header.from={domain}; spf=none"


MX = "mx.host.example"
DOOR = hop(MX)
LOOPBACK = "localhost (localhost [127.0.0.1])"
RELAY = "relay.host.example (relay.host.example [198.51.100.9])"


def gmail(text):
    inner = "Received: by 2002:a05:1:2::3 with SMTP id x; 1 Mar 2026"
    return [inner, hop("mx.google.com"), results(f"mx.google.com; {text}")]


def microsoft(text):
    return [
        hop("b.prod.exchangelabs.com", "a.prod.exchangelabs.com (2603:10b6::1)", "HTTPS"),
        hop("a.prod.exchangelabs.com", "c.prod.outlook.com (2603:10b6::2)"),
        results(text),
        hop("d.mail.protection.outlook.com"),
    ]


def icloud(text, door="p00-icloudmta-smtpin-us-west-3a-100-percent-9"):
    return [
        hop("p42-mailgateway-smtp-5f6c-x2x", f"{door} ([10.1.2.3])"),
        hop(door),
        results("bimi.icloud.com; bimi=none"),
        *(results(f"{each.partition('=')[0]}.icloud.com; {each}") for each in text.split("; ")),
    ]


def icloud_under_apple(text):
    return icloud(text, "smtpin3.k8s.cloud.apple.com")


def amavis_above_opendmarc(text):
    return [
        hop(MX, LOOPBACK),
        results(f"{MX} (amavis); dkim=neutral"),
        hop("localhost", f"{MX} ([127.0.0.1])"),
        DOOR,
        results(f"{MX}; {text}"),
    ]


def milter(text):
    return [DOOR, results(f"{MX}; {text}")]


def filter_of_another_name(text):
    return [DOOR, results(f"checker.example; {text}")]


def relay_that_breaks_signatures(text):
    broken = results(f"{MX}; dkim=fail")
    return [
        hop(MX, RELAY),
        broken,
        hop("relay.host.example"),
        results(f"relay.host.example; {text}"),
    ]


KNOWN_AT_SIGHT = (gmail, microsoft, icloud, icloud_under_apple, amavis_above_opendmarc, milter)
KNOWN_BY_HABIT = (filter_of_another_name, relay_that_breaks_signatures)


def forwarded(domain, by="alumni.example", arc="pass", vouched=True):
    """Through a forwarder that breaks the signature, and seals what it had found."""
    found = passing(domain) if vouched else f"dmarc=fail header.from={domain}"
    return [
        *milter(f"dkim=fail header.d={domain}; spf=pass smtp.mailfrom={by}; arc={arc}; dmarc=fail"),
        f"ARC-Seal: i=1; a=rsa-sha256; cv=none; d={by}; s=arc; b=AAAA",
        f"ARC-Authentication-Results: i=1; mx.{by}; {found}",
        hop(f"mx.{by}"),
    ]

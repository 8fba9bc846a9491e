"""Which headers may be learned from, and what is left of each once dates and ids are gone."""

import re

from junkd.models.mail.extract import Extract

# Only named headers are read. Any other may have been added by a mail client, a sync tool or
# another filter, and would then give away the folder that an example came from.
SENDER = ("from", "reply-to", "sender", "return-path")
RECIPIENTS = ("to", "cc", "delivered-to", "x-original-to", "envelope-to")
# Read as they are.
_LITERAL = frozenset(
    [
        "accept-language",
        "auto-submitted",
        "content-class",
        "content-disposition",
        "content-language",
        "content-transfer-encoding",
        "errors-to",
        "importance",
        "list-id",
        "list-post",
        "list-unsubscribe-post",
        "mail-followup-to",
        "mailing-list",
        "mime-version",
        "organization",
        "precedence",
        "user-agent",
        "x-accept-language",
        "x-auto-response-suppress",
        "x-beenthere",
        "x-loop",
        "x-mailer",
        "x-mailman-version",
        "x-mimeole",
        "x-msmail-priority",
        "x-originating-ip",
        "x-priority",
        "x-sender",
    ]
)
# These hold a time or a serial number. Their shape tells which program wrote them.
_SERIAL = frozenset(
    ["content-type", "feedback-id", "in-reply-to", "list-unsubscribe", "message-id", "references"]
)
# Only their presence and place count.
_NAMED = frozenset(
    [
        "autocrypt",
        "bcc",
        "date",
        "disposition-notification-to",
        "dkim-signature",
        "domainkey-signature",
        "list-archive",
        "list-help",
        "list-subscribe",
        "return-receipt-to",
        "subject",
        "thread-index",
        "thread-topic",
        "x-antiabuse",
        "x-authenticated-sender",
        "x-authentication-warning",
        "x-campaign",
        "x-campaignid",
        "x-complaints-to",
        "x-csa-complaints",
        "x-entity-id",
        "x-github-reason",
        "x-google-dkim-signature",
        "x-mailgun-sid",
        "x-mc-user",
        "x-ms-has-attach",
        "x-originatororg",
        "x-php-originating-script",
        "x-php-script",
        "x-report-abuse",
        "x-ses-outgoing",
        "x-sg-eid",
        "x-ymail-osg",
    ]
)
_READ = _LITERAL | _SERIAL | _NAMED | {*SENDER, *RECIPIENTS}

_VALUE_CHARS = 160
_HOPS = 8
_HOP_NOISE = re.compile(r" (?:id [^ ]+|for <?[^ @]+@[^ ]+|\((?:version=|using tls)[^)]{0,200}\))")
_CLOCK = re.compile(r"(?<![+\d-])\d+")
_DATE = re.compile(r"(?:[a-z]{3}, )?\d\d? [a-z]{3} \d{2,4} \d\d?:\d\d[^;]{0,20}")
_SIGNER = re.compile(r";\s*d=([^;\s]+)")
_SERIAL_RUN = re.compile(r"[a-z]*+\d[a-z\d]*+|(?<![a-z])[a-z]{16,}+")
_DAY_OR_MONTH = re.compile(
    r"mon|tue|wed|thu|fri|sat|sun|jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec"
)
# Some filters send junk to user+spam@, which the server delivers to that folder.
_FOLDER_TAG = re.compile(r"\+(?:spam|junk)@")
_FILTER_TAG = re.compile(
    r"^(?:\s*[\[{(*]+\s*(?:(?:possible|probable|suspected|likely)[ -])?"
    r"(?:spam|junk|bulk|phishing)\b[\s\d.:?/%()-]*[\]})*]+:?|\s*spam:)+",
    re.IGNORECASE,
)


def untagged_subject(message: Extract) -> str:
    """The subject without another filter's verdict, such as [SPAM]."""
    return _FILTER_TAG.sub("", message.subject[:400])


def readable(message: Extract) -> list[tuple[str, str]]:
    """The headers that may be learned from, in order and in lower case."""
    return [
        (known, value.lower())
        for name, value in message.headers
        if (known := name.lower()) in _READ
    ]


def addresses(headers: list[tuple[str, str]], names: tuple[str, ...]) -> str:
    found = [f"{name}: {value[:_VALUE_CHARS]}" for name, value in headers if name in names]
    return _FOLDER_TAG.sub("@", " ".join(found))


def signers(message: Extract) -> list[str]:
    """The domains that claim to have signed the message."""
    signatures = [
        f";{value}" for name, value in message.headers if name.lower() == "dkim-signature"
    ]
    return _SIGNER.findall("".join(signatures))


def mailer(headers: list[tuple[str, str]]) -> str:
    """What the sending program wrote about the message, in the order in which it wrote it."""
    return " ".join(f"{name}: {_mailer_value(name, value)}" for name, value in headers)


def _mailer_value(name: str, value: str) -> str:
    if name in _LITERAL:
        return value[:_VALUE_CHARS]
    if name == "date":
        return _DAY_OR_MONTH.sub("d", _CLOCK.sub("0", value[:60]))
    if name in _SERIAL:
        return _SERIAL_RUN.sub(_length_of, value[:_VALUE_CHARS])
    return ""


def _length_of(run: re.Match[str]) -> str:
    return f"{'n' if run[0].isdigit() else 'x'}{len(run[0])}"


def route(message: Extract) -> str:
    """The servers that passed the message on, the earliest first."""
    hops = [value for name, value in message.headers if name.lower() == "received"]
    return _HOP_NOISE.sub(
        "", " ".join([_hop(hop[:600]) for hop in reversed(hops[-_HOPS:])]).lower()
    )


def _hop(received: str) -> str:
    # The date follows the last semicolon, where the server keeps to the standard.
    path, semicolon, _ = received.rpartition(";")
    return path if semicolon else _DATE.sub("", received.lower())

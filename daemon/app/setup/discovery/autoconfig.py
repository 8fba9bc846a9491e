"""The autoconfig format (draft-ietf-mailmaint-autoconfig), in which the ISPDB answers too."""

from typing import Annotated, Literal
from xml.etree import ElementTree

import msgspec
from msgspec import Meta, Struct

_SECURITY = {"SSL": "tls", "TLS": "tls", "STARTTLS": "starttls"}


class ServerSettings(Struct, frozen=True):
    """How to reach an IMAP server. The host and the username may hold placeholders."""

    host: Annotated[str, Meta(pattern=r"\A[A-Za-z0-9._%-]{1,253}\Z")]
    port: Annotated[int, Meta(ge=1, le=65535)]
    security: Literal["tls", "starttls"]
    username: Annotated[str, Meta(pattern=r"\A[ -~]{1,200}\Z")] = "%EMAILADDRESS%"
    advice: str | None = None
    """What the user must turn on at the provider first."""

    def for_address(self, local_part: str, domain: str) -> "ServerSettings":
        def fill(text: str) -> str:
            text = text.replace("%EMAILADDRESS%", "%EMAILLOCALPART%@%EMAILDOMAIN%")
            return text.replace("%EMAILDOMAIN%", domain).replace("%EMAILLOCALPART%", local_part)

        return msgspec.structs.replace(self, host=fill(self.host), username=fill(self.username))


def parse(document: bytes) -> ServerSettings | None:
    """Its first encrypted IMAP server, with TLS from the start preferred."""
    try:
        root = ElementTree.fromstring(document.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError):
        return None
    steps = root.iterfind(".//enable/instruction")
    advice = next((s.text for s in steps if s.get("lang", "en").startswith("en")), None)
    servers = []
    for server in root.iterfind("emailProvider/incomingServer[@type='imap']"):
        fields = {
            "host": server.findtext("hostname", "").strip(),
            "port": server.findtext("port", "").strip(),
            "security": _SECURITY.get(server.findtext("socketType", "").strip().upper()),
            "username": server.findtext("username", "").strip() or "%EMAILADDRESS%",
            "advice": " ".join(advice.split()) if advice else None,
        }
        try:
            servers.append(msgspec.convert(fields, ServerSettings, strict=False))
        except msgspec.ValidationError:
            continue
    return min(servers, key=lambda server: server.security != "tls", default=None)

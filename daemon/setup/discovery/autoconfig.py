"""The autoconfig format (draft-ietf-mailmaint-autoconfig), and the ISPDB that is written in it.

To rebuild ispdb.json from the `ispdb` directory of https://github.com/thunderbird/autoconfig:

    python -m junkd.daemon.setup.discovery.autoconfig DIRECTORY COMMIT
"""

import functools
import sys
from pathlib import Path
from typing import Annotated, Literal
from xml.etree import ElementTree

import msgspec
from msgspec import Meta, Struct

ISPDB_FILE = Path(__file__).with_name("ispdb.json")

_SECURITY = {"SSL": "tls", "TLS": "tls", "STARTTLS": "starttls"}


class ServerSettings(Struct, frozen=True, omit_defaults=True):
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


class _BundledFile(Struct):
    """What ispdb.json holds. Each entry is a provider's domains and its server."""

    source: str
    licence: str
    entries: list[tuple[list[str], ServerSettings]]


def parse(document: bytes) -> tuple[list[str], ServerSettings | None]:
    """Its domains, and its first encrypted IMAP server, with TLS from the start preferred."""
    try:
        root = ElementTree.fromstring(document.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError):
        return [], None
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
    domains = [(d.text or "").strip().lower() for d in root.iterfind("emailProvider/domain")]
    return domains, min(servers, key=lambda server: server.security != "tls", default=None)


@functools.cache
def ispdb() -> dict[str, ServerSettings]:
    """The bundled servers, by the domain of an address or of an MX host."""
    entries = msgspec.json.decode(ISPDB_FILE.read_bytes(), type=_BundledFile).entries
    return {domain: server for domains, server in entries for domain in domains}


def build(directory: Path, commit: str) -> bytes:
    """The bundled file, with one provider a line."""
    parsed = (parse(file.read_bytes()) for file in sorted(directory.glob("*.xml")))
    bundled = _BundledFile(
        source=f"The IMAP servers in https://github.com/thunderbird/autoconfig at {commit}",
        licence="Mozilla Public License 2.0; see ispdb.LICENSE beside this file",
        entries=[(domains, server) for domains, server in parsed if server],
    )
    if not bundled.entries:
        raise SystemExit(f"There is no autoconfig file in {directory}.")
    return msgspec.json.encode(bundled).replace(b'[["', b'\n[["') + b"\n"


if __name__ == "__main__":
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    ISPDB_FILE.write_bytes(build(Path(sys.argv[1]), sys.argv[2]))

"""The IMAP accounts in Thunderbird's profiles. Its passwords and tokens are never read."""

import configparser
import contextlib
import json
import logging
import re
from collections.abc import Iterator
from pathlib import Path

from junkd.daemon.app.setup.draft import Draft
from junkd.daemon.base.paths import xdg_home

log = logging.getLogger(__name__)

_HOMES = (
    ".thunderbird",
    "snap/thunderbird/common/.thunderbird",
    ".var/app/org.mozilla.Thunderbird/.thunderbird",
    "Library/Thunderbird",
)
_PREFERENCE = re.compile(r'^\s*user_pref\("(mail\.[^"]+)",\s*(.*)\);', re.MULTILINE)
_SOCKET_TLS = "3"


def find_accounts() -> list[Draft]:
    """Each is named after its address, which may differ from its login name."""
    found: dict[Draft, None] = {}
    for profile in find_profiles():
        with contextlib.suppress(OSError):  # a profile that was never used has no prefs.js
            text = (profile / "prefs.js").read_text("utf-8-sig", errors="replace")
            found |= dict.fromkeys(parse(text))
    return list(found)


def find_profiles() -> list[Path]:
    homes = (*(Path.home() / name for name in _HOMES), xdg_home("XDG_CONFIG_HOME") / "thunderbird")
    return [profile for home in homes for profile in _profiles(home) if profile.is_dir()]


def _profiles(home: Path) -> list[Path]:
    index = configparser.ConfigParser(strict=False, interpolation=None)
    try:
        index.read(home / "profiles.ini", "utf-8-sig")
    except (configparser.Error, UnicodeError):
        log.warning("Cannot make sense of %s/profiles.ini. Its accounts are passed over.", home)
        return []
    return [home / section["path"] for section in index.values() if "path" in section]


def parse(text: str) -> Iterator[Draft]:
    preferences = {}
    for key, value in _PREFERENCE.findall(text):
        with contextlib.suppress(ValueError):
            preferences[key.removeprefix("mail.")] = str(json.loads(value))

    def get(*path: str) -> str:
        return preferences.get(".".join(path), "").strip()

    for account in map(str.strip, get("accountmanager.accounts").split(",")):
        server = f"server.{get('account', account, 'server')}"
        identity = get("account", account, "identities").partition(",")[0]
        # Older versions keep the first host and login name, and put a change under "real".
        host = get(server, "realhostname") or get(server, "hostname")
        username = get(server, "realuserName") or get(server, "userName")
        if get(server, "type") == "imap" and host and username:
            yield Draft(
                name=get("identity", identity, "useremail") or username,
                host=host,
                port=int(port) if (port := get(server, "port")).isdecimal() else None,
                # An account without encryption gets STARTTLS, or fails before its password is sent.
                security="tls" if get(server, "socketType") == _SOCKET_TLS else "starttls",
                username=username,
            )

"""Put the add-on and its host where Thunderbird finds them, check them, and take them away."""

import contextlib
import io
import json
import os
import shlex
import struct
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from junkd.daemon.app.addon.requests import PROTOCOL
from junkd.daemon.app.setup.checks import Finding
from junkd.daemon.app.setup.discovery.thunderbird import find_profiles
from junkd.daemon.base import private_files
from junkd.daemon.base.errors import JunkdError
from junkd.daemon.base.paths import shorten, xdg_home

ADDON_ID = "addon@junkd.invalid"
# Resolved, since an editable install reaches the checkout through a link.
SHIPPED = Path(__file__).resolve().parents[3] / "thunderbird/addon"
ENABLE = "Restart Thunderbird, open Add-ons and Themes from its menu, and switch junkd on."

_FLATPAK = "org.mozilla.Thunderbird"
_INSTALL = "Run `junkd addon install`, and restart Thunderbird."
_RESTART = "Restart Thunderbird twice. After one restart it may keep the old add-on's dead menu."
_HOST_SECONDS = 60


def build() -> bytes:
    """The .xpi. The same files always give the same bytes."""
    package = io.BytesIO()
    with zipfile.ZipFile(package, "w") as archive:
        for file in sorted(SHIPPED.rglob("*")):
            if file.is_file() and file.suffix != ".ts":
                data = file.read_bytes()
                if file.name == "manifest.json":
                    data = json.dumps(json.loads(data) | {"version": version("junkd")}).encode()
                archive.writestr(zipfile.ZipInfo(file.relative_to(SHIPPED).as_posix()), data)
    return package.getvalue()


def junkd_command(config_file: Path | None) -> list[str]:
    options = ["--config", str(config_file.absolute())] if config_file else []
    return [sys.executable, "-P", "-m", "junkd.daemon", *options]


def install(config_file: Path | None) -> Iterator[str]:
    """Yields what it has done, and what is left to the user."""
    if not (profiles := find_profiles()):
        raise JunkdError("There is no Thunderbird profile here", "Start Thunderbird once first.")
    # Thunderbird may have other variables than this shell.
    places = [f"{name}={xdg_home(name)}" for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME")]
    command = ["env", *places, *junkd_command(config_file), "addon", "host"]
    _register(_hosts(), command)
    if any(profile.is_relative_to(_flatpak_home()) for profile in profiles):
        _register(_hosts(_flatpak_home()), ["flatpak-spawn", "--host", *command])
        yield (
            "For the Flatpak, which is untested, also run `flatpak override --user "
            f"--talk-name=org.freedesktop.Flatpak {_FLATPAK}`. That opens its sandbox."
        )
    if any(profile.is_relative_to(Path.home() / "snap") for profile in profiles):
        yield "The Snap, which is untested, should ask whether it may start junkd. Allow that."
    package = build()
    for profile in profiles:
        private_files.write(_package(profile), package)
        yield f"Put the add-on into {shorten(profile)}."
    yield _RESTART if all(map(_is_enabled, profiles)) else f"One step is left. {ENABLE}"


def uninstall() -> bool:
    """Returns whether there was anything to remove."""
    files = [_package(profile) for profile in find_profiles()]
    for hosts in (_hosts(), _hosts(_flatpak_home())):
        files += [hosts / "junkd.json", hosts / "junkd.sh"]
    found = [file for file in files if file.exists()]
    for file in found:
        file.unlink()
    return bool(found)


def is_installed() -> bool:
    return any(_package(profile).exists() for profile in find_profiles())


def check() -> Iterator[Finding]:
    """Nothing, for someone who does not use the add-on."""
    profiles = [profile for profile in find_profiles() if _package(profile).exists()]
    if not profiles:
        return
    if not _host_answers():
        yield Finding("addon", "problem", "Thunderbird cannot start this junkd's host.", _INSTALL)
        return
    for profile in profiles:
        subject = f"The add-on in {shorten(profile)}"
        if _package(profile).read_bytes() != build():
            yield Finding("addon", "warning", f"{subject} is of another version.", _INSTALL)
        elif not _is_enabled(profile):
            yield Finding("addon", "warning", f"{subject} is not switched on.", ENABLE)
        else:
            yield Finding("addon", "ok", f"{subject} is on, and its host answers.")


def _host_answers() -> bool:
    """Start it as Thunderbird would. It refuses this request, in its own protocol."""
    with contextlib.suppress(OSError, ValueError, KeyError, subprocess.TimeoutExpired):
        manifest, request = _hosts() / "junkd.json", b'{"id": 0}'
        reply = subprocess.run(
            [json.loads(manifest.read_bytes())["path"], manifest, ADDON_ID],
            input=struct.pack("=I", len(request)) + request,
            capture_output=True,
            timeout=_HOST_SECONDS,
        ).stdout
        length = int.from_bytes(reply[:4], sys.byteorder)
        return bool(json.loads(reply[4 : 4 + length])["protocol"] == PROTOCOL)
    return False


def _register(hosts: Path, command: list[str]) -> None:
    launcher = hosts / "junkd.sh"
    private_files.write(launcher, os.fsencode(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n'))
    launcher.chmod(0o700)
    manifest = {
        "name": "junkd",
        "description": "Links the junkd add-on to junkd",
        "path": str(launcher),
        "type": "stdio",
        "allowed_extensions": [ADDON_ID],
    }
    private_files.write(hosts / "junkd.json", json.dumps(manifest, indent=2).encode())


def _is_enabled(profile: Path) -> bool:
    with contextlib.suppress(OSError, ValueError, KeyError):
        addons = json.loads((profile / "extensions.json").read_bytes())["addons"]
        return any(addon["id"] == ADDON_ID and addon["active"] for addon in addons)
    return False


def _package(profile: Path) -> Path:
    return profile / f"extensions/{ADDON_ID}.xpi"


def _flatpak_home() -> Path:
    return Path.home() / ".var/app" / _FLATPAK


def _hosts(home: Path | None = None) -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library/Mozilla/NativeMessagingHosts"
    return (home or Path.home()) / ".mozilla/native-messaging-hosts"

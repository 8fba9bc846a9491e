"""The config of offlineimap. The Python in it is read where it is a plain list, and never run."""

import ast
import configparser
import contextlib
from functools import partial
from pathlib import Path

from junkd.daemon.app.setup.draft import Draft
from junkd.daemon.app.setup.syncs import Sync
from junkd.daemon.base.config import Folders
from junkd.daemon.base.paths import expand
from junkd.daemon.mailboxes.base import Folder
from junkd.daemon.mailboxes.roles import assign_roles

_ADVICE = "Let Junk through the folderfilter, without readonly, and run offlineimap."


def parse(text: str) -> list[Sync]:
    config = configparser.ConfigParser(strict=False)
    config.read_string(text.replace("\0", "\ufffd"))
    syncs = []
    for name in map(str.strip, config.get("general", "accounts", fallback="").split(",")):
        names = [
            f"Repository {config.get(f'Account {name}', f'{side}repository', fallback='')}"
            for side in ("local", "remote")
        ]
        if all(map(config.has_section, names)) and "localfolders" in config[names[0]]:
            local, remote = (config[section] for section in names)
            maildir = expand(local["localfolders"], Path.home())
            uploads = partial(_uploads_junk, remote)
            syncs.append(Sync("offlineimap", name, maildir, _server(remote), uploads, _ADVICE))
    return syncs


def _server(remote: configparser.SectionProxy) -> Draft:
    def file(key: str) -> Path | None:
        path = remote.get(key, "OS-DEFAULT")
        return None if path == "OS-DEFAULT" else expand(path, Path.home())

    is_gmail = remote.get("type", "").lower() == "gmail"
    return Draft(
        host=remote.get("remotehost") or ("imap.gmail.com" if is_gmail else None),
        port=remote.getint("remoteport"),
        security="tls" if remote.getboolean("ssl", True) else "starttls",
        username=remote.get("remoteuser") or None,
        password=remote.get("remotepass") or None,
        password_file=None if remote.get("remotepass") else file("remotepassfile"),
        ca_file=file("sslcacertfile"),
    )


def _uploads_junk(remote: configparser.SectionProxy, folder: str) -> bool | None:
    if remote.get("readonly", "", raw=True).lower() in ("1", "yes", "true", "on"):
        return False
    if "folderfilter" not in remote:
        return True
    with contextlib.suppress(SyntaxError, ValueError, TypeError):
        if _names_junk(ast.literal_eval(remote.get("folderincludes", "[]", raw=True)), folder):
            return True
        match ast.parse(remote.get("folderfilter", "", raw=True).strip(), mode="eval").body:
            case ast.Lambda(body=ast.Compare(ast.Name(), [ast.In() | ast.NotIn() as op], [names])):
                return _names_junk(ast.literal_eval(names), folder) == isinstance(op, ast.In)
    return None


def _names_junk(names: list[str], local_name: str) -> bool:
    """These are the server's names, which `nametrans` may have changed for the maildir."""
    folders = [Folder(name, (name,)) for name in names]
    return local_name in names or assign_roles(folders, Folders()).junk is not None

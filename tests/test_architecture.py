"""The import rules of CONTRIBUTING.md, and names that a newcomer can follow."""

import ast
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCES = {
    file.relative_to(ROOT).as_posix(): ast.parse(file.read_text())
    for folder in ("daemon", "models")
    for file in (ROOT / folder).rglob("*.py")
}
WORLD = ("sqlite3", "sqlite_utils", "imapclient", "imaplib", "socket", "subprocess", "time")


def rooms(*names):
    return tuple(f"junkd.daemon.{name}" for name in names)


ABOVE = rooms("service", "setup", "commands", "replay", "report")
BARRED = {
    "models/": ("junkd.daemon", *WORLD),
    "daemon/policy/": (
        *rooms("mailboxes", "store", "engine", "model", "system"),
        *ABOVE,
        *WORLD,
        *("datetime", "os", "numpy", "junkd.models.filter"),
    ),
    "daemon/mailboxes/": (*rooms("store", "engine", "model"), *ABOVE, "sqlite3"),
    "daemon/store/": (*rooms("mailboxes", "engine", "model"), *ABOVE),
    "daemon/model/": (*rooms("engine"), *ABOVE),
    "daemon/engine/": (*ABOVE, *WORLD),
}
ONLY_IN = {
    "imapclient": "daemon/mailboxes/",
    "imaplib": "daemon/mailboxes/",
    "junkd.models.mail.extract.extract": "daemon/model/parser.py",
    "scipy.sparse._sparsetools": "nowhere",
    "sklearn": "nowhere",
    "pickle": "nowhere",
}


def imported(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "a relative import would escape these rules"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def importers(modules):
    prefixes = tuple(f"{module}." for module in modules)
    return {
        (path, name)
        for path, tree in SOURCES.items()
        for name in imported(tree)
        if f"{name}.".startswith(prefixes)
    }


def classes():
    return [
        node for tree in SOURCES.values() for node in tree.body if isinstance(node, ast.ClassDef)
    ]


@pytest.mark.parametrize("room", BARRED)
def test_a_room_imports_only_what_it_may(room):
    assert any(path.startswith(room) for path in SOURCES)
    assert not {found for found in importers(BARRED[room]) if found[0].startswith(room)}


@pytest.mark.parametrize(("module", "home"), ONLY_IN.items())
def test_some_modules_have_one_home(module, home):
    assert not {path for path, _ in importers([module]) if not path.startswith(home)}


def test_every_class_has_a_docstring():
    assert not [node.name for node in classes() if not ast.get_docstring(node)]


def test_no_two_public_classes_share_a_name():
    names = Counter(node.name for node in classes() if not node.name.startswith("_"))
    assert not [name for name, count in names.items() if count > 1]

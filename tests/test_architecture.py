"""What the layers in pyproject.toml do not hold, and names that a newcomer can follow."""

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
ONLY_IN = {
    "junkd.models.mail.reading": "daemon/engine/parser.py",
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


@pytest.mark.parametrize(("module", "home"), ONLY_IN.items())
def test_some_modules_have_one_home(module, home):
    assert not {
        path
        for path, _ in importers([module])
        if not path.startswith((home, "models/mail/reading/"))
    }


def test_every_class_has_a_docstring():
    assert not [node.name for node in classes() if not ast.get_docstring(node)]


def test_no_two_public_classes_share_a_name():
    names = Counter(node.name for node in classes() if not node.name.startswith("_"))
    assert not [name for name, count in names.items() if count > 1]

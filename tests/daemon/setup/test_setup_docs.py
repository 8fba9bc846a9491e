import re
import sys
from pathlib import Path

import pytest

from junkd.daemon.app.setup import providers, user_service
from junkd.daemon.base.config import parse_config
from junkd.daemon.commands.asking import preferences
from junkd.daemon.mailboxes.oauth import issuers
from junkd.models.filter import DEFAULT_TOLERANCE
from tests.daemon.setup.samples import verify_unit

DOCS = Path(__file__).parents[3] / "docs"


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    assert found
    return found


def accounts(page):
    return [parse_config(text.encode(), DOCS / page).accounts[0] for text in blocks(page, "toml")]


def test_the_service_page_has_valid_configs():
    credential, virtual = accounts("service.md")
    assert credential.password_credential and virtual.maildir


def test_the_provider_page_agrees_with_init():
    for provider in providers.PROVIDERS:
        assert provider.hosts[0] in (DOCS / "providers.md").read_text()


def percentages(page, row):
    """Those after the first cell of the one table row that starts so."""
    (line,) = re.findall(rf"(?m)^\| {re.escape(row)}[^|]*(\|.*)", (DOCS / page).read_text())
    return tuple(map(float, re.findall(r"([\d.]+)%", line)))


def test_init_quotes_the_published_figures():
    for tolerance, *figures in preferences.BOLDNESS.values():
        row = f"{100 * (tolerance or DEFAULT_TOLERANCE):g}%"
        assert percentages("internals/accuracy.md", row)[:2] == tuple(figures)
    assert percentages("setup.md", "Doubtful") == preferences.DOUBTFUL
    assert percentages("setup.md", "Surely good") == preferences.SURELY_GOOD


def test_the_setup_page_has_a_valid_account_and_preset(tmp_path, monkeypatch):
    account, preset = blocks("setup.md", "toml")
    assert parse_config(account.encode(), DOCS / "setup.md").accounts[0].oauth_provider
    (tmp_path / "junkd").mkdir()
    (tmp_path / issuers.PRESET_NAME).write_text(preset)
    monkeypatch.setenv("XDG_CONFIG_DIRS", f"/no/such:{tmp_path}")
    assert issuers.issuer("microsoft").client_id and issuers.issuer("google").client_secret


@pytest.mark.parametrize(
    ("number", "name", "instance", "scope"),
    [
        (0, "junkd.service", "junkd.service", "--user"),
        (1, "junkd@.service", "junkd@ann@example.org.service", "--system"),
    ],
)
def test_the_drop_ins(tmp_path, number, name, instance, scope):
    start = rf'\1"{Path(sys.executable).with_name("junkd")}"'
    (tmp_path / f"{name}.d").mkdir()
    for file, text in (
        (name, (user_service.SHIPPED / name).read_text()),
        (f"{name}.d/extra.conf", blocks("service.md", "ini")[number]),
    ):
        (tmp_path / file).write_text(re.sub(r"(?m)^(Exec\w+=)\S*junkd", start, text))
    verify_unit(tmp_path / instance, scope)

import re
import sys
from pathlib import Path

import pytest

from junkd.daemon.config import parse_config
from junkd.daemon.setup import providers, user_service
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
    shown = {providers.by_address(a.username or ""): a for a in accounts("providers.md")}
    for provider in providers.PROVIDERS:
        assert provider.hosts[0] in (DOCS / "providers.md").read_text()
        if account := shown.get(provider):
            assert (account.host, account.imap_port) == (provider.hosts[0], provider.port)
            assert bool(account.oauth_token_command) == provider.needs_token
            assert bool(account.ca_file) == provider.needs_ca_file
    assert len(shown.keys() - {None}) == 6


@pytest.mark.parametrize(
    ("number", "name", "instance", "scope"),
    [
        (0, "junkd.service", "junkd.service", "--user"),
        (1, "junkd@.service", "junkd@ann@example.org.service", "--system"),
    ],
)
def test_the_drop_ins(tmp_path, number, name, instance, scope):
    start = f'ExecStart="{Path(sys.executable).with_name("junkd")}"'
    (tmp_path / f"{name}.d").mkdir()
    for file, text in (
        (name, (user_service.SHIPPED / name).read_text()),
        (f"{name}.d/extra.conf", blocks("service.md", "ini")[number]),
    ):
        (tmp_path / file).write_text(re.sub(r"ExecStart=\S+", start, text))
    verify_unit(tmp_path / instance, scope)

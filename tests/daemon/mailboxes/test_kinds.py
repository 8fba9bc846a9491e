"""A new kind of mailbox needs one folder and nothing else."""

import pytest

from junkd.daemon import mailboxes
from junkd.daemon.errors import MailboxError
from tests.support.clients import MemoryClient


class Elsewhere(MemoryClient):
    def __init__(self, host):
        super().__init__()
        self.host = host

    def account(self, directory):
        return {"host": self.host, "username": "ann", "password_command": "true"}


def test_a_folder_is_all_that_a_new_kind_needs(engine, tmp_path, monkeypatch):
    client = Elsewhere("pigeon://loft.example")
    (tmp_path / "pigeon").mkdir()
    (tmp_path / "pigeon/__init__.py").touch()
    (tmp_path / "pigeon/mailbox.py").write_text("open_account = None\n")
    monkeypatch.setattr(mailboxes, "__path__", [*mailboxes.__path__, str(tmp_path)])
    monkeypatch.setattr(
        "junkd.daemon.mailboxes.pigeon.mailbox.open_account", lambda account: client.mailbox
    )
    engine.start(client)
    spam = engine.deliver(client, "spam")
    engine.settle()
    assert client.where(spam) == ["Junk"]


@pytest.mark.parametrize("scheme", ["imap", "imaps", "memory", "https"])
def test_a_link_for_a_host_is_refused(engine, scheme):
    with pytest.raises(MailboxError, match="bare name"):
        engine.start(Elsewhere(f"{scheme}://imap.example"))

import contextlib

import pytest

from junkd.daemon.app.synthetic_mail import Writer
from tests.support.clients import ImapClient, MaildirClient
from tests.support.dovecot import WITH_MOVE, Dovecot
from tests.support.junkd import Junkd


@pytest.fixture(scope="session")
def dovecots():
    """A Dovecot for each list of capabilities, or a server of the class that is given.

    Each starts on first use. Tests must not stop it.
    """
    servers = {}
    with contextlib.ExitStack() as stack:

        def server(capability=WITH_MOVE):
            if capability not in servers:
                made = capability() if callable(capability) else Dovecot(capability)
                servers[capability] = stack.enter_context(made)
            return servers[capability]

        yield server


@pytest.fixture
def maildir(tmp_path):
    return MaildirClient(tmp_path / "Maildir")


@pytest.fixture
def imap(dovecots):
    with contextlib.closing(ImapClient(dovecots())) as client:
        yield client


@pytest.fixture(params=["maildir", "imap"])
def client(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def junkd(tmp_path):
    return Junkd(tmp_path / "home")


@pytest.fixture
def writer():
    return Writer()

import contextlib
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from junkd.daemon.base.config import Folders
from junkd.daemon.mailboxes import roles
from junkd.daemon.mailboxes.base import Folder
from junkd.daemon.mailboxes.roles import assign_roles, decode_name, encode_name
from junkd.daemon.policy.facts import Role
from tests.support.clients import ImapClient
from tests.support.dovecot import Dovecot
from tests.support.engine import RESCUE

fuzzing = settings(derandomize=True, deadline=None, database=None, max_examples=300)


def layout(*names, **config):
    """A name may be followed by a backslash and its special use."""
    parts = [name.partition("\\") for name in ("INBOX", *names)]
    folders = [Folder(name, tuple(name.split("/")), frozenset({use})) for name, _, use in parts]
    return assign_roles(folders, Folders(**config))


@pytest.mark.parametrize(
    ("role", "names"),
    [
        ("junk", "Junk, SPAM, Bulk, Junk Email, INBOX.Junk, [Gmail]/Spam, Junk/Old, X\\junk"),
        ("junk", "Indésirables, Inde\u0301sirables, Спам, 迷惑メール, Spamverdacht"),
        ("trash", "Deleted Messages, Trash/Junk, Papierkorb, INBOX.Trash, [Gmail]/Bin"),
        (
            "junk",
            "Gereksiz E-posta, Önemsiz, İSTENMEYEN, 정크메일, \u200fדואר זבל, Bezvrijedna e-pošta",
        ),
        ("trash", "Törölt elemek, Elementy usunięte, Odstraněná pošta, Silinmiş Öğeler, Кошик"),
        ("trash", "Slettet post, Poistetut, Borttaget, Itens Eliminados, Lixo"),
        ("sent", "Sent Items, Gesendet, Sent.2019, Junk\\sent"),
        ("archive", "Archive, Archives/2024"),
        ("all", "All Mail, Everything\\all"),
        ("drafts", "Drafts, Entwürfe"),
        ("unsure", "Junk Review"),
        ("ignored", "Old account/Spam, Stars\\flagged, Top\\important, Others/Junk\\shared"),
        ("ordinary", "Projects, INBOX/Lists, Junkyard, Spam reports, Contacts, Notes"),
    ],
)
def test_roles_by_flag_and_name(role, names):
    for name in names.split(", "):
        assert layout(name).roles[name.partition("\\")[0]] == role, name


def test_spam_goes_by_config_then_flag_then_name():
    assert layout("Bulk", "Spam", "Junk/Old").junk == "Spam"
    assert layout("Junk", "Rubbish\\junk").junk == "Rubbish"
    assert layout("Junk", "Rubbish\\junk", "INBOX.Mine", junk=("mine",)).junk == "INBOX.Mine"
    assert layout("Projects", "Trash/Junk").junk is None


def test_no_name_has_two_roles():
    table = tomllib.loads(Path(roles.__file__).with_name("folder_names.toml").read_text())
    for role, names in table["roles"].items():
        assert [name for name in names if layout(name).roles[name] != role] == []


@pytest.mark.parametrize(
    ("names", "doubts"),
    [
        ("Junk, Trash, Projects", {}),
        ("Junk", {}),
        ("Spam, Junk, Trash", {"junk": ("Junk", "Spam")}),
        ("Spam\\junk, Junk, Trash", {}),
        ("Trash, Projects, Old spam", {"junk": ("Old spam", "Projects")}),
        ("Lixo, Apagados\\trash", {"junk": ("Lixo",)}),
        ("Junk, Wastepaper, Lists/Python", {"trash": ("Wastepaper",)}),
        ("Junk, Trash, Sent stuff, Projects", {"sent": ("Sent stuff",)}),
    ],
)
def test_a_role_that_is_unsure_comes_with_guesses(names, doubts):
    assert {each.role: each.guesses for each in layout(*names.split(", ")).doubts} == doubts


def test_the_config_overrides_each_role_and_takes_in_subfolders():
    keys = {"trash": "trash", "sent": "sent", "archive": "archive", "ignore": "ignored"}
    for key, role in keys.items():
        roles = layout("Spam\\junk", "Spam/Old", **{key: ("Spam",)}).roles
        assert (roles["Spam"], roles["Spam/Old"]) == (role, role)
    assert layout("Junk", junk=("Typo",), sent=("Junk",)).missing == ("Typo",)


def test_a_localised_junk_folder_on_a_server_without_flags(engine):
    with Dovecot(special_use=False) as server, contextlib.closing(ImapClient(server)) as client:
        for name in ("Indésirables", "R&D.Été"):
            client.create(name)
        # Directory names that are not modified UTF-7, as other programs leave them.
        for part in ("cur", "new", "tmp"):
            for name in (".Q&A", ".&2AA-", ".Büro"):
                (server.maildir(client.user) / name / part).mkdir(parents=True)
        engine.start(client)
        spam = engine.deliver(client, "spam")
        engine.settle()
        client.move(spam, "Indésirables", "R&D.Été")
        engine.settle()
        engine.stop()
    assert engine.lessons(spam) == [RESCUE]


@fuzzing
@given(st.lists(st.text("./& -INBOXJunk\0é", max_size=12) | st.text(), unique=True, max_size=6))
def test_any_names_get_a_role_and_spam_goes_only_to_junk(names):
    found = assign_roles([Folder(name, tuple(name.split("/"))) for name in names], Folders())
    assert sorted(found.roles) == sorted(names)
    assert found.junk is None or found.roles[found.junk] == "junk"


@fuzzing
@given(st.text(), st.binary() | st.text("&-,+AO2k/").map(str.encode))
def test_names_survive_the_encoding_and_any_bytes_give_a_storable_name(name, spelling):
    assert decode_name(encode_name(name).encode()) == name
    assert decode_name(spelling).encode().decode() == decode_name(spelling)


@pytest.mark.parametrize(
    ("watch", "watched"),
    [
        (["*"], ["INBOX", "Bills", "Lists/a", "Lists/a/[b]"]),
        (["lists/*", "INBOX"], ["INBOX", "Lists/a", "Lists/a/[b]"]),
        (["INBOX", "Later/*"], ["INBOX"]),
    ],
)
def test_a_pattern_watches_only_ordinary_folders(watch, watched):
    names = ["Bills", "Junk", "Sent", "Archive", "Trash/Old", "Lists/a", "Lists/a/[b]", "INBOX"]
    layout = assign_roles([Folder(n, tuple(n.split("/"))) for n in names], Folders(watch=watch))
    assert [name for name in layout.roles if layout.roles[name] is Role.INBOX] == watched
    assert layout.missing == ()

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from junkd.daemon.base.config import Account, Config, Folders, load_config, parse_config
from junkd.daemon.base.errors import UsageError
from junkd.models.filter import DEFAULT_TOLERANCE

FILE = Path("/etc/junkd/config.toml")
EXAMPLE = (Path(__file__).parents[2] / "config.example.toml").read_text()
MAILDIR = '[[account]]\nname = "home"\nmaildir = "Maildir"\n'
IMAP = '[[account]]\nname = "w"\nhost = "imap.example.org"\nusername = "me"\npassword_file = "p"\n'
KEYS = [key for table in (Config, Account, Folders) for key in table.__struct_encode_fields__]


def parse(text):
    return parse_config(text.encode(), FILE)


def test_the_example_shows_every_key_and_no_other():
    shown = set(re.findall(r"^#?(\w+) =", EXAMPLE, re.MULTILINE)) | {"account", "folders"}
    assert shown == set(KEYS)


def test_the_example_shows_the_true_defaults():
    examples = "allow|block|notify_command|ca_file|password_c|oauth|junk|trash|sent|drafts|archive"
    spelled_out = parse(re.sub(rf"^#(?!{examples}|ignore|unsure)(?=\w)", "", EXAMPLE, flags=re.M))
    default = parse(EXAMPLE)
    assert spelled_out.tolerance == DEFAULT_TOLERANCE
    assert spelled_out.accounts[1].port == default.accounts[1].imap_port
    for key in ("brakes", "learn_from_staying", "settle_days", "embeddings"):
        assert getattr(spelled_out, key) == getattr(default, key)
    for key in set(Account.__struct_fields__) - {"port"}:
        assert getattr(spelled_out.accounts[1], key) == getattr(default.accounts[1], key)


def test_paths_count_from_the_file_or_from_home():
    config = parse('state_dir = "~/state"\n' + MAILDIR)
    assert config.state_dir == Path.home() / "state"
    assert config.accounts[0].maildir == Path("/etc/junkd/Maildir")


@pytest.mark.parametrize("start", ["$HOME", "${HOME}", "$POST", "$XDG_DATA_HOME/../.."])
def test_every_path_takes_variables(start, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("POST", str(tmp_path))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    text = f'state_dir = "p"\n{MAILDIR.replace("Maildir", "p")}{IMAP}ca_file = "p"'
    config = parse(text.replace('"p"', f'"{start}/p"'))
    local, remote = config.accounts
    paths = (config.state_dir, local.maildir, remote.password_file, remote.ca_file)
    assert {path.resolve() for path in paths} == {tmp_path / "p"}


def test_state_that_was_kept_under_a_literal_dollar_is_still_found(tmp_path):
    (tmp_path / "$HOME/state").mkdir(parents=True)
    config = parse_config(b'state_dir = "$HOME/state"', tmp_path / "config.toml")
    assert config.state_dir == tmp_path / "$HOME/state"


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + IMAP,
        IMAP.replace("\n", "\r\n"),
        IMAP.replace("\n", "\r"),
        IMAP.replace('"me"', '" me "'),
        IMAP + 'security = "TLS"\n',
        IMAP + '[account.folders]\nwatch = "INBOX"',
    ],
)
def test_a_config_as_people_save_it_means_the_same(saved):
    assert parse(saved) == parse(IMAP)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("brake = true", "Did you mean `brakes`?"),
        (MAILDIR + "brakes = false", "at the top of the file"),
        (MAILDIR + 'junk = "Spam"', "under [account.folders]"),
        (IMAP + 'password = "x"', "Passwords stay out of the config"),
        (IMAP + 'port = "993"', "account 1, port"),
        ('brakes = "false"', "without quotes"),
        (IMAP + 'security = "none"', "loopback only"),
        (IMAP + 'security = "ssl"', "Choose from"),
        (IMAP + 'password_command = "x"', "exactly one of"),
        (IMAP + 'oauth_provider = "Google"', "go together"),
        (IMAP + 'oauth_provider = "yahoo"', "Choose from microsoft, google"),
        (MAILDIR + MAILDIR, "two accounts"),
        (MAILDIR.replace("[[account]]", "[account]"), "[[account]]"),
        ("tolerance = 5", "one good message in a thousand"),
        ('allow = ["*@example.org"]', "neither an address nor a domain"),
        ("brakes = ", "line 1"),
        ("brakes =\u00a0true", "no-break spaces"),
        ('state_dir = "$NO_SUCH/state"', "state_dir: $NO_SUCH in '$NO_SUCH/state' is not set"),
        ('state_dir = "${NO_SUCH:-x}"', "is not set"),
        ('state_dir = "~.local/state"', "unknown user"),
    ],
)
def test_a_mistake_is_named_with_its_file(text, advice):
    with pytest.raises(UsageError) as caught:
        parse(text + "\n")
    assert advice in str(caught.value)
    assert str(FILE) in str(caught.value)


def test_a_named_file_must_exist_and_be_utf8(tmp_path):
    with pytest.raises(UsageError, match="junkd init"):
        load_config(tmp_path / "missing.toml")
    with pytest.raises(UsageError, match="Save it as UTF-8"):
        parse_config(MAILDIR.encode("utf-16"), FILE)


VALUES = ["1", "-1", "nan", "true", '""', '"x"', '"\\u0000"', "[]", "[[1]]", "{}", "2020-01-01"]
LINES = st.one_of(
    st.builds("{} = {}".format, st.sampled_from(KEYS), st.sampled_from(VALUES)),
    st.sampled_from([MAILDIR, IMAP, "[account.folders]", "[[account.folders]]"]),
    st.text(max_size=8),
)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(LINES, max_size=5))
def test_any_text_gives_a_config_or_a_usage_error(lines):
    try:
        config = parse("\n".join(lines))
    except UsageError as error:
        assert error.next_step
    else:
        assert all(account.source for account in config.accounts)


@pytest.mark.parametrize("scheme", ["imap", "imaps", "jmap", "https"])
def test_a_link_for_a_host_is_refused(tmp_path, scheme):
    keys = f'name = "a"\nhost = "{scheme}://imap.example"\nusername = "a"\npassword_file = "p"'
    (tmp_path / "config.toml").write_text(f"[[account]]\n{keys}")
    with pytest.raises(UsageError, match="bare name"):
        load_config(tmp_path / "config.toml")

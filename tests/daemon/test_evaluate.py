import json
import sys

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from junkd.daemon.app.replay.corpus import read_corpus, read_index
from junkd.daemon.app.replay.figures import Figures
from junkd.daemon.app.replay.simulation import simulate
from junkd.daemon.app.replay.users import USERS
from junkd.daemon.base.errors import UsageError
from junkd.daemon.commands.main import junkd as command_line
from junkd.models.filter import SpamFilter
from junkd.models.metrics import ranking_error
from tests.models.synthetic_mail import Language
from tests.support.junkd import fill


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder, language = tmp_path_factory.mktemp("corpus"), Language()
    lines = []
    for number in range(400):
        junk = number % 5 < 2
        (folder / f"mail {number}").write_bytes(language.raw(junk))
        lines.append(f"{'spam' if junk else 'ham'} mail {number}\n")
    (folder / "index").write_text("".join(lines))
    (folder / "short").write_text("".join(lines[:30]))
    return folder


@pytest.fixture
def run(tmp_path):
    places = {
        "XDG_CONFIG_HOME": str(tmp_path / "config"),
        "XDG_STATE_HOME": str(tmp_path / "state"),
    }
    return lambda *words: CliRunner(env=places).invoke(command_line, list(map(str, words)))


@pytest.mark.parametrize(
    ("user", "most_error", "most_missed"),
    [("teacher", 1.0, 0.3), ("diligent", 0.2, 0.15), ("lazy", 0.2, 0.15), ("untidy", 2.0, 0.5)],
)
def test_accuracy_has_not_collapsed(corpus, user, most_error, most_missed):
    messages = list(read_corpus(read_index(corpus)))
    with simulate() as simulation:
        figures = Figures.of(list(USERS[user](messages, simulation)))
    assert figures.ranking_error < most_error
    assert figures.spam_missed < most_missed * figures.spam
    assert figures.good_filed <= 1


def test_results_have_a_line_for_each_message_after_the_existing_mailbox(run, corpus, tmp_path):
    results = tmp_path / "results"
    done = run("evaluate", corpus / "index", "--user", "diligent", "--results", results, "--json")
    truths, scores, filed = zip(*map(str.split, results.read_text().splitlines()), strict=True)
    # The fiftieth spam is the 122nd message.
    assert list(truths) == [line.split()[0] for line in (corpus / "index").open()][122:]
    figures = json.loads(done.stdout)
    junk = [truth == "spam" for truth in truths]
    assert figures["ranking_error"] == ranking_error(list(map(float, scores)), junk)
    assert figures["spam"] - figures["spam_missed"] + figures["good_filed"] == filed.count("spam")
    assert not (tmp_path / "state").exists()


def test_behind_a_provider_only_what_it_lets_through_counts(run, corpus):
    figures = json.loads(run("evaluate", corpus, "--user", "behind-provider", "--json").stdout)
    assert figures["spam"] == 110 - round(0.95 * 110)


def test_a_message_is_scored_before_it_is_learned(run, corpus, tmp_path):
    (tmp_path / "index").write_text(f"spam {corpus}/mail 0\n")
    done = run("evaluate", tmp_path / "index", "--results", tmp_path / "results")
    assert "1 of 1" in done.stdout
    (sample,) = read_corpus(read_index(tmp_path / "index"))
    untaught = SpamFilter().score(sample.mail)
    assert (tmp_path / "results").read_text() == f"spam {untaught!r} ham\n"


def test_each_model_and_kernel_can_be_chosen(run, corpus, tmp_path):
    results = set()
    for choice in ([], ["--model", "bernoulli"], ["--model", "svm"], ["--kernel", "gaussian"]):
        run("evaluate", corpus / "short", "--results", tmp_path / "results", *choice)
        results.add((tmp_path / "results").read_text())
    assert len(results) == 4


def test_a_plot_without_matplotlib_names_the_extra(run, corpus, tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "junkd.daemon.app.replay.plots", raising=False)
    monkeypatch.setitem(sys.modules, "matplotlib.axes", None)
    result = run("evaluate", corpus / "short", "--plot", tmp_path / "curves.svg")
    assert result.exit_code == 1 and "./install plots" in result.stderr


def test_the_plot(run, corpus, tmp_path):
    assert run("evaluate", corpus / "short", "--plot", tmp_path / "curves.svg").exit_code == 0
    assert "Learning curve" in (tmp_path / "curves.svg").read_text()


def test_without_an_index_the_stored_history_is_replayed(run, corpus):
    assert "no mail yet" in run("evaluate").stderr
    run("learn", "--junk", corpus / "mail 0", corpus / "mail 1")
    run("learn", "--not-junk", corpus / "mail 2")
    figures = json.loads(run("evaluate", "--json").stdout)
    assert (figures["spam"], figures["good"]) == (2, 1)


def test_junkds_own_filings_are_shown_apart(junkd, maildir, writer):
    fill(maildir, writer)
    junkd.configure(maildir, settle_days=0)
    junkd.catch_up()
    for _ in range(5):
        maildir.deliver(writer.spam())
    junkd.catch_up()
    figures = json.loads(junkd("evaluate", "--json").out)
    assert (figures["spam"], figures["good"], figures["unconfirmed"]) == (20, 30, 5)
    assert "Not counted: 5" in junkd("evaluate").out


def test_an_index_as_people_save_it(tmp_path):
    (tmp_path / "index").write_bytes(b"\xef\xbb\xbfSPAM\ta b\r\n\r\n# note\r\n  Ham   ../c \r\n")
    assert read_index(tmp_path / "index") == [
        (1, True, tmp_path / "a b"),
        (4, False, tmp_path / "../c"),
    ]


@pytest.mark.parametrize(
    ("text", "options", "named"),
    [
        (None, [], "Cannot read"),
        ("\n", [], "lists no messages"),
        ("ham index\nspma index\n", [], "Line 2"),
        ("spam\n", [], "Line 1"),
        ("ham index\nspam gone\n", [], "line 2"),
        ("ham index\n", ["--plot", "curves.doc"], "format"),
        ("ham index\n", ["--results", "no/such/folder"], "no folder"),
    ],
)
def test_wrong_input_is_one_line_that_names_it(run, tmp_path, text, options, named):
    if text:
        (tmp_path / "index").write_text(text)
    done = run("evaluate", tmp_path / "index", *options)
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert named in done.stderr


def test_a_corpus_too_small_for_the_user_is_no_result(run, corpus):
    done = run("evaluate", corpus / "short", "--user", "lazy")
    assert done.exit_code == 1
    assert "--user teacher" in done.stderr


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([b"spam ", b"ham ", b"\n", b"index"]) | st.binary(max_size=5)))
def test_any_index_is_read_or_refused(tmp_path_factory, pieces):
    index = tmp_path_factory.getbasetemp() / "index"
    index.write_bytes(b"".join(pieces))
    try:
        assert list(read_corpus(read_index(index)))
    except UsageError as error:
        assert "index" in str(error)

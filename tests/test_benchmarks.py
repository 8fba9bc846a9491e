"""Each benchmark runs to its figures on a little synthetic mail. The figures are not judged."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.__main__ import main
from junkd.daemon.app.synthetic_mail import Writer

EMBEDDINGS = os.environ.get("JUNKD_TEST_EMBEDDINGS", "")
# For each benchmark: its arguments, and a pattern for the last of its figures.
RUNS = {
    "big-mailbox": ("MAIL --messages 100 --idle-seconds 1 --events 1", r"one move: median \d"),
    "busy-daemon": ("MAIL --burst 2 --soak 5", r"over 5 arrivals: \d"),
    "choices": ("MAIL", r"Surely good \| \d"),
    "delivery": ("MAIL --examples 40 --deliveries 10", r"Alone: \d"),
    "embeddings": (f"{EMBEDDINGS} MAIL", r"20 lessons, with: 1-ROCA% \d"),
    "evasion": ("MAIL", r"a correspondent in From +\d"),
    "figures": ("MAIL --shuffles 1 --user teacher", r"together: good filed \d"),
    "flood": ("MAIL --size 40", r"cleared +\d+ +\d of \d"),
    "fuzz": ("0.3", r"[1-9]\d* messages, 0 failures"),
    "hostile": ("--only header", r"\d ms"),
    "lesson": ("MAIL --examples 70", r"\d times"),
    "live-user": ("MAIL --existing 70", r"lost or doubled: 0\nfrom delivery to Junk: median \d"),
    "memory": ("MAIL --arriving MAIL --examples 40", r"`junkd filter`: PSS \d"),
    "misfiled": ("MAIL MAIL", r"provider's Junk: \d+ of [1-9]"),
    "planted": ("MAIL MAIL --spams 2 --draws 1", r"2 planted: \d"),
    "popup": ("MAIL --messages 2", r"filled popup: median \d"),
    "prior": ("MAIL", r"above 5 +\d"),
    "retrain": ("MAIL --examples 40", r"40 examples: .*\d times"),
    "scoring": ("MAIL", r"bogofilter \d.*\n  rspamd \d"),
    "slips": ("MAIL --shuffles 1", r"most good mail junked +\d"),
    "transfer": ("MAIL MAIL", r"\d of 80 filed"),
}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder, writer, lines = tmp_path_factory.mktemp("corpus"), Writer(), []
    for number in range(80):
        junk = number % 5 < 2
        (folder / str(number)).write_bytes(writer.spam() if junk else writer.good())
        lines.append(f"{'spam' if junk else 'ham'} {number}\n")
    (folder / "index").write_text("".join(lines))
    return folder


@pytest.mark.parametrize("name", main.commands)
def test_it_runs_to_its_figures(name, corpus):
    if name == "embeddings" and not EMBEDDINGS:
        pytest.skip("set JUNKD_TEST_EMBEDDINGS to a folder, and the model is downloaded into it")
    arguments, figure = RUNS[name]
    words = [corpus if word == "MAIL" else word for word in arguments.split()]
    command = [sys.executable, "-m", "benchmarks", name, *words]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert re.search(figure, done.stdout), done.stdout

"""The manual, checked against the program."""

import re
import runpy
import shlex
from pathlib import Path

import click
import pytest

from junkd.daemon.commands.main import junkd as root_command

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
REFERENCE = runpy.run_path(str(ROOT / "docs/write_commands.py"))
COMMANDS = {c.command_path: c for c in REFERENCE["contexts"](root_command, "junkd", None)}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def test_the_command_reference_is_current():
    page = (ROOT / "docs/commands.md").read_text()
    assert page == REFERENCE["page"](), "run python docs/write_commands.py"


def test_the_manual_stays_short():
    assert sum(len(page.read_text().split()) for page in ROOT.glob("docs/*.md")) < 14_000


@pytest.mark.parametrize("name", COMMANDS)
def test_each_help_has_an_example(name):
    assert re.search(rf"Examples?:\n.*{name.split()[-1]}", COMMANDS[name].get_help(), re.DOTALL)


def invocations(text):
    spans = re.findall(r"`(junkd [^`]+)`", text)
    blocks = "\n".join(re.findall(r"^```(?:sh|console)\n(.*?)^```", text, re.DOTALL | re.M))
    return spans + re.findall(r"^(?:\$ )(junkd .*)|^(junkd [a-z-]+(?: -.*)?)$", blocks, re.M)


@each_page
def test_commands_and_flags_in_the_manual_exist(page):
    for found in invocations(page.read_text()):
        words = shlex.split(re.split(r"\\?\|", "".join(found))[0], comments=True)
        if words[1][0] in "-[":
            continue
        context = COMMANDS.get(" ".join(words[:3])) or COMMANDS[" ".join(words[:2])]
        options = [p for p in context.command.get_params(context) if isinstance(p, click.Option)]
        known = {flag for option in options for flag in (*option.opts, *option.secondary_opts)}
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known, words


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_readme_leads_to_every_page():
    assert [
        page.name
        for page in PAGES[1:]
        if page.relative_to(ROOT).as_posix() not in PAGES[0].read_text()
    ] == []


def test_every_field_of_status_is_documented(junkd, maildir):
    junkd.configure(maildir)
    status = junkd.status()
    fields = {*status, *status["recent"], *status["learned"], *status["accounts"][0]}
    assert fields <= set(re.findall(r"`(\w+)`", (ROOT / "docs/scripts.md").read_text()))

import re
from pathlib import Path

from junkd.daemon.app.undo import Fate
from junkd.daemon.policy.filing import Action, Place
from junkd.daemon.policy.lessons import Cause
from junkd.daemon.policy.verdicts import Reason
from junkd.daemon.policy.weighing import Withheld
from junkd.models.evidence import Evidence
from tests.support.commands import id_of

PAGE = (Path(__file__).parents[3] / "docs/scripts.md").read_text()
ROWS = re.findall(r"^\| (log|lessons|explain|undo|sweep) \| (.*?) \| (.*) \|$", PAGE, re.MULTILINE)


def names(text):
    return set(re.findall(r"`(.*?)`", text))


def test_the_page_lists_the_fields_that_the_commands_print(run, maildir, writer):
    spam = maildir.deliver(writer.spam())
    run.settle_in(maildir, writer)
    for command, *options in (
        ["sweep", "--yes"],
        ["explain", id_of(spam)],
        ["undo"],
        ["log"],
        ["lessons"],
    ):
        listed = names(" ".join(fields for name, fields, _ in ROWS if name == command))
        printed = {frozenset(line) for line in run.json(command, *options)}
        assert printed == {frozenset(listed | {"id", "sender", "subject"})}


def test_the_page_lists_every_value():
    values = {(command, field.strip("`")): names(text) for command, field, text in ROWS}
    assert values["log", "reason"] == {*Reason, *Cause}
    assert values["log", "action"] == set(Action)
    assert values["log", "place"] == set(Place)
    assert values["log", "evidence"] == set(Evidence)
    assert values["log", "withheld"] == set(Withheld)
    assert values["undo", "outcome"] == set(Fate)

"""No message is known to crash or hang the real libraries, so the child gets a worse one."""

import contextlib
import sys
import time

import pytest

from junkd.daemon.engine import parser as parser_module
from junkd.daemon.engine.parser import UNREADABLE, Parser
from junkd.models.mail.extract import Extract
from tests.models.mail.composing import attached, multipart, pdf
from tests.support.commands import Commands
from tests.support.waiting import wait_until

FRAGILE = """
import ctypes
from junkd.daemon.engine import parser
from junkd.models.mail.reading import attachments, message

def extract(raw, real=message.extract, **options):
    if raw == b"crash":
        ctypes.string_at(0)
    if raw == b"swell":
        bytearray(2 * parser.MEMORY_BYTES)
    while raw == b"hang":
        pass
    return real(raw, **options)

message.extract, parser.CPU_SECONDS = extract, 0.3
attachments.read_pdf = lambda *_: ctypes.string_at(0)
parser.serve()
"""


@pytest.mark.parametrize("poison", [b"crash", b"hang", b"swell"])
def test_a_message_that_stops_the_parser_costs_only_itself(poison, writer):
    with contextlib.closing(Parser()) as parser:
        parser.command = (sys.executable, "-c", FRAGILE)
        assert Extract.from_bytes(parser.parse(poison, truncated=False)) == UNREADABLE
        after = Extract.from_bytes(parser.parse(writer.good(), truncated=False))
    assert after.sender.endswith(".example")


def test_an_attachment_that_stops_the_parser_costs_only_the_attachments():
    raw = multipart(b"\nthe pitch", attached(pdf("unread"), "a.pdf"))
    with contextlib.closing(Parser()) as parser:
        parser.command = (sys.executable, "-c", FRAGILE)
        message = Extract.from_bytes(parser.parse(raw, truncated=False))
    assert (message.shown_text, message.limits_exceeded) == ("the pitch", ("attachments",))


def test_an_idle_child_ends_unless_it_is_kept_ready(writer, monkeypatch):
    monkeypatch.setattr(parser_module, "IDLE_SECONDS", 0.01)
    raw = writer.good()
    with contextlib.closing(Parser()) as parser:
        first = parser.parse(raw, truncated=False)
        wait_until(lambda: parser._child is None)
        assert parser.parse(raw, truncated=False, keep_ready=600) == first
        parser.parse(raw, truncated=False)
        time.sleep(0.2)
        assert parser._child[0].poll() is None


@pytest.mark.parametrize("command", [["score"], ["explain"], ["learn", "--junk"]])
def test_commands_parse_in_the_child(command, junkd, writer, monkeypatch):
    junkd.configure()
    monkeypatch.setattr(Parser, "command", (sys.executable, "-c", ""))
    done = Commands(junkd)(*command, "-", stdin=writer.good(), status=1)
    assert "The mail parser did not start" in done.stderr

"""Questions and messages in the terminal. Only results go to standard output."""

import sys
from collections.abc import Mapping
from typing import TypeVar

import click

from junkd.daemon.base.errors import UsageError
from junkd.daemon.base.text import printable

_T = TypeVar("_T")


def can_ask() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def ask(question: str, flag: str, default: str | None = None) -> str:
    """Ask in a terminal only, since a piped password could be mistaken for the answer."""
    if not can_ask():
        raise UsageError(f"There is no terminal to ask: {question}", f"Give {flag}.")
    while not (answer := click.prompt(printable(question), default, err=True).strip()):
        pass
    return str(answer)


def ask_secret(question: str, otherwise: str) -> str:
    """Without a terminal, the answer is the next line of standard input."""
    if can_ask():
        return str(click.prompt(printable(question), hide_input=True, err=True))
    line = sys.stdin.buffer.readline(65536) if sys.stdin else b""
    if secret := line.decode("utf-8-sig", errors="replace").rstrip("\r\n"):
        return secret
    raise UsageError(f"There is no terminal to ask: {question}", otherwise)


def confirm(question: str, *, default: bool) -> bool:
    return click.confirm(printable(question), default=default, err=True)


def choose(question: str, options: Mapping[str, _T], default: int = 1) -> _T:
    """Number the options from 1, and return the value of the one that is picked."""
    tell(question)
    for number, label in enumerate(options, 1):
        tell(f"  {number}. {label}")
    values = {str(number): value for number, value in enumerate(options.values(), 1)}
    while (answer := click.prompt("Your choice", str(default), err=True).strip(" .")) not in values:
        tell(f"Type a number from 1 to {len(values)}.")
    return values[answer]


def say(line: str) -> None:
    """Print a result."""
    click.echo(printable(line, 1000))


def tell(line: str = "") -> None:
    """Print advice or a warning."""
    click.echo(printable(line, 1000), err=True)


def tell_lines(text: str) -> None:
    for line in text.split("\n"):
        click.echo(printable(line, len(line)), err=True)

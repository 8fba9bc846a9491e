"""Questions and messages in the terminal. Only results go to standard output."""

import sys

import click

from junkd.daemon.errors import UsageError
from junkd.daemon.text import printable


def can_ask() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def ask(question: str, flag: str, default: str | None = None) -> str:
    """Ask in a terminal only, since a piped password could be mistaken for the answer."""
    if not can_ask():
        raise UsageError(f"There is no terminal to ask: {question}", f"Give {flag}.")
    while not (answer := click.prompt(printable(question), default, err=True).strip()):
        pass
    return str(answer)


def say(line: str) -> None:
    """Print a result."""
    click.echo(printable(line, 1000))


def tell(line: str) -> None:
    """Print advice or a warning, on standard error like the questions."""
    click.echo(printable(line), err=True)

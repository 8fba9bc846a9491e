"""Write the reference in commands.md from the program's own help."""

from collections.abc import Iterator
from pathlib import Path

import click

from junkd.daemon.commands.main import junkd

PAGE = Path(__file__).with_name("commands.md")
MARK = "<!-- The rest is written by write_commands.py. -->\n"


def contexts(
    command: click.Command, name: str, parent: click.Context | None
) -> Iterator[click.Context]:
    context = click.Context(command, parent, name, terminal_width=90, **command.context_settings)
    yield context
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            yield from contexts(command.get_command(context, child) or command, child, context)


def page() -> str:
    sections = (
        f"\n## {context.command_path}\n\n```text\n{context.get_help()}\n```\n"
        for context in contexts(junkd, "junkd", None)
    )
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + "".join(sections)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

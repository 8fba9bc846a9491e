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


def row(context: click.Context) -> str:
    command = context.command
    arguments = command.collect_usage_pieces(context)[1:]
    flags = [max(each.opts, key=len) for each in command.params if isinstance(each, click.Option)]
    usage = " ".join([context.command_path, *arguments]).replace("|", r"\|")
    options = " ".join(f"`{flag}`" for flag in flags)
    return f"| `{usage}` | {command.get_short_help_str(200)} | {options} |\n"


def page() -> str:
    leaves = (c for c in contexts(junkd, "junkd", None) if not isinstance(c.command, click.Group))
    table = "\n| Command | Does | Options |\n|---|---|---|\n" + "".join(map(row, leaves))
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + table


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

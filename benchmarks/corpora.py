"""How a benchmark is given its mail."""

from pathlib import Path

import click

INDEX = click.Path(exists=True, path_type=Path)
indexes_argument = click.argument("indexes", nargs=-1, required=True, type=INDEX)


def corpus_name(index: Path) -> str:
    """Every corpus calls its index file the same, so the folder names it."""
    return index.parent.name if index.name == "index" else index.name

"""The command line: one module for each command.

Only the module of the command that runs is imported, so the light ones start quickly.
"""

import os
import sys


def main() -> None:
    # BLAS threads cost memory and wake-ups, and the work is too small to gain from them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Huge pages would make room that an array has not yet used take memory.
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    match sys.argv[1:]:
        case ["filter"]:
            _filter(None)
        case ["--config", file, "filter"] if file:
            _filter(file)
        case [option, "filter"] if option.startswith("--config=") and option != "--config=":
            _filter(option.partition("=")[2])
        case _:
            from junkd.daemon.commands.main import junkd

            junkd(prog_name="junkd")


def _filter(config_file: str | None) -> None:
    """It runs for each delivery, and loading click would take longer than all its work."""
    from junkd.daemon.commands.delivery import deliver

    try:
        deliver(config_file)
    except OSError as error:
        sys.exit(f"junkd: Cannot pass the message on: {error.strerror or error}.")

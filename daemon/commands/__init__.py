"""The command line: one module for each command.

A command imports the numeric libraries inside its function, so that the others start quickly.
"""

import os

from junkd.daemon.commands.main import junkd


def main() -> None:
    # BLAS threads cost memory and wake-ups, and the work is too small to gain from them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    junkd(prog_name="junkd")

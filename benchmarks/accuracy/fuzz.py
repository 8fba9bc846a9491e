"""Look for mail that crashes the parsing or makes it slow. Each input is named by its seed."""

import signal
import sys
import time
import traceback
from itertools import count
from typing import NoReturn

import click

from junkd.daemon.engine.parser import CPU_SECONDS
from tests.models.mail.mutants import check, mutant


class TooSlowError(BaseException):
    """Not an `Exception`, which the readers of attachments would catch."""


def give_up(*_: object) -> NoReturn:
    raise TooSlowError


def fuzz(until: float, first_seed: int) -> int:
    """Print each failure, and return how many there were."""
    signal.signal(signal.SIGPROF, give_up)
    failures, slowest = 0, (0.0, first_seed)
    for seed in count(first_seed):
        raw, start = mutant(seed), time.process_time()
        if start > until:
            break
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        try:
            check(raw)
        except (Exception, TooSlowError):
            failures += 1
            print(f"seed {seed}: {traceback.format_exc(limit=-3)}", flush=True)
        signal.setitimer(signal.ITIMER_PROF, 0)
        slowest = max(slowest, (time.process_time() - start, seed))
    print(f"{seed - first_seed} messages, {failures} failures")
    print(f"slowest: seed {slowest[1]}, {slowest[0]:.2f} s of CPU")
    return failures


@click.command()
@click.argument("cpu_seconds", type=float)
@click.option("--first-seed", default=0)
def main(cpu_seconds: float, first_seed: int) -> None:
    """Read damaged messages, and fail on a crash or on one that is too slow."""
    sys.exit(bool(fuzz(time.process_time() + cpu_seconds, first_seed)))

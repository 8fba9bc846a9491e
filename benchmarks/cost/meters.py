"""What a process costs, as Linux counts it."""

import contextlib
import os
import subprocess
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np


class Usage(NamedTuple):
    """What one run of a command took."""

    seconds: float
    cpu_seconds: float
    peak_mib: float
    """Sampled, so 0 for a command that ends at once."""


def run(command: Sequence[object], worst_status: int = 0, **options: Any) -> Usage:
    started, peaks = time.perf_counter(), [0.0]
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **options)
    ended = threading.Event()

    def watch() -> None:
        """The peak that `wait4` gives would count this process's own memory at the fork."""
        with contextlib.suppress(OSError):
            while not ended.wait(0.05):
                peaks.append(peak_mib(process.pid))

    threading.Thread(target=watch).start()
    _, status, used = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    ended.set()
    process.returncode = os.waitstatus_to_exitcode(status)
    if not 0 <= process.returncode <= worst_status:
        raise subprocess.CalledProcessError(process.returncode, str(command[0]))
    return Usage(seconds, used.ru_utime + used.ru_stime, max(peaks))


def figure(pid: int, file: str, name: str) -> int:
    lines = Path(f"/proc/{pid}/{file}").read_text().splitlines()
    return next((int(line.split()[1]) for line in lines if line.startswith(f"{name}:")), 0)


def resident_mib(pid: int) -> float:
    return figure(pid, "status", "VmRSS") / 1024


def proportional_mib(pid: int) -> float:
    """PSS: a page that several processes share counts for each by its share."""
    return figure(pid, "smaps_rollup", "Pss") / 1024


def peak_mib(pid: int) -> float:
    return figure(pid, "status", "VmHWM") / 1024


def cpu_seconds(pid: int) -> float:
    """Of all its threads, to the nanosecond: Linux has a clock for each process."""
    return time.clock_gettime(~pid << 3 | 2)


def children(pid: int) -> list[int]:
    files = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for file in files for child in file.read_text().split()]


def spread(seconds: Sequence[float]) -> str:
    median, tail, worst = np.percentile(seconds, [50, 99, 100]) * 1000
    return f"median {median:.1f} ms, 99% within {tail:.0f} ms, worst {worst:.0f} ms"

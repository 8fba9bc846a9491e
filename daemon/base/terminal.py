"""What junkd writes to stderr as it works: one log line for each event, and progress bars."""

import logging
import os
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Never

from junkd.daemon.base.text import printable

if TYPE_CHECKING:
    from tqdm import tqdm

_ACCOUNT_PREFIX = "junkd.account."
_SYSLOG_LEVELS = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4, logging.ERROR: 3}


class _LineHandler(logging.Handler):
    """Writes each record as one safe line, with its priority if the journal reads it."""

    def __init__(self, *, timestamps: bool) -> None:
        super().__init__()
        self._journal = _stderr_is_journal()
        self._timestamps = timestamps

    def emit(self, record: logging.LogRecord) -> None:
        line = record.getMessage()
        if record.name.startswith(_ACCOUNT_PREFIX):
            line = f"{record.name.removeprefix(_ACCOUNT_PREFIX)}: {line}"
        prefix = time.strftime("%H:%M:%S ") if self._timestamps else ""
        if self._journal:
            prefix = f"<{_SYSLOG_LEVELS.get(record.levelno, 2)}>"
        try:
            if sys.stderr.isatty():
                prefix = "\r\033[K" + prefix  # over a progress bar, which draws itself again
            print(prefix + printable(line, 1000), file=sys.stderr, flush=True)
        except (OSError, ValueError):
            pass  # a closed log must not stop the filing


def start_logging(level: int, *, timestamps: bool = False) -> None:
    """For junkd's own loggers only: the IMAP library's debug lines would hold mail."""
    logger = logging.getLogger("junkd")
    logger.handlers = [_LineHandler(timestamps=timestamps)]
    logger.setLevel(level)
    logger.propagate = False


def print_failure(text: str) -> None:
    """Why a command ends. In the journal it is an error."""
    level = f"<{_SYSLOG_LEVELS[logging.ERROR]}>" * _stderr_is_journal()
    if sys.stderr:  # print would fall back to standard output
        print(f"{level}junkd: {printable(text, 1000)}", file=sys.stderr)


def _stderr_is_journal() -> bool:
    try:
        status = os.fstat(2)
    except OSError:
        return False
    return os.environ.get("JOURNAL_STREAM") == f"{status.st_dev}:{status.st_ino}"


def progress_bar(title: str, total: int | None = None, unit: str = "messages") -> "tqdm[Never]":
    """A bar that is drawn only on a terminal."""
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # or its thread would wake an idle daemon for ever
    return tqdm(desc=title, total=total, unit=f" {unit}", disable=None, leave=False, delay=0.2)


def ticks(bar: "tqdm[Never]") -> Callable[[], None]:
    """A callback that advances the bar by one."""

    def tick() -> None:
        bar.update()

    return tick

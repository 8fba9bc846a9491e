"""The daemon, on a clock that stands at the time in the file that the argument names."""

import logging
import sys
from pathlib import Path

from junkd.daemon.base.config import load_config
from junkd.daemon.base.terminal import start_logging
from junkd.daemon.service.supervisor import serve

if __name__ == "__main__":
    start_logging(logging.INFO)
    serve(load_config(None), clock=lambda: float(Path(sys.argv[1]).read_text()))

"""Rebuild the model in a child process."""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path

import msgspec

from junkd.daemon.base.errors import JunkdError
from junkd.daemon.base.system import how_it_ended
from junkd.daemon.engine.model.building import rebuild
from junkd.daemon.store.store import Store
from junkd.models.errors import ModelError
from junkd.models.filter import Settings


class Builder:
    """Rebuilds in a child process, which holds up no filing and gives its memory back."""

    def __init__(self, state_dir: Path, settings: Settings, on_exit: Callable[[], None]) -> None:
        self.failure = ""
        self.finished = False
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, state_dir, msgspec.json.encode(settings)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        threading.Thread(target=self._wait, args=[on_exit], daemon=True).start()

    def stop(self) -> None:
        self._process.kill()

    def _wait(self, on_exit: Callable[[], None]) -> None:
        with self._process as process:
            said = process.stderr.read().decode(errors="replace") if process.stderr else ""
            last_words = said.strip().rpartition("\n")[2]
            if status := process.wait():
                self.failure = (
                    last_words if status > 0 and last_words else f"It {how_it_ended(status)}."
                )
            elif said:
                logging.getLogger(__name__).warning("%s", said.strip())
        self.finished = True
        on_exit()


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def _main(state_dir: str, settings: str) -> None:
    os.nice(10)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        with Store.open(Path(state_dir)) as store:
            rebuild(store, msgspec.json.decode(settings, type=Settings))
    except (JunkdError, ModelError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _main(*sys.argv[1:])

"""Turn signals into notes that the main loop reads when it wakes."""

import contextlib
import signal
from collections.abc import Iterator

from junkd.daemon.system import Wakeup

_CAUGHT = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


@contextlib.contextmanager
def catching_signals(received: set[int], wakeup: Wakeup) -> Iterator[None]:
    def note(number: int, _: object) -> None:
        received.add(number)
        wakeup.set()

    before = [signal.signal(number, note) for number in _CAUGHT]
    # The kernel may hand a signal to another thread, and this one would sleep on.
    wakeup_before = signal.set_wakeup_fd(wakeup.setter, warn_on_full_buffer=False)
    try:
        yield
    finally:
        signal.set_wakeup_fd(wakeup_before)
        for number, handler in zip(_CAUGHT, before, strict=True):
            signal.signal(number, handler)

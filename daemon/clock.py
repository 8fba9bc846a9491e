"""Wall time that a passing jump of the system clock cannot upset."""

import time

from junkd.daemon.policy.facts import HOUR, MINUTE


def _uptime() -> float:
    # CLOCK_BOOTTIME counts a suspend, which is no jump: that time did pass.
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


class Clock:
    """Follows the system clock, but believes a jump only once it has lasted an hour.

    A jump forward would otherwise settle every waiting message at once, and make new mail
    on a server look old.
    """

    def __init__(self) -> None:
        self._agreed_at = _uptime()
        self._offset = time.time() - self._agreed_at

    def __call__(self) -> float:
        uptime = _uptime()
        offset = time.time() - uptime
        if abs(offset - self._offset) < MINUTE or uptime - self._agreed_at > HOUR:
            self._offset, self._agreed_at = offset, uptime
        return uptime + self._offset

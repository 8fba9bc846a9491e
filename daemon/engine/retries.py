"""Put off what cannot be read, so that it neither blocks the rest nor is tried in a loop."""

from collections.abc import Hashable

from junkd.daemon.policy.facts import HOUR


class Retries:
    def __init__(self) -> None:
        self._waiting: dict[Hashable, tuple[int, float]] = {}

    def __len__(self) -> int:
        return len(self._waiting)

    def __contains__(self, key: Hashable) -> bool:
        return key in self._waiting

    def failed(self, key: Hashable, now: float) -> bool:
        """Returns whether to tell the user: once may be a message that was just then moving."""
        failures = self._waiting.get(key, (0, 0))[0] + 1
        delay = 0 if failures == 1 else min(4.0 ** min(failures, 9), HOUR)
        self._waiting[key] = failures, now + delay
        return failures == 2

    def succeeded(self, key: Hashable) -> None:
        self._waiting.pop(key, None)

    def must_wait(self, key: Hashable, now: float) -> bool:
        return key in self._waiting and now < self._waiting[key][1] <= now + HOUR

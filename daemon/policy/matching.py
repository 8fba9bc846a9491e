"""Which copies are the same message."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from junkd.daemon.policy.facts import Copy


def same_delivery(one: Copy, other: Copy) -> bool:
    """Whether nothing known of the two tells them apart."""
    return (
        one.digest == other.digest
        and not (one.fingerprint and other.fingerprint and one.fingerprint != other.fingerprint)
        and not (one.trace and other.trace and one.trace != other.trace)
    )


def same_date(one: Copy, other: Copy) -> bool:
    """Moving and copying keep the received date; delivering again does not."""
    return abs(one.received_at - other.received_at) < 0.001


class Twins:
    """Stored copies, indexed so that thousands with equal headers stay cheap to search."""

    def __init__(self, copies: Iterable[Copy]) -> None:
        self._groups: dict[bytes, dict[str | None, dict[int, Copy]]] = defaultdict(dict)
        for copy in copies:
            self.add(copy)

    def add(self, copy: Copy) -> None:
        self._groups[copy.digest].setdefault(copy.fingerprint, {})[copy.id] = copy

    def of(self, copy: Copy) -> Iterator[Copy]:
        groups = self._groups.get(copy.digest, {})
        for fingerprint in (copy.fingerprint, None) if copy.fingerprint else groups:
            for twin in groups.get(fingerprint, {}).values():
                if twin.id != copy.id and same_delivery(copy, twin):
                    yield twin

    def discard(self, copy: Copy) -> None:
        self._groups.get(copy.digest, {}).get(copy.fingerprint, {}).pop(copy.id, None)

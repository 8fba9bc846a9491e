"""The times during which good mail lay in Junk by the user's slip, and misled the model."""

from bisect import bisect
from collections.abc import Iterable
from itertools import accumulate


class UndoneSlips:
    """Each lasts from a move into Junk until the user takes that message back."""

    def __init__(self, moves: Iterable[tuple[int, float, bool, bool]]) -> None:
        """In order: the copy, the time, whether it went to Junk, and whether it is good by now."""
        junked_at: dict[int, float] = {}
        spans = []
        for copy_id, at, into_junk, is_good in moves:
            if is_good and copy_id in junked_at:
                spans.append((junked_at.pop(copy_id), at))
            if into_junk:
                junked_at.setdefault(copy_id, at)
        spans.sort()
        self._starts = [start for start, _ in spans]
        self._latest_ends = list(accumulate((end for _, end in spans), max))

    def __bool__(self) -> bool:
        return bool(self._starts)

    def lasted_at(self, time: float) -> bool:
        begun = bisect(self._starts, time)
        return begun > 0 and time <= self._latest_ends[begun - 1]

"""Bounds the bytes of the requests that the front holds."""

from collections import Counter
from collections.abc import Hashable

_BYTES_A_DOCUMENT = 2048  # what a waiting document takes beside its text, so that empty ones count too


class Admission:
    """A caller may hold only as much as it leaves free, so that one who sends little still gets in."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.held = 0
        self._by_caller: Counter[Hashable] = Counter()

    def charge(self, size: int, documents: int) -> int:
        """A request counts for a quarter at most, or a large one would never enter, or shut out the rest."""
        return min(size + documents * _BYTES_A_DOCUMENT, self.capacity // 4)

    def enter(self, caller: Hashable, charge: int) -> bool:
        if self._by_caller[caller] + charge > self.capacity - self.held:
            return False
        self._by_caller[caller] += charge
        self.held += charge
        return True

    def leave(self, caller: Hashable, charge: int) -> None:
        self.held -= charge
        self._by_caller[caller] -= charge
        if not self._by_caller[caller]:
            del self._by_caller[caller]

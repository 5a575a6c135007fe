"""How far scores are from being probabilities."""

from collections.abc import Iterable, Iterator

from gistner import Entity

_BINS = 10


def judged(gold: Iterable[Entity], predicted: Iterable[Entity]) -> Iterator[tuple[float, bool]]:
    """Each prediction's score, and whether it is right."""
    wanted = {(e.label, e.field, e.start, e.end) for e in gold}
    return ((e.score, (e.label, e.field, e.start, e.end) in wanted) for e in predicted)


class Reliability:
    """Adds up predictions in equal-width bins of their scores."""

    def __init__(self) -> None:
        self._count = 0
        self._excess = [0.0] * _BINS

    def add(self, outcomes: Iterable[tuple[float, bool]]) -> None:
        for score, right in outcomes:
            self._count += 1
            self._excess[min(int(score * _BINS), _BINS - 1)] += score - right

    @property
    def error(self) -> float | None:
        """The expected calibration error; None without predictions."""
        return sum(map(abs, self._excess)) / self._count if self._count else None

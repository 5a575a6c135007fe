import sys
from collections.abc import Iterable, Iterator

from gistner import GistnerError, Result

_SHOWN = 20


class Problems:
    """Reports bad documents as they pass, so that a command can finish the good ones and then fail."""

    def __init__(self) -> None:
        self.count = 0
        self.good = 0

    def report(self, message: object) -> None:
        self.count += 1
        if self.count <= _SHOWN:
            print(f"error: {message}", file=sys.stderr)

    def watch(self, results: Iterable[Result]) -> Iterator[Result]:
        for result in results:
            if result.error:
                self.report(result.error)
            else:
                self.good += 1
            yield result

    def raise_if_any(self, consequence: str) -> None:
        if self.count:
            shown = f" (the first {_SHOWN} are shown)" if self.count > _SHOWN else ""
            raise GistnerError(f"{self.count:,} bad document{'s' * (self.count > 1)}{shown}; {consequence}.")

import sys
from collections.abc import Iterable, Iterator

from gistner import Document, GistnerError, InputError, Result


class Problems:
    """Reports bad documents as they pass, so that a command can finish the good ones and then fail."""

    def __init__(self, shown: int = 20) -> None:
        self.shown = shown
        self.count = 0
        self.good = 0

    def report(self, message: object) -> None:
        self.count += 1
        if self.count <= self.shown:
            print(f"error: {message}", file=sys.stderr)

    def watch(self, results: Iterable[Result]) -> Iterator[Result]:
        for result in results:
            if result.error:
                self.report(result.error)
            else:
                self.good += 1
            yield result

    def sift(self, items: Iterable[Document | InputError]) -> list[Document]:
        documents = []
        for item in items:
            if isinstance(item, InputError):
                self.report(item)
            else:
                documents.append(item)
        return documents

    def raise_if_any(self, consequence: str) -> None:
        if self.count:
            shown = f" (the first {self.shown} are shown)" if self.count > self.shown else ""
            raise GistnerError(f"{self.count:,} bad document{'s' * (self.count > 1)}{shown}; {consequence}.")

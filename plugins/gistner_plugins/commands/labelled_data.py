"""Reads the labelled files that a command names."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gistner import Document, InputError, missing_title
from gistner_plugins.commands.problems import Problems
from gistner_plugins.formats.files import labelled, read_documents, warn
from gistner_plugins.formats.labels import parse_labels, relabelled


@dataclass(frozen=True)
class LabelledData:
    format_name: str | None
    encoding: str
    labels: str
    whole: bool

    def stream(
        self, paths: Sequence[Path], complain: Callable[[str], None] = warn
    ) -> Iterator[Document | InputError]:
        return labelled(self.with_unlabelled(paths, complain))

    def with_unlabelled(
        self, paths: Sequence[Path], complain: Callable[[str], None] = warn
    ) -> Iterator[Document | InputError]:
        items = read_documents(paths, self.format_name, self.encoding)
        return map(self._titled, relabelled(items, parse_labels(self.labels), complain))

    def splits(self, train: Sequence[Path], *others: Sequence[Path]) -> list[list[Document]]:
        """Every bad document is reported before any training. Only `train` must have each label."""
        problems, absent = Problems(), list[str]()
        splits = [problems.sift(self.stream(train, absent.append))]
        splits += [problems.sift(self.stream(paths)) for paths in others]
        problems.raise_if_any("training has not started")
        if absent:
            raise InputError(absent[0])
        return splits

    def _titled(self, item: Document | InputError) -> Document | InputError:
        if isinstance(item, Document) and item.untitled and not self.whole:
            return InputError(missing_title(item), item.place, item.id)
        return item

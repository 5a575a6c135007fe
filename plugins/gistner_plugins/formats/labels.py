"""Keeps some of the gold labels, under new names if need be."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from gistner import Document, InputError


def parse_labels(text: str) -> dict[str, str]:
    """From a list like `Function=Method,Material`: each label to keep, and the name that it gets."""
    names: dict[str, str] = {}
    for item in filter(str.strip, text.replace("，", ",").split(",")):
        old, *new = (name.strip() for name in item.split("="))
        name = new[0] if new else old
        if len(new) > 1 or not (old and name) or names.setdefault(old, name) != name:
            raise InputError(f"Cannot read '{item}' in --labels. Name each label once, as in Place=LOC,PER.")
    return names


def relabelled(
    items: Iterable[Document | InputError], names: Mapping[str, str], complain: Callable[[str], None]
) -> Iterator[Document | InputError]:
    """At the end, `complain` hears of names that the data lacks, which are most often misspelt."""
    seen: set[str] = set()
    for item in items:
        if names and isinstance(item, Document) and item.entities:
            seen.update(entity.label for entity in item.entities)
            kept = tuple(replace(e, label=names[e.label]) for e in item.entities if e.label in names)
            item = replace(item, entities=kept)
        yield item
    if seen and (absent := [name for name in names if name not in seen]):
        complain(f"--labels names {', '.join(absent)}, but the data has only: {', '.join(sorted(seen))}")

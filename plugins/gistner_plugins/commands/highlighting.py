"""Results as a terminal shows them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rich.console import Console
from rich.text import Text

from gistner import Entity, Result, body_sentences, term_list

_COLOURS = ("cyan", "magenta", "green", "yellow", "blue", "red")
_control = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def highlight(results: Iterable[Result], labels: Iterable[str], as_terms: bool) -> None:
    """Each title, then the body's sentences that hold an entity, or else the terms."""
    console = Console(soft_wrap=True)
    colours = {label: _COLOURS[index % len(_COLOURS)] for index, label in enumerate(labels)}

    def marked(text: str, entities: Iterable[Entity], start: int, end: int) -> Text:
        line = Text()
        for entity in entities:
            line.append(_plain(text[start : entity.start]))
            line.append(f"[{_plain(entity.text)} ", f"bold {colours[entity.label]}")
            line.append(f"{entity.label}]", colours[entity.label])
            start = entity.end
        return line.append(_plain(text[start:end]))

    for result in results:
        if result.error:
            continue
        title, in_title = result.title, [entity for entity in result.entities if entity.field == "title"]
        number = result.metadata.get("publication_number") or (result.id if result.document.untitled else "")
        console.print(Text(_plain(f"{number} ").lstrip()) + marked(title, in_title, 0, len(title)))
        if as_terms:
            for term in term_list(result.entities):
                label = (term.label, colours[term.label])
                console.print(Text.assemble(f"{term.count:6,}  {_plain(term.text)} ", label))
        else:
            for (start, end), found in _by_sentence(result, result.entities[len(in_title) :]):
                first = found[0]
                where = " ".join(str(part) for part in (first.section, first.section_number) if part)
                heading = Text(_plain(f"  {where}: " if where else "  "), "dim")
                console.print(Text.assemble(heading, marked(result.document.body, found, start, end)))


def _by_sentence(result: Result, in_body: Sequence[Entity]) -> Iterator[tuple[tuple[int, int], list[Entity]]]:
    sentences, span = body_sentences(result.document), (0, 0)

    def sentence_of(entity: Entity) -> tuple[int, int]:
        nonlocal span
        while span[1] <= entity.start:
            sentence = next(sentences)
            span = sentence.start, sentence.end
        return span

    return ((key, list(group)) for key, group in groupby(in_body, sentence_of))


def _plain(text: str) -> str:
    """An escape sequence in a document must not reach the terminal."""
    return _control.sub(" ", text)

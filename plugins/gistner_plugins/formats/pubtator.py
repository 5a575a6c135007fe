"""PubTator. Its offsets run through the title, one separating character and the abstract."""

import re
from collections.abc import Iterable, Iterator
from typing import IO, Any

from gistner import Document, Format, InputError, Result, as_document
from gistner_plugins.formats.lines import check_decoded, numbered_lines

_text_line = re.compile(r"([^|\t]*)\|([ta])\|(.*)", re.DOTALL).fullmatch
_one_line = str.maketrans("\t\r\n", "   ")

Lines = list[tuple[str, str]]


class PubTator(Format):
    suffixes = (".pubtator", ".pubtator.txt")

    def read(self, stream: IO[bytes], name: str, encoding: str) -> Iterator[Document | InputError]:
        for lines in _blocks(numbered_lines(stream, name, encoding)):
            try:
                yield _document(lines, encoding)
            except InputError as error:
                yield error

    def write(self, results: Iterable[Result], stream: IO[bytes], with_body: bool) -> None:
        """The abstract is always written; a document with an error has no place in this format."""
        for number, result in enumerate(results, start=1):
            if result.error:
                continue
            name = re.sub(r"[|\s]", "_", result.id) or str(number)
            lines = [f"{name}|t|{result.title.translate(_one_line)}"]
            lines.append(f"{name}|a|{result.document.body.translate(_one_line)}")
            for entity in result.entities:
                shift = 0 if entity.field == "title" else len(result.title) + 1
                cells = (name, entity.start + shift, entity.end + shift, entity.text, entity.label)
                lines.append("\t".join(str(cell).translate(_one_line) for cell in cells))
            stream.write(("\n".join(lines) + "\n\n").encode())


def _blocks(lines: Iterable[tuple[str, str]]) -> Iterator[Lines]:
    """A document begins at its title line, or where the id changes after a blank line."""
    block: Lines = []
    after_blank = False
    for place, line in lines:
        if line.strip():
            is_title = (match := _text_line(line)) and match[2] == "t"
            if block and (is_title or (after_blank and _id(line) != _id(block[0][1]))):
                yield block
                block = []
            block.append((place, line))
        after_blank = not line.strip()
    if block:
        yield block


def _id(line: str) -> str:
    return re.split(r"[|\t]", line, maxsplit=1)[0].strip()


def _document(lines: Lines, encoding: str) -> Document:
    first_place, document_id = lines[0][0], _id(lines[0][1])
    record: dict[str, Any] = {"id": document_id}
    mentions = []
    for place, line in lines:
        check_decoded(line, place, encoding)
        if not (match := _text_line(line)):
            mentions.append((place, line.split("\t")))
        elif match[2] == "t":
            record["title"] = match[3]
        elif "body" not in record:
            record["body"] = match[3]
        if _id(line) != document_id or (match and match[2] == "a" and record["body"] != match[3]):
            raise InputError(
                f"this line does not belong to {document_id}. Is its title missing?", place, document_id
            )
    if "title" not in record:
        raise InputError("no title. A PubTator document begins with a line like ID|t|Title", first_place)

    entities, faults = [], []
    for place, cells in mentions:
        if len(cells) >= 4 and not cells[1].lstrip("-").isdecimal() and not cells[2].isdecimal():
            continue  # a relation
        try:
            entities.append(_mention(cells, record))
        except ValueError as fault:
            faults.append(f"{place}: {fault}")
    if faults:
        raise InputError(". Also, ".join(faults), document_id=document_id)
    return as_document(record | {"entities": entities}, first_place)


def _mention(cells: list[str], record: dict[str, Any]) -> dict[str, Any]:
    if len(cells) < 5 or not (cells[1].isdecimal() and cells[2].isdecimal()):
        raise ValueError("expected ID, start, end, text and type, with tabs between")
    start, end, text = int(cells[1]), int(cells[2]), cells[3]
    field, shift = ("title", 0) if start <= len(record["title"]) else ("body", len(record["title"]) + 1)
    if record.get(field, "")[start - shift : end - shift] != text or end - start != len(text):
        raise ValueError(
            f"{text!r} is not the text at {start}..{end}. Offsets count from the start of the title, "
            "with one character between title and abstract"
        )
    return {"start": start - shift, "end": end - shift, "text": text, "label": cells[4], "field": field}

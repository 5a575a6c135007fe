"""JSON Lines. What it writes, it also reads as labelled data."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from typing import IO, Any

from gistner import Document, Entity, Format, InputError, Result, Term, as_document, term_list
from gistner_plugins.formats.lines import check_decoded, numbered_lines
from gistner_plugins.formats.records import with_our_names

_encode = json.JSONEncoder(ensure_ascii=False).encode


class JsonLines(Format):
    suffixes = (".jsonl", ".ndjson", ".json")

    def read(self, stream: IO[bytes], name: str, encoding: str) -> Iterator[Document | InputError]:
        for index, (place, line) in enumerate(numbered_lines(stream, name, encoding)):
            if index == 0 and line.strip() in ("[", "{"):
                raise InputError("this is indented JSON. Write one object a line, as `jq -c` does", place)
            if line.strip():
                try:
                    check_decoded(line, place, encoding)
                    yield as_document(_record(line, place), place)
                except InputError as error:
                    yield error

    def write(self, results: Iterable[Result], stream: IO[bytes], with_body: bool) -> None:
        def fields(result: Result) -> dict[str, Any]:
            record: dict[str, Any] = {"body": result.document.body} if with_body else {}
            if with_body and result.document.sections:
                record["sections"] = [asdict(section) for section in result.document.sections]
            return record | {"entities": [_entity_record(entity) for entity in result.entities]}

        _write(results, stream, fields)


def write_terms(results: Iterable[Result], stream: IO[bytes]) -> None:
    _write(results, stream, lambda result: {"terms": [_fields(term) for term in term_list(result.entities)]})


def _write(results: Iterable[Result], stream: IO[bytes], fields: Callable[[Result], dict[str, Any]]) -> None:
    for result in results:
        outcome = {"error": result.error} if result.error else {"title": result.title, **fields(result)}
        record = {"id": result.id, **outcome, **({"metadata": result.metadata} if result.metadata else {})}
        # A lone surrogate in metadata goes out as the JSON escape that it came in as.
        stream.write(f"{_encode(record)}\n".encode(errors="backslashreplace"))


def _record(line: str, place: str) -> dict[str, Any]:
    try:
        record = json.loads(line, strict=False)
    except (ValueError, RecursionError) as error:
        cause = (
            f"at column {error.colno} ({error.msg})"
            if isinstance(error, json.JSONDecodeError)
            else f"({error})"
        )
        raise InputError(f"broken JSON {cause}. Each line must be one whole JSON object", place) from None
    if not isinstance(record, dict):
        raise InputError('each line must be one JSON object, such as {"title": "…", "body": "…"}', place)
    return with_our_names(record)


def _fields(item: Entity | Term) -> dict[str, Any]:
    return {name: value for name in item.__slots__ if (value := getattr(item, name)) is not None}


def _entity_record(entity: Entity) -> dict[str, Any]:
    record = _fields(entity)
    record["evidence"] = [{"start": e.start, "end": e.end, "text": e.text} for e in entity.evidence]
    return record

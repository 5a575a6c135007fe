"""Turns what a caller or a file reader hands over into a checked Document."""

from collections.abc import Mapping
from typing import Any

from gistner.documents import Document, Entity, Section
from gistner.errors import InputError, choices

MAX_TITLE_LENGTH = 10_000
MAX_BODY_LENGTH = 2_000_000

DocumentLike = Document | Mapping[str, Any] | tuple[str, str] | str
_KEYS = {"id", "title", "body", "sections", "entities", "metadata"}


def as_document(item: DocumentLike, place: str = "") -> Document:
    """Accept a Document, a record shaped like a JSON line, a (title, body) pair or a title."""
    record: Mapping[str, Any]
    if isinstance(item, Document):
        record = {key: getattr(item, key) for key in _KEYS}
        place = item.place
        if item.untitled and not item.title:
            record = {**record, "title": None}
    elif isinstance(item, Mapping):
        record = item
    elif isinstance(item, str):
        record = {"title": item}
    elif isinstance(item, tuple) and len(item) == 2:
        record = {"title": item[0], "body": item[1]}
    else:
        raise InputError(f'expected a document such as {{"title": "…"}}, not {type(item).__name__}', place)
    document_id = "" if record.get("id") is None else str(record["id"])
    try:
        return _from_record(record, document_id, place)
    except ValueError as error:
        raise InputError(str(error), place, document_id) from None


def missing_title(document: Document) -> str:
    """Why an untitled document cannot be used for its title."""
    found = choices(["body", *map(str, document.metadata)])
    return f'no title. Add a "title" field (fields found: {found}), or use the body too, with --whole'


def _from_record(record: Mapping[str, Any], document_id: str, place: str) -> Document:
    untitled = record.get("title") is None
    if untitled and record.get("body") is None:
        found = choices(str(key) for key, value in record.items() if value is not None)
        raise ValueError(f'no title. Add a "title" field (fields found: {found})')
    title = "" if untitled else _text("title", record["title"], MAX_TITLE_LENGTH)
    body = "" if record.get("body") is None else _text("body", record["body"], MAX_BODY_LENGTH)
    sections = tuple(_section(item, body) for item in _objects(record, "sections"))
    entities = _entities(_objects(record, "entities"), title, body)
    metadata = record.get("metadata")
    if not isinstance(metadata, Mapping):
        metadata = {} if metadata is None else {"metadata": metadata}
    metadata = {**metadata, **{key: value for key, value in record.items() if key not in _KEYS}}
    gold = None if record.get("entities") is None else entities
    return Document(title, body, document_id, sections, metadata, gold, place, untitled)


def _text(name: str, value: object, limit: int) -> str:
    if not isinstance(value, str):
        raise ValueError(f"the {name} must be a string, not {type(value).__name__}")
    if len(value) > limit:
        raise ValueError(f"the {name} has {len(value):,} characters; the limit is {limit:,}. Split it")
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise ValueError(
            f"the {name} has half of a surrogate pair at offset {error.start}, "
            "often an emoji cut in two. Remove it"
        ) from None
    return value


def _objects(record: Mapping[str, Any], key: str) -> list[Mapping[str, Any]]:
    items = record.get(key) or ()
    if not isinstance(items, list | tuple) or not all(
        isinstance(i, Mapping | Entity | Section) for i in items
    ):
        raise ValueError(f'"{key}" must be a list of objects, each with "start" and "end"')
    return [i if isinstance(i, Mapping) else {name: getattr(i, name) for name in i.__slots__} for i in items]


def _span(item: Mapping[str, Any], what: str, field: str, text: str) -> tuple[int, int]:
    start, end = item.get("start"), item.get("end")
    if type(start) is not int or type(end) is not int:
        raise ValueError(f'every {what} needs whole numbers as "start" and "end", not {start!r} and {end!r}')
    if not 0 <= start <= end <= len(text):
        raise ValueError(
            f"the {what} at {start}..{end} lies outside the {field}, which has {len(text)} characters. "
            "Count code points from 0, with the end exclusive"
        )
    return start, end


def _name(item: Mapping[str, Any], what: str, key: str) -> str:
    name = item.get(key)
    if not isinstance(name, str) or not name.strip():
        raise ValueError(f'the {what} at {item["start"]}..{item["end"]} needs a string as its "{key}"')
    return name.strip()


def _section(item: Mapping[str, Any], body: str) -> Section:
    start, end = _span(item, "section", "body", body)
    return Section(_name(item, "section", "name"), start, end, item.get("number"))


def _entities(items: list[Mapping[str, Any]], title: str, body: str) -> tuple[Entity, ...]:
    entities, faults = [], []
    for item in items:
        try:
            entities.append(_entity(item, title, body))
        except ValueError as fault:
            faults.append(str(fault))
    if faults:
        raise ValueError(". Also, ".join(faults))
    return tuple(entities)


def _entity(item: Mapping[str, Any], title: str, body: str) -> Entity:
    field = item.get("field", "title")
    if field not in ("title", "body"):
        raise ValueError(f'an entity\'s "field" must be "title" or "body", not {field!r}')
    if field == "title" and not title:
        raise ValueError('no title for an entity to lie in. Add a "title", or give it "field": "body"')
    source = title if field == "title" else body
    start, end = _span(item, "entity", field, source)
    text = source[start:end]
    if not text.strip():
        raise ValueError(f"the entity at {start}..{end} is empty. Its end is exclusive")
    if item.get("text", text) != text:
        raise ValueError(
            f"the entity {item['text']!r} does not match the {field} at {start}..{end}, which reads "
            f"{text!r}. Count code points from 0, with the end exclusive"
        )
    label = _name(item, "entity", "label")
    return Entity(start, end, text, label, field, item.get("section"), item.get("section_number"))

"""Between the caller's values and the proto's messages."""

import json
from collections.abc import Collection, Mapping
from typing import Any, TypedDict

from gistner_client.errors import InputError
from gistner_client.types import Document, Entity, Evidence, Result
from gistner_client.v1 import gistner_pb2 as pb

DocumentLike = Document | Mapping[str, Any] | tuple[str, str] | str
Sections = Collection[str] | str
MESSAGE_BYTES = 64 * 2**20

_KEYS = ("id", "title", "body", "sections", "metadata")
_BATCH_DOCUMENTS = 256
_BATCH_BYTES = 2**20


class Choices(TypedDict, total=False):
    """What `tag` and `tag_many` take, beside the documents. `info()` lists the names that a server offers."""

    whole: bool
    sections: Sections
    model: str | None
    selector: str | None
    decoder: str | None
    min_score: float


def single_request(title: str | None, body: str | None, choices: Choices) -> pb.TagRequest:
    scope, options = _settings(**choices)
    document = to_message({"title": title, "body": body}, scope)
    return pb.TagRequest(document=document, scope=scope, options=options)


def _settings(
    whole: bool = False,
    sections: Sections = (),
    model: str | None = None,
    selector: str | None = None,
    decoder: str | None = None,
    min_score: float = 0.0,
) -> tuple[pb.Scope, pb.Options]:
    names = [
        name for name in (sections.split(",") if isinstance(sections, str) else sections) if name.strip()
    ]
    options = pb.Options(model=model, selector=selector, decoder=decoder, min_score=min_score)
    return pb.Scope(whole=whole or bool(names), sections=names), options


def to_message(item: DocumentLike, scope: pb.Scope) -> pb.Document:
    record = _record(item)
    if getattr(item, "untitled", False):  # as gistner's readers mark it
        record = {**record, "title": None}
    if scope.whole and record.get("title") is None and record.get("body") is not None:
        record = {**record, "title": ""}
    if not isinstance(record.get("title"), str):
        raise InputError('no title. A document needs a string as its "title"')
    try:
        metadata = record.get("metadata")
        if not isinstance(metadata, Mapping):
            metadata = {} if metadata is None else {"metadata": metadata}
        metadata = {**metadata, **{k: v for k, v in record.items() if k not in (*_KEYS, "entities")}}
        message = pb.Document(
            id=_id(record),
            title=record["title"],
            body=record.get("body"),
            sections=[_fields(s, ("name", "start", "end", "number")) for s in record.get("sections") or ()],
            metadata_json=json.dumps(metadata, default=str) if metadata else "",
        )
    except (TypeError, ValueError) as error:
        raise InputError(
            f"the title and body must be valid text, and sections whole numbers ({error})"
        ) from None
    if message.ByteSize() > MESSAGE_BYTES - _BATCH_BYTES - 2**16:
        raise InputError(f"the document has {message.ByteSize():,} bytes, too many for one call. Split it")
    return message


def from_message(message: pb.Result) -> Result:
    entities = [
        Entity(
            e.start,
            e.end,
            e.text,
            e.label,
            e.field,
            e.section if e.HasField("section") else None,
            e.section_number if e.HasField("section_number") else None,
            e.score,
            tuple(Evidence(piece.start, piece.end, piece.text) for piece in e.evidence),
        )
        for e in message.entities
    ]
    metadata = json.loads(message.metadata_json) if message.metadata_json else {}
    error, kind = message.error or None, message.error_kind or None
    return Result(message.id, message.title, entities, metadata, message.fingerprint, error, kind)


class Batch:
    """One TagBatch call. A document that cannot be sent keeps its place, as an error."""

    def __init__(self, choices: Choices) -> None:
        scope, options = _settings(**choices)
        self.request = pb.TagBatchRequest(scope=scope, options=options)
        self.refusals: list[Result | None] = []
        self._bytes = 0

    def add(self, item: DocumentLike) -> None:
        try:
            message = to_message(item, self.request.scope)
        except InputError as error:
            self.refusals.append(Result(_id(_record(item)), "", [], {}, "", str(error), "input"))
        else:
            self.refusals.append(None)
            self.request.documents.append(message)
            self._bytes += message.ByteSize()

    @property
    def full(self) -> bool:
        return len(self.refusals) >= _BATCH_DOCUMENTS or self._bytes >= _BATCH_BYTES

    def results(self, response: pb.TagBatchResponse) -> list[Result]:
        answers = map(from_message, response.results)
        return [refusal or next(answers) for refusal in self.refusals]


def _record(item: DocumentLike) -> Mapping[str, Any]:
    if isinstance(item, str):
        return {"title": item}
    if isinstance(item, tuple) and len(item) == 2:
        return {"title": item[0], "body": item[1]}
    return item if isinstance(item, Mapping) else _fields(item, _KEYS)


def _fields(item: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {
        name: item.get(name) if isinstance(item, Mapping) else getattr(item, name, None) for name in names
    }


def _id(record: Mapping[str, Any]) -> str:
    return "" if record.get("id") is None else str(record["id"])

"""Between the proto's messages and the kernel's types."""

import json

from gistner import Document, InputError, Model, Result, Section
from gistner_workers.v1 import gistner_pb2 as pb


def to_document(message: pb.Document) -> Document | InputError:
    try:
        metadata = json.loads(message.metadata_json) if message.metadata_json else {}
    except ValueError, RecursionError:
        metadata = None
    if not isinstance(metadata, dict):
        return InputError("metadata_json must be a JSON object, or empty")
    sections = [
        Section(s.name, s.start, s.end, s.number if s.HasField("number") else None) for s in message.sections
    ]
    return Document(message.title, message.body, message.id, sections, metadata)


def from_result(result: Result, request: pb.Document) -> pb.Result:
    entities = [
        pb.Entity(
            start=entity.start,
            end=entity.end,
            text=entity.text,
            label=entity.label,
            field=entity.field,
            section=entity.section,
            section_number=entity.section_number,
            score=entity.score,
            evidence=[
                pb.Evidence(start=piece.start, end=piece.end, text=piece.text) for piece in entity.evidence
            ],
        )
        for entity in result.entities
    ]
    return pb.Result(
        id=request.id,
        title=request.title,
        metadata_json=request.metadata_json,
        entities=entities,
        fingerprint=result.fingerprint,
        error=result.error,
        error_kind=result.error_kind,
    )


def model_info(model: Model) -> pb.ModelInfo:
    return pb.ModelInfo(
        name=model.name,
        fingerprint=model.fingerprint,
        labels=model.labels,
        languages=model.pipeline.recipe.languages,
        stages={stage: entry.component.name for stage, entry in model.pipeline.entries.items()},
        runtime=model.runtime,
    )

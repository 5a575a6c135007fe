"""Between the proto's messages and the kernel's types."""

import json
from collections.abc import Sequence
from typing import Literal

from gistner import Document, GistnerError, InputError, Model, Result, Section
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


def refusal(document: pb.Document, error: GistnerError) -> pb.Result:
    kind: Literal["input", "plugin"] = "input" if isinstance(error, InputError) else "plugin"
    return from_result(Result(Document(""), [], "", str(error), kind), document)


def model_info(name: str, model: Model, selectors: Sequence[str], decoders: Sequence[str]) -> pb.ModelInfo:
    recipe = model.pipeline.recipe
    return pb.ModelInfo(
        name=name,
        fingerprint=model.fingerprint,
        labels=model.labels,
        languages=recipe.languages,
        stages={stage: entry.component.name for stage, entry in model.pipeline.entries.items()},
        runtime=model.runtime,
        selectors=dict.fromkeys([recipe.selector.name, *selectors]).keys(),
        decoders=dict.fromkeys([recipe.decoder.name, *decoders]).keys(),
        gist_budget=recipe.gist_budget,
    )

"""The Ray actor. It takes and returns serialised messages, so that the front only routes bytes."""

from collections import defaultdict
from functools import cached_property
from typing import Any

import gistner
from gistner import Model
from gistner_workers.messages import from_result, model_info, to_document
from gistner_workers.v1 import gistner_pb2 as pb


class Worker:
    def __init__(self, load_arguments: dict[str, Any]) -> None:
        self._load_arguments = load_arguments

    @cached_property
    def _model(self) -> Model:
        return gistner.load(**self._load_arguments)

    def warm(self) -> bytes:
        """Load the model and run it once. Returns its ModelInfo."""
        self._model.tag(
            "北京 Beijing", "在北京市 in Beijing。" * 20
        )  # enough sentences for a selector to rank
        return model_info(self._model).SerializeToString()

    def tag(self, messages: list[bytes]) -> list[bytes]:
        requests = [pb.TagRequest.FromString(message) for message in messages]
        scopes = [(request.scope.whole, tuple(request.scope.sections)) for request in requests]
        documents = defaultdict(list)
        for request, scope in zip(requests, scopes, strict=True):
            documents[scope].append(to_document(request.document))
        results = {
            (whole, sections): self._model.tag_many(alike, whole=whole, sections=sections)
            for (whole, sections), alike in documents.items()
        }
        return [
            from_result(next(results[scope]), request.document).SerializeToString()
            for request, scope in zip(requests, scopes, strict=True)
        ]

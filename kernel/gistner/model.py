"""A loaded model: one result a document, in order, whatever goes wrong with the others."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from gistner.documents import Document, Entity, Result
from gistner.errors import GistnerError, InputError, PluginError
from gistner.folder import Manifest
from gistner.intake import DocumentLike, as_document
from gistner.pipeline import Pipeline
from gistner.stages import Passage, RunGraph
from gistner.text import could_be_chinese

_CHUNK_DOCUMENTS = 512
_CHUNK_CHARACTERS = 2_000_000


@dataclass
class Model:
    name: str
    manifest: Manifest
    pipeline: Pipeline
    runtime: str
    run: RunGraph
    chinese_only: bool = False

    def __post_init__(self) -> None:
        recipe = self.pipeline.recipe.model_dump(exclude={"description", "training"})
        identity = json.dumps([self.manifest.files, self.manifest.labels, recipe], sort_keys=True)
        self.fingerprint = hashlib.sha256(identity.encode()).hexdigest()[:16]

    def __repr__(self) -> str:
        return f"<gistner.Model {self.name} {self.fingerprint}>"

    @property
    def labels(self) -> Sequence[str]:
        return self.pipeline.scheme.labels

    def tag(self, title: str, body: str | None = "") -> Result:
        """Tag one title. Raises InputError or PluginError where `tag_many` would set `error`."""
        (result,) = self.tag_many([{"title": title, "body": body}])
        if result.error:
            raise (InputError if result.error_kind == "input" else PluginError)(result.error)
        return result

    def tag_many(self, documents: Iterable[DocumentLike | InputError]) -> Iterator[Result]:
        """Stream results in order. A reader's InputError becomes the result in its place."""
        chunk: list[tuple[Document, Passage | GistnerError]] = []
        characters = 0
        for item in documents:
            chunk.append(self._prepare(item))
            characters += len(chunk[-1][0].body)
            if len(chunk) == _CHUNK_DOCUMENTS or characters > _CHUNK_CHARACTERS:
                yield from self._finish(chunk)
                chunk, characters = [], 0
        yield from self._finish(chunk)

    def _prepare(self, item: DocumentLike | InputError) -> tuple[Document, Passage | GistnerError]:
        try:
            if isinstance(item, InputError):
                raise item
            document = as_document(item)
        except InputError as error:
            return Document("", id=error.document_id), error
        try:
            self._check_language(document)
            return document, self.pipeline.prepare(document)
        except GistnerError as error:
            return document, error

    def _check_language(self, document: Document) -> None:
        title = document.title
        if (
            self.chinese_only
            and not could_be_chinese(title)
            and not could_be_chinese(title + document.body[:500])
        ):
            raise InputError(
                f"this does not look Chinese, and the default model, {self.name}, reads only Chinese. "
                f"Name a model for its language, or name {self.name} to tag it anyway"
            )

    def _finish(self, chunk: Sequence[tuple[Document, Passage | GistnerError]]) -> Iterator[Result]:
        predicted = iter(self._predict([item for _, item in chunk if isinstance(item, Passage)]))
        for document, item in chunk:
            outcome = next(predicted) if isinstance(item, Passage) else item
            if isinstance(outcome, GistnerError):
                message = f"{document.place}: {outcome}" if document.place else str(outcome)
                bad_input = isinstance(outcome, InputError)
                yield Result(document, [], self.fingerprint, message, "input" if bad_input else "plugin")
            else:
                yield Result(document, outcome, self.fingerprint)

    def _predict(self, passages: Sequence[Passage]) -> Sequence[list[Entity] | GistnerError]:
        try:
            return self.pipeline.predict(passages, self.run)
        except GistnerError as error:
            if len(passages) == 1:
                return [error]
        half = len(passages) // 2  # bisect, so that only the documents at fault fail
        return [*self._predict(passages[:half]), *self._predict(passages[half:])]

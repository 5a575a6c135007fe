"""A loaded model: one result a document, in order, whatever goes wrong with the others."""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from numbers import Real

from gistner.documents import Document, Entity, Result
from gistner.errors import GistnerError, InputError, PluginError
from gistner.folder import Manifest
from gistner.intake import DocumentLike, as_document, missing_title
from gistner.pipeline import Pipeline
from gistner.stages import Passage, RunGraph
from gistner.text import could_be_chinese
from gistner.whole import Sentence, body_sentences, section_key

_CHUNK_DOCUMENTS = 512
_CHUNK_CHARACTERS = 500_000

Sections = Collection[str] | str
_Parts = list[tuple[Sentence | None, Passage]]
"""What is tagged of one document. The title has no Sentence."""
_Chunk = list[tuple[Document, _Parts | GistnerError]]


def check_min_score(min_score: float) -> float:
    if not (isinstance(min_score, Real) and 0 <= float(min_score) <= 1):  # NaN fails both comparisons
        raise InputError(f"The minimum score is a probability from 0 to 1, such as 0.8, not {min_score!r}.")
    return min_score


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
        saved = self.manifest.model_dump(include={"files", "labels", "calibration"})
        identity = json.dumps([saved, recipe], sort_keys=True)
        self.fingerprint = hashlib.sha256(identity.encode()).hexdigest()[:16]

    def __repr__(self) -> str:
        return f"<gistner.Model {self.name} {self.fingerprint}>"

    @property
    def labels(self) -> Sequence[str]:
        return self.pipeline.scheme.labels

    def tag(
        self,
        title: str | None = None,
        body: str | None = "",
        *,
        whole: bool = False,
        sections: Sections = (),
        min_score: float = 0.0,
    ) -> Result:
        """Tag one document. Raises InputError or PluginError where `tag_many` would set `error`."""
        document = {"title": title, "body": body}
        (result,) = self.tag_many([document], whole=whole, sections=sections, min_score=min_score)
        if result.error:
            raise (InputError if result.error_kind == "input" else PluginError)(result.error)
        return result

    def tag_many(
        self,
        documents: Iterable[DocumentLike | InputError],
        *,
        whole: bool = False,
        sections: Sections = (),
        min_score: float = 0.0,
    ) -> Iterator[Result]:
        """Stream results in order. A reader's InputError becomes the result in its place.

        `whole` tags the body too. `sections` tags only the parts so named, of which "title" is one.
        Entities that score below `min_score` are left out.
        """
        check_min_score(min_score)  # at the call, not at the first result
        names = sections.split(",") if isinstance(sections, str) else sections
        wanted = set(map(section_key, names)) - {""}
        chunks = self._chunks(documents, whole or bool(wanted), wanted)
        return (result for chunk in chunks for result in self._finish(chunk, min_score))

    def n_best(self, title: str, body: str | None = "") -> list[tuple[float, list[Entity]]]:
        """The decoder's readings of a title, best first, each with its score. The beams give several."""
        document = as_document({"title": title, "body": body})
        self._check(document, whole=False)
        return self.pipeline.alternatives(
            self.pipeline.prepare(document), self.run, self.manifest.calibration
        )

    def _chunks(
        self, documents: Iterable[DocumentLike | InputError], whole: bool, sections: Collection[str]
    ) -> Iterator[_Chunk]:
        chunk: _Chunk = []
        characters = 0
        for item in documents:
            chunk.append(self._prepare(item, whole, sections))
            characters += len(chunk[-1][0].body)
            if len(chunk) == _CHUNK_DOCUMENTS or characters > _CHUNK_CHARACTERS:
                yield chunk
                chunk, characters = [], 0
        yield chunk

    def _prepare(
        self, item: DocumentLike | InputError, whole: bool, sections: Collection[str]
    ) -> tuple[Document, _Parts | GistnerError]:
        try:
            if isinstance(item, InputError):
                raise item
            document = as_document(item)
        except InputError as error:
            return Document("", id=error.document_id), error
        prepare = self.pipeline.prepare
        try:
            self._check(document, whole)
            parts: _Parts = [(None, prepare(document))] if not sections or "title" in sections else []
            if whole:
                parts += [(s, prepare(s.as_document())) for s in body_sentences(document, sections)]
            return document, parts
        except GistnerError as error:
            return document, error

    def _check(self, document: Document, whole: bool) -> None:
        if document.untitled and not whole:
            raise InputError(missing_title(document))
        title = document.title
        if (
            self.chinese_only
            and ((whole and not title) or not could_be_chinese(title))
            and not could_be_chinese(title + document.body[:500])
        ):
            raise InputError(
                f"this does not look Chinese, and the default model, {self.name}, reads only Chinese. "
                f"Name a model for its language, or name {self.name} to tag it anyway"
            )

    def _finish(self, chunk: _Chunk, min_score: float) -> Iterator[Result]:
        passages = [passage for _, parts in chunk if isinstance(parts, list) for _, passage in parts]
        predicted = iter(self._predict(passages))
        for document, parts in chunk:
            outcome = _joined(parts, predicted) if isinstance(parts, list) else parts
            if isinstance(outcome, GistnerError):
                message = f"{document.place}: {outcome}" if document.place else str(outcome)
                bad_input = isinstance(outcome, InputError)
                yield Result(document, [], self.fingerprint, message, "input" if bad_input else "plugin")
            else:
                yield Result(document, [e for e in outcome if e.score >= min_score], self.fingerprint)

    def _predict(self, passages: Sequence[Passage]) -> Sequence[list[Entity] | GistnerError]:
        try:
            return self.pipeline.predict(passages, self.run, self.manifest.calibration)
        except GistnerError as error:
            if len(passages) == 1:
                return [error]
        half = len(passages) // 2  # bisect, so that only the documents at fault fail
        return [*self._predict(passages[:half]), *self._predict(passages[half:])]


def _joined(parts: _Parts, predicted: Iterator[list[Entity] | GistnerError]) -> list[Entity] | GistnerError:
    entities: list[Entity] = []
    for (sentence, _), outcome in zip(parts, list(islice(predicted, len(parts))), strict=True):
        if isinstance(outcome, GistnerError):
            return outcome
        entities += map(sentence.placed, outcome) if sentence else outcome
    return entities

"""The way of a document: select, encode, tag, decode. Training and every interface share it."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gistner.components import Registered
from gistner.documents import Document, Entity, Evidence, Span
from gistner.evidence import evidence_for
from gistner.plugins import Registry
from gistner.recipe import Recipe
from gistner.schemes import OUTSIDE, Scheme
from gistner.span_scores import scored_spans
from gistner.stages import Arrays, Context, Decoder, Encoder, Passage, RunGraph, Stage, Tagger
from gistner.tag_scores import Allowed, Array, TagPath, TagScores
from gistner.text import position_offsets

BATCH_POSITIONS = 6000

Calibrate = Callable[[float], float]
"""From a span's raw probability to its score. By default it stays raw and unrounded, as fitting needs it."""


class Pipeline:
    def __init__(
        self,
        recipe: Recipe,
        scheme: Scheme,
        transition_counts: Array,
        folder: Path,
        registry: Registry,
        threads: int = 0,
    ) -> None:
        self.recipe = recipe
        self.scheme = scheme
        components = list(recipe.components(registry))
        self.entries: dict[str, Registered] = {stage: entry for stage, entry, _ in components}
        self.stages: dict[str, Any] = {}
        for stage, entry, options in sorted(components, key=lambda component: component[0] != "encoder"):
            assets = folder / "assets" / stage / entry.component.name
            context = Context(scheme, transition_counts, assets, folder, self.stages.get("encoder"), threads)
            with entry.blamed():
                self.stages[stage] = entry.load()(options, context)
        self.encoder: Encoder = self.stages["encoder"]
        self.tagger: Tagger = self.stages["tagger"]
        self.decoder: Decoder = self.stages["decoder"]

    def fit(self, documents: Sequence[Document]) -> None:
        stage: Stage
        for name, stage in self.stages.items():
            stage.context.assets.mkdir(parents=True, exist_ok=True)
            with self.entries[name].blamed():
                stage.fit(documents)

    def prepare(self, document: Document) -> Passage:
        """Select the gist and the keywords."""
        gist: Sequence[Evidence] = ()
        keywords: Sequence[str] = ()
        if document.body:
            with self.entries["selector"].blamed():
                spans = self.stages["selector"].select(document)
                gist = _checked_gist(spans, document.body, self.recipe.gist_budget)
        if "keywords" in self.stages:
            with self.entries["keywords"].blamed():
                keywords = tuple(self.stages["keywords"].extract(document))
        return Passage(document.title, position_offsets(document.title), gist, keywords)

    def featurise(self, passages: Sequence[Passage]) -> Arrays:
        inputs = {"lengths": np.array([len(passage.offsets) for passage in passages], dtype=np.int64)}
        for stage in ("encoder", "tagger"):
            with self.entries[stage].blamed():
                inputs |= self.stages[stage].featurise(passages)
        return inputs

    def predict(
        self, passages: Sequence[Passage], run: RunGraph, calibrate: Calibrate = float
    ) -> list[list[Entity]]:
        entities: list[list[Entity]] = [[] for _ in passages]
        for batch, found, _ in self._decoded(passages, run, calibrate):
            for index, of_passage in zip(batch, found, strict=True):
                entities[index] = of_passage
        return entities

    def predict_softly(self, passages: Sequence[Passage], run: RunGraph) -> list[tuple[list[Entity], Array]]:
        """Each passage's entities and its `[position, tag]` marginals: all O where a gate rules it out."""
        outside = np.eye(len(self.scheme.tags))[OUTSIDE]
        results: list[tuple[list[Entity], Array]]
        results = [([], np.tile(outside, (len(passage.offsets), 1))) for passage in passages]
        for batch, found, marginals in self._decoded(passages, run, float):
            for index, of_passage, padded in zip(batch, found, marginals, strict=True):
                results[index] = of_passage, padded[: len(passages[index].offsets)].copy()
        return results

    def _decoded(
        self, passages: Sequence[Passage], run: RunGraph, calibrate: Calibrate
    ) -> Iterator[tuple[list[int], list[list[Entity]], Array]]:
        """A batch at a time: the indices of the passages that reach the decoder, and what `_read` gives."""
        for batch in length_batches(passages, range(len(passages))):
            scores = self.score([passages[index] for index in batch], run)
            if scores.ruled_out is not None:
                rows = np.flatnonzero(~scores.ruled_out)
                if not len(rows):
                    continue
                batch, scores = [batch[row] for row in rows], scores.subset(rows)
            allowed = Allowed.by_scheme(self.scheme, scores.lengths)
            with self.entries["decoder"].blamed():
                best = [paths[0] for paths in self.decoder.decode(scores, allowed)]
            yield batch, *self._read([passages[index] for index in batch], best, scores, allowed, calibrate)

    def alternatives(
        self, passage: Passage, run: RunGraph, calibrate: Calibrate = float
    ) -> list[tuple[float, list[Entity]]]:
        """The score and the entities of each path that the decoder returns. The gate skips nothing."""
        if not passage.offsets:
            return [(0.0, [])]
        scores = self.score([passage], run)
        allowed = Allowed.by_scheme(self.scheme, scores.lengths)
        with self.entries["decoder"].blamed():
            (paths,) = self.decoder.decode(scores, allowed)
        return [
            (path.score, self._read([passage], [path], scores, allowed, calibrate)[0][0]) for path in paths
        ]

    def score(self, passages: Sequence[Passage], run: RunGraph) -> TagScores:
        inputs = self.featurise(passages)
        with self.entries["tagger"].blamed():
            scores = self.tagger.score(run, inputs)
            if not np.array_equal(scores.lengths, inputs["lengths"]):
                raise ValueError("its scores must have the lengths of its inputs")
        return scores

    def _read(
        self,
        passages: Sequence[Passage],
        chosen: Sequence[TagPath],
        scores: TagScores,
        allowed: Allowed,
        calibrate: Calibrate,
    ) -> tuple[list[list[Entity]], Array]:
        """The entities of each passage's path, and the batch's marginals."""
        lengths = scores.lengths
        with self.entries["decoder"].blamed():
            paths = self._checked_paths([path.tags for path in chosen], lengths, allowed)
        with self.entries["tagger"].blamed():
            marginal, given_previous = scores.tag_distributions(paths, allowed)
        spans = scored_spans(self.scheme, paths, lengths, marginal, given_previous)
        found = []
        for row, passage in enumerate(passages):
            entities = []
            for first, stop, label, raw in spans[row]:
                start, end = passage.offsets[first][0], passage.offsets[stop - 1][1]
                text = passage.text[start:end]
                evidence = evidence_for(text, passage.gist)
                entities.append(Entity(start, end, text, label, score=calibrate(raw), evidence=evidence))
            found.append(entities)
        return found, marginal

    def _checked_paths(self, best: Sequence[Sequence[int]], lengths: Array, allowed: Allowed) -> Array:
        if [len(tags) for tags in best] != lengths.tolist():
            raise ValueError("it must return a path for each sequence, with one tag a position")
        real = np.arange(lengths.max()) < lengths[:, None]
        paths = np.zeros(real.shape, dtype=np.int64)
        paths[real] = np.concatenate(best, dtype=np.int64)
        if paths.min() < 0 or paths.max() >= len(self.scheme.tags):
            raise ValueError(f"tag ids must lie between 0 and {len(self.scheme.tags) - 1}")
        legal = np.take_along_axis(allowed.tags, paths[..., None], axis=-1)[..., 0]
        legal[:, 1:] &= allowed.transitions[paths[:, :-1], paths[:, 1:]]
        if self.decoder.returns_legal_paths and not legal[real].all():
            raise ValueError("it returned a path that the masks do not allow")
        return paths


def length_batches(
    passages: Sequence[Passage],
    indices: Iterable[int],
    max_passages: int = 128,
    max_size: int = BATCH_POSITIONS,
) -> Iterator[list[int]]:
    """Group the indices of passages of similar size. Those with nothing to tag are left out."""
    sizes = {
        index: len(passages[index].text) + sum(len(piece.text) for piece in passages[index].gist)
        for index in indices
        if passages[index].offsets
    }
    batch: list[int] = []
    for index in sorted(sizes, key=sizes.__getitem__):
        if batch and (len(batch) == max_passages or (len(batch) + 1) * sizes[index] > max_size):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def _checked_gist(spans: Iterable[Span], body: str, budget: int) -> list[Evidence]:
    gist = []
    for span in spans:
        start, end = map(operator.index, span)
        if not 0 <= start <= end <= len(body):
            raise ValueError(f"its span {start}..{end} lies outside the body's {len(body)} characters")
        if start < end:
            gist.append(Evidence(start, end, body[start:end]))
    if sum(len(piece.text) for piece in gist) <= budget:
        return gist
    trimmed = []
    for piece in gist:
        if offsets := position_offsets(piece.text, limit=budget):
            length = offsets[-1][1]
            trimmed.append(Evidence(piece.start, piece.start + length, piece.text[:length]))
            budget -= len(offsets)
    return trimmed

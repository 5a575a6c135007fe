"""From documents to a trained network: the labels, the examples, and one or two rounds of the loop."""

import random
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.progress import track

from gistner import (
    Chunk,
    Document,
    InputError,
    Model,
    Pipeline,
    Recipe,
    Registry,
    Scheme,
    position_offsets,
)
from gistner_plugins.training.clauses import body_clauses, has_labelled_body
from gistner_plugins.training.continuing import start_from, with_kept_labels
from gistner_plugins.training.dev_set import DevSet, title_entities
from gistner_plugins.training.distant import distant_sentences
from gistner_plugins.training.examples import (
    Example,
    check_labels,
    count_transitions,
    title_chunks,
    unmarked_labels,
)
from gistner_plugins.training.loop import Loop
from gistner_plugins.training.precision import has_bf16
from gistner_plugins.training.settings import Settings
from gistner_plugins.training.teaching import Teacher, as_teacher, lessons, taught_examples
from gistner_plugins.training.whole import as_titles
from gistner_plugins.training.workspace import CHECKPOINT, FIRST_CHECKPOINT, STAGED, TAUGHT

_WARNINGS_SHOWN = 20


@dataclass(frozen=True)
class Sources:
    """What a run learns from. A `teacher` labels `unlabelled`, and the bodies that have no labels."""

    labelled: Sequence[Document]
    dev: Sequence[Document]
    unlabelled: Sequence[Document] = ()
    teacher: Model | None = None
    start: Model | None = None


class Fitting:
    """One run, inside its workspace."""

    def __init__(
        self,
        recipe: Recipe,
        settings: Settings,
        sources: Sources,
        workspace: Path,
        registry: Registry,
        console: Console,
    ) -> None:
        self.settings, self.sources, self.workspace, self.console = settings, sources, workspace, console
        self._warn_of_labels()
        self.documents = as_titles(sources.labelled, settings.whole)
        rng = random.Random(settings.seed)
        bodies = filter(has_labelled_body, self.documents if settings.body_clauses else ())
        titles = [*self.documents, *(clause for body in bodies for clause in body_clauses(body, rng))]
        dev = as_titles(sources.dev, settings.whole)
        marked = {entity.label for title in titles for entity in title_entities(title)}
        if not (marked or sources.teacher) or not any(map(title_entities, dev)):
            where = (
                "title or body." if settings.whole else "title. To learn from labelled bodies, add --whole."
            )
            split = "dev" if marked or sources.teacher else "training"
            raise InputError(f"The {split} data has no entity in any {where}")
        if sources.start:
            absent = set(sources.start.labels) - marked
            titles, dev = (with_kept_labels(split, sources.start, absent) for split in (titles, dev))

        chunks = [title_chunks(title) for title in titles]
        scheme = self._scheme(recipe, {chunk.label for found in chunks for chunk in found})
        lengths = (len(position_offsets(title.title)) for title in titles)
        counts = count_transitions(map(scheme.encode, chunks, lengths, strict=True), scheme)
        self.pipeline = Pipeline(recipe, scheme, counts, workspace / STAGED, registry)
        self._fit_stages()
        self.examples = self._labelled_examples(titles, chunks)
        self.dev = DevSet(dev, self.pipeline)

    def run(self) -> Loop:
        """Returns the finished loop, whose network is the model's."""
        settings, model = self.settings, self.sources.teacher
        if model:
            taught = self._taught(as_teacher(model, has_bf16()), None)
            counts = self.pipeline.tagger.context.transition_counts
            scheme = self.pipeline.scheme
            counts += count_transitions(
                (scheme.encode(e.chunks, len(e.passage.offsets)) for e in taught), scheme
            )
            return self._loop(settings, CHECKPOINT, [*self.examples, *taught])
        if not settings.self_training or not any(document.body.strip() for document in self._untaught()):
            return self._loop(settings, CHECKPOINT, self.examples)
        self.console.print("round 1 of 2: the labelled titles")
        first = self._loop(settings, FIRST_CHECKPOINT, self.examples)
        teacher = Teacher(self.pipeline, first.network.run, first.bf16)
        taught = self._taught(teacher, settings.self_training * settings.epochs)
        del first, teacher
        self.console.print(f"round 2 of 2: also {len(taught):,} clauses that the first model labelled")
        # Larger batches, so that both rounds take the same number of steps.
        growth = 1 + min(settings.self_training, len(taught) / len(self.examples))
        wider = settings.model_copy(update={"batch_size": round(settings.batch_size * growth)})
        return self._loop(wider, CHECKPOINT, self.examples, taught)

    def _warn_of_labels(self) -> None:
        warnings: list[str] = []
        for document in self.sources.labelled:
            check_labels(document, warnings.append, self.settings.whole or self.settings.body_clauses)
        for warning in warnings[:_WARNINGS_SHOWN]:
            self.console.print(f"warning: {warning}")
        if len(warnings) > _WARNINGS_SHOWN:
            self.console.print(f"warning: and {len(warnings) - _WARNINGS_SHOWN} more like these")

    def _scheme(self, recipe: Recipe, labels: set[str]) -> Scheme:
        model = self.sources.teacher or self.sources.start
        inherited = model.labels if model else ()
        added = sorted(labels.difference(inherited))
        if added and self.sources.teacher:
            raise InputError(
                f"The training data has labels that the teacher lacks: {', '.join(added)}. "
                f"Keep only the teacher's, with --labels {','.join(inherited)}"
            )
        return Scheme(recipe.scheme, [*inherited, *added])

    def _fit_stages(self) -> None:
        staged = self.workspace / STAGED
        if staged.exists() and any(self.workspace.glob(f"*{CHECKPOINT}")):
            return
        shutil.rmtree(staged, ignore_errors=True)
        if not self.sources.start:
            self.pipeline.fit([*self.documents, *self.sources.unlabelled])
            return
        for name, stage in self.sources.start.pipeline.stages.items():
            assets = self.pipeline.stages[name].context.assets
            assets.mkdir(parents=True)
            if stage.context.assets.exists():
                shutil.copytree(stage.context.assets, assets, dirs_exist_ok=True)

    def _labelled_examples(self, titles: Sequence[Document], chunks: Sequence[list[Chunk]]) -> list[Example]:
        settings, pipeline = self.settings, self.pipeline
        examples = [
            Example(pipeline.prepare(title), found, unmarked=unmarked_labels(title, pipeline))
            for title, found in zip(titles, chunks, strict=True)
        ]
        examples += examples[: len(self.documents)] * (settings.title_repeats - 1)
        if settings.distant_supervision:
            examples += [
                Example(pipeline.prepare(sentence), found, settings.distant_weight)
                for sentence in distant_sentences(self.documents, settings.distant_sentences)
                if (found := [c for c in title_chunks(sentence) if c.label in pipeline.scheme.labels])
            ]
        return examples

    def _untaught(self) -> Iterator[Document]:
        """The documents whose bodies no label has been read from."""
        reads_bodies = self.settings.body_clauses or self.settings.whole
        yield from (d for d in self.sources.labelled if not (reads_bodies and has_labelled_body(d)))
        yield from self.sources.unlabelled

    def _taught(self, teacher: Teacher, most_a_body: int | None) -> list[Example]:
        documents, console = list(self._untaught()), self.console
        shown = track(
            documents, "labelling", console=console, transient=True, disable=not console.is_terminal
        )
        pending = lessons(shown, self.settings, most_a_body)
        return list(taught_examples(teacher, self.pipeline, pending, self.workspace / TAUGHT))

    def _loop(
        self, settings: Settings, checkpoint: str, examples: Sequence[Example], pool: Sequence[Example] = ()
    ) -> Loop:
        start = self.sources.start
        prepare = (lambda network: start_from(network, start)) if start else None
        loop = Loop(self.pipeline, settings, self.workspace / checkpoint, self.console, prepare)
        loop.run(examples, self.dev, pool)
        return loop

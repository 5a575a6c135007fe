"""Scores by label, by kind of entity and by kind of error, added up one document at a time."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from gistner import Entity, Result, Score, Scores, fold_case, score_entities
from gistner_plugins.evaluation.mentions import name_of, recurs
from gistner_plugins.evaluation.reliability import Reliability, judged
from gistner_plugins.training.dev_set import gold_entities

ERROR_KINDS = ("type", "cross_boundary", "missed", "false_alarm")
"""The last two make up TSNER's non-overlapping errors."""


@dataclass(frozen=True)
class Analysis:
    scores: Scores
    groups: dict[str, Score]
    errors: dict[str, int]
    calibration_error: float | None


def error_kinds(gold: Sequence[Entity], predicted: Sequence[Entity]) -> Iterator[str]:
    """One for each gold entity that was not found, and one for each prediction that touches none."""
    wanted, found = ({(e.start, e.end, e.label) for e in entities} for entities in (gold, predicted))
    gold_offsets, found_offsets = (
        {o for start, end, _ in side for o in range(start, end)} for side in (wanted, found)
    )
    found_spans = {(start, end) for start, end, _ in found}
    for start, end, _ in wanted - found:
        if (start, end) in found_spans:
            yield "type"
        else:
            yield "missed" if found_offsets.isdisjoint(range(start, end)) else "cross_boundary"
    yield from ("false_alarm" for start, end, _ in found if gold_offsets.isdisjoint(range(start, end)))


def analyse(results: Iterable[Result], known: Collection[str] | None = None, whole: bool = False) -> Analysis:
    """`known` holds the names seen in training. A prediction is grouped by its own text."""
    names = [*(() if known is None else ("seen", "unseen")), "recurring", "not_recurring"]
    tallies = {name: Counter[str]() for name in names}
    errors = Counter(dict.fromkeys(ERROR_KINDS, 0))
    reliability = Reliability()

    def groups_of(entity: Entity, body: str) -> Iterator[str]:
        if known is not None:
            yield "seen" if name_of(entity) in known else "unseen"
        yield "recurring" if recurs(entity, body) else "not_recurring"

    def pairs() -> Iterator[tuple[Sequence[Entity], list[Entity]]]:
        for result in results:
            gold = gold_entities(result.document, whole)
            for field in ("title", "body"):
                errors.update(
                    error_kinds(*([e for e in s if e.field == field] for s in (gold, result.entities)))
                )
            wanted, found = ({_bare(entity) for entity in side} for side in (gold, result.entities))
            body = fold_case(result.document.body)
            for entity in wanted | found:
                is_gold, is_found = entity in wanted, entity in found
                for name in groups_of(entity, body):
                    tallies[name].update(correct=is_gold and is_found, predicted=is_found, gold=is_gold)
            reliability.add(judged(gold, result.entities))
            yield gold, result.entities

    scores = score_entities(pairs())
    groups = {
        name: Score(*(int(t[key]) for key in ("correct", "predicted", "gold"))) for name, t in tallies.items()
    }
    return Analysis(scores, groups, dict(errors), reliability.error)


def _bare(entity: Entity) -> Entity:
    return replace(entity, score=1.0, evidence=(), section=None, section_number=None)

import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gistner
from gistner import InputError, Score
from gistner_plugins.commands import options
from gistner_plugins.commands.labelled_data import LabelledData
from gistner_plugins.commands.problems import Problems
from gistner_plugins.commands.tables import print_table
from gistner_plugins.evaluation.analysis import Analysis, analyse
from gistner_plugins.evaluation.mentions import known_names

_GROUPS = {
    "seen": "seen in training",
    "unseen": "unseen in training",
    "recurring": "recurring in the body",
    "not_recurring": "not in the body",
}


def evaluate(
    files: Annotated[list[Path], Argument(help="Labelled documents.")],
    model: options.ModelName = None,
    train_files: Annotated[
        list[Path] | None,
        Option("--train", help="The model's training data, to score unseen entities apart."),
    ] = None,
    selector: options.SelectorName = None,
    decoder: options.DecoderName = None,
    overrides: options.Adjustments = None,
    whole: Annotated[bool, Option("--whole", help="Score the bodies too.")] = False,
    labels: options.Labels = "",
    min_score: options.MinScore = 0.0,
    as_json: options.AsJson = False,
    format_name: options.FormatName = None,
    encoding: options.Encoding = "utf-8",
    runtime: options.RuntimeName = None,
    threads: options.Threads = None,
) -> None:
    """Score a model on labelled titles: precision, recall, F1, the kinds of error and calibration."""
    data = LabelledData(format_name, encoding, labels, whole)
    documents = data.stream(files)
    problems = Problems()
    training = problems.sift(data.stream(train_files or ()))
    problems.raise_if_any("nothing was scored")
    loaded = gistner.load(
        model, selector=selector, decoder=decoder, overrides=overrides or (), runtime=runtime, threads=threads
    )
    learnt_from_bodies = any(map(loaded.manifest.recipe.training.get, ("body_clauses", "whole")))
    known = known_names(training, learnt_from_bodies) if train_files else None
    results = problems.watch(loaded.tag_many(documents, whole=whole, min_score=min_score))
    analysis = analyse((result for result in results if not result.error), known, whole)
    if not problems.good:
        problems.raise_if_any("nothing was scored")
        raise InputError("no documents to score", ", ".join(map(str, files)))
    if as_json:
        record = {
            "documents": problems.good,
            "micro": _record(analysis.scores.micro),
            "by_label": {label: _record(score) for label, score in analysis.scores.by_label.items()},
            "by_group": {group: _record(score) for group, score in analysis.groups.items()},
            "errors": analysis.errors,
            "expected_calibration_error": analysis.calibration_error,
        }
        print(json.dumps(record))
    else:
        _print(analysis)
    problems.raise_if_any(f"the scores cover only the other {problems.good:,}")


def _record(score: Score) -> dict[str, float]:
    return {"precision": score.precision, "recall": score.recall, "f1": score.f1, **asdict(score)}


def _print(analysis: Analysis) -> None:
    _print_scores("label", [*analysis.scores.by_label.items(), ("all (micro)", analysis.scores.micro)])
    print()
    _print_scores("entities", [(_GROUPS[group], score) for group, score in analysis.groups.items()])
    if "seen" not in analysis.groups:
        print("Add --train FILE to score seen and unseen entities apart.")
    print()
    errors = analysis.errors
    counts = {
        "type": errors["type"],
        "cross-boundary": errors["cross_boundary"],
        "non-overlapping": errors["missed"] + errors["false_alarm"],
        "  missed": errors["missed"],
        "  false alarm": errors["false_alarm"],
    }
    print_table(("error", "count"), ((kind, str(count)) for kind, count in counts.items()))
    if analysis.calibration_error is not None:
        print()
        print_table(("scores", ""), [("expected calibration error", f"{analysis.calibration_error:.3f}")])


def _print_scores(heading: str, scores: Iterable[tuple[str, Score]]) -> None:
    rows = [
        (
            name,
            *(f"{100 * value:.2f}" for value in (s.precision, s.recall, s.f1)),
            str(s.gold),
            str(s.predicted),
        )
        for name, s in scores
    ]
    print_table((heading, "precision", "recall", "F1", "gold", "predicted"), rows)

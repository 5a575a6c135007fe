import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gistner
from gistner import InputError, Score, Scores
from gistner_plugins.commands import options
from gistner_plugins.commands.problems import Problems
from gistner_plugins.commands.tables import print_table
from gistner_plugins.formats.files import labelled, read_documents
from gistner_plugins.training.dev_set import title_entities


def evaluate(
    files: Annotated[list[Path], Argument(help="Labelled documents.")],
    model: options.ModelName = None,
    selector: options.SelectorName = None,
    decoder: options.DecoderName = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of a table.")] = False,
    format_name: options.FormatName = None,
    encoding: options.Encoding = "utf-8",
    runtime: options.RuntimeName = None,
    threads: options.Threads = None,
) -> None:
    """Score a model on labelled titles: exact-match precision, recall and F1."""
    documents = labelled(read_documents(files, format_name, encoding))
    loaded = gistner.load(model, selector=selector, decoder=decoder, runtime=runtime, threads=threads)
    problems = Problems()
    results = problems.watch(loaded.tag_many(documents))
    scores = gistner.score_entities((title_entities(r.document), r.entities) for r in results if not r.error)
    if not problems.good:
        problems.raise_if_any("nothing was scored")
        raise InputError("no documents to score", ", ".join(map(str, files)))
    if as_json:
        by_label = {label: _record(score) for label, score in scores.by_label.items()}
        print(json.dumps({"documents": problems.good, "micro": _record(scores.micro), "by_label": by_label}))
    else:
        _print(scores)
    problems.raise_if_any(f"the scores cover only the other {problems.good:,}")


def _record(score: Score) -> dict[str, float]:
    return {"precision": score.precision, "recall": score.recall, "f1": score.f1, **asdict(score)}


def _print(scores: Scores) -> None:
    rows = [
        (
            label,
            *(f"{100 * value:.2f}" for value in (s.precision, s.recall, s.f1)),
            str(s.gold),
            str(s.predicted),
        )
        for label, s in [*scores.by_label.items(), ("all (micro)", scores.micro)]
    ]
    print_table(("label", "precision", "recall", "F1", "gold", "predicted"), rows)

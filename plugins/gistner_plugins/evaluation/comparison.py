"""The rows of a comparison, as a table and as JSON."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

import numpy as np

from gistner import Score
from gistner_plugins.evaluation.bootstrap import paired_interval
from gistner_plugins.evaluation.trials import Trial


@dataclass(frozen=True)
class Row:
    """Scores are means over the seeds, from 0 to 1. `gain` and its `interval` are against the baseline."""

    recipe: str
    seeds: list[int]
    dev_f1: float
    precision: float
    recall: float
    f1: float
    f1_by_seed: list[float]
    gain: float | None
    interval: tuple[float, float] | None
    documents_a_second: float


def summarise(name: str, trials: Sequence[Trial], baseline: Sequence[Trial] | None, speed: float) -> Row:
    scores = _scores(trials)
    f1 = fmean(score.f1 for score in scores)
    gain = interval = None
    if baseline and baseline is not trials:
        gain = f1 - fmean(score.f1 for score in _scores(baseline))
        interval = paired_interval(
            *(np.array([trial.counts for trial in side]) for side in (trials, baseline))
        )
    return Row(
        recipe=name,
        seeds=[trial.seed for trial in trials],
        dev_f1=fmean(trial.dev_f1 for trial in trials),
        precision=fmean(score.precision for score in scores),
        recall=fmean(score.recall for score in scores),
        f1=f1,
        f1_by_seed=[score.f1 for score in scores],
        gain=gain,
        interval=interval,
        documents_a_second=speed,
    )


def table(outcomes: Mapping[str, Row | str], baseline: str) -> list[list[str]]:
    """The header, then each recipe's cells. A string is the reason why a recipe has no row."""
    header = [
        "Recipe",
        "Seeds",
        "Dev F1",
        "Precision",
        "Recall",
        "F1",
        f"Against {baseline} (95%)",
        "Documents/s",
    ]
    return [
        header,
        *(
            [name, *_cells(row)] if isinstance(row, Row) else [name, "0", "not measured", *[""] * 5]
            for name, row in outcomes.items()
        ),
    ]


def markdown(cells: Sequence[Sequence[str]]) -> str:
    header, *rows = ([re.sub(r"[\\`*_\[\]<>|&]", r"\\\g<0>", cell) for cell in row] for row in cells)
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def _scores(trials: Sequence[Trial]) -> list[Score]:
    return [Score(*map(sum, zip(*trial.counts, strict=True))) for trial in trials]


def _cells(row: Row) -> list[str]:
    spread = f" ± {100 * stdev(row.f1_by_seed):.1f}" if len(row.seeds) > 1 else ""
    against = ""
    if row.gain is not None and row.interval:
        against = "{:+.1f} ({:+.1f} to {:+.1f})".format(*(100 * value for value in (row.gain, *row.interval)))
    speed = row.documents_a_second
    return [
        str(len(row.seeds)),
        *(f"{100 * value:.1f}" for value in (row.dev_f1, row.precision, row.recall)),
        f"{100 * row.f1:.1f}{spread}",
        against,
        f"{speed:,.{int(speed < 10)}f}",
    ]

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gistner import InputError
from gistner_plugins.commands import options
from gistner_plugins.commands.labelled_data import LabelledData
from gistner_plugins.commands.problems import Problems
from gistner_plugins.commands.tables import print_table
from gistner_plugins.evaluation.statistics import Statistics
from gistner_plugins.formats.files import warn

_RATES = ("entity_rate", "entity_coverage")


def check(
    files: Annotated[list[Path], Argument(help="Documents. The others are compared with the first file.")],
    whole: Annotated[bool, Option("--whole", help="Allow documents with a body alone.")] = False,
    labels: options.Labels = "",
    as_json: options.AsJson = False,
    format_name: options.FormatName = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Describe data before training: its statistics, its overlap and every bad label."""
    problems = Problems(shown=sys.maxsize)
    streams = [LabelledData(format_name, encoding, labels, whole).with_unlabelled([path]) for path in files]
    corpora = [Statistics() for _ in files]
    for corpus, stream in zip(corpora, streams, strict=True):
        for item in stream:
            if isinstance(item, InputError):
                problems.report(item)
            else:
                corpus.add(item, warn)
    summaries = [
        {"file": str(path), **corpus.summary(None if corpus is corpora[0] else corpora[0])}
        for path, corpus in zip(files, corpora, strict=True)
    ]
    if as_json:
        print(json.dumps(summaries))
    else:
        names = [path.name for path in files]
        print_table(("", *(names if len(set(names)) == len(names) else map(str, files))), _rows(summaries))
    problems.raise_if_any("the statistics leave them out")


def _rows(summaries: Sequence[dict[str, Any]]) -> Iterator[Sequence[str]]:
    first, *others = summaries
    for key in [key for key in first if key not in ("file", "labels", "body_labels")]:
        yield (key.replace("_", " "), *(_cell(summary[key], key in _RATES) for summary in summaries))
    for key, name, total in (
        ("labels", "label", "title_entities"),
        ("body_labels", "body label", "body_entities"),
    ):
        for label in dict.fromkeys(label for summary in summaries for label in summary[key]):
            yield (f"{name} {label}", *(_share(s[key].get(label, 0), s[total]) for s in summaries))
    wholes = {"titles": "documents", "bodies": "documents", "entities": "title_entities"}
    for key, whole in wholes.items() if others else ():
        yield (f"{key} also in the first file", "", *(_share(s["overlap"][key], s[whole]) for s in others))


def _cell(value: float | None, is_rate: bool) -> str:
    if value is None:
        return "-"
    return f"{value:.1%}" if is_rate else f"{value:,}" if isinstance(value, int) else f"{value:,.1f}"


def _share(count: int, whole: int) -> str:
    return f"{count:,} ({count / whole:.0%})" if count else "0"

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gistner import (
    GistnerError,
    InputError,
    Recipe,
    RecipeError,
    load,
    needs_extra,
    read_recipe,
    validate_options,
)
from gistner_plugins.commands import options
from gistner_plugins.commands.labelled_data import LabelledData
from gistner_plugins.commands.tables import print_table
from gistner_plugins.evaluation.speed import documents_a_second
from gistner_plugins.formats.files import replacing
from gistner_plugins.training.dev_set import gold_entities
from gistner_plugins.training.settings import Settings

if TYPE_CHECKING:
    from gistner_plugins.evaluation.comparison import Row


def compare(
    recipes: Annotated[list[str], Argument(help="Names from `gistner recipes`, or TOML files.")],
    train_files: options.TrainFiles,
    dev_files: options.DevFiles,
    test_files: Annotated[list[Path], Option("--test", help="Labelled documents to report on.")],
    output: Annotated[Path, Option("--output", "-o", help="The folder for models and results.")] = Path(
        "comparison"
    ),
    baseline: Annotated[
        str | None, Option(help="The recipe to compare with.", show_default="the first")
    ] = None,
    seeds: Annotated[
        list[str] | None, Option(help="Runs of each recipe: 3, or gist-*:3 for some.", show_default="3")
    ] = None,
    overrides: Annotated[
        list[str] | None, Option("--set", help="As in encoder.layers=4, or gist-*:encoder.layers=4 for some.")
    ] = None,
    timed: Annotated[int, Option(min=1, help="Test documents on which to measure speed.")] = 200,
    whole: Annotated[bool, Option("--whole", help="Learn from bodies and score them, too.")] = False,
    labels: options.Labels = "",
    format_name: options.FormatName = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Train recipes over seeds, and compare their accuracy and speed. The same command resumes it."""
    # Every recipe sees the same labels, whatever its own default.
    plans = _plans(recipes, seeds or (), [f"training.whole={json.dumps(whole)}", *(overrides or ())])
    baseline = _name(baseline or recipes[0])
    if baseline not in plans:
        raise RecipeError(f"The baseline '{baseline}' is not among the recipes: {', '.join(plans)}.")
    data = LabelledData(format_name, encoding, labels, whole)
    train, dev, test = data.splits(train_files, dev_files, test_files)
    if len(test) < 2 or not any(gold_entities(document, whole) for document in test):
        raise InputError("The test data needs two documents or more, and an entity in a title (or --whole).")
    with needs_extra("train"):
        from gistner_plugins.evaluation.comparison import summarise
        from gistner_plugins.evaluation.trials import Splits, run_trial

    splits = Splits(train, dev, test, whole)
    trials, failures = {}, {}
    for name, (recipe, numbers) in plans.items():
        print(f"{name}:", file=sys.stderr)
        try:
            trials[name] = [
                run_trial(recipe, seed, splits, output / name / f"seed-{seed}") for seed in numbers
            ]
        except InputError:
            raise  # the data is the same for every recipe
        except GistnerError as error:
            print(f"error: {name}: {error}", file=sys.stderr)
            failures[name] = str(error)
    if trials:
        # Speeds are measured together, so that they compare even when the training was spread over days.
        rows = {}
        for name, done in trials.items():
            speed = documents_a_second(load(output / name / f"seed-{done[0].seed}"), test, timed, whole)
            rows[name] = summarise(name, done, trials.get(baseline), speed)
        _report({name: rows.get(name) or failures[name] for name in plans}, baseline, output)
    if failures:
        raise GistnerError(f"Not measured: {', '.join(failures)}. The reasons are above.")


def _name(source: str) -> str:
    return Path(source).name.removesuffix(".toml")


def _plans(
    sources: Sequence[str], seeds: Iterable[str], overrides: Iterable[str]
) -> dict[str, tuple[Recipe, range]]:
    names = [_name(source) for source in sources]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise RecipeError(f"Two recipes are called '{repeated}'. Give each a name of its own.")
    counts, changes = _by_recipe(["3", *seeds], names), _by_recipe(overrides, names)
    plans = {}
    for name, source in zip(names, sources, strict=True):
        recipe, count = read_recipe(source, changes[name]), counts[name][-1]
        if not count.isdecimal() or not int(count):
            raise RecipeError(f"--seeds takes a number of runs, such as 3, not '{count}'.")
        first = validate_options(Settings, recipe.training, f"{name}: training.").seed
        plans[name] = recipe, range(first, first + int(count))
    return plans


def _by_recipe(values: Iterable[str], names: Sequence[str]) -> dict[str, list[str]]:
    """A value is for every recipe, unless it starts with patterns, as in `bert-*,longformer:`."""
    chosen: dict[str, list[str]] = {name: [] for name in names}
    for value in values:
        scope, colon, rest = value.partition(":")
        patterns, value = (scope.split(","), rest) if colon and "=" not in scope else (["*"], value)
        for pattern in patterns:
            if not (matching := [name for name in names if fnmatchcase(name, pattern.strip())]):
                raise RecipeError(f"'{pattern}' matches none of the recipes: {', '.join(names)}.")
            for name in matching:
                chosen[name].append(value)
    return chosen


def _report(outcomes: Mapping[str, Row | str], baseline: str, output: Path) -> None:
    from gistner_plugins.evaluation.comparison import markdown, table
    from gistner_plugins.evaluation.plot import plot_accuracy_against_speed

    header, *cells = table(outcomes, baseline)
    print_table(header, cells)
    records = [
        {"recipe": name, "error": r} if isinstance(r, str) else asdict(r) for name, r in outcomes.items()
    ]
    with replacing(output / "results.json") as stream:
        stream.write(json.dumps({"baseline": baseline, "rows": records}, indent=1).encode())
    with replacing(output / "results.md") as stream:
        stream.write(markdown([header, *cells]).encode())
    with replacing(output / "results.svg") as stream:
        plot_accuracy_against_speed([row for row in outcomes.values() if not isinstance(row, str)], stream)
    print(f"wrote results.md, results.json and results.svg in {output}", file=sys.stderr)

import re
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gistner
from gistner import MODEL_CARD, Entity, InputError, Manifest, check_replaceable, publish, write_manifest
from gistner_plugins.commands import options
from gistner_plugins.commands.labelled_data import LabelledData
from gistner_plugins.commands.problems import Problems
from gistner_plugins.evaluation.reliability import Reliability
from gistner_plugins.formats.files import warn
from gistner_plugins.training.calibration import card_line, fit_calibration
from gistner_plugins.training.dev_set import DevSet
from gistner_plugins.training.whole import as_titles

_FEW_ENTITIES = 100


def calibrate(
    files: Annotated[list[Path], Argument(help="Labelled documents that the model was not trained on.")],
    model: Annotated[str, Option("--model", "-m", help="A ready-made model or a folder.")],
    output: Annotated[Path, Option("--output", "-o", help="The folder to write; it may be the model's.")],
    whole: Annotated[bool, Option("--whole", help="Use labelled bodies too.")] = False,
    labels: options.Labels = "",
    format_name: options.FormatName = None,
    encoding: options.Encoding = "utf-8",
    runtime: options.RuntimeName = None,
    threads: options.Threads = None,
) -> None:
    """Copy a model, with its scores calibrated on your own documents."""
    output = output.resolve()
    check_replaceable(output)
    problems = Problems()
    documents = problems.sift(LabelledData(format_name, encoding, labels, whole).stream(files))
    problems.raise_if_any("nothing was written")
    loaded = gistner.load(model, runtime=runtime, threads=threads)
    dev = DevSet(as_titles(documents, whole), loaded.pipeline)
    _check_labels(dev.gold, loaded.labels)
    outcomes = dev.outcomes(dev.predict(loaded.run))
    if not outcomes:
        raise InputError(f"{loaded.name} finds no entity in these documents, so it has no scores to fit.")
    if len(outcomes) < _FEW_ENTITIES:
        warn(f"the fit is rough below {_FEW_ENTITIES} entities, and the model found {len(outcomes)}")
    fitted = fit_calibration(outcomes)
    _write_copy(
        loaded.pipeline.tagger.context.folder,
        output,
        loaded.manifest.model_copy(update={"calibration": fitted}),
        card_line(fitted, len(outcomes), "the documents given to `gistner calibrate`"),
    )
    before, after = Reliability(), Reliability()
    before.add((loaded.manifest.calibration(raw), right) for raw, right in outcomes)
    after.add((fitted(raw), right) for raw, right in outcomes)
    print(
        f"saved {output}: on these {len(outcomes):,} entities, "
        f"the expected calibration error went from {before.error:.3f} to {after.error:.3f}",
        file=sys.stderr,
    )


def _check_labels(gold: Sequence[Sequence[Entity]], known: Sequence[str]) -> None:
    """Labels under other names would pass for a model that is always wrong."""
    given = {entity.label for entities in gold for entity in entities}
    if given.isdisjoint(known):
        raise InputError(
            f"The model's labels are {', '.join(known)}, and the documents have "
            f"{', '.join(sorted(given)) or 'none'}. Rename labels with --labels, or add --whole for bodies."
        )
    if absent := [label for label in known if label not in given]:
        warn(f"the documents have no {', '.join(absent)}, so every such entity counts as wrong")


def _write_copy(source: Path, output: Path, manifest: Manifest, note: str) -> None:
    """The copy is complete before it is renamed into place, so `output` may be `source`."""
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{output.name}.", dir=output.parent) as scratch:
        staged = Path(scratch) / "model"
        for name in manifest.files:
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / name, staged / name)
        card = (source / MODEL_CARD).read_bytes() if (source / MODEL_CARD).is_file() else b""
        card = re.sub(rb"(?m)^- Calibration: slope .*\n?", b"", card).rstrip()
        (staged / MODEL_CARD).write_bytes((card + b"\n\n" + note.encode()).lstrip())
        write_manifest(staged, manifest)
        publish(staged, output)

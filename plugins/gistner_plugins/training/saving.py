"""Turns a trained network into a model folder, with its export checked and its scores calibrated on dev."""

import shutil
from pathlib import Path
from typing import Any

from rich.console import Console
from safetensors.torch import save_model

from gistner import (
    GRAPHS,
    MODEL_CARD,
    SAFETENSORS,
    Entity,
    Manifest,
    Pipeline,
    Weights,
    score_entities,
    usable_cores,
    write_manifest,
)
from gistner_plugins.network import Network
from gistner_plugins.runtimes.onnx_runtime import OnnxRuntime
from gistner_plugins.training.calibration import card_line, fit_calibration
from gistner_plugins.training.dev_set import DevSet
from gistner_plugins.training.export import export_graphs
from gistner_plugins.training.settings import Settings


def save_model_folder(
    folder: Path,
    network: Network,
    pipeline: Pipeline,
    dev: DevSet,
    settings: Settings,
    record: dict[str, Any],
    console: Console,
) -> None:
    """`folder` already holds the stages' assets."""
    network.cpu()
    shutil.rmtree(folder / GRAPHS, ignore_errors=True)
    for leftover in [path for path in folder.iterdir() if path.is_file()]:
        leftover.unlink()  # from a run that was killed while it saved
    predicted = dev.predict(network.run)
    try:
        predicted = _checked_export(folder / GRAPHS, network, pipeline, dev, settings, predicted)
        record["exported_dev_f1"] = dev.f1(predicted)
        console.print(f"exported to ONNX: dev F1 {100 * record['exported_dev_f1']:.2f}")
    except Exception as error:  # the training is worth keeping, whatever the exporter raises
        shutil.rmtree(folder / GRAPHS, ignore_errors=True)
        cause = str(error.__cause__ or error).partition("\n")[0]
        console.print(f"warning: this model will need torch, because its ONNX export failed: {cause}")
    exported = (folder / GRAPHS).exists()
    extras = {extra for stage in pipeline.stages.values() for extra in stage.extras}
    outcomes = dev.outcomes(predicted)
    manifest = Manifest(
        recipe=pipeline.recipe,
        labels=list(pipeline.scheme.labels),
        transition_counts=pipeline.tagger.context.transition_counts.tolist(),
        plugins={stage: entry.package for stage, entry in pipeline.entries.items()},
        extras=sorted(extras if exported else extras | {"train"}),
        calibration=fit_calibration(outcomes),
        training=record,
    )
    card = _card(manifest) + card_line(manifest.calibration, len(outcomes), "the dev documents")
    (folder / MODEL_CARD).write_text(card, encoding="utf-8")
    if settings.keep_torch_weights or not exported:
        save_model(network, str(folder / SAFETENSORS))
        shutil.copymode(folder / MODEL_CARD, folder / SAFETENSORS)  # safetensors writes owner-only files
    write_manifest(folder, manifest)


def _checked_export(
    folder: Path,
    network: Network,
    pipeline: Pipeline,
    dev: DevSet,
    settings: Settings,
    expected: list[list[Entity]],
) -> list[list[Entity]]:
    """Returns the export's predictions on dev."""
    export_graphs(network, pipeline, dev.passages, folder, settings.half_embeddings)
    weights = Weights({path.stem: path for path in folder.glob("*.onnx")}, None)
    run = OnnxRuntime().open(weights, pipeline.encoder, pipeline.tagger, usable_cores())
    pipeline.predict(dev.passages[:1], run)  # a batch of one shows up sizes that the export fixed
    exported = dev.predict(run)
    agreement = score_entities(zip(expected, exported, strict=True)).micro
    differing = max(agreement.gold, agreement.predicted) - agreement.correct
    if differing > max(1, agreement.gold // 100):
        raise ValueError(f"it changes {differing} of {agreement.gold} entities on dev")
    return exported


def _card(manifest: Manifest) -> str:
    recipe, record = manifest.recipe, manifest.training
    stages = ", ".join(f"{stage} `{getattr(recipe, stage).name}`" for stage in manifest.plugins)
    return (
        f"# A gistner model\n\n{recipe.description}\n\n"
        f"- Labels: {', '.join(manifest.labels)}\n"
        f"- Stages: {stages}\n"
        f"- Data: {record['train_documents']:,} training and {record['dev_documents']:,} dev documents\n"
        f"- Dev F1: {100 * max(record['dev_f1']):.2f}, at epoch {record['best_epoch']}\n"
    )

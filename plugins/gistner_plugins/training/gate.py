"""Chooses, on dev, which sentences a gated tagger lets skip its decoder."""

from collections.abc import Sequence

import numpy as np
from rich.console import Console

from gistner import Array, Pipeline, RunGraph, length_batches, score_entities
from gistner_plugins.taggers.seq2seq import GateOptions
from gistner_plugins.training.dev_set import DevSet

_HIGHEST = 0.5  # a small dev set would allow more, but the classifier itself says yes above this


def highest_threshold(probabilities: Array, correct: Sequence[int], affordable: float) -> float:
    """Sentences below it hold at most `affordable` correct entities. It lies midway between two of them."""
    order = np.argsort(probabilities)
    skippable = np.searchsorted(np.cumsum(np.asarray(correct)[order]), affordable, side="right")
    lowest_kept = probabilities[order[skippable]] if skippable < len(order) else 1.0
    highest_skipped = probabilities[probabilities < lowest_kept].max(initial=0)
    return min(_HIGHEST, float(highest_skipped + lowest_kept) / 2)


def choose_threshold(pipeline: Pipeline, run: RunGraph, dev: DevSet, console: Console) -> None:
    """Writes it into the pipeline's recipe, unless that names one."""
    options = pipeline.tagger.options
    if not isinstance(options, GateOptions) or options.threshold is not None:
        return
    probabilities = np.ones(len(dev.passages))
    for batch in length_batches(dev.passages, range(len(dev.passages))):
        probabilities[batch] = pipeline.score([dev.passages[i] for i in batch], run).sentence_probability
    scores = [score_entities([pair]).micro for pair in zip(dev.gold, dev.predict(run), strict=True)]
    affordable = options.recall_loss * sum(score.gold for score in scores)
    chosen = {"threshold": highest_threshold(probabilities, [score.correct for score in scores], affordable)}
    pipeline.tagger.options = options.model_copy(update=chosen)
    pipeline.recipe = pipeline.recipe.model_copy(
        update={"tagger": pipeline.recipe.tagger.model_copy(update=chosen)}
    )
    skipped = np.mean(probabilities < chosen["threshold"])
    console.print(f"threshold {chosen['threshold']:.3f}: {skipped:.0%} of dev sentences skip the decoder")

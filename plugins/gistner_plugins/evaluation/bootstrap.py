import numpy as np
from scipy.stats import bootstrap

from gistner import Array

_RESAMPLES = 5000
_CELLS_A_BATCH = 1_000_000


def paired_interval(counts: Array, baseline: Array) -> tuple[float, float]:
    """The 95% interval of a difference in F1, each side's averaged over its seeds.

    Both are `[seed, document, (correct, predicted, gold)]`. The same documents are drawn for both.
    """

    def mean_f1(side: Array, drawn: Array) -> Array:
        correct, predicted, gold = np.moveaxis(side[:, drawn].sum(-2), -1, 0)
        f1: Array = (2 * correct / (predicted + gold).clip(min=1)).mean(0)
        return f1

    def difference(drawn: Array, axis: int) -> Array:
        gain: Array = mean_f1(counts, drawn) - mean_f1(baseline, drawn)
        return gain

    documents = counts.shape[1]
    low, high = bootstrap(
        (np.arange(documents),),
        difference,
        n_resamples=_RESAMPLES,
        batch=max(1, _CELLS_A_BATCH // documents),
        method="percentile",
        rng=0,
    ).confidence_interval
    return float(low), float(high)

"""Platt scaling: fits the map from a span's raw probability to its score."""

from collections.abc import Callable, Sequence

import numpy as np

from gistner import Array, Calibration, log_odds

# Above 0 the ranking is kept. A steeper map would magnify the noise between batches and runtimes.
_SLOPES = (0.05, 3.0)
_INTERCEPTS = (-20.0, 20.0)


def fit_calibration(outcomes: Sequence[tuple[float, bool]]) -> Calibration:
    """From raw probabilities, and whether each was right. With none, it is the identity.

    Platt's smoothed targets keep a few entities from proving certainty, and a unit normal prior around the
    identity decides what they leave open.
    """
    odds = np.array([log_odds(probability) for probability, _ in outcomes])
    right = np.array([is_right for _, is_right in outcomes], dtype=bool)
    targets = np.where(right, 1 - 1 / (right.sum() + 2), 1 / ((~right).sum() + 2))

    def excess(slope: float, intercept: float) -> Array:
        return np.asarray(1 / (1 + np.exp(-slope * odds - intercept)) - targets)

    def best_intercept(slope: float) -> float:
        return _root(lambda intercept: excess(slope, intercept).sum() + intercept, *_INTERCEPTS)

    # The loss is convex, so both gradients rise, and bisection cannot diverge as Newton's method can.
    slope = _root(lambda slope: excess(slope, best_intercept(slope)) @ odds + slope - 1, *_SLOPES)
    return Calibration(slope=round(slope, 4), intercept=round(best_intercept(slope), 4))


def card_line(calibration: Calibration, entities: int, source: str) -> str:
    return (
        f"- Calibration: slope {calibration.slope:.2f} and intercept {calibration.intercept:.2f}, "
        f"fitted on {entities:,} entities found in {source}\n"
    )


def _root(rising: Callable[[float], float], low: float, high: float) -> float:
    """Where it crosses zero, or the nearer bound."""
    while high - low > 1e-6:
        middle = (low + high) / 2
        low, high = (low, middle) if rising(middle) > 0 else (middle, high)
    return (low + high) / 2

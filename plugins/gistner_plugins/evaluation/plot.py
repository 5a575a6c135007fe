from collections.abc import Sequence
from typing import IO

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from gistner_plugins.evaluation.comparison import Row

_MARKERS = "osD^vP"
_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "gistner", "text.parse_math": False}


def plot_accuracy_against_speed(rows: Sequence[Row], stream: IO[bytes]) -> None:
    """As SVG. A legend names the points, since recipes of one family lie too close for labels."""
    with matplotlib.rc_context(_SETTINGS):  # type: ignore[arg-type]
        figure = Figure(figsize=(8, 4.5), layout="constrained")
        axes = figure.subplots()
        ranked = sorted(rows, key=lambda row: -row.f1)
        points = [
            axes.scatter(row.documents_a_second, 100 * row.f1, marker=_MARKERS[i % len(_MARKERS)], zorder=2)
            for i, row in enumerate(ranked)
        ]
        axes.set(xscale="log", xlabel="Documents a second", ylabel="Test F1")
        speeds = [row.documents_a_second for row in rows]
        axes.set_xlim(min(speeds) / 4, max(speeds) * 4)
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        axes.tick_params(which="minor", labelbottom=False)
        axes.grid(color="0.9")
        figure.legend(points, [row.recipe for row in ranked], loc="outside right upper", frameon=False)
        figure.savefig(stream, format="svg", metadata={"Date": None, "Creator": None})

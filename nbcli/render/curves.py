"""An evaluation's curves, for a page."""

from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator, PercentFormatter

from nbcli.render.facts import Data
from nbcli.render.figure import COOL, GREY, WARM, as_svg, new_axes

_SERIES = (WARM, COOL, "#009e73", "#cc79a7", "#e69f00", "#333333")


def _unit_axes(x: str, y: str, width: float = 4.2) -> Axes:
    axes = new_axes(width, 3.2, 0.75, 0.55)
    axes.set(xlabel=x, ylabel=y)
    axes.grid(True)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return axes


def roc_curve(data: Data) -> Markup:
    """On a log scale, as the low rates are the ones that people choose between."""
    axes, curves = _unit_axes("false positives (log scale)", "caught (recall)"), data["curves"]
    axes.set(xscale="log", xlim=(1e-4, 1), ylim=(0, 1.02))
    axes.plot(
        np.maximum(curves["false_positive_rate"], 1e-5),
        curves["recall"],
        color=WARM,
        drawstyle="steps-post",
    )
    axes.set_xticks([1e-4, 1e-3, 0.01, 0.1, 1], ["0.01%", "0.1%", "1%", "10%", "100%"])
    axes.xaxis.set_minor_locator(NullLocator())
    return as_svg(axes)


def precision_recall_curve(data: Data) -> Markup:
    axes = _unit_axes("recall", "precision")
    axes.plot(data["curves"]["recall"], data["curves"]["precision"], color=WARM)
    axes.set(xlim=(0, 1.01), ylim=(0, 1.02))
    return as_svg(axes)


def reliability_diagram(data: Data) -> Markup:
    axes = _unit_axes("probability claimed", "share that was right")
    claimed, right, sizes = np.array([list(each.values()) for each in data["reliability"]]).T
    axes.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1)
    axes.plot(claimed, right, color=COOL, linewidth=1)
    axes.scatter(claimed, right, 12 + 160 * np.sqrt(sizes / sizes.sum()), color=COOL, clip_on=False)
    axes.set(xlim=(0, 1.02), ylim=(0, 1.02))
    return as_svg(axes)


def threshold_trade_off(data: Data) -> Markup:
    axes, curves = _unit_axes("threshold", "share"), data["curves"]
    steps: Any = {"drawstyle": "steps-post"}
    axes.plot(
        curves["threshold"], 1 - np.array(curves["recall"]), color=WARM, label="missed", **steps
    )
    axes.plot(
        curves["threshold"],
        curves["false_positive_rate"],
        "--",
        color=COOL,
        label="false positives",
        **steps,
    )
    middle = np.searchsorted(-np.array(curves["threshold"]), -0.5) - 1
    at_half = 1 - curves["recall"][middle] + curves["false_positive_rate"][middle]
    axes.set(xlim=(0, 1), ylim=(0, min(max(4 * at_half, 0.02), 1)))
    axes.legend(loc="upper center")
    return as_svg(axes)


def coverage_curve(data: Data) -> Markup:
    axes, steps = _unit_axes("share decided", "wrong among those"), data["coverage"]
    decided, errors = ([step[key] for step in steps] for key in ("decided", "error"))
    axes.plot(decided, errors, color=WARM, marker="o", markersize=4, clip_on=False)
    low, high = max(min(decided) - (1 - min(decided)) * 0.15 - 0.01, 0), 1.15 * max(errors) or 0.01
    axes.set(xlim=(low, 1), ylim=(0, high))
    last = 2.0
    for step, share, error in zip(steps, decided, errors, strict=True):
        place = (share - low) / (1 - low) + error / high
        if last - place > 0.1:  # or the labels would overlap
            style: Any = {"textcoords": "offset points", "ha": "right", "size": 8.5}
            axes.annotate(f"{step['unsure_below']:g}", (share, error), (-4, 4), **style)
            last = place
    return as_svg(axes)


def learning_curves(data: Data) -> Markup:
    axes = new_axes(5.6, 3.8, 0.75, 0.55, top=0.55)
    for (name, points), colour, marker in zip(
        data["learning_curve"].items(), _SERIES, "os^vDx", strict=False
    ):
        sizes = [point["documents"] for point in points]
        axes.plot(
            sizes,
            [point["error"] for point in points],
            marker=marker,
            markersize=4,
            color=colour,
            label=name,
        )
    axes.set(xscale="log", xlabel="training documents (log scale)", ylabel="error", ylim=(0, None))
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(True)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0)
    return as_svg(axes)

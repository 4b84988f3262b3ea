"""Draws an evaluation's curves and confusion matrix, as inline SVG whose text stays text."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter
from rich.cells import cell_len

from nbcli.evaluation.metrics import wilson_interval
from nbcli.render.report_rows import Data
from nbcli.render.terminal import fitted

# Okabe and Ito's palette, which colour-blind readers tell apart.
_WARM, _COOL, _GREY = "#d55e00", "#0072b2", "#8a8f98"
_RIGHT_MARGIN = 0.22
_INCHES_PER_CELL = 0.075
_SERIES = (_WARM, _COOL, "#009e73", "#cc79a7", "#e69f00", "#333333")
_MANY_CLASSES = 20
_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "nbcli",
    "text.parse_math": False,
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _GREY,
    "legend.frameon": False,
    "grid.color": "#e6e8eb",
    "axes.axisbelow": True,
}


@contextmanager
def chart_style() -> Iterator[None]:
    with warnings.catch_warnings(), matplotlib.rc_context():
        matplotlib.rcdefaults()  # a matplotlibrc in the working folder is always loaded
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


def _as_svg(axes: Axes) -> Markup:
    text = io.StringIO()
    nothing = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    axes.figure.savefig(text, format="svg", metadata=nothing, transparent=True)  # type: ignore[union-attr]
    return Markup(text.getvalue()[text.getvalue().index("<svg") :])


def _new_axes(width: float, height: float, left: float, bottom: float, top: float = 0.15) -> Axes:
    """Returns axes with margins in inches, as matplotlib has no font to measure Chinese by."""
    figure = Figure((width, height))
    box = (
        left / width,
        bottom / height,
        (width - left - _RIGHT_MARGIN) / width,
        (height - bottom - top) / height,
    )
    return figure.add_axes(box)


def _shortened(names: Sequence[str], cells: int) -> tuple[list[str], float]:
    """Returns the names cut to fit, and the inches that the longest takes."""
    short = [fitted(name, cells).rstrip() for name in names]
    return short, max(map(cell_len, short)) * _INCHES_PER_CELL + 0.2


def _unit_axes(x: str, y: str, width: float = 4.2) -> Axes:
    axes = _new_axes(width, 3.2, 0.75, 0.55)
    axes.set(xlabel=x, ylabel=y)
    axes.grid(True)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return axes


def roc_curve(data: Data) -> Markup:
    """Draws the ROC curve on a log scale, as people choose between the low rates."""
    axes, curves = _unit_axes("false positives (log scale)", "caught (recall)"), data["curves"]
    axes.set(xscale="log", xlim=(1e-4, 1), ylim=(0, 1.02))
    axes.plot(
        np.maximum(curves["false_positive_rate"], 1e-5),
        curves["recall"],
        color=_WARM,
        drawstyle="steps-post",
    )
    axes.set_xticks([1e-4, 1e-3, 0.01, 0.1, 1], ["0.01%", "0.1%", "1%", "10%", "100%"])
    axes.xaxis.set_minor_locator(NullLocator())
    return _as_svg(axes)


def precision_recall_curve(data: Data) -> Markup:
    axes = _unit_axes("recall", "precision")
    axes.plot(data["curves"]["recall"], data["curves"]["precision"], color=_WARM)
    axes.set(xlim=(0, 1.01), ylim=(0, 1.02))
    return _as_svg(axes)


def reliability_diagram(data: Data) -> Markup:
    """Draws how often claims were right, with intervals, as some tenths hold very few."""
    axes = _unit_axes("probability claimed", "share that was right")
    axes.plot([0, 1], [0, 1], color=_GREY, linestyle="--", linewidth=1)
    for tenth in data["reliability"]:
        claimed, right, size = tenth["confidence"], tenth["accuracy"], tenth["documents"]
        low, high = wilson_interval(round(right * size), size)
        axes.plot([claimed, claimed], [low, high], color=_COOL, linewidth=1)
        axes.plot(claimed, right, "o", color=_COOL, markersize=5, clip_on=False)
    axes.set(xlim=(0, 1.02), ylim=(0, 1.02))
    return _as_svg(axes)


def threshold_trade_off(data: Data) -> Markup:
    axes, curves = _unit_axes("threshold", "share"), data["curves"]
    steps: Any = {"drawstyle": "steps-post"}
    axes.plot(
        curves["threshold"], 1 - np.array(curves["recall"]), color=_WARM, label="missed", **steps
    )
    axes.plot(
        curves["threshold"],
        curves["false_positive_rate"],
        "--",
        color=_COOL,
        label="false positives",
        **steps,
    )
    middle = np.searchsorted(-np.array(curves["threshold"]), -0.5) - 1
    at_half = 1 - curves["recall"][middle] + curves["false_positive_rate"][middle]
    axes.set(xlim=(0, 1), ylim=(0, min(max(4 * at_half, 0.02), 1)))
    axes.legend(loc="upper center")
    return _as_svg(axes)


def coverage_curve(data: Data) -> Markup:
    axes, steps = _unit_axes("share decided", "wrong among those"), data["coverage"]
    decided, errors = ([step[key] for step in steps] for key in ("decided", "error"))
    axes.plot(decided, errors, color=_WARM, marker="o", markersize=4, clip_on=False)
    margin = 0.15 * (1 - min(decided)) + 0.01
    low, high = max(min(decided) - margin, 0), 1.15 * max(errors) or 0.01
    axes.set(xlim=(low, 1), ylim=(0, high))
    last = 2.0
    for step, share, error in zip(steps, decided, errors, strict=True):
        place = (share - low) / (1 - low) + error / high
        if last - place > 0.1:  # or the labels would overlap
            style: Any = {"textcoords": "offset points", "ha": "right", "size": 8.5}
            axes.annotate(f"{step['unsure_below']:g}", (share, error), (-4, 4), **style)
            last = place
    return _as_svg(axes)


def learning_curves(data: Data) -> Markup:
    axes = _new_axes(5.6, 3.8, 0.75, 0.55, top=0.55)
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
    return _as_svg(axes)


def heat_map(data: Data) -> Markup:
    """Draws the confusion matrix. Errors have a scale of their own, so that rare ones show."""
    counts = np.array([list(row.values()) for row in data["confusion"].values()])
    size, order = len(counts), _neighbourly_order(counts)
    counts = counts[np.ix_(order, order)]
    names, inches = _shortened([list(data["confusion"])[number] for number in order], 34)
    cell = 0.8 if size <= 4 else 0.36  # inches
    font = 9.5
    if size > _MANY_CLASSES:
        cell, font = 0.135, 8.5
    upright = inches <= cell
    left, side = inches * font / 9.5 + 0.3, cell * size
    bottom = 0.6 if upright else left
    width, height = left + side + _RIGHT_MARGIN, bottom + side + 0.15
    axes = _new_axes(width, height, left, bottom)

    worst = max(np.where(np.eye(size, dtype=bool), 0, counts).max(), 1)
    squares, shades = [], []
    for truth, guess in np.argwhere(counts).tolist():
        count, right = counts[truth, guess], truth == guess
        strength = count / counts[truth].sum() if right else (count / worst) ** 0.5
        squares.append(np.add(_SQUARE, (guess, truth)))
        shades.append(colormaps["Blues" if right else "Oranges"](0.15 + 0.7 * strength))
        if size <= _MANY_CLASSES or count < 100:
            style: Any = {"size": font - 2 * (size > 4), "color": "w" if strength > 0.65 else "k"}
            axes.text(guess, truth, f"{count:,}", ha="center", va="center", **style)
    axes.add_collection(PolyCollection(squares, facecolors=shades, edgecolors="w", linewidths=0.5))

    axes.set(xlim=(-0.5, size - 0.5), ylim=(size - 0.5, -0.5))
    turned: Any = {"rotation": 90, "ha": "right", "va": "center", "rotation_mode": "anchor"}
    axes.set_xticks(range(size), names, size=font, **({} if upright else turned))
    axes.set_yticks(range(size), names, size=font)
    axes.tick_params(length=0)
    axes.grid(size > _MANY_CLASSES)
    axes.figure.supxlabel("predicted", size=9.5, x=(left + side / 2) / width)
    axes.figure.supylabel("truth", size=9.5, x=0.005, y=(bottom + side / 2) / height)
    return _as_svg(axes)


def _neighbourly_order(counts: np.ndarray) -> list[int]:
    """Returns an order of the classes in which those taken for each other sit together."""
    if len(counts) <= 10:
        return list(range(len(counts)))
    from scipy.cluster.hierarchy import leaves_list, linkage

    distances = 1 / (1 + counts + counts.T)[np.triu_indices(len(counts), 1)]
    return leaves_list(linkage(distances, "average")).tolist()

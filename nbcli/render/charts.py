"""Charts as inline SVG. Text stays text, so the browser's fonts draw any script."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter
from rich.cells import cell_len

from nbcli.render.facts import Data
from nbcli.render.story import Story, signed, step_name
from nbcli.render.terminal import fitted

# Okabe and Ito's palette, which colour-blind readers tell apart.
WARM, COOL, GREY = "#d55e00", "#0072b2", "#8a8f98"
_SERIES = (WARM, COOL, "#009e73", "#cc79a7", "#e69f00", "#333333")
_INCHES_PER_CELL = 0.075
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "nbcli",
    "text.parse_math": False,
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "legend.frameon": False,
    "grid.color": "#e6e8eb",
    "axes.axisbelow": True,
}


@contextmanager
def chart_style() -> Iterator[None]:
    with warnings.catch_warnings(), matplotlib.rc_context(_STYLE):
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


def _svg(axes: Axes) -> Markup:
    text = io.StringIO()
    nothing = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    axes.figure.savefig(text, format="svg", metadata=nothing, transparent=True)  # type: ignore[union-attr]
    return Markup(text.getvalue()[text.getvalue().index("<svg") :])


def _axes(width: float, height: float, left: float, bottom: float, top: float = 0.15) -> Axes:
    """Margins are in inches, and set here because matplotlib has no font to measure Chinese by."""
    figure = Figure((width, height))
    box = (
        left / width,
        bottom / height,
        (width - left - 0.22) / width,
        (height - bottom - top) / height,
    )
    return figure.add_axes(box)


def _short(names: Sequence[str], cells: int) -> tuple[list[str], float]:
    """The names cut to fit, and the inches that the longest takes."""
    short = [fitted(name, cells).rstrip() for name in names]
    return short, max(map(cell_len, short)) * _INCHES_PER_CELL + 0.2


def waterfall(story: Story, width: float) -> Markup:
    why, bars = story.why, story.bars()
    rows = [(step_name(step), start, end) for step, start, end in bars] + [
        ("log odds", 0.0, why.log_odds)
    ]
    names, margin = _short([name for name, _, _ in rows], int(width * 4.5))
    counts = 0.6 if width > 6 and any(step.seen for step in why.steps) else 0.0
    axes = _axes(width, 0.26 * len(rows) + 0.95, margin + 2 * counts, 0.5, 0.45)
    colours = (WARM, COOL) if story.label_is_warm else (COOL, WARM)
    low, high = min(0, *(end for _, _, end in rows)), max(0, *(end for _, _, end in rows))
    span, plot_inches = high - low or 1, width - margin - 2 * counts - 0.22
    axes.set(
        xlim=(low - span * 0.03, high + span * 0.6 / (plot_inches - 0.5)),
        ylim=(len(rows) - 0.4, -0.6),
    )
    axes.axvline(0, color=GREY, linewidth=0.8)

    def beside(text: str, row: float, inches: float, **style: Any) -> None:
        where: Any = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
        axes.annotate(
            text,
            (0, row),
            (-72 * inches, 0),
            ha="right",
            va="center",
            annotation_clip=False,
            **where,
            **style,
        )

    for row, (name, (_, start, end)) in enumerate(zip(names, rows, strict=True)):
        colour, is_total = colours[end < start], row == len(bars)
        axes.barh(row, end - start, 0.68, start, color=colour, edgecolor=colour, linewidth=0.5)
        if row < len(bars):
            axes.plot([end, end], [row - 0.34, row + 1.34], color=GREY, linewidth=0.6, zorder=0)
        weight = "bold" if is_total else "normal"
        axes.annotate(
            signed(end - start),
            (max(start, end), row),
            (4, 0),
            textcoords="offset points",
            va="center",
            color=colour,
            weight=weight,
        )
        beside(name, row, 2 * counts + 0.1, weight=weight)
    for side, colour, inches in (
        zip((why.label, why.against), colours, (counts + 0.1, 0.1), strict=True) if counts else ()
    ):
        beside(fitted(side, 7).rstrip(), -1.6, inches, color=colour)
        beside(f"of {why.documents[side]:,}", -0.95, inches, color="#5c6370", size=8)
        for row, step in enumerate(why.steps):
            beside(f"{step.seen[side]:,}" if step.seen else "", row, inches, color="#5c6370")
    cells = max(int(plot_inches * 5), 4)
    axes.set_title(
        f"← {fitted(why.against, cells).rstrip()}", loc="left", color=colours[1], size=9.5
    )
    axes.set_title(
        f"{fitted(why.label, cells).rstrip()} →", loc="right", color=colours[0], size=9.5
    )
    axes.set(yticks=[], xlabel="log odds")
    axes.spines["left"].set_visible(False)
    return _svg(axes)


def confusion_map(data: Data) -> Markup:
    """Correct cells are cool and errors warm, each on its own scale, so that rare errors show."""
    counts = np.array([list(row.values()) for row in data["confusion"].values()])
    size = len(counts)
    names, margin = _short(list(data["confusion"]), 34)
    cell = 0.7 if size <= 4 else 0.36 if size <= 20 else 0.135
    font = 9.5 if size <= 20 else 7.5
    margin, side = margin * font / 9.5 + 0.3, cell * size
    axes = _axes(side + margin + 0.22, side + margin + 0.15, margin, margin)
    truths, guesses = np.nonzero(counts)
    filled, right = counts[truths, guesses], truths == guesses
    worst = max(filled[~right], default=1)
    strengths = np.where(right, filled / counts.sum(axis=1)[truths], np.sqrt(filled / worst))
    shades = [
        matplotlib.colormaps["Blues" if hit else "Oranges"](0.15 + 0.7 * s)
        for hit, s in zip(right, strengths, strict=True)
    ]
    corners = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
    squares = [corners + place for place in zip(guesses, truths, strict=True)]
    axes.add_collection(
        PolyCollection(squares, facecolors=shades, edgecolors="white", linewidths=0.5)
    )
    for truth, guess, count, strength in zip(truths, guesses, filled, strengths, strict=True):
        if size <= 20 or count < 100:
            colour = "white" if strength > 0.65 else "black"
            axes.text(
                float(guess),
                float(truth),
                str(count),
                ha="center",
                va="center",
                color=colour,
                size=font - 2 * (size > 4),
            )
    axes.set(xlim=(-0.5, size - 0.5), ylim=(size - 0.5, -0.5))
    axes.set_yticks(range(size), names, size=font)
    axes.set_xticks(
        range(size), names, size=font, rotation=90, ha="right", va="center", rotation_mode="anchor"
    )
    axes.tick_params(length=0)
    axes.grid(size > 20, linewidth=0.4)
    axes.figure.supxlabel("predicted", size=9.5, x=1 - (side / 2 + 0.22) / (side + margin + 0.22))
    axes.figure.supylabel(
        "truth", size=9.5, x=0.005, y=1 - (side / 2 + 0.15) / (side + margin + 0.15)
    )
    return _svg(axes)


def _unit_axes(x: str, y: str, width: float = 4.2) -> Axes:
    axes = _axes(width, 3.2, 0.75, 0.55)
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
    return _svg(axes)


def precision_recall_curve(data: Data) -> Markup:
    axes = _unit_axes("recall", "precision")
    axes.plot(data["curves"]["recall"], data["curves"]["precision"], color=WARM)
    axes.set(xlim=(0, 1.01), ylim=(0, 1.02))
    return _svg(axes)


def reliability_diagram(data: Data) -> Markup:
    axes = _unit_axes("probability claimed", "share that was right")
    claimed, right, sizes = np.array([list(each.values()) for each in data["reliability"]]).T
    axes.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1)
    axes.plot(claimed, right, color=COOL, linewidth=1)
    axes.scatter(claimed, right, 12 + 160 * np.sqrt(sizes / sizes.sum()), color=COOL, clip_on=False)
    axes.set(xlim=(0, 1.02), ylim=(0, 1.02))
    return _svg(axes)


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
    return _svg(axes)


def learning_curves(data: Data) -> Markup:
    axes = _axes(5.6, 3.4, 0.75, 0.55)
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
    axes.legend()
    return _svg(axes)

"""The waterfall, for a page."""

from typing import Any

from markupsafe import Markup
from matplotlib.axes import Axes

from nbcli.render.figure import COOL, GREY, RIGHT_MARGIN, WARM, as_svg, new_axes, shortened
from nbcli.render.story import Story, signed, step_name
from nbcli.render.terminal import fitted

_QUIET = "#5c6370"
_COUNT_INCHES = 0.7
_VALUE_INCHES = 0.6


def waterfall_chart(story: Story, width: float) -> Markup:
    """`width` is in inches. A narrow chart has no room for the counts."""
    why = story.why
    rows = [(step_name(step), start, end) for step, start, end in story.bars()]
    rows.append(("log odds", 0.0, why.log_odds))
    names, margin = shortened([name for name, _, _ in rows], int(width * 4.5))
    counts = 2 * _COUNT_INCHES if width > 6 and any(step.seen for step in why.steps) else 0.0
    axes = new_axes(width, 0.26 * len(rows) + 0.95, margin + counts, 0.5, 0.45)
    colours = (WARM, COOL) if story.label_is_warm else (COOL, WARM)
    for row, (name, (_, start, end)) in enumerate(zip(names, rows, strict=True)):
        colour, is_total = colours[end < start], row == len(rows) - 1
        weight = "bold" if is_total else "normal"
        axes.barh(row, end - start, 0.68, start, color=colour, edgecolor=colour, linewidth=0.5)
        if not is_total:
            axes.plot([end, end], [row - 0.34, row + 1.34], color=GREY, linewidth=0.6, zorder=0)
        style: Any = {"textcoords": "offset points", "va": "center", "color": colour}
        axes.annotate(signed(end - start), (max(start, end), row), (4, 0), weight=weight, **style)
        _left_of(axes, name, row, counts + 0.1, weight=weight)
    if counts:
        _draw_counts(axes, story, why.label, colours[0], _COUNT_INCHES + 0.2)
        _draw_counts(axes, story, why.against, colours[1], 0.2)

    ends = [0.0, *(end for _, _, end in rows)]
    span, inches = max(ends) - min(ends) or 1.0, width - margin - counts - RIGHT_MARGIN
    axes.set_xlim(min(ends) - span * 0.03, max(ends) + span * _VALUE_INCHES / (inches - 0.5))
    axes.set(ylim=(len(rows) - 0.4, -0.6), yticks=[], xlabel="log odds")
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.spines["left"].set_visible(False)
    (against, label), _ = shortened([why.against, why.label], max(int(inches * 5), 4))
    axes.set_title(f"← {against}", loc="left", color=colours[1], size=9.5)
    axes.set_title(f"{label} →", loc="right", color=colours[0], size=9.5)
    return as_svg(axes)


def _draw_counts(axes: Axes, story: Story, side: str, colour: str, inches: float) -> None:
    _left_of(axes, fitted(side, 8).rstrip(), -1.6, inches, color=colour)
    _left_of(axes, f"of {story.why.documents[side]:,}", -0.95, inches, color=_QUIET, size=8)
    for row, step in enumerate(story.why.steps):
        if step.seen:
            _left_of(axes, f"{step.seen[side]:,}", row, inches, color=_QUIET)


def _left_of(axes: Axes, text: str, row: float, inches: float, **style: Any) -> None:
    style |= {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
    style |= {"ha": "right", "va": "center", "annotation_clip": False}
    axes.annotate(text, (0, row), (-72 * inches, 0), **style)

"""What the charts share. They are inline SVG whose text stays text, so any script shows."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.cells import cell_len

from nbcli.render.terminal import fitted

# Okabe and Ito's palette, which colour-blind readers tell apart.
WARM, COOL, GREY = "#d55e00", "#0072b2", "#8a8f98"
RIGHT_MARGIN = 0.22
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
    with warnings.catch_warnings(), matplotlib.rc_context():
        matplotlib.rcdefaults()  # a matplotlibrc in the working folder is always loaded
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


def as_svg(axes: Axes) -> Markup:
    text = io.StringIO()
    nothing = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    axes.figure.savefig(text, format="svg", metadata=nothing, transparent=True)  # type: ignore[union-attr]
    return Markup(text.getvalue()[text.getvalue().index("<svg") :])


def new_axes(width: float, height: float, left: float, bottom: float, top: float = 0.15) -> Axes:
    """Margins are in inches, and set here because matplotlib has no font to measure Chinese by."""
    figure = Figure((width, height))
    box = (
        left / width,
        bottom / height,
        (width - left - RIGHT_MARGIN) / width,
        (height - bottom - top) / height,
    )
    return figure.add_axes(box)


def shortened(names: Sequence[str], cells: int) -> tuple[list[str], float]:
    """The names cut to fit, and the inches that the longest takes."""
    short = [fitted(name, cells).rstrip() for name in names]
    return short, max(map(cell_len, short)) * _INCHES_PER_CELL + 0.2

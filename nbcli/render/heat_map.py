"""The confusion matrix, for a page."""

from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib import colormaps
from matplotlib.collections import PolyCollection

from nbcli.render.facts import Data
from nbcli.render.figure import RIGHT_MARGIN, as_svg, new_axes, shortened

_MANY = 20
_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


def heat_map(data: Data) -> Markup:
    """Correct cells are cool and errors warm, each on its own scale, so that rare errors show."""
    counts = np.array([list(row.values()) for row in data["confusion"].values()])
    size, order = len(counts), _neighbourly_order(counts)
    counts = counts[np.ix_(order, order)]
    names, inches = shortened([list(data["confusion"])[number] for number in order], 34)
    cell, font = (0.8, 9.5) if size <= 4 else (0.36, 9.5) if size <= _MANY else (0.135, 8.5)
    upright = inches <= cell
    left, side = inches * font / 9.5 + 0.3, cell * size
    bottom = 0.6 if upright else left
    width, height = left + side + RIGHT_MARGIN, bottom + side + 0.15
    axes = new_axes(width, height, left, bottom)

    worst = max(np.where(np.eye(size, dtype=bool), 0, counts).max(), 1)
    squares, shades = [], []
    for truth, guess in np.argwhere(counts).tolist():
        count, right = counts[truth, guess], truth == guess
        strength = count / counts[truth].sum() if right else (count / worst) ** 0.5
        squares.append(np.add(_SQUARE, (guess, truth)))
        shades.append(colormaps["Blues" if right else "Oranges"](0.15 + 0.7 * strength))
        if size <= _MANY or count < 100:
            style: Any = {"size": font - 2 * (size > 4), "color": "w" if strength > 0.65 else "k"}
            axes.text(guess, truth, f"{count:,}", ha="center", va="center", **style)
    axes.add_collection(PolyCollection(squares, facecolors=shades, edgecolors="w", linewidths=0.5))

    axes.set(xlim=(-0.5, size - 0.5), ylim=(size - 0.5, -0.5))
    turned: Any = {"rotation": 90, "ha": "right", "va": "center", "rotation_mode": "anchor"}
    axes.set_xticks(range(size), names, size=font, **({} if upright else turned))
    axes.set_yticks(range(size), names, size=font)
    axes.tick_params(length=0)
    axes.grid(size > _MANY)
    axes.figure.supxlabel("predicted", size=9.5, x=(left + side / 2) / width)
    axes.figure.supylabel("truth", size=9.5, x=0.005, y=(bottom + side / 2) / height)
    return as_svg(axes)


def _neighbourly_order(counts: np.ndarray) -> list[int]:
    """Many classes are ordered so that those taken for each other sit together."""
    if len(counts) <= 10:
        return list(range(len(counts)))
    from scipy.cluster.hierarchy import leaves_list, linkage

    distances = 1 / (1 + counts + counts.T)[np.triu_indices(len(counts), 1)]
    return leaves_list(linkage(distances, "average")).tolist()

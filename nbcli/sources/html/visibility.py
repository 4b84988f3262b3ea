"""Decides which elements are hidden.

It starts from the declarations that can hide. Most pages have few, so most elements are never
visited and most rules are never matched.
"""

from operator import itemgetter
from typing import Any

from nbcli.sources.html.cascade import Cascade, Node, Values, descendants, inherited
from nbcli.sources.html.declarations import (
    BOXES,
    FAINT,
    FILL,
    IMAGE,
    INHERIT,
    INHERITING,
    UNKNOWN,
    Colour,
)
from nbcli.sources.html.style_sheets import SCREENS

# How much of a hidden element is still seen. Each level includes those before it.
NOTHING, SPACE, PICTURES = range(3)
BLOCKS = frozenset(
    """address article aside blockquote body br button caption center dd details div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr html li main nav ol option
    p pre section select summary table td textarea th tr ul""".split()  # noqa: SIM905
)
_NEWER = ("clip-path", "filter", "translation", FILL)


def hidden_elements(cascade: Cascade, hides_more: bool) -> dict[Node, int]:
    """Returns the level of each element that neither a desktop nor a phone shows whole."""
    for name in () if hides_more else _NEWER:
        cascade.declared.pop(name, None)
    desktop, phone = (_Screen(cascade, width) for width in SCREENS)
    ways = [
        (_Screen.tiny, PICTURES),
        (_Screen.indented_away, PICTURES),
        (_Screen.blending, PICTURES),
        (_Screen.invisible, SPACE),
        (_Screen.removed, NOTHING),
    ]
    found = [(way, level, way(desktop)) for way, level in ways]
    levels = {node: level for _, level, nodes in found for node in nodes}
    if not cascade.responsive or all(nodes <= way(phone) for way, _, nodes in found if nodes):
        return levels
    other = {node: level for way, level in ways for node in way(phone)}
    return {node: max(level, other[node]) for node, level in levels.items() if node in other}


class _Screen:
    """A page as a screen of one width shows it. Each public method returns what one way hides."""

    def __init__(self, cascade: Cascade, width: int) -> None:
        self.cascade, self.width = cascade, width

    def tiny(self) -> set[Node]:
        return self._heirs(self._having("font-size"), "font-size")

    def invisible(self) -> set[Node]:
        return self._heirs(self._having("visibility", "hidden", "collapse"), "visibility")

    def indented_away(self) -> set[Node]:
        if not (nodes := self._having("text-indent")):
            return set()
        boxes = dict.fromkeys(filter(self._is_box, self._values("text-indent")))
        return descendants(boxes.keys() & nodes, boxes)

    def removed(self) -> set[Node]:
        having, values = self._having, self._values
        nodes = having("display", "none") + having("opacity") + having("margin-left")
        nodes += having("filter") + having("clip-path")
        boxes = having("transform") + having("translation") + having("margin-top")
        if placed := set(having("position", "absolute", "fixed", "relative")):
            self.cascade.declared.read(BOXES)
            nodes += placed.intersection(having("left") + having("top"))
            nodes += filter(self._floats, having("clip"))
        for size, overflow in ("height", "overflow-y"), ("width", "overflow-x"):
            if clipped := set(having(overflow, "hidden", "clip", "scroll", "auto")) - set(nodes):
                self.cascade.declared.read(BOXES)
                boxes += [
                    node
                    for node in clipped.intersection(having(size) + having("max-" + size))
                    if values("min-" + size).get(node, True) and not values("padding").get(node)
                ]
        return descendants([*nodes, *filter(self._is_box, boxes)], {})

    def blending(self) -> set[Node]:
        """Only text in a colour that is also declared as some background is looked at."""
        inks = self._possible("color") | self._possible(FILL)
        paints = self._possible("background-color")
        paints |= inks if "currentcolor" in paints else {UNKNOWN}
        self.cascade.budget.spend(len(inks) * len(paints) / 3)
        inks = {ink for ink in inks for paint in paints if _blends(ink, paint)}
        nodes = self._heirs(self._having("color", *inks), "color")
        nodes |= self._heirs(self._having(FILL, *inks), FILL)
        if not nodes:
            return nodes
        colour = inherited(self._values("color"), INHERITING)
        fill = inherited(fills := self._values(FILL), {INHERIT})
        backgrounds = dict.fromkeys(self._having("background-image", IMAGE), IMAGE)
        for node, paint in self._values("background-color").items():
            paint = colour(node) if paint == "currentcolor" else paint
            if isinstance(paint, Colour) and paint.opacity < 1 - FAINT:
                paint = UNKNOWN if paint.opacity > FAINT else INHERIT
            backgrounds.setdefault(node, paint)
        background = inherited(backgrounds, {INHERIT})

        def ink(node: Node) -> Any:
            return colour(node) if fill(node) in (None, "currentcolor") else fill(node)

        ink_of = ink if fills else colour
        return {node for node in nodes if _blends(ink_of(node), background(node))}

    def _values(self, name: str) -> Values:
        return self.cascade.values(name, self.width)

    def _possible(self, name: str) -> set[Any]:
        """Returns the values that are declared for a property, without matching any rule."""
        return set(map(itemgetter(2), self.cascade.declared[name]))

    def _having(self, name: str, *values: Any) -> list[Node]:
        """Returns the elements whose property has one of these values, or else a hiding value."""
        if name not in self.cascade.declared:
            return []
        wanted = self._possible(name).intersection(values or [True])
        if not wanted:
            return []
        return [node for node, value in self._values(name).items() if value in wanted]

    def _heirs(self, nodes: list[Node], name: str) -> set[Node]:
        """Returns these elements, and those that inherit a property from them."""
        return descendants(nodes, self._values(name)) if nodes else set()

    def _floats(self, node: Node) -> bool:
        return self._values("position").get(node) in ("absolute", "fixed")

    def _is_box(self, node: Node) -> bool:
        """Sizes, indents and transforms do nothing to an element that flows within a line."""
        usual = "block" if node.tag in BLOCKS else "inline"
        return self._values("display").get(node, usual) != "inline" or self._floats(node)


def _blends(ink: Any, background: Any) -> bool:
    """Returns whether text is lost on a background. Themes differ, so no default is assumed."""
    if not isinstance(ink, Colour):
        return False
    if ink.opacity <= FAINT:
        return background != IMAGE
    return (
        isinstance(background, Colour)
        and abs(ink.red - background.red) <= FAINT
        and abs(ink.green - background.green) <= FAINT
        and abs(ink.blue - background.blue) <= FAINT
    )

"""Whether an element's text can be seen, from its style and its parent's look."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from nbcli.sources.html.declarations import (
    IMAGE,
    INHERIT,
    OFFSETS,
    UNKNOWN,
    Colour,
    Declaration,
    attribute_colour,
)

BLOCKS = frozenset(
    """address article aside blockquote body br button caption center center- dd details div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr html li main nav ol option
    p pre section select summary table td textarea th tr ul""".split()  # noqa: SIM905
)
CONTROLS = frozenset(("button", "select", "textarea"))  # they have their own colours and size
_TABLE_PARTS = frozenset(("table", "tbody", "thead", "tfoot", "tr", "td", "th"))
_FAINT = 0.03  # an opacity, or a difference in each of red, green and blue
_SPECK_PIXELS = 1
_FAR_PIXELS = 999


class Look(NamedTuple):
    """What an element inherits. A child can undo all of it but `removed`."""

    seen: bool = True
    removed: bool = False
    invisible: bool = False
    sizeless: bool = False
    indented_away: bool = False
    colour: Colour | str = UNKNOWN
    background: Colour | str = UNKNOWN


PLAIN = Look()
REMOVED = Look(seen=False, removed=True)


def cascade(
    tag: str, attributes: Mapping[str, str], declarations: Sequence[Declaration]
) -> dict[str, Any]:
    """The value of each property. `declarations` run from the weakest to the strongest."""
    style = _presentation(tag, attributes)
    if declarations:
        style.update({name: value for name, value, _ in declarations})
        style.update({name: value for name, value, important in declarations if important})
    return style


def _presentation(tag: str, attributes: Mapping[str, str]) -> dict[str, Any]:
    """What the tag and its attributes say, which any CSS overrides."""
    style: dict[str, Any] = {}
    if "hidden" in attributes:
        style["display"] = "none"
    if tag == "font":
        if "color" in attributes:
            style["color"] = attribute_colour(attributes["color"][:40])
        if "size" in attributes:
            style["font-size"] = UNKNOWN
    elif tag in _TABLE_PARTS or tag in ("body", "marquee"):
        if "bgcolor" in attributes:
            style["background-color"] = attribute_colour(attributes["bgcolor"][:40])
        if attributes.get("background"):
            style["background-image"] = IMAGE
        if tag == "body" and "text" in attributes:
            style["color"] = attribute_colour(attributes["text"][:40])
    elif tag == "a" and "href" in attributes:
        style["color"] = UNKNOWN
    elif tag in CONTROLS:
        style |= dict.fromkeys(("color", "background-color", "font-size"), UNKNOWN)
    return style


def restyled(parent: Look, tag: str, style: Mapping[str, Any]) -> Look:
    _, removed, invisible, sizeless, indented_away, colour, background = parent
    if removed or _removes(tag, style):
        return REMOVED
    if (visibility := style.get("visibility", INHERIT)) != INHERIT:
        invisible = visibility in ("hidden", "collapse")
    if (size := style.get("font-size", INHERIT)) != INHERIT:
        sizeless = _at_most(size, _SPECK_PIXELS)
    if (indent := style.get("text-indent", INHERIT)) != INHERIT and _is_box(tag, style):
        indented_away = _at_most(indent, -_FAR_PIXELS)
    if style.get("color", INHERIT) not in (INHERIT, "currentcolor"):
        colour = style["color"]
    if style.get("background-image") == IMAGE:
        background = IMAGE
    elif (paint := style.get("background-color", INHERIT)) != INHERIT:
        background = _painted(background, colour if paint == "currentcolor" else paint)
    seen = not (invisible or sizeless or indented_away or blends(colour, background))
    return Look(seen, False, invisible, sizeless, indented_away, colour, background)


def _removes(tag: str, style: Mapping[str, Any]) -> bool:
    if style.get("display") == "none" or _at_most(style.get("opacity"), _FAINT):
        return True
    if style.keys() <= {"color", "background-color", "background-image", "font-size"}:
        return False
    position = style.get("position", "static")
    if position in ("absolute", "fixed") and style.get("clip") == "nothing":
        return True
    offsets = ("left", "top") if position in ("absolute", "fixed", "relative") else ()
    if any(_at_most(style.get(name), -_FAR_PIXELS) for name in (*offsets, "margin-left")):
        return True
    return _is_box(tag, style) and (
        style.get("transform") == "nothing"
        or _at_most(style.get("margin-top"), -_FAR_PIXELS)
        or _is_flat(style, "height", "overflow-y")
        or _is_flat(style, "width", "overflow-x")
    )


def _is_box(tag: str, style: Mapping[str, Any]) -> bool:
    """Sizes and indents do nothing to an element that flows within a line."""
    display = style.get("display", "block" if tag in BLOCKS else "inline")
    return display != "inline" or style.get("position") in ("absolute", "fixed")


def _is_flat(style: Mapping[str, Any], size: str, overflow: str) -> bool:
    return (
        style.get(overflow, "visible") in ("hidden", "clip", "scroll", "auto")
        and any(_at_most(style.get(name), _SPECK_PIXELS) for name in (size, "max-" + size))
        and _at_most(style.get("min-" + size, 0.0), _SPECK_PIXELS)
        and "padding" not in style
    )


def _at_most(value: Any, bound: float) -> bool:
    return isinstance(value, float) and value <= bound


def _painted(behind: Colour | str, paint: Colour | str) -> Colour | str:
    if isinstance(paint, str) or paint[3] >= 1 - _FAINT:
        return paint
    return behind if paint[3] <= _FAINT else UNKNOWN


def blends(colour: Colour | str, background: Colour | str) -> bool:
    """An unknown colour never does: mail programs have light and dark themes."""
    if isinstance(colour, str) or background == IMAGE:
        return False
    if colour[3] <= _FAINT:
        return True
    return not isinstance(background, str) and all(
        abs(colour[part] - background[part]) <= _FAINT for part in range(3)
    )


def may_hide(
    rules: Collection[Declaration], inline: Iterable[Declaration], looks: Collection[Look]
) -> bool:
    """Whether a sheet's declarations could hide text on a page with these styles and looks."""
    values = defaultdict(set)
    for name, value, _ in rules:
        values[name].add(value)
    colours, paints = values.pop("color", set()), values.pop("background-color", set())
    for name, value, _ in inline if values else ():
        values[name].add(value)

    def any_at_most(names: Iterable[str], bound: float) -> bool:
        return any(_at_most(value, bound) for name in names for value in values[name])

    if (
        "none" in values["display"]
        or values["visibility"] & {"hidden", "collapse"}
        or "nothing" in values["clip"] | values["transform"]
        or any_at_most(["opacity"], _FAINT)
        or any_at_most(["font-size"], _SPECK_PIXELS)
        or any_at_most(OFFSETS, -_FAR_PIXELS)
        or (
            (values["overflow-x"] or values["overflow-y"])
            and any_at_most(("height", "max-height", "width", "max-width"), _SPECK_PIXELS)
        )
        or "currentcolor" in paints
    ):
        return True
    all_colours = colours | {look.colour for look in looks}
    all_paints = paints | {look.background for look in looks} | {UNKNOWN}
    if INHERIT in colours:
        colours = all_colours
    return (
        len(all_colours) * len(all_paints) > 10_000
        or any(blends(*pair) for pair in product(colours, all_paints))
        or any(blends(*pair) for pair in product(all_colours, paints))
    )

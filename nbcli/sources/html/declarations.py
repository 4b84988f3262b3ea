"""Reads the CSS properties that can hide text, in the few forms that matter here."""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import accumulate, repeat
from typing import Any

Style = dict[str, Any]  # each property's Colour or keyword, or whether its value can hide text

STRING = r""""(?>[^"\\\n\0]++|\\[^\0])*+"?|'(?>[^'\\\n\0]++|\\[^\0])*+'?"""
COMMENT = r"/\*(?>[^*\0]++|\*(?!/))*+(?:\*/)?"
FILL = "-webkit-text-fill-color"
INHERIT = "inherit"
INHERITING = frozenset((INHERIT, "currentcolor"))
UNKNOWN = "unknown"  # such as the reader's theme, var() or calc(), which hide nothing
IMAGE = "image"
FAINT = 0.03  # an opacity, or a difference in each of red, green and blue
_TINY, _FAR = 1, -999  # pixels
_PIXELS = {"": 1, "%": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 38, "mm": 3.8}
_PIXELS |= {"vw": 10, "vh": 8, "em": 16, "rem": 16, "ex": 8, "ch": 8}
_KEYWORDS = {
    "display": r"none|contents|block|flow-root|list-item|flex|grid|(inline|table|ruby)[a-z-]*",
    "visibility": r"visible|hidden|collapse",
    "position": r"static|relative|absolute|fixed|sticky",
    "overflow": r"visible|hidden|clip|scroll|auto",
    "direction": r"ltr|rtl",
    "unicode": r"normal|embed|isolate|plaintext|(bidi|isolate)-override",
}
_TERM = r"[\w-]*+\((?>[^()]++|\([^()]*+\))*+\)?|[^\s,/]+"
_NUMBER = r"([+-]?(?:\d*\.)?\d+(?:e[+-]?\d+)?)([a-z%]*)"
_QUOTED = rf"""{STRING}|{COMMENT}|\((?<=url\()[^)"'\0]*+"""
_ESCAPE = r"\\0*([67][0-9a-f])\s?|\\"
# Most values are plainly large lengths. Left uncaptured, they share one entry in the cache.
_VALUE = r"(?:[2-9]|1\d)[\d.]*+px[\d.px ]*+|([^;!\0]{1,200}+)[^;!\0]*+"
# Sizes and offsets are many, and only count beside `overflow` or `position`.
BOXES = r"(?:max-|min-)?(?:width|height)|padding(?:-top|-bottom)?|left|top|clip"
DIRECTIONS = r"direction|unicode-bidi"
_ALWAYS_READ = (
    r"color|font(?:-size)?|background(?:-color|-image)?|display|margin-(?:left|top)|text-indent"
    rf"|overflow(?:-[xy])?|visibility|position|opacity|clip-path|transform|filter|{FILL}"
)


class Colour:
    """Each part is from 0 to 1. It is no tuple, as hashing one of floats is slow."""

    def __init__(self, red: float, green: float, blue: float, opacity: float) -> None:
        self.red, self.green, self.blue, self.opacity = red, green, blue, opacity


class Declarations(defaultdict[str, list[tuple[bool, int, Any]]]):
    """For each property, its valid declarations: whether important, the block, and the value."""

    def __init__(self, blocks: list[str]) -> None:
        super().__init__(list)
        css = (";" + "\0;".join(blocks)).lower()  # searched as one text, which is much faster
        css = re.sub(_QUOTED, lambda quoted: "(" if quoted[0][0] == "(" else " ", css)
        if "\\" in css:
            css = re.sub(_ESCAPE, lambda code: chr(int(code[1], 16)) if code[1] else "", css)
        self.text = css
        self._groups_read: set[str] = set()
        self.read(_ALWAYS_READ)

    def read(self, names: str) -> None:
        """Adds the properties that a pattern names, unless that has been done."""
        if names in self._groups_read:
            return
        self._groups_read.add(names)
        parts = re.split(
            rf";\s*+({names})\s*+:\s*+(?:{_VALUE})(!\s*+important)?\s*+(?![^;\0])", self.text
        )
        blocks = accumulate(map(str.count, parts[::4], repeat("\0")))
        styles = map(_declaration, parts[1::4], parts[2::4])
        for important, block, style in zip(parts[3::4], blocks, styles, strict=False):
            for name in style:
                self[name].append((important is not None, block, style[name]))


@lru_cache(4096)
def _declaration(name: str, value: str | None) -> Style:
    value = value or "9px"  # a plainly large length
    if not (terms := re.findall(_TERM, value)):
        return {}
    first = terms[0]
    vague = INHERIT if first in ("inherit", "unset", "revert") else None
    if first == "initial" or "var(" in value or "calc(" in value:
        vague = UNKNOWN
    found: Style
    if name.startswith("padding"):
        found = {"padding": "some" if any(pixels(term) != 0 for term in terms) else None}
    elif name.startswith("font"):
        found = {"font-size": vague or _is_tiny_font(terms)}
    elif name.startswith("background"):
        colour = vague or next(filter(None, map(_colour, terms)), None)
        has_image = vague == UNKNOWN or re.search(r"(url|gradient|image)[\w-]*\(", value)
        found = {"background-color": colour, "background-image": IMAGE if has_image else ""}
        if name in found:
            found = {name: found[name]}
        else:  # the shorthand resets a colour that it does not name
            found["background-color"] = colour or INHERIT
    elif name.endswith("color"):
        found = {name: vague or (_colour(first) if len(terms) == 1 else None)}
    elif keywords := _KEYWORDS.get(name.partition("-")[0]):
        names = ("overflow-x", "overflow-y") if name == "overflow" else (name,)
        found = dict.fromkeys(names, vague or (first if re.fullmatch(keywords, first) else None))
    elif name in ("clip", "clip-path", "transform", "filter"):
        effects = {_effect(term) for term in terms if not vague}
        found = {name: "erases" in effects}
        if name == "transform":
            found["translation"] = "moves away" in effects
    elif (size := pixels(first)) is None:
        found = {name: False if vague or first[0].isalpha() else None}
    elif name == "opacity":
        found = {name: size / (100 if "%" in first else 1) <= FAINT}
    else:
        found = {name: size <= (_TINY if name.endswith(("width", "height")) else _FAR)}
    return {name: value for name, value in found.items() if value is not None}


@lru_cache(1024)
def pixels(term: str) -> float | None:
    """Returns a rough length, good enough to tell nothing from something and near from far."""
    number = re.fullmatch(_NUMBER, term)
    return float(number[1]) * _PIXELS[number[2]] if number and number[2] in _PIXELS else None


def _is_tiny_font(terms: list[str]) -> bool | str | None:
    """Reads `font` too, where a weight may come before the size and a line height after it."""
    for term in terms:
        if (size := pixels(term)) is None:
            if term in ("smaller", "larger"):
                return INHERIT
            if re.fullmatch(r"(x+-)?(small|large)|medium|.*\(.*", term):
                return False
        elif size > _TINY and re.search(r"\d(%|em|ex)", term):
            return INHERIT
        elif not (term.isdigit() and size >= 100 and terms[1:]):
            return None if size < 0 else size <= _TINY
    return None


def _effect(term: str) -> str | None:
    """Returns how a shape, a transform or a filter hides what it is applied to, if it does."""
    function, _, rest = term.partition("(")
    arguments = re.findall(_TERM, rest.removesuffix(")"))
    sizes = [size for size in map(pixels, arguments) if size is not None]
    if not sizes:
        return None
    if function.startswith("translate") and function != "translatez":
        return "moves away" if min(sizes[:2]) <= _FAR or max(sizes[:2]) >= -2 * _FAR else None
    if function == "rect" and len(sizes) == 4:
        erases = sizes[2] <= sizes[0] or sizes[1] <= sizes[3]
    elif function == "inset":
        shares = [(pixels(side) or 0) if "%" in side else 0 for side in arguments[:4]]
        top, right, bottom, left = (shares + shares[:2] * 3)[:4]
        erases = max(top + bottom, left + right) >= 100
    elif function == "polygon":
        erases = len(set(sizes[::2])) == 1 or len(set(sizes[1::2])) == 1
    elif function == "opacity":
        erases = sizes[0] / (100 if "%" in rest else 1) <= FAINT
    elif function in ("circle", "ellipse"):
        erases = pixels(arguments[0]) == 0
    else:
        erases = function in ("scale", "scalex", "scaley") and 0 in sizes
    return "erases" if erases else None


@lru_cache(1024)
def _colour(term: str) -> Colour | str | None:
    if re.fullmatch(r"#(?:[0-9a-f]{6}|[0-9a-f]{3})", term):
        digits = term[1:] if len(term) == 7 else "".join(digit * 2 for digit in term[1:])
        red, green, blue = bytes.fromhex(digits)
        return Colour(red / 255, green / 255, blue / 255, 1.0)
    from tinycss2.color4 import parse_color

    try:
        colour = parse_color(term)
        if colour is None or isinstance(colour, str):
            return colour and "currentcolor"
        red, green, blue = (min(max(part or 0, 0), 1) for part in colour.to("srgb").coordinates)
        return Colour(red, green, blue, colour.alpha)
    except (NotImplementedError, ValueError, ArithmeticError, LookupError, AttributeError):
        return UNKNOWN  # another colour space, or arguments that the library trips on


@lru_cache(1024)
def attribute_colour(value: str) -> str:
    """Reads `color` or `bgcolor`, where the # is optional and nonsense is some colour too."""
    value = re.sub(r"^(?=[0-9a-f]{6}$)", "#", value.strip().lower()).partition(";")[0]
    if value in ("", "transparent", "inherit"):
        return INHERIT
    return value if _colour(value) else "initial"

"""The CSS properties that can hide text, and their values in the few forms that matter here."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

Colour = tuple[float, float, float, float]  # red, green, blue and opacity, each from 0 to 1
IMAGE = "image"
INHERIT = "inherit"
UNKNOWN = "unknown"  # such as var() or calc(), which are taken to hide nothing


class Declaration(NamedTuple):
    name: str
    value: Any  # a keyword, a Colour, or a number: pixels for a length
    important: bool = False


_KEYWORDS = {
    "display": r"none|contents|block|flow-root|list-item|flex|grid|(inline|table|ruby)[a-z-]*",
    "visibility": r"visible|hidden|collapse",
    "position": r"static|relative|absolute|fixed|sticky",
    "overflow": r"visible|hidden|clip|scroll|auto",
}
_SIZES = ("height", "max-height", "min-height", "width", "max-width", "min-width")
OFFSETS = ("left", "top", "margin-left", "margin-top", "text-indent")
_PADDINGS = ("padding", "padding-top", "padding-bottom")
_PROPERTIES = frozenset(
    (
        *(*_KEYWORDS, *_SIZES, *OFFSETS, *_PADDINGS, "overflow-x", "overflow-y", "opacity"),
        *("color", "background", "background-color", "background-image", "font", "font-size"),
        *("clip", "transform"),
    )
)
_PIXELS = {"px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 38, "mm": 3.8, "vw": 10, "vh": 8}
_PIXELS |= {"em": 16, "rem": 16, "ex": 8, "ch": 8}
_FONT_SIZES = r"(x+-)?(small|large)|medium"
_SEMICOLON_MAY_NOT_END = re.compile(r"""[\\{\[]|/\*|\([^;()]*+(?!\))|["']""")
_CACHED_CHARACTERS = 100


def inline_declarations(css: str) -> list[Declaration]:
    """Of a style attribute. Mail repeats a few declarations, so each is parsed only once."""
    if len(css) > 5_000 or _SEMICOLON_MAY_NOT_END.search(css):
        return declarations_in(css)
    return [found for piece in css.split(";") for found in one_declaration(piece)]


def one_declaration(css: str) -> list[Declaration]:
    if css.partition(":")[0].strip().lower() not in _PROPERTIES:
        return []
    return _remembered(css) if len(css) <= _CACHED_CHARACTERS else declarations_in(css)


def tokens_of(css: str) -> list[Any]:
    import tinycss2

    # Python refuses to convert a very long run of digits.
    tokens: list[Any] = tinycss2.parse_component_value_list(
        re.sub(r"(\d{30})\d+", r"\1", css), True
    )
    return tokens


def declarations_in(css: str | Iterable[Any]) -> list[Declaration]:
    """With shorthands spelt out, and without the declarations that a browser would refuse."""
    import tinycss2

    found = []
    for node in tinycss2.parse_blocks_contents(
        tokens_of(css) if isinstance(css, str) else css, skip_comments=True
    ):
        if node.type == "declaration" and node.lower_name in _PROPERTIES:
            tokens = [token for token in node.value if token.type not in ("whitespace", "comment")]
            values = _values(node.lower_name, tokens) if tokens else {}
            found += [
                Declaration(name, value, node.important)
                for name, value in values.items()
                if value is not None
            ]
    return found


_remembered = lru_cache(4096)(declarations_in)


def _values(name: str, tokens: list[Any]) -> dict[str, Any]:
    first = tokens[0]
    word = first.lower_value if first.type == "ident" else ""
    vague = None
    if word in ("inherit", "unset", "revert"):
        vague = INHERIT
    elif word == "initial" or any(_function(token) in ("var", "calc") for token in tokens):
        vague = UNKNOWN
    if name in ("font", "font-size"):
        return {"font-size": vague or _font_size(tokens)}
    if name.startswith("background"):
        return _background(name, tokens, vague)
    if name.startswith("overflow"):
        axes = ("overflow-x", "overflow-y") if name == "overflow" else (name,)
        return dict.fromkeys(axes, vague or _keyword("overflow", word))
    if name in _PADDINGS:
        return {"padding": 1} if any(pixels(token) != 0 for token in tokens) else {}
    if vague:
        return {name: vague}
    if name in _KEYWORDS:
        return {name: _keyword(name, word)}
    if name == "color":
        return {name: _colour(first) if len(tokens) == 1 else None}
    if name == "opacity":
        scale = {"number": 1, "percentage": 100}.get(first.type)
        return {name: first.value / scale if scale else None}
    if name in ("clip", "transform"):
        return {name: "nothing" if any(map(_leaves_nothing, tokens)) else UNKNOWN}
    return {name: UNKNOWN if word else pixels(first)}


def _keyword(name: str, word: str) -> str | None:
    return word if re.fullmatch(_KEYWORDS[name], word) else None


def _function(token: Any) -> str:
    return token.lower_name if token.type == "function" else ""


def pixels(token: Any) -> float | None:
    """Roughly: it only has to tell nothing from something, and near from far off the screen."""
    if token.type == "dimension" and token.lower_unit in _PIXELS:
        return float(token.value * _PIXELS[token.lower_unit])
    return float(token.value) if token.type in ("number", "percentage") else None


def _font_size(tokens: list[Any]) -> float | str | None:
    """Of `font` too, where a weight may come before the size and a line height after it."""
    for token in tokens:
        if token.type == "ident" and token.lower_value in ("smaller", "larger"):
            return INHERIT
        if token.type == "ident" and re.fullmatch(_FONT_SIZES, token.lower_value):
            return UNKNOWN
        if token.type == "function":
            return UNKNOWN
        size = pixels(token)
        if size is not None and not (token.type == "number" and size >= 100 and tokens[1:]):
            relative = token.type == "percentage" or getattr(token, "lower_unit", "") in (
                "em",
                "ex",
            )
            return None if size < 0 else INHERIT if relative and size > 1 else size
    return None


def _background(name: str, tokens: list[Any], vague: str | None) -> dict[str, Any]:
    has_image = any(
        t.type == "url" or re.search("url|gradient|image", _function(t)) for t in tokens
    )
    colour = vague or next(filter(None, map(_colour, tokens)), None)
    values = {
        "background-color": colour or (INHERIT if name == "background" else None),
        "background-image": IMAGE if has_image or vague == UNKNOWN else "none",
    }
    return values if name == "background" else {name: values[name]}


def _colour(token: Any) -> Colour | str | None:
    from tinycss2.color4 import parse_color

    try:
        colour = parse_color(token)
        if colour is None or isinstance(colour, str):
            return colour and "currentcolor"
        red, green, blue = (min(max(part or 0, 0), 1) for part in colour.to("srgb").coordinates)
        return red, green, blue, colour.alpha
    except (NotImplementedError, ValueError, ArithmeticError, LookupError, AttributeError):
        return UNKNOWN  # another colour space, or arguments that the library trips on


@lru_cache(1024)
def attribute_colour(value: str) -> Colour | str:
    """Of `color` or `bgcolor`, where the # is optional and nonsense is some colour too."""
    value = value.strip()
    if re.fullmatch("#?[0-9a-fA-F]{6}", value):
        red, green, blue = bytes.fromhex(value[-6:])
        return red / 255, green / 255, blue / 255, 1.0
    found = declarations_in("color:" + value)
    colour: Colour | str = found[0].value if found else UNKNOWN
    return colour if value and value.lower() != "transparent" else INHERIT


def _leaves_nothing(token: Any) -> bool:
    """Whether this is a scale by zero or an empty rectangle."""
    sizes = [pixels(each) for each in getattr(token, "arguments", ())]
    numbers = [size for size in sizes if size is not None]
    if _function(token) == "rect" and len(numbers) == 4:
        top, right, bottom, left = numbers
        return bottom <= top or right <= left
    return _function(token) in ("scale", "scalex", "scaley") and 0 in numbers

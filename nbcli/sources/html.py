"""HTML as a person sees it."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from nbcli.sources import limits

_BLOCKS = frozenset(
    """address article aside blockquote body br button caption center dd details div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr html li main nav ol option
    p pre section select summary table td textarea th tr ul""".split()  # noqa: SIM905
)
_UNSEEN = frozenset(("script", "style", "template", "title", "xml"))
_LOOKS = frozenset(("style", "hidden", "color", "bgcolor", "background"))
_COLOURS = {"white": "ffffff", "black": "000000", "fff": "ffffff", "000": "000000"}
_ZERO = re.compile(r"(0+\.?0*|\.0+)[a-z%]*")
_RELATIVE = ("%", "em", "ex", "inherit", "er")
_FEED_CHARACTERS = 1 << 15


class _Look(NamedTuple):
    """What an element inherits. A child can undo all of it but `removed`."""

    removed: bool = False
    invisible: bool = False
    sizeless: bool = False
    colour: str = ""
    background: str = ""


class HtmlReader:
    """Reads the HTML parts of one message, which share one allowance of tags."""

    def __init__(self) -> None:
        self.tags_left = limits.HTML_TAGS
        self.note: str | None = None

    def read(self, html: str) -> str:
        from lxml import etree

        page = _Page()
        parser = etree.HTMLParser(target=page, huge_tree=True, encoding="utf-8")
        parser.feed(b" ")
        for start in range(0, len(html), _FEED_CHARACTERS):
            if self.tags_left < 0:
                self.note = limits.passed(limits.HTML_TAGS, "HTML tags")
                break
            if len(page.looks) > limits.HTML_DEPTH:
                self.note = limits.passed(limits.HTML_DEPTH, "nested HTML tags")
                break
            chunk = html[start : start + _FEED_CHARACTERS].replace("\0", "")
            self.tags_left -= chunk.count("<")
            parser.feed(chunk.encode(errors="replace"))
        text: str = parser.close()
        return text


class _Page:
    """The target of lxml's events. Its tree builder would drop text after </body>."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.looks = [_Look()]
        self.sheet: list[str] | None = None
        self.rules: dict[str, dict[str, str]] = {}

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        look = self.looks[-1]
        if tag in _UNSEEN:
            look = look._replace(removed=True)
            self.sheet = [] if tag == "style" else None
        elif attributes and (self.rules or not _LOOKS.isdisjoint(attributes)):
            look = _restyled(look, self._style_of(tag, attributes))
        elif tag == "a" and look.colour:
            look = look._replace(colour="")
        self.looks.append(look)
        if tag in _BLOCKS and not look.removed:
            self.pieces.append("\n")

    def end(self, tag: str) -> None:
        if not self.looks.pop().removed and tag in _BLOCKS:
            self.pieces.append("\n")
        if self.sheet is not None:
            self.rules.update(_hiding_rules("".join(self.sheet)))
            self.sheet = None

    def data(self, text: str) -> None:
        removed, invisible, sizeless, colour, background = self.looks[-1]
        if self.sheet is not None:
            self.sheet.append(text)
        elif not (removed or invisible or sizeless or (colour and colour == background)):
            self.pieces.append(text)

    def close(self) -> str:
        return "".join(self.pieces)

    def _style_of(self, tag: str, attributes: Mapping[str, str]) -> dict[str, str]:
        style = {"color": ""} if tag == "a" else {}
        if "hidden" in attributes:
            style["display"] = "none"
        if tag == "font" and "color" in attributes:
            style["color"] = attributes["color"]
        if "bgcolor" in attributes or "background" in attributes:
            style["background"] = attributes.get("background") or attributes.get("bgcolor", "")
        if self.rules:
            for name in attributes.get("class", "").split():
                style |= self.rules.get("." + name, {})
            style |= self.rules.get("#" + attributes.get("id", ""), {})
        return style | _declarations(attributes.get("style", ""))


def _declarations(css: str) -> dict[str, str]:
    pairs = (part.partition(":") for part in css.lower().replace("!important", "").split(";"))
    return {name.strip(): value.strip() for name, _, value in pairs if value}


def _restyled(look: _Look, style: Mapping[str, str]) -> _Look:
    removed, invisible, sizeless, colour, background = look
    flat = _ZERO.fullmatch(style.get("max-height") or style.get("height", ""))
    if (
        style.get("display") == "none"
        or _ZERO.fullmatch(style.get("opacity", ""))
        or (flat and style.get("overflow") == "hidden")
    ):
        removed = True
    if "visibility" in style:
        invisible = style["visibility"] in ("hidden", "collapse")
    if size := style.get("font-size"):
        relative = size.endswith(_RELATIVE) and not size.endswith("rem")
        sizeless = bool(_ZERO.fullmatch(size)) or (sizeless and relative)
    if "color" in style:
        colour = _colour(style["color"])
    for name in ("background-color", "background", "background-image"):
        if name in style:
            background = _colour(style[name])
    return _Look(removed, invisible, sizeless, colour, background)


def _colour(value: str) -> str:
    value = value.strip().lower().removeprefix("#")
    return "" if value in ("inherit", "initial", "unset") else _COLOURS.get(value, value)


def _hiding_rules(css: str) -> dict[str, dict[str, str]]:
    """The rules for one class or id that hide text on every screen, so not those in @media."""
    rules, depth = {}, 0
    for block in css.split("}"):
        selectors, _, body = block.partition("{")
        if depth == 0 and "{" not in body:
            style = _declarations(body)
            if any(_restyled(_Look(), style)[:3]):
                names = selectors.rpartition("*/")[2].removeprefix("<!--").split(",")
                rules.update({name.strip(): style for name in names})
        depth = max(depth + block.count("{") - 1, 0)
    return rules

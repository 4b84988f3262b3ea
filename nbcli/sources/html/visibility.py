"""Decides how much of each element is seen.

Most rules can hide nothing. So a page is first styled by those that can, and all of them are then
applied, for each kind of screen, only to what that hid.
"""

import re
from bisect import bisect
from collections.abc import Iterable
from operator import itemgetter, or_
from typing import Any, NamedTuple

from nbcli.sources import limits, versions
from nbcli.sources.html.declarations import (
    FAINT,
    IMAGE,
    INHERIT,
    UNKNOWN,
    Colour,
    Declarations,
    Style,
    declarations,
    presentation,
)
from nbcli.sources.html.style_sheets import DESKTOP, PHONE, Element, Matcher, Matches

# How much of an element is seen. Each level includes those before it.
NOTHING, SPACE, PICTURES, TEXT = range(4)
BLOCKS = frozenset(
    """address article aside blockquote body br button caption center- dd details div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr html li main nav ol option
    p pre section select summary table td textarea th tr ul""".split()  # noqa: SIM905
)
_UNSEEN = frozenset(("script", "style", "template", "title", "xml"))
_FALLBACKS = frozenset(("iframe", "noembed", "noframes"))
# These have no content, but lxml takes all that follows them for it.
_EMPTY = frozenset(("embed", "bgsound", "keygen", "source", "spacer", "track", "wbr"))
_PRESENTATIONAL = frozenset(("hidden", "bgcolor", "background", "color", "text", "size"))
_FILL = "-webkit-text-fill-color"
_RISKY = frozenset(
    ("may-hide", "color", _FILL, "background-color", "position", "overflow-x", "overflow-y")
)


class PastLimit(Exception):
    """Stops the parsing or the styling of a page. Its argument is the note for the user."""


class Page(NamedTuple):
    elements: list[Element]
    texts: list[str]  # with a place where each element starts, and line breaks around blocks
    ends: dict[int, int]  # for each element, the place among the texts where it ends
    comments: list[tuple[int, str]]  # with the element that each is in


class _Appearance(NamedTuple):
    """What an element inherits. A child can undo all of it, unless nothing is seen."""

    level: int = TEXT
    invisible: bool = False
    tiny: bool = False
    indented_away: bool = False
    colour: Colour | str = UNKNOWN
    fill: Colour | str = "currentcolor"
    background: Colour | str = UNKNOWN


_PLAIN, _REMOVED = _Appearance(), _Appearance(NOTHING)


class Styler:
    """Applies styles to the pages of one message, which share one allowance under each limit."""

    def __init__(self, tokenizer: int) -> None:
        is_old = tokenizer < versions.MORE_HIDING
        self.unseen = _UNSEEN if is_old else _UNSEEN | _FALLBACKS
        self.special = self.unseen | {"a", "button", "select", "textarea"}
        self.ignored = ("clip-path", "filter", "translation", _FILL) if is_old else ()
        self.characters_left = limits.STYLE_CHARACTERS
        self.steps_left: float = limits.STYLE_STEPS
        self.parsed: dict[str, Declarations] = {}

    def levels(self, page: Page, sheets: list[tuple[str, str]]) -> tuple[list[int], dict[int, int]]:
        """Returns each element's highest level on any screen, and last the page's own."""
        elements, every = page.elements, range(len(page.elements))
        if not sheets:
            levels = self._levels(elements, {}, every)
            return levels, hidden_places(page, levels)
        self.spend(0, sum(len(css) + len(media) for css, media in sheets))
        matcher = Matcher(elements, self.spend)
        rules = matcher.rules(sheets)
        risky = [
            rule
            for rule in rules
            if DESKTOP in rule[2] and not _RISKY.isdisjoint(or_(*self._parse(rule[1])))
        ]
        levels = self._levels(elements, matcher.matches(risky, DESKTOP), every)
        places = hidden_places(page, levels)
        suspects: set[int] = set()
        for place, level in places.items():
            if level < PICTURES or page.texts[place].strip():
                index = bisect(elements, place, key=itemgetter(3)) - 1
                if elements[index][0] not in self.unseen:
                    while index >= 0 and index not in suspects:
                        suspects.add(index)
                        index = elements[index][2]
        if suspects:
            desktop, phone = (
                matcher.matches(rules, screen, suspects) for screen in (DESKTOP, PHONE)
            )
            screens = [
                self._levels(elements, each, sorted(suspects))
                for each in ([desktop] if desktop == phone else [desktop, phone])
            ]
            for index in suspects:
                if (level := max(screens[0][index], screens[-1][index])) != levels[index]:
                    levels[index], places = level, {}
        return levels, places or hidden_places(page, levels)

    def _parse(self, css: str) -> Declarations:
        return self.parsed.get(css) or self.parsed.setdefault(css, declarations(css))

    def _levels(
        self, elements: list[Element], matches: Matches, indices: Iterable[int]
    ) -> list[int]:
        looks = [_PLAIN] * (len(elements) + 1)
        known: dict[tuple[Any, ...], _Appearance] = {}
        special, is_unadorned = self.special, _PRESENTATIONAL.isdisjoint
        for index in indices:
            tag, attributes, parent, _ = elements[index]
            look = looks[parent]
            plain = is_unadorned(attributes)
            if look is not _REMOVED and (
                "style" in attributes or index in matches or tag in special or not plain
            ):
                implied = (
                    {}
                    if plain and tag != "a" and tag not in special
                    else presentation(tag, attributes)
                )
                inline, blocks = attributes.get("style", ""), matches.get(index, ())
                key = id(look), tag, inline, *blocks, *implied.items()
                if not (inner := known.get(key)):
                    inner = known[key] = self._styled(look, tag, implied, blocks, inline)
                look = inner
            looks[index] = look
        return [look[0] for look in looks]

    def _styled(
        self, parent: _Appearance, tag: str, style: Style, blocks: Iterable[str], inline: str
    ) -> _Appearance:
        if tag in self.unseen:
            return _REMOVED
        parsed = self.parsed
        if inline not in parsed:
            self.spend(0, len(inline))
        important: Style = {}
        for css in (*blocks, inline):
            both = parsed.get(css) or parsed.setdefault(css, declarations(css))
            style |= both[0]
            important |= both[1]
        style |= important
        for name in self.ignored:
            style.pop(name, None)
        return _appearance(parent, tag, style) if style and tag not in _EMPTY else parent

    def unstyled_levels(self, elements: list[Element]) -> list[int]:
        """Returns the levels as `levels` does, but by the tags alone."""
        levels = [TEXT] * (len(elements) + 1)
        for index, (tag, _, parent, _) in enumerate(elements):
            levels[index] = NOTHING if tag in self.unseen else levels[parent]
        return levels

    def spend(self, steps: float, characters: int = 0) -> None:
        self.steps_left -= steps
        self.characters_left -= characters
        if self.steps_left < 0 or self.characters_left < 0:
            limit = (
                f"{limits.STYLE_STEPS:,} steps"
                if self.steps_left < 0
                else f"{limits.STYLE_CHARACTERS:,} characters"
            )
            raise PastLimit(f"hidden text was read too, as the styles pass the limit of {limit}")


def hidden_places(page: Page, levels: list[int]) -> dict[int, int]:
    """Returns the level of each text that is hidden, by its place."""
    by_place = bytearray([TEXT]) * len(page.texts)
    for index, (_, _, parent, start) in enumerate(page.elements):
        if levels[index] != levels[parent]:
            end = page.ends[index]
            by_place[start:end] = bytes([levels[index]]) * (end - start)
    return {
        place: by_place[place]
        for run in re.finditer(rb"[^\3]+", by_place)
        for place in range(*run.span())
    }


def _appearance(parent: _Appearance, tag: str, style: Style) -> _Appearance:
    _, invisible, tiny, indented_away, colour, fill, background = parent
    get = style.get
    if "may-hide" in style or indented_away or invisible:
        floats = get("position") in ("absolute", "fixed")
        # Sizes, indents and transforms do nothing to an element that flows within a line.
        is_box = floats or get("display", "block" if tag in BLOCKS else "inline") != "inline"
        if get("display") == "none" or _removes(style, floats, is_box):
            return _REMOVED
        if (visibility := get("visibility", INHERIT)) != INHERIT:
            invisible = visibility in ("hidden", "collapse")
        if is_box:
            indented_away = get("text-indent", indented_away)
    if (size := get("font-size", INHERIT)) is not INHERIT:
        tiny = size is True
    if "color" in style and style["color"] not in (INHERIT, "currentcolor"):
        colour = style["color"]
    if _FILL in style and style[_FILL] != INHERIT:
        fill = style[_FILL]
    if (paint := get("background-image") or get("background-color", INHERIT)) is not INHERIT:
        paint = colour if paint == "currentcolor" else paint
        if isinstance(paint, str) or paint[3] >= 1 - FAINT:
            background = paint
        elif paint[3] > FAINT:
            background = UNKNOWN
    illegible = (
        tiny or indented_away or _blends(colour if fill == "currentcolor" else fill, background)
    )
    level = SPACE if invisible else PICTURES if illegible else TEXT
    fields = level, invisible, tiny, indented_away, colour, fill, background
    return parent if fields == parent else _Appearance._make(fields)


def _removes(style: Style, floats: bool, is_box: bool) -> bool:
    get = style.get
    if get("opacity") or get("filter") or get("clip-path") or get("margin-left"):
        return True
    if (floats or get("position") == "relative") and (get("left") or get("top")):
        return True
    if (floats and get("clip")) or not is_box:
        return is_box
    return bool(get("transform") or get("translation") or get("margin-top")) or any(
        get(overflow) in ("hidden", "clip", "scroll", "auto")
        and (get(size) or get("max-" + size))
        and get("min-" + size, True)
        and not get("padding")
        for size, overflow in (("height", "overflow-y"), ("width", "overflow-x"))
    )


def _blends(ink: Colour | str, background: Colour | str) -> bool:
    """An unknown colour blends with none, as mail programs have light and dark themes."""
    if isinstance(ink, str) or background == IMAGE:
        return False
    return ink[3] <= FAINT or (
        not isinstance(background, str)
        and abs(ink[0] - background[0]) <= FAINT
        and abs(ink[1] - background[1]) <= FAINT
        and abs(ink[2] - background[2]) <= FAINT
    )

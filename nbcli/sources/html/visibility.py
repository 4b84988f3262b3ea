"""Decides how much of each element is seen.

Most rules can hide nothing. So a page is first styled by those that can, and all of them are then
applied, for each kind of screen, only to what that hid.
"""

import re
from bisect import bisect
from operator import itemgetter
from typing import Any, NamedTuple

from nbcli.sources import limits, versions
from nbcli.sources.html import declarations as css
from nbcli.sources.html.declarations import FAINT, FILL, INHERIT, UNKNOWN, Colour, Style
from nbcli.sources.html.style_sheets import DESKTOP, SCREENS, Element, Matcher, Matches, Rule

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
_STYLING = frozenset(("style", "hidden", "bgcolor", "background", "color", "text", "size", "href"))
_UNSTYLED = "hidden text was read too, as the styles pass the limit of"
# A rule with none of these can only show text.
_RISKY = {"may-hide", "display", "position", "overflow-x", "overflow-y"}
_RISKY |= {"color", FILL, "background-color", "background-image"}


class PastLimit(Exception):
    """Stops the parsing or the styling of a page. Its argument is the note for the user."""


class Page(NamedTuple):
    """A parsed page. Its elements are in the order of their start tags."""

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
        self.ignored = ("clip-path", "filter", "translation", FILL) if is_old else ()
        self.characters_left = limits.STYLE_CHARACTERS
        self.steps_left: float = limits.STYLE_STEPS
        self.parsed: dict[str, css.Declarations] = {}
        self.note: str | None = None

    def hide(self, page: Page, sheets: list[tuple[str, str]]) -> list[int]:
        """Blanks the texts that no screen shows. Returns each element's level, then the page's."""
        every = set(range(len(page.elements)))
        try:
            levels, hidden = self._style(page, sheets, every)
        except PastLimit as passed:
            # Half of the styles could hide what the other half shows.
            self.note, levels = str(passed), self._levels(page.elements, None, every)
            hidden = _hidden(page, levels)
        for place, level in hidden.items():
            if not level or page.texts[place] != "\n":  # lines stay apart unless they take no room
                page.texts[place] = ""
        return levels

    def _style(
        self, page: Page, sheets: list[tuple[str, str]], every: set[int]
    ) -> tuple[list[int], dict[int, int]]:
        """Returns the levels of the elements, and those of the hidden texts by their place."""
        elements = page.elements
        self._spend(0, sum(len(sheet) + len(media) for sheet, media in sheets))
        matcher = Matcher(elements if sheets else [], self._spend)
        rules = matcher.rules(sheets)

        def on_any_screen(among: set[int]) -> list[int]:
            desktop, phone = (matcher.matches(rules, screen, among) for screen in SCREENS)
            levels = self._levels(elements, desktop, among)
            other = levels if phone == desktop else self._levels(elements, phone, among)
            return list(map(max, levels, other))

        risky = matcher.matches(list(filter(self._is_risky, rules)), DESKTOP, every)
        hidden = _hidden(page, levels := self._levels(elements, risky, every))
        suspects: set[int] = set()
        for place, level in hidden.items() if rules else ():
            if level < PICTURES or page.texts[place].strip():
                index = bisect(elements, place, key=itemgetter(3)) - 1
                if level or elements[index][0] not in self.unseen:
                    while index >= 0 and index not in suspects:
                        suspects.add(index)
                        index = elements[index][2]
        # Where the other rules change anything, the whole page is styled again by all of them.
        checked = on_any_screen(suspects) if suspects else levels
        if any(checked[index] != levels[index] for index in suspects):
            hidden = _hidden(page, levels := on_any_screen(every))
        return levels, hidden

    def _is_risky(self, rule: Rule) -> bool:
        return DESKTOP in rule[2] and not all(map(_RISKY.isdisjoint, self._parse(rule[1])))

    def _levels(
        self, elements: list[Element], matches: Matches | None, among: set[int]
    ) -> list[int]:
        """Returns the levels of these elements on one screen. With no matches, no style counts."""
        looks = [_PLAIN] * (len(elements) + 1)
        known: dict[tuple[Any, ...], _Appearance] = {}
        unseen, is_bare, blocks = self.unseen, _STYLING.isdisjoint, matches or {}
        for index in sorted(among):
            tag, attributes, parent, _ = elements[index]
            look = _REMOVED if tag in unseen else looks[parent]
            applies = look is not _REMOVED and matches is not None and tag not in _EMPTY
            if applies and (index in blocks or not is_bare(attributes) or tag in css.CONTROLS):
                implied, inline = css.presentation(tag, attributes), attributes.get("style", "")
                key = id(look), tag, inline, *blocks.get(index, ()), *implied.items()
                if key not in known:
                    style = self._cascade(implied, blocks.get(index, []), inline)
                    known[key] = _appearance(look, tag, style) if style else look
                look = known[key]
            looks[index] = look
        return [look[0] for look in looks]

    def _cascade(self, style: Style, blocks: list[str], inline: str) -> Style:
        if inline not in self.parsed:
            self._spend(0, len(inline))
        important: Style = {}
        for block in (*blocks, inline):
            declared = self.parsed.get(block) or self._parse(block)
            style |= declared[0]
            important |= declared[1]
        style |= important
        for name in self.ignored:
            style.pop(name, None)
        return style

    def _parse(self, block: str) -> css.Declarations:
        parse = css.declarations if len(block) < 500 else css.declarations.__wrapped__
        return self.parsed.get(block) or self.parsed.setdefault(block, parse(block))

    def _spend(self, steps: float, characters: int = 0) -> None:
        self.steps_left -= steps
        self.characters_left -= characters
        if self.steps_left < 0:
            raise PastLimit(f"{_UNSTYLED} {limits.STYLE_STEPS:,} steps")
        if self.characters_left < 0:
            raise PastLimit(f"{_UNSTYLED} {limits.STYLE_CHARACTERS:,} characters")


def _hidden(page: Page, levels: list[int]) -> dict[int, int]:
    """Returns the level of each text that is hidden, by its place."""
    by_place = bytearray([TEXT]) * len(page.texts)
    for index, (_, _, parent, start) in enumerate(page.elements):
        if levels[index] != levels[parent]:
            end = page.ends[index]
            by_place[start:end] = bytes([levels[index]]) * (end - start)
    runs = re.finditer(b"[^%c]+" % TEXT, by_place)
    return {place: by_place[place] for run in runs for place in range(*run.span())}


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
    if FILL in style and style[FILL] != INHERIT:
        fill = style[FILL]
    if (paint := get("background-image") or get("background-color", INHERIT)) is not INHERIT:
        paint = colour if paint == "currentcolor" else paint
        if isinstance(paint, str) or paint[3] >= 1 - FAINT:
            background = paint
        elif paint[3] > FAINT:
            background = UNKNOWN
    ink = colour if fill == "currentcolor" else fill
    illegible = tiny or indented_away or _blends(ink, background)
    level = SPACE if invisible else PICTURES if illegible else TEXT
    fields = level, invisible, tiny, indented_away, colour, fill, background
    return parent if fields == parent else _Appearance._make(fields)


def _removes(style: Style, floats: bool, is_box: bool) -> bool:
    get = style.get
    if get("opacity") or get("filter") or get("clip-path") or get("margin-left"):
        return True
    if (floats or get("position") == "relative") and (get("left") or get("top")):
        return True
    if not is_box:
        return False
    if floats and get("clip"):
        return True
    return bool(get("transform") or get("translation") or get("margin-top")) or any(
        get(overflow) in ("hidden", "clip", "scroll", "auto")
        and (get(size) or get("max-" + size))
        and get("min-" + size, True)
        and not get("padding")
        for size, overflow in (("height", "overflow-y"), ("width", "overflow-x"))
    )


def _blends(ink: Colour | str, background: Colour | str) -> bool:
    """Returns whether text is lost on a background. Themes differ, so no default is assumed."""
    if isinstance(ink, str) or background == css.IMAGE:
        return False
    return ink[3] <= FAINT or (
        not isinstance(background, str)
        and abs(ink[0] - background[0]) <= FAINT
        and abs(ink[1] - background[1]) <= FAINT
        and abs(ink[2] - background[2]) <= FAINT
    )

"""One reading of an HTML page, as the target of lxml's events.

lxml's own tree would drop the text after </body>.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from inspect import signature
from itertools import pairwise
from typing import Any

from nbcli.sources import limits
from nbcli.sources.document import Link
from nbcli.sources.html.declarations import UNKNOWN, Declaration
from nbcli.sources.html.look import BLOCKS, CONTROLS, PLAIN, Look, cascade, restyled

_UNSEEN = frozenset(("script", "style", "template", "title", "xml"))
# These have no content, but lxml takes all that follows them for it.
_EMPTY = frozenset(("embed", "bgsound", "keygen", "source", "spacer", "track", "wbr"))
_SPECIAL = _UNSEEN | CONTROLS | {"a", "base"}
_RARE = frozenset(("hidden", "background", "text"))
_STYLING = _RARE | {"style", "color", "bgcolor"}
_NO_TEXT = Look(seen=False, removed=True)  # told from a style's doing by its identity
_LINK_CHARACTERS = 4_000
_START = signature(lambda tag, attributes: None)


class TooDeep(Exception):
    """The tags are nested past the limit."""


class Page:
    """`inline` parses a style attribute, and without it no style hides anything. `matched` has
    the sheets' declarations for each element, by its place in the page.
    """

    def __init__(
        self,
        inline: Callable[[str], list[Declaration]] | None,
        matched: Mapping[int, list[Declaration]] | None = None,
    ) -> None:
        self.inline, self.matched = inline, matched or {}
        self.pieces: list[str] = []  # "" for what is hidden, so that two readings line up
        self.look = PLAIN
        self.looks: dict[tuple[object, ...], Look] = {}  # by all that each was made from
        self.turns: list[tuple[int, Look]] = []  # the pieces at which text comes or goes
        self.hides_text = False
        self.sheets: list[tuple[str, str]] = []  # the CSS, and the media that it is for
        self.sheet_start = 0
        self.media: str | None = None  # set within a sheet
        self.base = ""
        self.anchors: list[tuple[str, int]] = []  # a target, or "" for none, from this piece on
        self.pictured: set[int] = set()  # the anchors that show a picture
        self.noted = set(_SPECIAL)  # the tags that need a closer look
        self.open: list[Look | None] = []  # for each open element, the look to go back to
        self.place = -1
        # Most of the time goes on the three events, so text is taken without any Python.
        self.data = self.pieces.append
        self.start, self.end = self._tag_events()

    def _tag_events(self) -> tuple[Callable[[str, Mapping[str, str]], None], Callable[[str], None]]:
        """As closures, which are quicker than methods."""
        opened, write, is_unstyled = self.open, self.pieces.append, _STYLING.isdisjoint
        noted, deepest = self.noted, limits.HTML_DEPTH

        def start(tag: str, attributes: Mapping[str, str]) -> None:
            if tag in noted or (attributes and not is_unstyled(attributes)):
                self._enter(tag, attributes)
            else:
                opened.append(None)
            if tag in BLOCKS:
                write("\n")
            elif tag == "img" and not (self.look.removed or self.look.invisible):
                self.pictured.add(len(self.anchors) - 1)
            if len(opened) > deepest:
                raise TooDeep

        def start_matched(tag: str, attributes: Mapping[str, str]) -> None:
            self.place += 1
            start(tag, {"style": "", **attributes} if self.place in self.matched else attributes)

        def end(tag: str) -> None:
            if tag in BLOCKS:
                write("\n")
            if outer := opened.pop():
                self._leave(tag, outer)

        chosen: Any = start_matched if self.matched else start
        chosen.__signature__ = _START  # lxml inspects it for every page
        return chosen, end

    def _leave(self, tag: str, outer: Look) -> None:
        if tag == "a":
            if (
                len(self.pieces) - self.anchors[-1][1] < 2
                and len(self.anchors) - 1 not in self.pictured
            ):
                self.noted.add("table")
            self.anchors.append(("", len(self.pieces)))
        elif self.media is not None:
            self.sheets.append(("".join(self.pieces[self.sheet_start :]), self.media))
            self.media = None
        if outer is not self.look:
            self._turn(outer)

    def close(self) -> None:
        """Blanks what is hidden. Lines stay apart unless they take no room."""
        turns, self.turns = [*self.turns, (len(self.pieces), PLAIN)], []
        for (start, look), (end, _) in pairwise(turns):
            if not look.seen:
                hidden = self.pieces[start:end]
                self.hides_text |= look is not _NO_TEXT and bool("".join(hidden).strip())
                self.pieces[start:end] = [
                    piece if piece == "\n" and not look.removed else "" for piece in hidden
                ]

    def release(self) -> None:
        self.pieces.clear()
        vars(self).clear()

    def _enter(self, tag: str, attributes: Mapping[str, str]) -> None:
        look = self.look
        self.open.append(look)
        if tag == "a":
            self.anchors.append((attributes.get("href", ""), len(self.pieces)))
            if look.colour == UNKNOWN and _STYLING.isdisjoint(attributes):
                return
        elif tag == "table" and look.seen and self.anchors[-1:] == [("", len(self.pieces))]:
            # lxml ends a link at a table within it, which is how buttons are often made.
            self.pictured.add(len(self.anchors) - 2)
        elif tag == "base":
            self.base = self.base or attributes.get("href", "")[:_LINK_CHARACTERS]
        elif tag in _UNSEEN:
            if tag == "style" and attributes.get("type", "").lower() in ("", "text/css"):
                self.sheet_start, self.media = len(self.pieces), attributes.get("media", "")
            self._turn(_NO_TEXT)
            return
        if self.inline and not look.removed and tag not in _EMPTY:
            from_sheets, get = self.matched.get(self.place, ()), attributes.get
            key = (id(look), tag, get("style"), get("color"), get("bgcolor"), *from_sheets)
            if look.sizeless or tag == "a" or not _RARE.isdisjoint(attributes):
                key += ("size" in attributes, "href" in attributes, *map(get, _RARE))
            if not (inner := self.looks.get(key)):
                own = self.inline(attributes["style"]) if "style" in attributes else ()
                style = cascade(tag, attributes, [*from_sheets, *own])
                inner = self.looks[key] = _restyled(look, tag, tuple(style.items()))
            if inner is not look:
                self._turn(inner)

    def _turn(self, look: Look) -> None:
        if not (look.seen and self.look.seen):
            self.turns.append((len(self.pieces), look))
            if look.sizeless:
                self.noted.add("font")  # whose size can bring text back
        self.look = look

    def links(self) -> Iterator[Link]:
        """Those that show some text or a picture."""
        seen = set()
        for index, (target, start) in enumerate(self.anchors):
            if not (target := target.strip()) or target.startswith("#"):
                continue
            end = self.anchors[index + 1][1] if index + 1 < len(self.anchors) else None
            text = " ".join("".join(self.pieces[start:end]).split())
            if (text or index in self.pictured) and (text, target) not in seen:
                seen.add((text, target))
                yield Link(text[:_LINK_CHARACTERS], self._resolved(target))

    def _resolved(self, target: str) -> str:
        """As a browser has it: without line breaks, and from the page's base."""
        if not target.isprintable():
            target = re.sub(r"[\t\r\n]", "", target)
        if self.base and "://" not in target[:10]:
            from urllib.parse import urljoin

            with suppress(ValueError):
                target = urljoin(self.base, target[:_LINK_CHARACTERS])
        return target[:_LINK_CHARACTERS]


@lru_cache(4096)
def _restyled(parent: Look, tag: str, style: tuple[tuple[str, object], ...]) -> Look:
    return _shared(restyled(parent, tag, dict(style)))


@lru_cache(4096)
def _shared(look: Look) -> Look:
    """Equal looks are one object, so that they can be told by identity."""
    return PLAIN if look == PLAIN else look

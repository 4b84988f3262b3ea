"""Reading a page with its styles applied.

One pass reads a page by its tags and style attributes. Only if it has a style sheet that could
change what is seen are the sheet's selectors matched, and the page read again.
"""

import re
from itertools import chain
from typing import Any

from nbcli.sources import limits
from nbcli.sources.html.declarations import Declaration, inline_declarations, one_declaration
from nbcli.sources.html.look import may_hide
from nbcli.sources.html.page import Page, TooDeep

_FEED_BYTES = 1 << 15


class _TooManyStyles(Exception):
    """Its argument is the note."""


class Styler:
    """Reads pages within one allowance of styles."""

    def __init__(self) -> None:
        self.characters_left = limits.STYLE_CHARACTERS
        self.steps_left = limits.STYLE_STEPS
        self.styles: dict[str, list[Declaration]] = {}
        self.targets: list[Any] = []
        self.note: str | None = None

    def page(self, data: bytes) -> Page:
        try:
            page = self._styled_page(data)
            # lxml ends a <font> at <center>, unlike a browser, but not at a tag that is new to it.
            if (
                page.hides_text
                and (renamed := re.sub(rb"(?i)</?center\b", rb"\g<0>-", data)) != data
            ):
                page = self._styled_page(renamed)
        except _TooManyStyles as passed:
            # Half of the styles could hide what the other half shows.
            page, self.note = self._parse(data, Page(None)), str(passed)
        return page

    def release(self) -> None:
        """lxml's parser is a reference cycle, and would keep its target until a full collection."""
        while self.targets:
            self.targets.pop().release()

    def _styled_page(self, data: bytes) -> Page:
        page = self._parse(data, Page(self._inline))
        self._count(sum(len(css) + len(media) for css, media in page.sheets))
        if not page.sheets or not self._matters(page, _glance(page, data)):
            return page
        from nbcli.sources.html.matching import Tree
        from nbcli.sources.html.sheets import rules_of

        try:
            rules = [rule for sheet in page.sheets for rule in rules_of(*sheet)]
            screens = self._parse(data, Tree(self._spend)).match(rules)
        except RecursionError:
            raise _TooManyStyles(_ignored(limits.STYLE_STEPS, "steps")) from None
        if not self._matters(page, {d for each in screens for ds in each.values() for d in ds}):
            return page
        page, *others = (
            self._parse(data, Page(self._inline, matched)) if matched else page
            for matched in screens
        )
        for other in others:  # what any screen shows is seen
            page.pieces = [a or b for a, b in zip(page.pieces, other.pieces, strict=True)]
            page.pictured |= other.pictured
        return page

    def _matters(self, page: Page, rules: set[Declaration] | None) -> bool:
        if rules is None or page.hides_text:
            return True
        return may_hide(rules, chain.from_iterable(self.styles.values()), page.looks.values())

    def _inline(self, css: str) -> list[Declaration]:
        if css not in self.styles:
            self._count(len(css))
            self.styles[css] = inline_declarations(css)
        if len(self.styles[css]) > 20:
            self._spend(len(self.styles[css]))
        return self.styles[css]

    def _count(self, characters: int) -> None:
        self.characters_left -= characters
        if self.characters_left < 0:
            raise _TooManyStyles(_ignored(limits.STYLE_CHARACTERS, "characters"))

    def _spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise _TooManyStyles(_ignored(limits.STYLE_STEPS, "steps"))

    def _parse(self, data: bytes, target: Any) -> Any:
        from lxml import etree

        self.targets.append(target)
        parser = etree.HTMLParser(
            target=target, huge_tree=True, encoding="utf-8", collect_ids=False
        )
        try:
            parser.feed(b" ")
            for start in range(0, len(data), _FEED_BYTES):
                parser.feed(data[start : start + _FEED_BYTES])
            parser.close()
        except TooDeep:
            self.note = limits.passed(limits.HTML_DEPTH, "nested HTML tags")
            target.close()
        return target


def _ignored(limit: int, unit: str) -> str:
    return f"hidden text was read too, as the styles pass the limit of {limit:,} {unit}"


def _glance(page: Page, data: bytes) -> set[Declaration] | None:
    """All that the sheets may declare for the page, or None if it takes a parser to tell."""
    css = "}".join(css for css, _ in page.sheets)
    if "\\" in css or page.hides_text:
        return None
    if "/*" in css:
        css = re.sub(r"(?s)/\*.*?(?:\*/|\Z)", "", css)
    named = re.findall(rb"""class\s*+=\s*+(?:"([^"]*+)|'([^']*+)|([^\s>]*+))""", data.lower())
    classes = set(b" ".join(chain.from_iterable(named)).decode().split())
    pieces = set()
    for rule in css.lower().split("}"):
        selectors, _, body = rule.rpartition("{")
        if not selectors or any(_may_match(each, classes) for each in selectors.split(",")):
            pieces.update(body.split(";"))
    return {found for piece in pieces for found in one_declaration(piece)}


def _may_match(selector: str, classes: set[str]) -> bool:
    if "(" in selector or "[" in selector or "{" in selector or not selector.isascii():
        return True
    return ":hover" not in selector and classes.issuperset(re.findall(r"\.([\w-]+)", selector))

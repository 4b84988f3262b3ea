"""Reads the text and the links that an HTML page shows."""

import re
from contextlib import suppress
from inspect import signature
from types import SimpleNamespace
from typing import Any

from nbcli.settings import TOKENIZERS
from nbcli.sources import limits, versions
from nbcli.sources.document import Link
from nbcli.sources.html.declarations import pixels
from nbcli.sources.html.visibility import BLOCKS, PICTURES, TEXT, Page, PastLimit, Styler

_FOR_OUTLOOK = r"(?is)\[if\b[^]!]{0,80}\b(?:mso|vml)\b[^]]{0,80}\]>(.*)<!\[endif\]"
_MARKUP = r"(?s)<(style|xml)\b.*?(?:</\1>|\Z)|<[^>]*+>?|&nbsp;"
_LINK_CHARACTERS = 4_000
_FEED_BYTES = 1 << 15
_START = signature(lambda tag, attributes: None)


class HtmlReader:
    """Reads the HTML parts of one message, which share one allowance under each limit."""

    def __init__(self, tokenizer: int = TOKENIZERS[-1]) -> None:
        self.legacy = tokenizer < versions.OUTLOOK_AND_ALT_TEXT
        self.tags_left = limits.HTML_TAGS
        self.styler = Styler(tokenizer)
        self.found_links: dict[Link, None] = {}
        self.note: str | None = None

    @property
    def links(self) -> tuple[Link, ...]:
        return tuple(self.found_links)

    def read(self, html: str) -> str:
        """Returns the text that a page shows, and adds its links to `links`."""
        data = html.replace("\0", "").encode(errors="replace")
        allowed, self.tags_left = self.tags_left, max(self.tags_left - data.count(b"<"), 0)
        if not self.tags_left and (rest := data.split(b"<", allowed + 1)[allowed + 1 :]):
            self.note = limits.passed(limits.HTML_TAGS, "HTML tags")
            data = data[: -len(rest[0]) - 1]
        text, for_outlook = self._read(data)
        if for_outlook and re.sub(_MARKUP, "", for_outlook).strip():
            # Read apart, so that its tags and styles cannot hide what other programs show.
            shown = {line.strip() for line in text.split("\n")}
            lines = self._read(for_outlook.encode())[0].split("\n")
            text += "".join(f"\n{line}" for line in lines if line.strip() not in shown)
        return text

    def _read(self, data: bytes) -> tuple[str, str]:
        """Returns the text that is shown, and the HTML within Outlook's conditional comments."""
        page = self._parse(data)
        sheets = [
            ("".join(page.texts[start : page.ends[index]]), attributes.get("media", ""))
            for index, (tag, attributes, _, start) in enumerate(page.elements)
            if tag == "style" and attributes.get("type", "").lower() in ("", "text/css")
            # This sheet hides all of an AMP page until its script has run.
            if self.legacy or "amp4email-boilerplate" not in attributes
        ]
        levels = self.styler.hide(page, sheets)
        self.note = self.styler.note or self.note
        self._read_links_and_pictures(page, levels)
        comments = (re.match(_FOR_OUTLOOK, text) for index, text in page.comments if levels[index])
        for_outlook = "".join(comment[1] for comment in comments if comment)
        text = "".join(page.texts)
        for part in page:  # lxml's parser is a reference cycle, and would keep them for long
            part.clear()
        return text, for_outlook

    def _parse(self, data: bytes) -> Page:
        """Takes lxml's events, as its own tree would drop the text after </body>."""
        from lxml import etree

        elements, texts, ends, comments = page = Page([], [], {}, [])
        opened, deepest = [-1], limits.HTML_DEPTH

        def start(tag: str, attributes: dict[str, str]) -> None:
            if len(opened) > deepest:
                raise PastLimit(limits.passed(deepest, "nested HTML tags"))
            opened.append(len(elements))
            elements.append((tag, attributes or {}, opened[-2], len(texts)))
            texts.append("\n" if tag in BLOCKS else "")

        def end(tag: str) -> None:
            if tag in BLOCKS:
                texts.append("\n")
            ends[opened.pop()] = len(texts)

        target = SimpleNamespace(start=start, end=end, data=texts.append, close=lambda: None)
        target.start.__signature__ = _START  # or lxml works it out for every page
        if not self.legacy:
            target.comment = lambda text: comments.append((opened[-1], text))
        parser = etree.HTMLParser(target=target, huge_tree=True, encoding="utf-8")
        # lxml ends a <font> at <center>, unlike a browser, but not at a tag that is new to it.
        data = re.sub(rb"(?i)</?center(?=[\s/>])", rb"\g<0>-", data)
        try:
            parser.feed(b" ")  # it refuses an empty page
            for offset in range(0, len(data), _FEED_BYTES):
                parser.feed(data[offset : offset + _FEED_BYTES])
            parser.close()
        except PastLimit as passed:
            self.note = str(passed)
        ends |= dict.fromkeys(opened, len(texts))
        return page

    def _read_links_and_pictures(self, page: Page, levels: list[int]) -> None:
        """Adds the links that show a text or a picture, and puts pictures' alt into the texts."""
        anchors: list[list[Any]] = [["", 0, -1, False]]  # the target, start, end, and if pictured
        base, alts, texts = "", {}, page.texts
        pictures = ("img",) if self.legacy else ("img", "amp-img", "amp-anim")
        for index, (tag, attributes, parent, start) in enumerate(page.elements):
            if tag == "a":
                anchors[-1][2] = min(anchors[-1][2], start)
                anchors.append([attributes.get("href", "").strip(), start, page.ends[index], False])
            elif tag == "table":
                # lxml ends a link at a table within it, which is how buttons are often made.
                anchors[-1][3] |= anchors[-1][2] == start and levels[parent] == TEXT
            elif tag == "base":
                base = base or attributes.get("href", "")[:_LINK_CHARACTERS]
            elif tag in pictures and levels[index] >= PICTURES:
                anchors[-1][3] |= start < anchors[-1][2]
                if attributes.get("alt") and not self.legacy and not _is_speck(attributes):
                    alts[start] = f" {attributes['alt']} "
        for target, start, end, pictured in anchors:
            text = " ".join("".join(texts[start:end]).split()) if target else ""
            if target and not target.startswith("#") and (text or pictured):
                link = Link(text[:_LINK_CHARACTERS], _resolved(target, base))
                if len(self.found_links) == limits.LINKS and link not in self.found_links:
                    self.note = self.note or limits.passed(limits.LINKS, "links")
                    break
                self.found_links[link] = None
        for start, alt in alts.items():  # only now, as a logo's alt is no claim about its link
            texts[start] = alt


def _resolved(target: str, base: str) -> str:
    """Returns a link's target as a browser has it: without line breaks, and from the base."""
    if not target.isprintable():
        target = re.sub(r"[\t\r\n]", "", target)
    if base and "://" not in target[:10]:
        from urllib.parse import urljoin

        with suppress(ValueError):
            target = urljoin(base, target[:_LINK_CHARACTERS])
    return target[:_LINK_CHARACTERS]


def _is_speck(attributes: dict[str, str]) -> bool:
    """A picture of a pixel or none, as a tracker is, has no room to show its text."""
    return any(pixels(attributes.get(name, "")[:20]) in (0, 1) for name in ("width", "height"))

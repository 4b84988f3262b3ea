"""Reads the text and the links that an HTML page shows."""

import re
from collections import defaultdict
from contextlib import suppress
from urllib.parse import urljoin

from nbcli.settings import TOKENIZERS
from nbcli.sources import limits, versions
from nbcli.sources.document import Link
from nbcli.sources.html.cascade import Cascade, Node, PastLimit, StyleBudget, descendants
from nbcli.sources.html.declarations import pixels
from nbcli.sources.html.direction import insert_overrides, overridden_directions
from nbcli.sources.html.parse_cost import ParseBudget
from nbcli.sources.html.visibility import BLOCKS, NOTHING, PICTURES, hidden_elements

_UNSEEN = frozenset(("script", "style", "template", "title", "xml"))
_FALLBACKS = frozenset(("iframe", "noembed", "noframes"))
_FOR_OUTLOOK = re.compile(r"(?is)\[if\b[^]!]{0,80}\b(?:mso|vml)\b[^]]{0,80}+\]>(.*)<!\[endif\]")
_MARKUP = r"(?s)<(style|xml)\b.*?(?:</\1>|\Z)|<[^>]*+>?|&nbsp;"
# A mark in the text is a NUL, which no page has, and a letter. After `a` comes a link's target,
# after `i` a picture's alt and after `t` plain text; `z` ends a link.
_LINK = re.compile(r"\0a([^\0]*+)((?>\0[it][^\0]*+)*+)")
_MARKS = re.compile(r"\0(?:a[^\0]*+|.)")
_MARKS_IN_LINK = re.compile(r"\0(?:t|i[^\0]*+)")  # with the pictures' alt text
_LINK_CHARACTERS = 4_000


class HtmlReader:
    """Reads the HTML parts of one message, which share one allowance under each limit."""

    def __init__(self, tokenizer: int = TOKENIZERS[-1]) -> None:
        self.reads_alt_and_outlook = tokenizer >= versions.OUTLOOK_AND_ALT_TEXT
        self.hides_more = tokenizer >= versions.MORE_HIDING
        self.reads_overrides = tokenizer >= versions.BIDI_OVERRIDE
        self.hides_descriptions = tokenizer >= versions.SVG_DESCRIPTIONS
        self.parse_budget, self.style_budget = ParseBudget(), StyleBudget()
        self.found_links: dict[Link, None] = {}
        self.note: str | None = None

    @property
    def links(self) -> tuple[Link, ...]:
        return tuple(self.found_links)

    def read(self, html: str) -> str:
        """Returns the text that a page shows, and adds its links to `links`."""
        text, for_outlook = self._read(html)
        if for_outlook and re.sub(_MARKUP, "", for_outlook).strip():
            # Read apart, so that its tags and styles cannot hide what other programs show.
            shown = {line.strip() for line in text.split("\n")}
            lines = self._read(for_outlook)[0].split("\n")
            text += "".join(f"\n{line}" for line in lines if line.strip() not in shown)
        return text

    def _read(self, html: str) -> tuple[str, str]:
        """Returns the text that is shown, and the HTML within Outlook's conditional comments."""
        source, note = self.parse_budget.cut(html.replace("\0", "").encode(errors="replace"))
        self.note = note or self.note
        root, tags = _parse(source), defaultdict[str, list[Node]](list)
        for node in root.parent.traverse():
            tags[node.tag].append(node)
        levels = self._apply_styles(root, tags, len(source))
        bases = [node.attrs.sget("href")[:_LINK_CHARACTERS] for node in tags["base"]]
        for_outlook = _for_outlook(tags["-comment"]) if self.reads_alt_and_outlook else ""
        text = self._marked_text(root, tags, levels)
        self._add_links(text, next(filter(None, bases), ""))
        return _MARKS.sub("", text), for_outlook

    def _apply_styles(self, root: Node, tags: dict[str, list[Node]], size: int) -> dict[Node, int]:
        """Removes what is hidden, marks what runs backwards, and returns the hidden elements."""
        sheets = [
            (node.text(), node.attrs.sget("media"))
            for node in tags.get("style", ())
            if node.attrs.sget("type").lower() in ("", "text/css")
            # This sheet hides all of an AMP page until its script has run.
            if not self.reads_alt_and_outlook or "amp4email-boilerplate" not in node.attrs
        ]
        try:
            cascade = Cascade(root, tags, size, sheets, self.style_budget)
            levels = hidden_elements(cascade, self.hides_more)
            directions = overridden_directions(cascade) if self.reads_overrides else {}
        except PastLimit as passed:
            # Half of the styles could hide what the other half shows.
            self.note, levels, directions = str(passed), {}, {}
        if self.hides_descriptions and "svg" in tags:
            levels |= dict.fromkeys(_svg_descriptions(tags), NOTHING)
        for node, level in levels.items():
            for child in list(node.iter(include_text=True)):
                if child.is_text_node or level == NOTHING:
                    child.decompose(recursive=False)
            if level == NOTHING and node.tag != "html":
                node.decompose(recursive=False)
        if directions:
            insert_overrides(directions)
        return levels

    def _marked_text(self, root: Node, tags: dict[str, list[Node]], levels: dict[Node, int]) -> str:
        """Returns a line for each run of text between blocks, with marks for links and pictures."""
        for node in tags["a"]:
            if levels.get(node) != NOTHING:
                node.insert_before(f"\0a{node.attrs.sget('href').strip()}\0t")
                node.insert_after("\0z")
                for child in node.iter():
                    if child.tag == "table":  # models have learned such a button as a picture
                        child.insert_before("\0z" if node in levels else "\0i\0z")
        pictures = tags["img"]
        if self.reads_alt_and_outlook:
            pictures = pictures + tags["amp-img"] + tags["amp-anim"]
        for node in pictures:
            if levels.get(node, PICTURES) == PICTURES:
                alt = _alt_text(node) if self.reads_alt_and_outlook else ""
                node.insert_before(f"\0i{alt}\0t")
        unseen = _UNSEEN | _FALLBACKS if self.hides_more else _UNSEEN
        for tag in tags.keys() - BLOCKS:
            for node in tags[tag]:
                if tag in unseen:
                    node.decompose(recursive=False)
                else:
                    node.unwrap(delete_empty=True)
        root.merge_text_nodes()
        return root.text(separator="\n")

    def _add_links(self, marked: str, base: str) -> None:
        """Adds the links that show a text or a picture. A logo's alt is no claim about its link."""
        for target, content in _LINK.findall(marked):
            text = " ".join(_MARKS_IN_LINK.sub("", content).split())
            if target and not target.startswith("#") and (text or "\0i" in content):
                link = Link(text[:_LINK_CHARACTERS], _resolved(target, base))
                if len(self.found_links) == limits.LINKS and link not in self.found_links:
                    self.note = self.note or limits.passed(limits.LINKS, "links")
                    break
                self.found_links[link] = None


def _parse(source: bytes) -> Node:
    from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

    tree = LexborHTMLParser(source, options=LexborDocumentOptions.WO_EVENTS)
    if tree.body is None:
        # Mail programs show no frames, so they show the body that a browser drops for them.
        source = re.sub(rb"(?i)<frameset", b"<wbr", source)
        tree = LexborHTMLParser(source, options=LexborDocumentOptions.WO_EVENTS)
    return tree.root


def _for_outlook(comments: list[Node]) -> str:
    """Returns the HTML within the conditional comments that Outlook shows."""
    pieces = []
    for node in comments:
        if (found := _FOR_OUTLOOK.match(node.comment_content)) and node.parent:
            pieces.append(found[1])
    return "".join(pieces)


def _svg_descriptions(tags: dict[str, list[Node]]) -> set[Node]:
    """Returns an SVG's descriptions and all within them. In HTML, the same tags show their text."""
    holding_html = dict.fromkeys(tags.get("foreignObject", ()), "html")
    in_svg = descendants(tags["svg"], holding_html)
    return descendants([node for node in in_svg if node.tag in ("desc", "metadata")], {})


def _resolved(target: str, base: str) -> str:
    """Returns a link's target as a browser has it: without line breaks, and from the base."""
    if not target.isprintable():
        target = re.sub(r"[\t\r\n]", "", target)
    if base and "://" not in target[:10]:
        with suppress(ValueError):
            target = urljoin(base, target[:_LINK_CHARACTERS])
    return target[:_LINK_CHARACTERS]


def _alt_text(picture: Node) -> str:
    """Returns a picture's text. One of a pixel or none, as a tracker is, has no room for it."""
    get = picture.attrs.sget
    alt = get("alt")
    if not alt or pixels(get("width")[:20]) in (0, 1) or pixels(get("height")[:20]) in (0, 1):
        return ""
    return f" {alt} "

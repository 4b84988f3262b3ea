"""HTML as a person sees it: its text and its links."""

from typing import TYPE_CHECKING

from nbcli.settings import TOKENIZERS
from nbcli.sources import limits
from nbcli.sources.document import Link

if TYPE_CHECKING:
    from nbcli.sources.html.styling import Styler


class HtmlReader:
    """Reads the HTML parts of one message, which share one allowance under each limit."""

    def __init__(self, tokenizer: int = TOKENIZERS[-1]) -> None:
        self.tokenizer = tokenizer
        self.tags_left = limits.HTML_TAGS
        self.styler: Styler | None = None
        self.found_links: dict[Link, None] = {}
        self.note: str | None = None

    @property
    def links(self) -> tuple[Link, ...]:
        return tuple(self.found_links)

    def read(self, html: str) -> str:
        from nbcli.sources.html.styling import Styler

        self.styler = self.styler or Styler()
        page = self.styler.page(self._within_tags(html.replace("\0", "").encode(errors="replace")))
        self.note = self.styler.note or self.note
        for link in page.links():
            if len(self.found_links) == limits.LINKS and link not in self.found_links:
                self.note = self.note or limits.passed(limits.LINKS, "links")
                break
            self.found_links[link] = None
        text = "".join(page.pieces)
        self.styler.release()
        return text

    def _within_tags(self, data: bytes) -> bytes:
        allowed, self.tags_left = self.tags_left, max(self.tags_left - data.count(b"<"), 0)
        if not self.tags_left and (rest := data.split(b"<", allowed + 1)[allowed + 1 :]):
            self.note = limits.passed(limits.HTML_TAGS, "HTML tags")
            return data[: -len(rest[0]) - 1]
        return data

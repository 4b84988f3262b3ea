"""Cuts a page short before it would take the parser too much time or memory.

By the standard, a tag may search all open tags and copy each unclosed formatting tag, so 22 KB can
fill 380 MB. A step here is a byte of memory or a few nanoseconds, and each count errs upwards.
"""

import re
from collections import Counter

from nbcli.sources import limits

_SPACE = rb"\t\n\f\r "
_ATTRIBUTE = rb"""[_/]*+([^_/>][^_/>=]*+)(?>[_]*+=[_]*+(?:"[^"]*+"?|'[^']*+'?|[^_>]*+))?+"""
_ATTRIBUTE = _ATTRIBUTE.replace(b"_", _SPACE)
_ATTRIBUTES = b"(?>%s)*+" % _ATTRIBUTE.replace(b"+(", b"+(?:", 1)
_FORMATTING = rb"<(?![/dp]|t[adr])(?i:[abisu]|big|code|em|font|nobr|small|strike|strong|tt)\b"
# It looks ahead, so that what only seems a tag or a comment cannot conceal a real tag.
_TAG = rb"(?s)<(?=((/?)([a-zA-Z][^%s/>]*+)(%s)|!--.*?(?:-->|\Z)|[!?/][^>]*+))"
_TAG %= _SPACE, _ATTRIBUTES
_NEVER_DEEP = (b"br", b"hr", b"img", b"meta", b"p")  # not even within <svg>
_ORDINARY_BYTES = 128_000  # too few for attributes alone to be slow


class ParseBudget:
    """The tags and the steps that the pages of one message may still take."""

    def __init__(self) -> None:
        self.tags, self.steps = limits.HTML_TAGS, limits.HTML_STEPS
        self.size = self.worst_case = 0

    def cut(self, page: bytes) -> tuple[bytes, str | None]:
        """Returns the start of a page that is within the limits, and a note if that is not all."""
        note, tags = None, page.count(b"<")
        if tags > self.tags:
            page = page[: -len(page.split(b"<", self.tags + 1)[-1]) - 1]
            note, tags = limits.passed(limits.HTML_TAGS, "HTML tags"), self.tags
        self.tags -= tags
        if not self._is_cheap(page, tags) and (end := self._count_steps(page)) is not None:
            page, note = page[:end], limits.passed(limits.HTML_STEPS, "steps in parsing HTML")
        return page, note

    def _is_cheap(self, page: bytes, tags: int) -> bool:
        """Returns whether the pages so far are within the limit even if they close no tag."""
        self.size += len(page)
        if self.size > _ORDINARY_BYTES:
            return False
        formatting = set(re.findall(_FORMATTING + _ATTRIBUTES, page))
        links = {tag for tag in formatting if tag[:3].lower() == b"<a "}
        copies = 3 * _copy_steps(b"  ".join(formatting - links))
        self.worst_case += tags * (tags + copies + 75 * max(map(len, links), default=0))
        is_plain = b"".join(formatting).count(b"<") == len(formatting)
        return is_plain and self.worst_case < limits.HTML_STEPS

    def _count_steps(self, page: bytes) -> int | None:
        """Returns where the steps run out, if they do. An end tag closes only the last open tag."""
        opened, alike, names = [(b"", b"", 0)], Counter[bytes](), set[bytes]()
        copies = link = end = 0
        for match in re.finditer(_TAG, page):
            tag, name = b"<" + match[1], (match[3] or b"p").lower()
            attributes = re.findall(_ATTRIBUTE, match[4]) if match[4] else ()
            names.update(attributes, [name])
            self.steps -= len(opened) + copies + link + (len(attributes) + 1) * len(names)
            self.steps -= 30 * len(tag) if match.start() < end else 0  # read once more, here
            if self.steps < 0:
                return match.start()
            if not match[2] and name not in _NEVER_DEEP:
                # Of tags that are alike only three are copied, and of links only one.
                cost = _copy_steps(tag) if alike[tag] < 3 else 0
                if name == b"a":
                    link, cost = max(link, cost), 0
                opened.append((name, tag, cost))
                alike[tag] += 1
                copies += cost
            elif name == opened[-1][0] and match.start() >= end:
                _, tag, cost = opened.pop()
                alike[tag] -= 1
                copies -= cost
            end = max(end, match.end(1))
        return None


def _copy_steps(tag: bytes) -> int:
    """Returns the bytes that a copy of a start tag takes, if it is of a kind that is copied."""
    attributes = len(tag) - len(tag.translate(None, b"\t\n\f\r /\"'"))
    return 300 + len(tag) + 150 * attributes if re.match(_FORMATTING, tag) else 0

"""Shades each word of a document by its evidence."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nbcli.explaining.breakdown import Highlights, WeightedText
from nbcli.explaining.document_kinds import TextKind

_LEVELS = (0.08, 0.25, 0.55)  # shares of the strongest word's evidence
_OUTLIERS = 25  # one word in so many may be off the scale, as a long address often is


class ShadedSpan(NamedTuple):
    text: str
    shade: int  # from -3 (cool) to 3 (warm)
    start: int  # in the text as it was written


class ShadedField(NamedTuple):
    number: int  # as a reason's place has it
    title: str  # empty for the body
    spans: list[ShadedSpan]


def shaded(highlights: Highlights, kind: TextKind, label_is_warm: bool = True) -> list[ShadedField]:
    """Returns the fields that a person reads, shaded.

    The body has its own scale, as its evidence is spread over many more words.
    """
    fields = [
        (number, name, spans)
        for number, (name, spans) in enumerate(highlights)
        if not (name and kind.is_technical(name))
    ]
    body_scale = _scale([spans for _, name, spans in fields if not name])
    other_scale = _scale([spans for _, name, spans in fields if name])
    found = []
    for number, name, spans in fields:
        scale = other_scale if name else body_scale
        found.append(
            ShadedField(number, kind.title(name), list(_spans(spans, scale, label_is_warm)))
        )
    return found


def _scale(texts: list[WeightedText]) -> float:
    """Returns the evidence of the strongest word in some texts that is no outlier."""
    sizes = [abs(value) for spans in texts for _, value in spans if value]
    ranked = sorted([0.0, *sizes], reverse=True)
    return ranked[len(ranked) // _OUTLIERS]


def _spans(spans: WeightedText, strongest: float, label_is_warm: bool) -> Iterator[ShadedSpan]:
    """Yields the shaded spans, without the runs of blank lines that HTML leaves behind."""
    start = 0
    for number, (written, value) in enumerate(spans, 1):
        text = re.sub(r"\n\s*\n", "\n\n", written.replace("\r\n", "\n"))
        text = text.lstrip() if number == 1 else text
        level = sum(abs(value) > strongest * share for share in _LEVELS)
        shade = level if (value > 0) == label_is_warm else -level
        yield ShadedSpan(text.rstrip() if number == len(spans) else text, shade, start)
        start += len(written)

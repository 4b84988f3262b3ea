"""Shades each word of a message by its evidence."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nbcli.explaining.steps import Pieces
from nbcli.explaining.technical_headers import is_technical
from nbcli.render.explanation import Story
from nbcli.render.waterfall_rows import title_of

_LEVELS = (0.08, 0.25, 0.55)  # shares of the strongest word's evidence
_OUTLIERS = 25  # one word in so many may be off the scale, as a long address often is


class Shaded(NamedTuple):
    text: str
    shade: int  # from -3 (cool) to 3 (warm)
    start: int  # in the text as it was written


class Field(NamedTuple):
    number: int  # as a reason's place has it
    title: str  # empty for the body
    pieces: list[Shaded]


def shaded(story: Story) -> list[Field]:
    """The body has its own scale, as its evidence is spread over many more words."""
    fields = [
        (number, name, pieces)
        for number, (name, pieces) in enumerate(story.highlights or [])
        if story.kind != "mail" or name in ("", "subject") or not is_technical(name)
    ]
    sizes: dict[bool, list[float]] = {False: [0.0], True: [0.0]}
    for _, name, pieces in fields:
        sizes[not name] += (abs(value) for _, value in pieces if value)
    strongest = {is_body: sorted(own)[-1 - len(own) // _OUTLIERS] for is_body, own in sizes.items()}
    return [
        Field(number, title_of(story, name), list(_tidied(story, pieces, strongest[not name])))
        for number, name, pieces in fields
    ]


def _tidied(story: Story, pieces: Pieces, strongest: float) -> Iterator[Shaded]:
    """Without the runs of blank lines that HTML leaves behind."""
    start = 0
    for number, (written, value) in enumerate(pieces, 1):
        text = re.sub(r"\n\s*\n", "\n\n", written.replace("\r\n", "\n"))
        text = text.lstrip() if number == 1 else text
        level = sum(abs(value) > strongest * share for share in _LEVELS)
        shade = level if (value > 0) == story.label_is_warm else -level
        yield Shaded(text.rstrip() if number == len(pieces) else text, shade, start)
        start += len(written)

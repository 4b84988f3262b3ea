"""The message as it was written, in pieces that carry their evidence."""

import unicodedata
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np

from nbcli.explaining.breakdown import Breakdown
from nbcli.features.normalise import normalise
from nbcli.features.tokens import Tokens

Pieces = list[tuple[str, float]]


def highlights(breakdown: Breakdown) -> list[tuple[str, Pieces]]:
    """(field, pieces) for each header, the subject and the body (""), or for each column."""
    document, texts = breakdown.document, breakdown.texts
    if breakdown.model.variant.reads_columns:
        return _columns(breakdown)
    fields = [
        (name, _pieces(breakdown, texts.headers, origin, value))
        for origin, (name, value) in enumerate(document.headers)
    ]
    if document.subject:
        fields.append(("subject", _pieces(breakdown, texts.subject, 0, document.subject)))
    return [*fields, ("", _pieces(breakdown, texts.body, 0, document.text))]


def _columns(breakdown: Breakdown) -> list[tuple[str, Pieces]]:
    values = {term.name: value for term, value in breakdown.terms.items() if term.cell is not None}
    row, fields = breakdown.document.row, []
    for name, kind in breakdown.model.settings.features.used_columns().items():
        cell = row.cell(name.lower()) if row else ""
        tokens = breakdown.texts.column(name.lower()) if kind == "text" else None
        fields.append(
            (
                name,
                _pieces(breakdown, tokens, 0, cell) if tokens else [(cell, values.get(name, 0.0))],
            )
        )
    return fields


def _pieces(breakdown: Breakdown, tokens: Tokens | None, origin: int, written: str) -> Pieces:
    if not tokens:
        return [(written, 0.0)]
    own = np.flatnonzero(tokens.origins == origin)
    written, places = _aligned(written)
    starts = places[tokens.starts[own] - tokens.text_starts[origin]].tolist()
    ends = places[tokens.ends[own] - tokens.text_starts[origin]].tolist()
    pieces, position = [], 0
    for start, end, value in zip(
        starts, ends, breakdown.token_values[tokens][own].tolist(), strict=True
    ):
        pieces += [(written[position:start], 0.0), (written[start:end], value)]
        position = end
    return [piece for piece in [*pieces, (written[position:], 0.0)] if piece[0]]


def _aligned(written: str) -> tuple[str, np.ndarray]:
    """The text to show, and where in it each position of the normalised text lies."""
    plain = normalise(written)
    positions = np.arange(len(plain) + 1)
    if written.isascii():
        return written, positions
    cuts = [0]
    for index in range(1, len(written)):
        if not _joins(written, cuts[-1], index):
            cuts.append(index)
    cuts.append(len(written))
    ends = list(accumulate((_size(written[a:b]) for a, b in pairwise(cuts)), initial=0))
    if ends[-1] != len(plain):  # as when an accent composes only once a disguise is off
        return plain, positions
    return written, np.array(cuts)[np.searchsorted(ends, positions)]


def _joins(written: str, start: int, index: int) -> bool:
    """Whether the character at `index` is normalised as one with those from `start` on."""
    character = written[index]
    if character.isascii():
        return False
    if not _size(character) or _is_mark(character):
        return True
    before = written[start:index]
    return _size(before + character) != _size(before) + _size(character)


@lru_cache(1 << 16)
def _is_mark(character: str) -> bool:
    return unicodedata.category(normalise(character)[0]).startswith("M")


@lru_cache(1 << 16)
def _size(written: str) -> int:
    return len(normalise(written))

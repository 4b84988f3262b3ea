"""The message as it was written, in pieces that carry their evidence."""

from nbcli.explaining.breakdown import Breakdown, Part

Pieces = list[tuple[str, float]]


def highlights(breakdown: Breakdown) -> list[tuple[str, Pieces]]:
    """(field, pieces) for each header, the subject and the body (""), or for each column."""
    if breakdown.model.variant.reads_columns:
        cells = {term.name: float(value) for term, value in breakdown.quoted.items()}
        return [(p.field, _pieces(p, cells.get(p.field, 0.0))) for p in breakdown.parts]
    *fields, body = breakdown.parts
    return [*((part.field, _pieces(part)) for part in fields), ("", _pieces(body))]


def _pieces(part: Part, whole: float = 0.0) -> Pieces:
    if not part.words:
        return [(part.text, whole)]
    text, own, starts, ends = part.words.written(part.origin)
    pieces, position = [], 0
    values = part.words.values[own].tolist()
    for start, end, value in zip(starts.tolist(), ends.tolist(), values, strict=True):
        pieces += [(text[position:start], 0.0), (text[start:end], value)]
        position = end
    return [piece for piece in [*pieces, (text[position:], 0.0)] if any(piece)]

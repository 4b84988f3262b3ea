"""The columns that `predict --reasons` adds."""

from collections.abc import Iterable, Sequence
from typing import Any

from nbcli.explaining.strongest import strongest_words, verdict_pairs
from nbcli.model.model import Model
from nbcli.model.verdicts import Verdicts
from nbcli.render.excerpts import shortened
from nbcli.sources.document import Document

_UNTITLED = ("body", "subject", "format")
_LONGEST = 60


def reason_columns(
    model: Model, documents: Sequence[Document], verdicts: Verdicts, most: int, as_json: bool
) -> dict[str, list[Any]]:
    pairs = verdict_pairs(verdicts)
    found = strongest_words(model, documents, pairs, most)
    reasons: list[Any]
    if as_json:
        reasons = [[named._asdict() for named in own] for own in found]
    else:
        is_row = model.variant.reads_columns
        reasons = [in_one_cell(word_name(f, text, is_row) for f, text, _ in own) for own in found]
    others = [None if other == own else model.labels[other] for own, other in pairs.tolist()]
    return {"reasons": reasons, "runner_up": others}


def word_name(field: str, text: str, is_row: bool) -> str:
    """With its field, where the word alone would not be understood."""
    text = shortened(text, _LONGEST)
    return text if field in _UNTITLED and not is_row else f"{field}: {text}"


def in_one_cell(names: Iterable[str]) -> str:
    """A word that is in both the subject and the body is named once."""
    return ", ".join(dict.fromkeys(names))

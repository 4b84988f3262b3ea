"""The columns that `predict --reasons` adds."""

from collections.abc import Iterable, Sequence
from typing import Any

from nbcli.explaining.strongest import strongest_words, verdict_pairs
from nbcli.model.model import BayesModel
from nbcli.model.verdicts import Verdicts
from nbcli.render.excerpts import shortened
from nbcli.sources.document import Document

_LONGEST = 60


def reason_columns(
    model: BayesModel, documents: Sequence[Document], verdicts: Verdicts, most: int, as_json: bool
) -> dict[str, list[Any]]:
    pairs = verdict_pairs(verdicts)
    found = strongest_words(model, documents, pairs, most)
    reasons: list[Any]
    if as_json:
        reasons = [[named._asdict() for named in own] for own in found]
    else:
        is_row = model.variant.reads_columns
        reasons = [in_one_cell(named.name(is_row) for named in own) for own in found]
    others = [None if other == own else model.labels[other] for own, other in pairs.tolist()]
    return {"reasons": reasons, "runner_up": others}


def in_one_cell(names: Iterable[str]) -> str:
    return ", ".join(shortened(name, _LONGEST) for name in names)

"""A few reasons for each verdict of a batch, as JSON has them or as one cell of a sheet."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import numpy as np

from nbcli.explaining.attribution import attributions, verdict_pairs, verdicts_and_rivals
from nbcli.explaining.phrases import phrases_of
from nbcli.explaining.ranking import RankedTable
from nbcli.model.model import BayesModel
from nbcli.model.tags import TagModel, TagVerdicts
from nbcli.model.verdicts import Verdicts
from nbcli.sources.document import Document

_MOST_RIVALS = 4  # each costs time, and a word that tells is rare in nearly all the others
_LONGEST_REASON, _KEPT_END = 60, 24  # characters; a link ends in the site that it leads to

Found = TypeVar("Found")


class ShortReason(NamedTuple):
    """One of the first rows of `explain --by word`."""

    field: str
    text: str
    value: float
    name: str  # the text, with its field if it would not be understood alone

    def record(self) -> dict[str, Any]:
        return {"field": self.field, "text": self.text, "value": self.value}


def reason_cells(
    model: BayesModel, documents: Sequence[Document], verdicts: Any, most: int = 3
) -> list[str]:
    """Returns the phrases that speak for each document's verdict, as one cell of a sheet."""
    if isinstance(model, TagModel):
        by_tag = _by_tag(phrase_cells, model, documents, verdicts, most)
        return ["; ".join(f"{tag}: {cell}" for tag, cell in own.items()) for own in by_tag]
    return phrase_cells(model, documents, verdicts_and_rivals(verdicts, _MOST_RIVALS), most)


def reason_records(
    model: BayesModel, documents: Sequence[Document], verdicts: Any, most: int
) -> list[Any]:
    """Returns each document's strongest words as JSON has them: a list, or one for each tag."""
    if isinstance(model, TagModel):
        return _by_tag(_records, model, documents, verdicts, most)
    return _records(model, documents, verdict_pairs(verdicts), most)


def runners_up(verdicts: Verdicts | TagVerdicts) -> list[str | None]:
    """Returns the likeliest class or tag that each document was not given."""
    if isinstance(verdicts, TagVerdicts):
        return verdicts.runners_up()
    pairs = verdict_pairs(verdicts).tolist()
    return [None if other == own else verdicts.labels[other] for own, other in pairs]


def strongest_words(
    model: BayesModel, documents: Sequence[Document], pairs: np.ndarray, most: int
) -> list[list[ShortReason]]:
    """Returns what speaks most for the first class of each document's pair against the second."""
    found: list[list[ShortReason]] = [[] for _ in documents]
    for numbers, attribution in attributions(model, documents, pairs):
        table = RankedTable(attribution)
        for row, (number, kind) in enumerate(zip(numbers, attribution.kinds, strict=True)):
            for _, (field, text, value, *_) in islice(table.strongest(row, only_for=True), most):
                found[number].append(ShortReason(field, text, value, kind.reason_name(field, text)))
    return found


def telling_phrases(
    model: BayesModel, documents: Sequence[Document], classes: np.ndarray, most: int
) -> list[list[str]]:
    """Returns the phrases that speak for the first of each document's classes against the rest."""
    found: list[list[str]] = [[] for _ in documents]
    for numbers, attribution in attributions(model, documents, classes):
        each = phrases_of(RankedTable(attribution), most)
        for number, kind, phrases in zip(numbers, attribution.kinds, each, strict=True):
            found[number] = [_shortened(kind.reason_name(field, text)) for field, text in phrases]
    return found


def phrase_cells(
    model: BayesModel, documents: Sequence[Document], classes: np.ndarray, most: int
) -> list[str]:
    """Returns each document's `telling_phrases` as one cell."""
    return list(map(", ".join, telling_phrases(model, documents, classes, most)))


def _records(
    model: BayesModel, documents: Sequence[Document], pairs: np.ndarray, most: int
) -> list[list[dict[str, Any]]]:
    return [
        [word.record() for word in words]
        for words in strongest_words(model, documents, pairs, most)
    ]


def _by_tag(
    view: Callable[[BayesModel, Sequence[Document], np.ndarray, int], list[Found]],
    model: TagModel,
    documents: Sequence[Document],
    verdicts: TagVerdicts,
    most: int,
) -> list[dict[str, Found]]:
    """Returns a view of each tag of each document against its absence, the likeliest tag first."""
    found: dict[tuple[int, int], Found] = {}
    for tag in np.flatnonzero(verdicts.given.any(axis=0)).tolist():
        rows = np.flatnonzero(verdicts.given[:, tag]).tolist()
        tagged, tag_and_absence = [documents[row] for row in rows], np.tile([0, 1], (len(rows), 1))
        for row, own in zip(
            rows, view(model.for_tag(tag), tagged, tag_and_absence, most), strict=True
        ):
            found[row, tag] = own
    return [
        {model.labels[tag]: found[row, tag] for tag in tags}
        for row, tags in enumerate(verdicts.tags())
    ]


def _shortened(reason: str) -> str:
    if len(reason) <= _LONGEST_REASON:
        return reason
    return f"{reason[: _LONGEST_REASON - _KEPT_END - 1]}…{reason[-_KEPT_END:]}"

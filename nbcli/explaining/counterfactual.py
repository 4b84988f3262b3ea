"""The few words whose removal would turn a verdict, checked by scoring the text without them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from nbcli.explaining.steps import Breakdown, Part
from nbcli.features.keys import keys_of
from nbcli.model.verdicts import Verdicts
from nbcli.sources.document import Document

MOST_WORDS = 5
_CANDIDATES = 12
_LONG_TEXT = 50_000  # past this, only the strongest word is tried at each step


class Turning(NamedTuple):
    words: list[str]  # or a row's columns
    verdict: str
    probability: float
    written: list[str]  # the words, as the document has them


def turning_words(breakdown: Breakdown) -> Turning | None:
    """A greedy search among the strongest words, so None does not prove that there are none."""
    now = int(breakdown.verdicts.chosen[0])
    candidates = _candidates(breakdown, 1 if now == breakdown.label else -1)
    width = _CANDIDATES if len(breakdown.document.text) <= _LONG_TEXT else 1
    removed: list[str] = []
    while candidates and len(removed) < MOST_WORDS:
        verdicts = _verdicts_without(breakdown, [[*removed, word] for word in candidates[:width]])
        margins = verdicts.scores[:, now] - np.delete(verdicts.scores, now, axis=1).max(axis=1)
        turned = _turned(verdicts, now)
        best = int(np.lexsort((margins, ~turned))[0])
        removed.append(candidates.pop(best))
        if turned[best]:
            return _fewest(breakdown, removed, now)
    return None


def _fewest(breakdown: Breakdown, removed: list[str], now: int) -> Turning:
    for word in removed[:-1]:
        fewer = [other for other in removed if other != word]
        if _turned(_verdicts_without(breakdown, [fewer]), now)[0]:
            removed = fewer
    verdicts = _verdicts_without(breakdown, [removed])
    written = {name: name for name in removed}
    for part in reversed(_message(breakdown)):
        if words := part.words:
            written |= {
                name: words.quote(word) for word, name in enumerate(words.names) if name in written
            }
    probability = float(verdicts.own_probabilities()[0])
    return Turning(removed, verdicts.names()[0], probability, list(written.values()))


def _message(breakdown: Breakdown) -> list[Part]:
    """Its subject, if it has one, and its body."""
    is_row = breakdown.model.variant.reads_columns
    return [] if is_row else breakdown.parts[len(breakdown.document.headers) :]


def _turned(verdicts: Verdicts, now: int) -> np.ndarray:
    return (verdicts.chosen != now) & ~verdicts.unsure


def _candidates(breakdown: Breakdown, sign: int) -> list[str]:
    evidence: dict[str, float] = defaultdict(float)
    if breakdown.model.variant.reads_columns:
        evidence.update(
            {term.name: v for term, v in breakdown.terms.items() if term.cell is not None}
        )
        for name, kind in breakdown.model.settings.features.columns.items():
            if kind == "text":
                evidence[name] = breakdown.token_values[breakdown.texts.column(name.lower())].sum()
    for part in _message(breakdown):
        if part.words:
            for name, value in zip(part.words.names, part.words.values.tolist(), strict=True):
                evidence[name] += value
    strongest = sorted(evidence, key=lambda word: (-sign * evidence[word], word))[:_CANDIDATES]
    return [word for word in strongest if sign * evidence[word] > 0]


def _verdicts_without(breakdown: Breakdown, removals: Sequence[Collection[str]]) -> Verdicts:
    return breakdown.model.judge([_without(breakdown, words) for words in removals])[1]


def _without(breakdown: Breakdown, words: Collection[str]) -> Document:
    document = breakdown.document
    if breakdown.model.variant.reads_columns and (row := document.row):
        gone = set(map(str.lower, words))
        cells = [
            "" if name.lower() in gone else cell
            for name, cell in zip(row.columns, row.cells, strict=True)
        ]
        return document._replace(row=row._replace(cells=cells))
    left = {part.field: _cut(part, words) for part in _message(breakdown)}
    return document._replace(text=left["body"], subject=left.get("subject", ""))


def _cut(part: Part, names: Collection[str]) -> str:
    if not part.words:
        return part.text
    text, _, starts, ends = part.words.written(0)
    gone = np.isin(part.words.keys, keys_of(list(names)))
    kept = zip([0, *ends[gone].tolist()], [*starts[gone].tolist(), len(text)], strict=True)
    return "".join(text[start:end] for start, end in kept)

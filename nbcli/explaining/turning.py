"""The few words whose removal would turn a verdict, checked by scoring the text without them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from nbcli.explaining.breakdown import Breakdown
from nbcli.features.keys import keys_of
from nbcli.features.tokens import Tokens
from nbcli.model.verdicts import Verdicts
from nbcli.sources.document import Document

MOST_WORDS = 5
_CANDIDATES = 12
_LONG_TEXT = 50_000  # past this, only the strongest word is tried at each step


class Turning(NamedTuple):
    words: list[str]  # or a row's columns
    verdict: str
    probability: float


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
    return Turning(removed, verdicts.names()[0], float(verdicts.own_probabilities()[0]))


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
    else:
        for tokens in filter(None, (breakdown.texts.subject, breakdown.texts.body)):
            for word, value in zip(
                tokens.names(), breakdown.token_values[tokens].tolist(), strict=True
            ):
                evidence[word.removeprefix("subject:")] += value
    strongest = sorted(evidence, key=lambda word: (-sign * evidence[word], word))[:_CANDIDATES]
    return [word for word in strongest if sign * evidence[word] > 0]


def _verdicts_without(breakdown: Breakdown, removals: Sequence[Collection[str]]) -> Verdicts:
    return breakdown.model.judge([_without(breakdown, words) for words in removals])[1]


def _without(breakdown: Breakdown, words: Collection[str]) -> Document:
    document, texts = breakdown.document, breakdown.texts
    if breakdown.model.variant.reads_columns and (row := document.row):
        gone = set(map(str.lower, words))
        cells = [
            "" if name.lower() in gone else cell
            for name, cell in zip(row.columns, row.cells, strict=True)
        ]
        return document._replace(row=row._replace(cells=cells))
    subject = _cut(texts.subject, ["subject:" + word for word in words]) if texts.subject else ""
    return document._replace(text=_cut(texts.body, list(words)), subject=subject)


def _cut(tokens: Tokens, names: list[str]) -> str:
    gone = np.flatnonzero(np.isin(tokens.keys, keys_of(names)))
    starts, ends = (
        [0, *tokens.ends[gone].tolist()],
        [*tokens.starts[gone].tolist(), len(tokens.text)],
    )
    return "".join(tokens.text[start:end] for start, end in zip(starts, ends, strict=True))

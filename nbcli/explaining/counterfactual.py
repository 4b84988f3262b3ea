"""Finds a few words whose removal would turn a verdict, by scoring the text without them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from nbcli.explaining.breakdown import Breakdown
from nbcli.model.verdicts import Verdicts

MOST_WORDS = 5
_CANDIDATES = 12
_ROWS_READ = 1_000  # of the ranked table
_LONG_TEXT = 50_000  # past this, only the strongest word is tried at each step


class Counterfactual(NamedTuple):
    """The verdict that a document would get without some of its words."""

    words: list[str]  # or a row's columns
    verdict: str
    probability: float
    written: list[str]  # the words, as the document has them


def find_counterfactual(breakdown: Breakdown) -> Counterfactual | None:
    """Searches greedily among the strongest words, so None does not prove that there is none."""
    now = int(breakdown.verdicts.chosen[0])
    # Under a threshold, the verdict may be the side that the table counts as minus.
    written = _candidates(breakdown, sign=1 if now == breakdown.label else -1)
    candidates = list(written)
    width = _CANDIDATES if len(breakdown.document.text) <= _LONG_TEXT else 1
    removed: list[str] = []
    while candidates and len(removed) < MOST_WORDS:
        verdicts = _verdicts_without(breakdown, [[*removed, word] for word in candidates[:width]])
        turned = _turned(verdicts, now)
        others = np.delete(verdicts.scores, now, axis=1)
        leads = verdicts.scores[:, now] - others.max(axis=1)
        # One that turns the verdict wins, and failing that the one that weakens it most.
        best = min(range(len(leads)), key=lambda trial: (not turned[trial], leads[trial]))
        removed.append(candidates.pop(best))
        if turned[best]:
            removed = _fewest(breakdown, removed, now)
            verdicts = _verdicts_without(breakdown, [removed])
            probability = float(verdicts.own_probabilities()[0])
            spellings = [written[word] for word in removed]
            return Counterfactual(removed, verdicts.names()[0], probability, spellings)
    return None


def _candidates(breakdown: Breakdown, sign: int) -> dict[str, str]:
    """Returns the words that speak most for the verdict, each with its spelling."""
    evidence: dict[str, float] = defaultdict(float)
    written: dict[str, str] = {}
    for _, entry in islice(breakdown.table.strongest(0), _ROWS_READ):
        if removable := breakdown.kind.removable(entry.field, entry.name, entry.text):
            name, spelling = removable
            evidence[name] += sign * entry.value  # a word leaves the subject and the body at once
            written.setdefault(name, spelling)
    strongest = sorted(evidence, key=lambda word: -evidence[word])[:_CANDIDATES]
    return {word: written[word] for word in strongest if evidence[word] > 0}


def _fewest(breakdown: Breakdown, removed: list[str], now: int) -> list[str]:
    """Puts back each word that the verdict turns without."""
    for word in removed[:-1]:
        fewer = [other for other in removed if other != word]
        if _turned(_verdicts_without(breakdown, [fewer]), now)[0]:
            removed = fewer
    return removed


def _turned(verdicts: Verdicts, now: int) -> np.ndarray:
    return (verdicts.chosen != now) & ~verdicts.unsure


def _verdicts_without(breakdown: Breakdown, removals: Sequence[Collection[str]]) -> Verdicts:
    kind, document, parts = breakdown.kind, breakdown.document, breakdown.parts
    return breakdown.model.judge([kind.without(document, parts, words) for words in removals])[1]

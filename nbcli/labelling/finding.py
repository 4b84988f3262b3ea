"""Says when a search for the rows of one class may stop, if the likeliest were asked first.

The latest answers are taken as a random draw from themselves and the unread texts. They were the
likeliest of those, so a true random draw would have found no more, and the bound errs on the safe
side. This is the hypergeometric test of Callaghan and Müller-Hansen (2020).
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from nbcli.labelling.pool import DocumentPool
from nbcli.sheets.columns import SKIPPED
from nbcli.sheets.waiting import LabelRow
from nbcli.sources.document import label_key
from nbcli.sources.labels import tags_of

RECALL, CONFIDENCE = 0.95, 0.95
LIKELIEST = "likeliest"
_FEWEST_TO_ESTIMATE, _LATEST_SHARE = 20, 0.3  # of the answers
_FALL_OFF = 1.5  # the power of the turn; it left no bias on nine searches of six corpora


class Search(NamedTuple):
    """How far the search for a class has come, in different texts. These are keys of the JSON."""

    find: str
    found: int
    left: int | None  # a rough estimate, after a few of the likeliest
    most_left: int  # with 95% confidence
    can_stop: bool


def likeliest_for(wanted: str) -> str:
    """Returns how a row is said to be picked. It has the class, as another search may follow."""
    return f"{LIKELIEST} {label_key(wanted)}"


def search_of(wanted: str, pool: DocumentPool, rows: Mapping[int, LabelRow]) -> Search:
    """Judges a search of a whole source, from a sheet's `rows` in the order of their asking."""

    def is_hit(row: LabelRow) -> bool:
        return label_key(wanted) in map(label_key, tags_of(row.label))

    asked = {number: row for number, row in rows.items() if number < pool.size}
    answers = {number: row for number, row in asked.items() if row.label}
    found = sum(map(is_hit, answers.values()))
    hits = [is_hit(row) for row in answers.values() if row.picked == likeliest_for(wanted)]
    # A skipped text may be as likely as any that was answered, so each may be one that is wanted.
    skipped = sum(row.picked == SKIPPED and not row.label for row in asked.values())
    most = most_left(hits, pool.size - len(answers) - skipped) + skipped
    left = None
    if len(hits) >= _FEWEST_TO_ESTIMATE:
        left = min(round(_expected_left(hits, pool.size - len(answers))), most)
    return Search(wanted, found, left, most, found >= RECALL * (found + most))


def _expected_left(hits: Sequence[bool], unread: int) -> float:
    """Extends the latest rate of hits to the unread texts, as it falls off with each turn.

    A model's probabilities would serve worse: it has seen only the likeliest texts, and expects
    about three times too many.
    """
    rates = np.arange(1.0, len(hits) + unread + 1) ** -_FALL_OFF
    latest = slice(int((1 - _LATEST_SHARE) * len(hits)), len(hits))
    latest_hits = sum(hits[latest]) + 0.25  # a run of misses does not show that none is left
    return float(latest_hits * rates[len(hits) :].sum() / rates[latest].sum())


def most_left(hits: Sequence[bool], unread: int) -> int:
    """Returns the most wanted texts that may be among the unread, after these answers in turn."""
    if not hits:
        return unread
    from scipy.stats import hypergeom

    latest_first = np.array(hits[::-1])
    draws = np.append(np.flatnonzero(latest_first), len(hits))  # each goes back to just after a hit
    seen = np.arange(len(draws))

    def is_ruled_out(left: int) -> bool:
        chances = hypergeom.cdf(seen, unread + draws, left + seen, draws)
        # Each longer draw is one more chance of a fluke, so it has to be more convincing.
        return bool((chances * (seen + 1) < 1 - CONFIDENCE).any())

    return bisect_left(range(unread + 1), True, key=is_ruled_out) - 1

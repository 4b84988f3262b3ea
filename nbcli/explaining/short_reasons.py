"""A few reasons for each verdict of a batch, short enough for a cell or a line of a log."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from nbcli.explaining.attribution import Attribution
from nbcli.explaining.document_kinds import MESSAGE_FIELDS
from nbcli.explaining.reasons import QuoteCandidates, WordCandidates, candidates_of
from nbcli.explaining.sentence_splitting import passages_in, shortened_passage
from nbcli.explaining.word_spans import WordSpans
from nbcli.features.keys import keys_of
from nbcli.features.sparse_matrix import changes
from nbcli.features.word_lists import stop_words
from nbcli.model.model import BayesModel
from nbcli.model.tags import TagModel, TagVerdicts
from nbcli.model.verdicts import Verdicts
from nbcli.sources.document import Document

# Beside the built-in stop words. Negations are no filler: they carry the meaning of a review.
_MORE_FILLER = """about also am any being can could get got having here how i'd i'll i'm i've if
    into it's just may might shall should so some such than that's what what's when where who whom
    why you'll you're you've yours hello hi please 你好 您好 请
    怎么 怎么样 怎样 如何 什么 为什么 哪 哪里 请问 可以 一下 一些 这样 那样 这么 那么 这里 那里
    还 还是 就是 但 但是 而且 或者 给 让 到 会 要 能 有 个 一 啦 哦 嘛 哈 么 将 等 该 此 本 我的"""
_WORTH_NAMING = 0.1  # the least share of the strongest reason's evidence
_QUOTES_IN_A_LINE = 2


class ShortReason(NamedTuple):
    """One of the first rows of `explain --by word`."""

    field: str
    text: str
    value: float
    name: str  # the text, with its field if it would not be understood alone

    def record(self) -> dict[str, Any]:
        return {"field": self.field, "text": self.text, "value": self.value}


def verdict_pairs(verdicts: Verdicts) -> np.ndarray:
    """Returns (documents, 2): the verdict, or the likeliest class if unsure, and the runner-up."""
    shown = np.where(verdicts.unsure, verdicts.best, verdicts.chosen)
    others = verdicts.scores.copy()
    others[np.arange(len(shown)), shown] = -np.inf
    return np.column_stack([shown, others.argmax(axis=1)])


def strongest_words(
    model: BayesModel,
    documents: Sequence[Document],
    pairs: np.ndarray,
    most: int,
    skip_filler: bool = False,
) -> list[list[ShortReason]]:
    """Returns what speaks most for the first class of each document's pair against the second.

    With `skip_filler`, words such as "the" are left out of a document that has better reasons.
    """
    found: list[list[ShortReason]] = [[] for _ in documents]
    for numbers, attribution in _attributions(model, documents, pairs):
        for row, reason in _strongest(attribution, most, skip_filler):
            found[numbers[row]].append(reason)
    return found


def strongest_words_by_tag(
    model: TagModel,
    documents: Sequence[Document],
    verdicts: TagVerdicts,
    most: int,
    skip_filler: bool = False,
) -> list[dict[str, list[ShortReason]]]:
    """Returns what speaks most for each tag of each document, with the likeliest tag first."""
    found: list[dict[str, list[ShortReason]]]
    found = [{model.labels[tag]: [] for tag in tags} for tags in verdicts.tags()]
    for tag in np.flatnonzero(verdicts.given.any(axis=0)).tolist():
        rows = np.flatnonzero(verdicts.given[:, tag]).tolist()
        own, pairs = [documents[row] for row in rows], np.tile([0, 1], (len(rows), 1))
        words = strongest_words(model.for_tag(tag), own, pairs, most, skip_filler)
        for row, reasons in zip(rows, words, strict=True):
            found[row][model.labels[tag]] = reasons
    return found


def telling_phrases(
    model: BayesModel, documents: Sequence[Document], pairs: np.ndarray, most: int
) -> list[list[ShortReason]]:
    """Returns the reasons that a person is shown for the first class of each pair."""
    return strongest_words(model, documents, pairs, most, skip_filler=True)


def reason_cells(
    model: BayesModel, documents: Sequence[Document], verdicts: Any, most: int = 3
) -> list[str]:
    """Returns the reasons for each document's verdict, as one cell of a sheet."""
    if isinstance(model, TagModel):
        by_tag = strongest_words_by_tag(model, documents, verdicts, most, True)
        return ["; ".join(f"{t}: {_cell(own)}" for t, own in each.items()) for each in by_tag]
    return list(map(_cell, telling_phrases(model, documents, verdict_pairs(verdicts), most)))


def _cell(reasons: list[ShortReason]) -> str:
    return ", ".join(reason.name for reason in reasons)


def reason_records(
    model: BayesModel, documents: Sequence[Document], verdicts: Any, most: int
) -> list[Any]:
    """Returns each document's strongest words as JSON has them: a list, or one for each tag."""
    if isinstance(model, TagModel):
        by_tag = strongest_words_by_tag(model, documents, verdicts, most)
        return [{t: [r.record() for r in own] for t, own in each.items()} for each in by_tag]
    found = strongest_words(model, documents, verdict_pairs(verdicts), most)
    return [[reason.record() for reason in own] for own in found]


def runners_up(verdicts: Any) -> list[str | None]:
    """Returns the likeliest class or tag that each document was not given."""
    if isinstance(verdicts, TagVerdicts):
        return verdicts.runners_up()
    pairs = verdict_pairs(verdicts).tolist()
    return [None if other == own else verdicts.labels[other] for own, other in pairs]


def _attributions(
    model: BayesModel, documents: Sequence[Document], pairs: np.ndarray
) -> Iterator[tuple[list[int], Attribution]]:
    """Yields the readable documents in groups that are scored together, with their indices."""
    readable = np.flatnonzero([not document.error for document in documents])
    is_mail = np.array([documents[number].is_mail for number in readable.tolist()], bool)
    for scorer, rows in model.scoring_batches(is_mail):
        numbers = readable[rows].tolist()
        attribution = Attribution(scorer, [documents[number] for number in numbers])
        attribution.pairs = pairs[numbers]
        yield numbers, attribution


def _strongest(
    attribution: Attribution, most: int, skip_filler: bool
) -> Iterator[tuple[int, ShortReason]]:
    groups = list(candidates_of(attribution))
    rows = np.concatenate([group.rows for group in groups])
    values = np.concatenate([group.values * group.is_shown for group in groups])
    which = np.repeat(np.arange(len(groups)), [len(group.rows) for group in groups])
    within = np.concatenate([np.arange(len(group.rows)) for group in groups])
    order = np.flatnonzero(values > 0)
    order = order[np.lexsort((-values[order], rows[order]))]
    if skip_filler:
        is_filler = np.concatenate(
            [
                _are_filler(group.words)[group.firsts]
                if isinstance(group, WordCandidates)
                else np.zeros(len(group.rows), bool)
                for group in groups
            ]
        )
        order = order[_worth_naming(rows[order], values[order], is_filler[order], most)]
    order = order[_ranks(rows[order]) < most]
    chosen = (each[order].tolist() for each in (rows, which, within, values))
    for row, group, number, value in zip(*chosen, strict=True):
        field, text = groups[group].name(number)
        if text:  # none is left for the second word that one character is normalised to
            name = attribution.kinds[row].reason_name(field, text)
            yield row, ShortReason(field, text, value, name)


def _ranks(rows: np.ndarray) -> np.ndarray:
    """Returns each entry's place, from 0, among the neighbours that have the same row."""
    index = np.arange(len(rows))
    return index - np.maximum.accumulate(index * changes(rows))


def _worth_naming(
    rows: np.ndarray, values: np.ndarray, is_filler: np.ndarray, most: int
) -> np.ndarray:
    """Returns which reasons to keep, of those sorted by row and then from the strongest down.

    A feeble word takes no filler's place, as it would be passed off as a reason. So filler stays
    where it is the true reason, but feeble filler never does.
    """
    ranks = _ranks(rows)
    is_strong = values >= _WORTH_NAMING * values[np.arange(len(rows)) - ranks]
    has_better = np.bincount(rows, is_strong & ~is_filler)[rows] > 0
    return np.where(is_filler, is_strong & ~has_better, is_strong | (ranks < most))


def _are_filler(words: WordSpans) -> np.ndarray:
    """Returns (words,): whether each holds nothing but filler and punctuation."""
    tokens = words.tokens
    is_filler = np.isin(tokens.spans.keys(tokens.starts, tokens.ends), _filler_keys())
    has_content = np.bincount(words.hosts, words.is_word & ~is_filler, len(words.first)) > 0
    return ~has_content & ~words.is_marked


@cache
def _filler_keys() -> np.ndarray:
    return keys_of([*stop_words("english,chinese"), *_MORE_FILLER.split()])


class _Quote(NamedTuple):
    value: float
    field: str
    text: str


def one_line_reasons(
    model: BayesModel,
    documents: Sequence[Document],
    verdicts: Verdicts,
    owner: Collection[str] = (),
) -> list[str]:
    """Returns a line for each document that names its class and quotes its strongest passages."""
    pairs = verdict_pairs(verdicts)
    lines = [""] * len(documents)
    for numbers, attribution in _attributions(model, documents, pairs):
        for number, reasons in zip(numbers, _quoted_reasons(attribution), strict=True):
            said = "; ".join(reasons) or "no known word"
            lines[number] = f"most like {model.labels[pairs[number, 0]]}, by: {said}"
    return lines


def _quoted_reasons(attribution: Attribution) -> Iterator[list[str]]:
    """Yields each document's quotes, then its technical headers if they outweigh all the rest."""
    quotes: list[list[_Quote]] = [[] for _ in attribution.kinds]
    summaries: dict[int, _Quote] = {}
    readable = np.zeros(len(quotes))
    for group in candidates_of(attribution):
        entries = enumerate(zip(group.rows.tolist(), group.values.tolist(), strict=True))
        if isinstance(group, WordCandidates):
            for row, quote in _passage_quotes(attribution, group):
                quotes[row].append(quote)
        elif isinstance(group, QuoteCandidates):
            for number, (row, value) in entries:
                quotes[row].append(_Quote(value, *group.name(number)))
        else:
            summaries = {row: _Quote(value, *group.name(n)) for n, (row, value) in entries}
            continue
        readable += np.bincount(group.rows, group.values, len(quotes))
    for row, kind in enumerate(attribution.kinds):
        titled = ((kind.title(q.field).lower(), q.text) for q in _best_quotes(quotes[row]))
        reasons = [f"{title} “{text}”".lstrip() for title, text in titled]
        if row in summaries and summaries[row].value > max(2 * readable[row], 0):
            reasons.append(summaries[row].text)
        yield reasons


def _best_quotes(quotes: list[_Quote]) -> list[_Quote]:
    """Returns the strongest, led by one from the message, which says more than an address does."""
    least = _WORTH_NAMING * max((quote.value for quote in quotes), default=0)
    ranked = sorted((q for q in quotes if q.value > 0 and q.value >= least), reverse=True)
    best: dict[str, _Quote] = {}  # by text, as a subject is often repeated in the body
    for quote in [q for q in ranked if q.field in MESSAGE_FIELDS][:1] + ranked:
        best.setdefault(quote.text.casefold(), quote)
    return list(best.values())[:_QUOTES_IN_A_LINE]


def _passage_quotes(
    attribution: Attribution, group: WordCandidates
) -> Iterator[tuple[int, _Quote]]:
    """Yields the strongest passages of each text of a field, with the row of their document."""
    words, is_filler = group.words, _are_filler(group.words)
    shown = group.firsts[group.is_shown]
    for first in shown[changes(words.origins[shown])]:
        origin, row = int(words.origins[first]), int(words.rows[first])
        field = group.fields[origin]
        passages = [
            (float(words.values[passage.words].sum()), passage)
            for passage in passages_in(words, origin, attribution.kinds[row].is_one_passage(field))
            if not is_filler[passage.words].all()
        ]
        for value, passage in sorted(passages, key=lambda p: -p[0])[: 2 * _QUOTES_IN_A_LINE]:
            yield row, _Quote(value, field, shortened_passage(words, origin, passage))

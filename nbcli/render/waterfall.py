"""Builds the rows of a waterfall in a reader's words, and writes them as plain text."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from nbcli.explaining.breakdown import Breakdown
from nbcli.explaining.reasons import Reason, Word
from nbcli.explaining.training_counts import SIDE_SOURCES
from nbcli.model.model import BayesModel
from nbcli.render.excerpts import excerpt, shortened, wrapped
from nbcli.render.explanation import ExplanationReport, Side, explanation_report
from nbcli.render.plain_text import counted, listed, printable
from nbcli.sources.document import Document

_VISIBLE = 0.005  # less is shown as 0.00
_WORDS = 3
LONGEST_WORD = 28  # columns, under a passage
_VALUE = 8  # columns, in plain text
_MARKS = dict(zip(SIDE_SOURCES, "*†", strict=True))  # for footnotes
Sides = tuple[Side, Side]


class WaterfallRow(NamedTuple):
    """One bar of a waterfall, with the text beside it."""

    value: float
    title: str  # our words
    quote: str = ""  # the document's
    remark: str = ""  # what training saw of it
    words: Sequence[Word] = ()
    place: tuple[int, int, int] | None = None
    start: float = 0.0  # of its bar

    @property
    def end(self) -> float:
        return self.start + self.value


def rows_of(report: ExplanationReport, names: tuple[str, str] | None = None) -> list[WaterfallRow]:
    """Returns the rows of the baseline, of what speaks for the label, and of what speaks against.

    `names` can stand in for the names of the two classes.
    """
    sides, baseline = report.sides(names), report.reasons.baseline
    rows = [
        *_baseline(report, sides),
        *_side(report, "for", sides),
        *_side(report, "against", sides),
    ]
    if "calibration" in baseline:
        rows.append(WaterfallRow(baseline["calibration"], "Calibration of the probability"))
    starts = accumulate((row.value for row in rows), initial=0.0)
    return [row._replace(start=start) for row, start in zip(rows, starts, strict=False)]


def footnotes(rows: Sequence[WaterfallRow]) -> list[str]:
    """Returns the meaning of each mark that some row's counts have."""
    return [
        f"{mark} Most of this word's evidence is from {source}."
        for source, mark in _MARKS.items()
        if any(row.remark.rstrip(")").endswith(mark) for row in rows)
    ]


def _counts(report: ExplanationReport, counts: Mapping[str, int], sides: Sides) -> list[str]:
    """Returns the two classes' numbers of documents in words, as "3 spam" and "0 ham"."""
    pairs = zip((report.why.label, report.why.against), sides, strict=True)
    return [f"{counts[label]:,} {side.documents}" for label, side in pairs]


def _baseline(report: ExplanationReport, sides: Sides) -> Iterator[WaterfallRow]:
    why, baseline = report.why, report.reasons.baseline
    start = baseline["prior"] + baseline.get("offset", 0.0)
    sources = _counts(report, why.documents, sides) if any(why.documents.values()) else []
    sources += report.side_sources
    remark = (
        "with the prior that was set" if report.has_own_prior else f"training had {listed(sources)}"
    )
    title = f"Starting point, before any {report.kind.unit} is read"
    yield WaterfallRow(start, title, remark=remark)
    for step in why.steps:
        if step.kind == "absent":
            examples = step.name.partition(": ")[2]
            such_as = f", such as {examples}" if examples else ""
            yield WaterfallRow(step.value, f"Words that it lacks{such_as}")


def _side(report: ExplanationReport, side: str, sides: Sides) -> Iterator[WaterfallRow]:
    found = report.reasons
    rest, count = found.rest[side], found.left_out[side]
    for reason in found.reasons:
        if (reason.value > 0) != (side == "for"):
            continue
        if abs(reason.value) < _VISIBLE:
            rest, count = rest + reason.value, count + 1
        else:
            yield _row(report, reason, sides)
    if abs(rest) >= _VISIBLE:
        noun = f"weaker {report.kind.reason_noun(found.by)}"
        yield WaterfallRow(rest, f"{counted(count, noun)} {sides[side != 'for'].evidence}")


def _row(report: ExplanationReport, reason: Reason, sides: Sides) -> WaterfallRow:
    field, text, value, words, place, shown = reason
    strongest = [word for word in words if abs(word.value) >= _VISIBLE][:_WORDS]
    if report.kind.is_summary(field):
        if len(strongest) == 1:
            return WaterfallRow(value, f"{text.capitalize()}: {strongest[0].text}")
        return WaterfallRow(value, text.capitalize(), words=strongest)
    title = "" if field == report.kind.body else f"{report.kind.title(field)}:"
    quote = f"“{shown or text}”" if report.reasons.by == "passage" and not title else text
    is_one_word = len(words) == 1 and _letters(words[0].text) == _letters(text)
    if not is_one_word:
        return WaterfallRow(value, title, quote, words=strongest, place=place)
    remark = _remark(report, reason, sides)
    if report.reasons.by == "passage":
        remark = f"({remark})" if words[0].seen or _has_no_record(words[0]) else ""
    return WaterfallRow(value, title, quote, remark, place=place)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _remark(report: ExplanationReport, reason: Reason, sides: Sides) -> str:
    """Returns a word's counts in training, or where else its evidence comes from."""
    (word,) = reason.words
    sort = report.kind.describe_finding(reason.field, reason.text)[1]
    counts = f"in {', '.join(_counts(report, word.seen, sides))}" if word.seen else ""
    if sort:
        return f"{sort}, as {counts}" if counts else ""
    if word.source in _MARKS and counts:
        return f"{counts} {_MARKS[word.source]}"
    return _source(word) if word.source else counts


def _source(word: Word) -> str:
    return f"new; from {word.source}" if word.is_new else f"from {word.source}"


def _has_no_record(word: Word) -> bool:
    """Returns whether no labelled document accounts for a word."""
    return word.is_new or (word.source in SIDE_SOURCES and not word.seen)


def word_note(word: Word) -> str:
    """Returns the note beside a passage's word, which most words do without."""
    return f"({_source(word)})" if _has_no_record(word) else ""


def times(word: Word) -> str:
    """Returns the mark of a word whose value is that of several places in the text."""
    return f" ×{word.times}" if word.times > 1 else ""


def signed(value: float) -> str:
    if abs(value) < 10_000:
        return f"{value:+.2f}"
    digits, exponent = f"{value:+.1e}".split("e")
    return f"{digits}e{int(exponent)}"


def _plain_word(word: Word) -> str:
    name = shortened(printable(word.text), LONGEST_WORD)
    return f"{name}{times(word)} {signed(word.value)}"


def explanation_lines(
    model: BayesModel, document: Document, top: int = 8, width: int = 76
) -> list[str]:
    """Returns the verdict and its reasons as printable lines, none wider than `width`."""
    report = explanation_report(Breakdown(model, document), top)
    opening = [report.sentence, *report.cautions]
    if report.has_sides:
        opening.append("Plus is evidence {}, and minus {}.".format(*report.legend()))
    lines = [line for sentence in opening for line in wrapped(printable(sentence), width)]
    if not report.has_sides:
        return lines
    lines.append("")
    room, indent = width - _VALUE - 2, " " * (_VALUE + 2)
    rows = rows_of(report)
    for row in rows:
        remark = f" ({row.remark.strip('()')})" if row.remark else ""
        quote = printable(row.quote + remark).lstrip()
        keep = row.words[0].text if row.words else ""
        first, *others = excerpt(printable(row.title), quote, keep, room, 2)
        lines += [f"{signed(row.value):>{_VALUE}}  {first}", *(indent + line for line in others)]
        if words := ", ".join(map(_plain_word, row.words)):
            lines += [f"{indent}  {line}" for line in wrapped(words, room - 2)]
    lines.append(f"{signed(report.why.log_odds):>{_VALUE}}  Total, in log odds")
    return lines + [line for note in footnotes(rows) for line in wrapped(note, width)]

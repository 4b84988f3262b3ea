"""Builds the rows of a waterfall in a reader's words, and writes them as plain text."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from nbcli.explaining.breakdown import Breakdown
from nbcli.explaining.reasons import Reason, Word
from nbcli.explaining.training_counts import GUESSES
from nbcli.model.model import BayesModel
from nbcli.render.excerpts import excerpt, shortened, wrapped
from nbcli.render.explanation import ExplanationReport, Side, explanation_report
from nbcli.render.plain_text import counted, printable
from nbcli.sources.document import Document

_VISIBLE = 0.005  # less is shown as 0.00
_WORDS = 3
_VALUE = 8  # columns, in plain text
_GUESSED = "*"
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


def footnote(rows: Sequence[WaterfallRow]) -> str:
    """Returns the meaning of the mark that some rows' counts have, or "" if none has it."""
    is_marked = any(row.remark.rstrip(")").endswith(_GUESSED) for row in rows)
    return f"{_GUESSED} Most of this word's evidence is from {GUESSES}." if is_marked else ""


def _counts(report: ExplanationReport, counts: Mapping[str, int], sides: Sides) -> list[str]:
    """Returns the two classes' numbers of documents in words, as "3 spam" and "0 ham"."""
    pairs = zip((report.why.label, report.why.against), sides, strict=True)
    return [f"{counts[label]:,} {side.documents}" for label, side in pairs]


def _baseline(report: ExplanationReport, sides: Sides) -> Iterator[WaterfallRow]:
    why, baseline = report.why, report.reasons.baseline
    sizes = " to ".join(_counts(report, why.documents, sides))
    if report.has_guesses:
        has_labels = any(why.documents.values())
        sizes = f"{sizes}, and guesses at {GUESSES}" if has_labels else f"guesses at {GUESSES}"
    yield WaterfallRow(
        baseline["prior"], "Prior: as set" if report.has_own_prior else f"Prior: {sizes}"
    )
    if "offset" in baseline:
        favoured = sides[baseline["offset"] < 0].evidence
        yield WaterfallRow(baseline["offset"], f"Head start {favoured}, fitted in training")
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
    if len(words) == 1 and _letters(words[0].text) == _letters(text):
        remark = _remark(report, reason, sides)
        if report.reasons.by == "passage":
            remark = f"({remark})" if words[0].seen or word_note(words[0]) else ""
        return WaterfallRow(value, title, quote, remark, place=place)
    return WaterfallRow(value, title, quote, words=strongest, place=place)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _remark(report: ExplanationReport, reason: Reason, sides: Sides) -> str:
    """Returns a word's counts in training, or where else its evidence comes from."""
    (word,) = reason.words
    sort = report.kind.describe_quote(reason.field, reason.text)[1]
    counts = f"in {', '.join(_counts(report, word.seen, sides))}" if word.seen else ""
    if sort:
        return f"{sort}, as {counts}" if counts else ""
    if word.source == GUESSES and counts:
        return f"{counts} {_GUESSED}"
    if word.source:
        return f"new; from {word.source}" if word.is_new else f"from {word.source}"
    return counts


def word_note(word: Word) -> str:
    """Returns the note beside a passage's word, if no labelled document accounts for it."""
    if word.is_new:
        return f"(new; from {word.source})"
    return f"(from {GUESSES})" if word.source == GUESSES and not word.seen else ""


def signed(value: float) -> str:
    return (
        f"{value:+.2f}"
        if abs(value) < 10_000
        else f"{value:+.1e}".replace("e+0", "e").replace("e+", "e")
    )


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
    for row in (rows := rows_of(report)):
        quote = printable(f"{row.quote} ({row.remark.strip('()')})" if row.remark else row.quote)
        keep = row.words[0].text if row.words else ""
        first, *others = excerpt(printable(row.title), quote, keep, room, 2)
        lines += [f"{signed(row.value):>{_VALUE}}  {first}", *(indent + line for line in others)]
        if words := [f"{shortened(printable(w.text), 28)} {signed(w.value)}" for w in row.words]:
            lines += [f"{indent}  {line}" for line in wrapped(", ".join(words), room - 2)]
    lines.append(f"{signed(report.why.log_odds):>{_VALUE}}  Total, in log odds")
    return lines + wrapped(note, width) if (note := footnote(rows)) else lines

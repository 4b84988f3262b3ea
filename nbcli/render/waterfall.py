"""Builds the rows of a waterfall in a reader's words, and writes them as plain text."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from nbcli.explaining.breakdown import Breakdown
from nbcli.explaining.reasons import Reason, Word
from nbcli.explaining.training_counts import GUESSES
from nbcli.model.model import BayesModel
from nbcli.render.excerpts import excerpt, shortened, wrapped
from nbcli.render.explanation import ExplanationReport, explanation_report
from nbcli.render.plain_text import counted, printable
from nbcli.sources.document import Document

_VISIBLE = 0.005  # less is shown as 0.00
_WORDS = 3
_VALUE = 8  # columns, in plain text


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
    names = names or (report.why.label, report.why.against)
    if any(name[0].isdigit() for name in names):  # or it would run into the count before it
        names = f"“{names[0]}”", f"“{names[1]}”"
    baseline = report.reasons.baseline
    rows = [
        *_baseline(report, names),
        *_side(report, "for", names),
        *_side(report, "against", names),
    ]
    if "calibration" in baseline:
        rows.append(WaterfallRow(baseline["calibration"], "Calibration of the probability"))
    starts = accumulate((row.value for row in rows), initial=0.0)
    return [row._replace(start=start) for row, start in zip(rows, starts, strict=False)]


def _baseline(report: ExplanationReport, names: tuple[str, str]) -> Iterator[WaterfallRow]:
    why, baseline = report.why, report.reasons.baseline
    sizes = f"{why.documents[why.label]:,} {names[0]} to {why.documents[why.against]:,} {names[1]}"
    if report.has_guesses:
        sizes += f", and guesses at {GUESSES}"
    yield WaterfallRow(
        baseline["prior"], "Prior: as set" if report.has_own_prior else f"Prior: {sizes}"
    )
    if "offset" in baseline:
        favoured = names[baseline["offset"] < 0]
        yield WaterfallRow(baseline["offset"], f"Head start for {favoured}, fitted in training")
    for step in why.steps:
        if step.kind == "absent":
            examples = step.name.partition(": ")[2]
            such_as = f", such as {examples}" if examples else ""
            yield WaterfallRow(step.value, f"Words that it lacks{such_as}")


def _side(report: ExplanationReport, side: str, names: tuple[str, str]) -> Iterator[WaterfallRow]:
    found = report.reasons
    rest, count = found.rest[side], found.left_out[side]
    for reason in found.reasons:
        if (reason.value > 0) != (side == "for"):
            continue
        if abs(reason.value) < _VISIBLE:
            rest, count = rest + reason.value, count + 1
        else:
            yield _row(report, reason, names)
    if abs(rest) >= _VISIBLE:
        noun = f"weaker {report.kind.reason_noun(found.by)}"
        yield WaterfallRow(rest, f"{counted(count, noun)} for {names[side != 'for']}")


def _row(report: ExplanationReport, reason: Reason, names: tuple[str, str]) -> WaterfallRow:
    field, text, value, words, place, shown = reason
    strongest = [word for word in words if abs(word.value) >= _VISIBLE][:_WORDS]
    if report.kind.is_summary(field):
        if len(strongest) == 1:
            return WaterfallRow(value, f"{text.capitalize()}: {strongest[0].text}")
        return WaterfallRow(value, text.capitalize(), words=strongest)
    title = "" if field == report.kind.body else f"{report.kind.title(field)}:"
    quote = f"“{shown or text}”" if report.reasons.by == "passage" and not title else text
    if len(words) == 1 and _letters(words[0].text) == _letters(text):
        remark = _remark(report, reason, names)
        if report.reasons.by == "passage":
            remark = f"({remark})" if words[0].seen or word_note(words[0]) else ""
        return WaterfallRow(value, title, quote, remark, place=place)
    return WaterfallRow(value, title, quote, words=strongest, place=place)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _remark(report: ExplanationReport, reason: Reason, names: tuple[str, str]) -> str:
    """Returns a word's counts in training, or where else its evidence comes from."""
    (word,) = reason.words
    sort = report.kind.describe_quote(reason.field, reason.text)[1]
    counts = ""
    if word.seen:
        label, against = word.seen[report.why.label], word.seen[report.why.against]
        counts = f"in {label:,} {names[0]}, {against:,} {names[1]}"
    if sort:
        return f"{sort}, as {counts}" if counts else ""
    if word.source == GUESSES and counts:
        return f"{counts}; also from {GUESSES}"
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
        opening.append(
            f"Plus is evidence for {report.why.label}, and minus for {report.why.against}."
        )
    lines = [line for sentence in opening for line in wrapped(printable(sentence), width)]
    if not report.has_sides:
        return lines
    lines.append("")
    room, indent = width - _VALUE - 2, " " * (_VALUE + 2)
    for row in rows_of(report):
        quote = printable(f"{row.quote} ({row.remark.strip('()')})" if row.remark else row.quote)
        keep = row.words[0].text if row.words else ""
        first, *others = excerpt(printable(row.title), quote, keep, room, 2)
        lines += [f"{signed(row.value):>{_VALUE}}  {first}", *(indent + line for line in others)]
        if words := [f"{shortened(printable(w.text), 28)} {signed(w.value)}" for w in row.words]:
            lines += [f"{indent}  {line}" for line in wrapped(", ".join(words), room - 2)]
    return [*lines, f"{signed(report.why.log_odds):>{_VALUE}}  Total, in log odds"]

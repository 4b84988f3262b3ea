"""Draws the waterfall and the highlighted message in a terminal."""

import re
from collections.abc import Iterable, Iterator

from rich.cells import cell_len
from rich.text import Text

from nbcli.render.excerpts import excerpt, shortened, wrapped
from nbcli.render.explanation import ExplanationReport
from nbcli.render.highlighting import ShadedField, shaded
from nbcli.render.plain_text import printable
from nbcli.render.terminal import COOL, WARM, Terminal, fitted
from nbcli.render.waterfall import (
    LONGEST_WORD,
    WaterfallRow,
    footnotes,
    rows_of,
    signed,
    times,
    word_note,
)

_FOR, _AGAINST, _SLIVER, _AXIS = "█", "▒", "▏", "┊"
_NARROWEST, _NARROW, _WIDEST = 30, 70, 160
_SHORT_NAME = 12  # a class with a longer name goes by its bars' pattern in the rows
SHADES = {
    3: "bold #000000 on #f08a3c",
    2: "#000000 on #f7b987",
    1: WARM,
    0: "",
    -3: "bold #000000 on #56b4e9",
    -2: "#000000 on #a8d7f3",
    -1: COOL,
}


def draw_explanation(console: Terminal, report: ExplanationReport, heading: bool = True) -> None:
    """Draws a verdict and its waterfall, under a `heading` that says which document it is."""
    width = min(max(console.width, _NARROWEST), _WIDEST)

    def show(text: str, style: str = "") -> None:
        for line in wrapped(printable(text), width):
            console.print(Text(line, style), soft_wrap=True)

    if heading:
        show(report.why.id, "dim")
    if report.highlights is not None:
        fields = shaded(report.highlights, report.kind, report.label_is_warm)
        if console.color_system is None or console.no_color:
            fields = [_with_signs(field, report.label_is_warm) for field in fields]
        console.show(shaded_text(fields))
    elif heading and report.heading:
        for name, value in report.heading:
            for number, line in enumerate(excerpt("", printable(value), "", width - 9, 2)):
                title = "" if number else f"{name}:"
                console.print(Text.assemble((f"{title:9}", "dim"), line), soft_wrap=True)
        console.print()
    show(report.sentence, "bold")
    for caution in report.cautions:
        show(caution)
    if not report.has_sides:
        return
    console.print()
    for drawn in _Waterfall(report, width).lines():
        drawn.rstrip()
        console.print(drawn, soft_wrap=True)
    if what_if := report.counterfactual_sentence():
        console.print()
        show(what_if)


def shaded_text(fields: Iterable[ShadedField]) -> Text:
    """Returns the fields in their colours, each ending its line."""
    message = Text()
    for _, title, spans in fields:
        if title or message:
            message.append(f"{printable(title)}: " if title else "\n", "dim")
        for text, shade, _ in spans:
            message.append(printable(text, keep="\n\t"), SHADES[shade])
        message.rstrip()
        message.append("\n")
    return message


def _with_signs(field: ShadedField, label_is_warm: bool) -> ShadedField:
    """Writes strong words as [+word] or [-word], for a terminal with no colours."""
    spans = []
    for span in field.spans:
        sign = "+" if (span.shade > 0) == label_is_warm else "-"
        is_strong = abs(span.shade) > 1
        spans.append(span._replace(text=f"[{sign}{span.text}]") if is_strong else span)
    return field._replace(spans=spans)


class _Waterfall:
    """A waterfall's lines. The bars stand left of the text, so no script's widths bend them."""

    def __init__(self, report: ExplanationReport, width: int) -> None:
        self.report, self.why, self.width = report, report.why, width
        self.colours = (WARM, COOL) if report.label_is_warm else (COOL, WARM)
        is_narrow = width < _NARROW
        longest = max(cell_len(self.why.label), cell_len(self.why.against))
        are_short = longest <= (_SHORT_NAME // 2 if is_narrow else _SHORT_NAME)
        self.rows = rows_of(report, None if are_short else (_FOR, _AGAINST))
        self.is_by_word = report.reasons.by == "word"
        values = [self.why.log_odds, *(row.value for row in self.rows)]
        self.value_width = max(len(signed(value)) for value in values)
        percent_for_bars = 28 if self.is_by_word else 24
        self.bar_width = width * percent_for_bars // 100 - (4 if is_narrow else 0)
        self.room = width - self.bar_width - self.value_width - 4
        self.quote_width = self._widest_word() if self.is_by_word else 0
        ends = [0.0, *(row.end for row in self.rows)]
        self.low, self.span = min(ends), (max(ends) - min(ends)) or 1.0

    def lines(self) -> Iterator[Text]:
        yield from self._key()
        for row in self.rows:
            yield from self._row(row, list(self._text(row)))
        yield Text("─" * (self.bar_width + 2 + self.value_width), "dim")
        total = self.report.total()
        text = [Text(line, "bold") for line in wrapped(printable(total), self.room)]
        yield from self._row(WaterfallRow(self.why.log_odds, total), text)
        for note in footnotes(self.rows):
            yield from (Text(line, "dim") for line in wrapped(note, self.width))

    def _widest_word(self) -> int:
        """Returns the width after which the words' remarks line up, long words aside."""
        words = (
            f"{row.title} {row.quote}".strip() for row in self.rows if row.quote and row.remark
        )
        widths = (cell_len(printable(word)) for word in words)
        return max((width for width in widths if width <= self.room // 2), default=0)

    def _key(self) -> Iterator[Text]:
        plus, minus = self.report.legend()
        sides = [
            Text(printable(f"{_FOR} + {plus}"), self.colours[0]),
            Text(printable(f"{_AGAINST} - {minus}"), self.colours[1]),
        ]
        whole = Text("   ").join([*sides, Text("(log odds)", "dim")])
        if whole.cell_len <= self.width:
            yield whole
            return
        for side in sides:
            yield from (Text(line, side.style) for line in wrapped(side.plain, self.width))

    def _text(self, row: WaterfallRow) -> Iterator[Text]:
        title, quote, remark = map(printable, (row.title, row.quote, row.remark))
        keep = printable(row.words[0].text) if row.words else ""
        lines = [Text(line) for line in excerpt(title, quote, keep, self.room, 2 if quote else 4)]
        for line in lines:
            if quote:
                for word in row.words:
                    line.highlight_regex(f"(?<![A-Za-z]){re.escape(word.text)}(?![A-Za-z])", "bold")
            else:
                line.stylize("italic")
        lines[0].stylize("italic", 0, len(title))
        if remark:
            used = lines[-1].cell_len
            spare = self.room - used - cell_len(remark)
            if spare >= 2:
                gap = min(max(self.quote_width - used, 0) + 2, spare)
                lines[-1].append(" " * gap).append(remark, "dim")
            else:
                lines += [Text("  " + line, "dim") for line in wrapped(remark, self.room - 2)]
        yield from lines
        if row.words:
            yield from self._words(row)[: 1 if row.quote else 2]

    def _words(self, row: WaterfallRow) -> list[Text]:
        lines: list[Text] = []
        for word in row.words:
            value, note = signed(word.value), word_note(word)
            room = self.room - 3 - len(value) - len(times(word))
            longest = min(room, max(LONGEST_WORD, room // 2))
            name = shortened(printable(word.text), longest if row.quote else room)
            own = Text.assemble(
                (f"{name}{times(word)} ", "dim"), (value, self.colours[word.value < 0])
            )
            if note and own.cell_len + len(note) < self.room - 2:
                own.append(" " + note, "dim")
            if lines and lines[-1].cell_len + own.cell_len + 2 <= self.room:
                lines[-1].append(", ", "dim").append(own)
            else:
                lines.append(Text("  ").append(own))
        return lines

    def _row(self, row: WaterfallRow, text: list[Text]) -> Iterator[Text]:
        colour = self.colours[row.value < 0]
        first, last = sorted(map(self._cell, (row.start, row.end)))
        empty = [(" ", "")] * (self.bar_width + 1)
        empty[self._cell(0.0)] = (_AXIS, "dim")
        cells = empty.copy()
        if abs(row.value) / self.span * self.bar_width >= 0.5:
            last = max(last, first + 1)
            cells[first:last] = [(_FOR if row.value > 0 else _AGAINST, colour)] * (last - first)
        elif row.value:
            cells[first] = (_SLIVER, colour)
        value = fitted(signed(row.value), self.value_width, right=True)
        yield Text.assemble(*cells, " ", (value, colour), "  ", text[0])
        for line in text[1:]:
            yield Text.assemble(*empty, " " * (self.value_width + 3), line)

    def _cell(self, value: float) -> int:
        return min(max(round((value - self.low) / self.span * self.bar_width), 0), self.bar_width)

"""Shows the summary of a sorted sheet: on the terminal, and as a worksheet to send on."""

import math
from typing import Any

from rich.cells import cell_len

from nbcli.render.excerpts import shortened
from nbcli.render.label_progress import accuracy_sentence, search_sentences
from nbcli.render.plain_text import counted
from nbcli.render.report_console import ReportConsole
from nbcli.sheets.cells import harmless
from nbcli.sorting.summary import Count, Portrait, SortSummary

_NO_GROUP = "(none)"
_MOST_LINES, _MOST_PERIODS, _MOST_COLUMNS = 15, 12, 5  # on the terminal
_MOST_BARS, _MOST_SERIES = 25, 8  # in a chart
_TYPICAL_CELLS = 240
# All columns but the first are equally wide, for the table of groups. Prose spans several.
_WIDTH, _WORDS, _TYPICAL = 14, range(5, 8), range(8, 13)
_ROW_POINTS, _ROW_PIXELS, _CHART_PIXELS = 15, 20, 760
_BAR = {"color": "#7fb0ea"}
_GRID = {"visible": True, "line": {"color": "#e0e0e0"}}


def quality_sentences(summary: SortSummary) -> list[str]:
    """Returns how far the verdicts can be trusted."""
    if summary.is_complete:
        return ["Every row has an answer."]
    if summary.search:
        return search_sentences(summary.search)
    if summary.noun == "group":
        return ["Until two classes have answers, the verdicts are groups of like rows."]
    sentences = [accuracy_sentence(summary.accuracy, summary.accuracy_interval, summary.random)]
    if summary.unsure:
        sentences.append(f"The verdict is unsure on {counted(summary.unsure, 'row')}.")
    if summary.unsure and summary.precision and summary.accuracy is not None:
        sentences.append(f"Without those, about {summary.precision:.0%} are right.")
    return sentences


def size_sentence(summary: SortSummary) -> str:
    return f"{counted(summary.rows, 'row')}, with {counted(summary.answered, 'answer')}"


def draw_summary(console: ReportConsole, summary: SortSummary, path: str) -> None:
    console.paragraph("Wrote ", (path, "bold"), f": {size_sentence(summary)}.")
    if not summary.search:
        console.line()
        _draw_totals(console, summary)
    if summary.by_group:
        console.line()
        _draw_groups(console, summary)
    console.line()
    for sentence in quality_sentences(summary):
        console.paragraph(sentence)
    if summary.departed:
        console.paragraph(
            f"Not counted: {counted(summary.departed, 'row')} at the end, from an earlier source."
        )
    if not (summary.is_complete or (summary.search and summary.search.can_stop)):
        console.paragraph(("Next: ", "bold"), _next_step(summary))


def _next_step(summary: SortSummary) -> str:
    if summary.asked:
        rows = "the first row" if summary.asked == 1 else f"the first {summary.asked:,} rows"
        how = ", with ; between tags or none for no tag" if summary.has_tags else ""
        step = f"fill in label for {rows}{how}, save and close the sheet, and run this again."
    else:
        step = "answer more rows, on the terminal or with --next 20."
    if summary.accuracy is None or summary.search:
        return step
    return f"if that is not good enough, {step}"


def _draw_totals(console: ReportConsole, summary: SortSummary) -> None:
    shown = summary.totals[:_MOST_LINES]
    table = [[summary.noun, "rows", "95% interval", "share"]]
    for count in shown:
        interval = f"{count.low:,} to {count.high:,}" if count.low < count.high else ""
        share = f"{count.estimate / summary.rows:.0%}"
        table.append([count.label, f"{count.estimate:,}", interval, share])
    if summary.accuracy is None:  # the counts are then exact, or could be anything
        table = [[name, rows, share] for name, rows, _, share in table]
    widths = [max(map(console.width_of, column)) for column in zip(*table, strict=True)]
    widths[0] = min(widths[0], max(console.width - sum(widths[1:]) - 2 * len(widths), 10))
    room = console.width - sum(widths) - 2 * len(widths)
    words = ["telling words", *(", ".join(summary.portraits[c.label].words) for c in shown)]
    for number, (name, *figures) in enumerate(table):
        cells = [f"{each:>{width}}" for each, width in zip(figures, widths[1:], strict=True)]
        line = "  ".join([console.fitted(name, widths[0]), *cells])
        told = console.shortened(words[number], room) if room >= len(words[0]) else ""
        console.line((line, "" if number else "dim"), ("  " + told, "dim"))
    if more := len(summary.totals) - len(shown):
        console.line((f"and {more:,} more", "dim"))


def _draw_groups(console: ReportConsole, summary: SortSummary) -> None:
    header = [summary.per or "", *(count.label for count in summary.totals[:_MOST_COLUMNS])]
    rows = [
        [name or _NO_GROUP, *(f"{count.estimate:,}" for count in own[:_MOST_COLUMNS])]
        for name, own in summary.by_group.items()
    ]
    console.table(header, rows[-_MOST_PERIODS:])
    if len(rows) > _MOST_PERIODS or len(summary.totals) > _MOST_COLUMNS:
        console.line(("A workbook's second sheet has the whole table, as --format csv has.", "dim"))


class SummaryPage:
    """A workbook's second sheet. Its rows are written from the top down, as the library needs."""

    def __init__(self, book: Any, summary: SortSummary) -> None:
        self.book, self.summary, self.sheet = book, summary, book.add_worksheet("Summary")
        self.line = 0
        top = {"valign": "top"}
        header = {"bold": True, "bottom": 1, "text_wrap": True}
        self.title = book.add_format({"bold": True, "font_size": 14})
        self.left_header = book.add_format(header)
        self.right_header = book.add_format(header | {"align": "right"})
        self.text = book.add_format(top | {"text_wrap": True})
        indented = {"align": "left", "indent": 1}
        self.prose = book.add_format(top | indented | {"text_wrap": True})
        self.prose_header = book.add_format(header | indented)
        self.number = book.add_format(top | {"num_format": "#,##0"})
        self.share = book.add_format(top | {"num_format": "0.0%"})

    def write(self) -> None:
        sheet, summary = self.sheet, self.summary
        names = [count.label for count in summary.totals]
        sheet.set_column(0, 0, min(max(map(cell_len, [*names, " " * 12])), 36) + 2)
        sheet.set_column(1, max(_TYPICAL[-1], len(names)), _WIDTH)
        sheet.hide_gridlines(2)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0 if summary.by_group else 1)
        self._write_line(f"Rows by {summary.noun}", self.title)
        self._write_line(" ".join([size_sentence(summary) + ".", *quality_sentences(summary)]))
        self._write_totals()
        if summary.by_group:
            self._write_groups()

    def _write_line(self, text: str, look: Any = None) -> None:
        self._put(0, text, look)
        self.line += 1

    def _put(self, column: int, text: str, look: Any) -> None:
        # The library takes a string in <r> tags for its own markup.
        text = harmless(text) + (" " if text.startswith("<r>") else "")
        self.sheet.write_string(self.line, column, text, look)

    def _span(self, columns: range, text: str, look: Any) -> None:
        self.sheet.merge_range(self.line, columns[0], self.line, columns[-1], "", look)
        self._put(columns[0], text, look)

    def _write_totals(self) -> None:
        summary = self.summary
        self.line += 1
        self._put(0, summary.noun, self.left_header)
        for column, name in enumerate(("rows", "95% from", "to", "share"), 1):
            self._put(column, name, self.right_header)
        self._span(_WORDS, "telling words", self.prose_header)
        self._span(_TYPICAL, "a typical row", self.prose_header)
        first = self.line = self.line + 1
        for count in summary.totals:
            self._write_total(count, summary.portraits[count.label])
        self._chart_totals(first)

    def _chart_totals(self, first: int) -> None:
        """Draws a bar for each class, with its interval. `first` is the line of the largest."""
        shown = self.summary.totals[:_MOST_BARS]
        chart = self.book.add_chart({"type": "bar"})
        series = {
            "categories": [self.sheet.name, first, 0, first + len(shown) - 1, 0],
            "values": [self.sheet.name, first, 1, first + len(shown) - 1, 1],
            "categories_data": [harmless(count.label) for count in shown],
            "values_data": [count.estimate for count in shown],
            "fill": _BAR,
            "gap": 50,
        }
        if self.summary.accuracy is not None:
            series["x_error_bars"] = {
                "type": "custom",
                "plus_values": [count.high - count.estimate for count in shown],
                "minus_values": [count.estimate - count.low for count in shown],
            }
        chart.add_series(series)
        chart.set_y_axis({"reverse": True})
        chart.set_x_axis({"min": 0, "major_gridlines": _GRID})
        chart.set_legend({"none": True})
        self._insert(chart, 80 + 26 * len(shown))

    def _write_total(self, count: Count, portrait: Portrait) -> None:
        words, typical = ", ".join(portrait.words), ""
        if document := portrait.typical:
            typical = shortened(
                " ".join(f"{document.subject} {document.text}".split()), _TYPICAL_CELLS
            )
        lines = max(cell_len(words) / len(_WORDS), cell_len(typical) / len(_TYPICAL), 1) / _WIDTH
        self.sheet.set_row(self.line, _ROW_POINTS * math.ceil(lines) + 4)
        self._put(0, count.label, self.text)
        for column, number in enumerate((count.estimate, count.low, count.high), 1):
            self.sheet.write_number(self.line, column, number, self.number)
        self.sheet.write_number(self.line, 4, count.estimate / self.summary.rows, self.share)
        self._span(_WORDS, words, self.prose)
        self._span(_TYPICAL, typical, self.prose)
        self.line += 1

    def _write_groups(self) -> None:
        """Writes a table of the groups, whose columns are the classes, and its chart."""
        summary = self.summary
        self.sheet.set_h_pagebreaks([self.line])
        self._write_line(f"Rows by {summary.per}", self.title)
        if not summary.is_complete:
            self._write_line("These are estimates, so a small difference may be chance.")
        self.line += 1
        header = self.line
        self._put(0, summary.per or "", self.left_header)
        for column, count in enumerate(summary.totals, 1):
            self._put(column, count.label, self.right_header)
        for name, counts in summary.by_group.items():
            self.line += 1
            self._put(0, name or _NO_GROUP, self.text)
            for column, count in enumerate(counts, 1):
                self.sheet.write_number(self.line, column, count.estimate, self.number)
        last, self.line = self.line, self.line + 1
        chart = self.book.add_chart({"type": "column"})
        for column, total in enumerate(summary.totals[:_MOST_SERIES], 1):
            series = {
                "name": [self.sheet.name, header, column],
                "categories": [self.sheet.name, header + 1, 0, last, 0],
                "values": [self.sheet.name, header + 1, column, last, column],
                "name_data": [harmless(total.label)],
                "categories_data": [harmless(name or _NO_GROUP) for name in summary.by_group],
                "values_data": [own[column - 1].estimate for own in summary.by_group.values()],
            }
            chart.add_series(series)
        chart.set_y_axis({"min": 0, "major_gridlines": _GRID})
        self._insert(chart, 320)

    def _insert(self, chart: Any, pixels: int) -> None:
        chart.set_size({"width": _CHART_PIXELS, "height": pixels})
        chart.set_chartarea({"border": {"none": True}})
        chart.set_title({"none": True})
        self.sheet.insert_chart(self.line + 1, 0, chart)
        self.line += math.ceil(pixels / _ROW_PIXELS) + 2

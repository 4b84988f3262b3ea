"""Writes a sorted sheet: the source's columns, the person's own, and then the verdicts."""

from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

from nbcli.render.sort_summary import SummaryPage
from nbcli.render.table_writers import Style, write_sheet
from nbcli.render.verdict_records import kept_cells
from nbcli.sheets import columns as names
from nbcli.sheets.origins import origin_of, sheet_text
from nbcli.sorting.matching import Column, LastSheet, columns_of, keyed, source_columns
from nbcli.sorting.rows import SortedRow
from nbcli.sorting.summary import SortSummary
from nbcli.sources.read_options import joined_names

_SHOWN = (names.LABEL, names.VERDICT, names.PROBABILITY, names.REASONS, names.ASK)
_HIDDEN = (names.WROTE, names.PICKED, names.TURN, names.TEXT_COLUMNS, names.SOURCE, names.MARK)
_DEPARTED = "no longer in the source, so not counted"


class SortedSheet:
    """Lays out the rows. A person's own columns stay on their side of the verdicts."""

    def __init__(
        self,
        rows: Sequence[SortedRow],
        last: LastSheet | None,
        text_columns: Sequence[str],
        is_workbook: bool,
    ) -> None:
        self.rows, self.last, self.is_workbook = rows, last, is_workbook
        self.text_columns = text_columns or (names.TEXT,)
        self.style = Style("xlsx" if is_workbook else "csv", keep_columns=True)
        self.before = source_columns(row.document for row in rows if row.in_source)
        self.after: dict[Column, str] = {}
        self.own: dict[Column, int] = {}  # where the last sheet has them
        if last:
            self.own = {c: at for c, at in last.places.items() if c not in self.before}
            for column, place in self.own.items():
                side = self.after if last.is_after_label(column) else self.before
                side[column] = last.sheet.columns[place]

    def write(self, file: BinaryIO, classes: Sequence[str], summary: SortSummary) -> None:
        before, after = list(self.before.values()), list(self.after.values())
        added = names.unused_names((*_SHOWN, *_HIDDEN), [*before, *after])
        header = [*before, *added[: len(_SHOWN)], *after, *added[len(_SHOWN) :]]

        def add_summary(book: Any) -> None:
            SummaryPage(book, summary).write()

        write_sheet(file, self.is_workbook, header, list(self._lines()), classes, add_summary)

    def _lines(self) -> Iterator[list[Any]]:
        text_columns = joined_names(self.text_columns)
        for row in self.rows:
            cells, surplus = self._cells(row)
            probability = None if row.probability is None else round(row.probability, 3)
            reasons = row.reasons if row.in_source else _DEPARTED
            source = origin_of(row.document)
            yield [
                *map(cells.get, self.before),
                *(row.label, row.verdict, probability, reasons, row.ask or None),
                *map(cells.get, self.after),
                *(row.verdict, row.picked, row.turn or None, text_columns, source, row.mark),
                *surplus,
            ]

    def _cells(self, row: SortedRow) -> tuple[dict[Column, Any], Sequence[Any]]:
        """Returns a row's cells by their columns, and any more that a faulty row has."""
        document, cells = row.document, dict[Column, Any]()
        if self.last and row.old:
            places = self.own if row.in_source else self.last.places
            cells = {column: row.old.values[place] for column, place in places.items()}
        if not row.in_source:
            return cells or {(self.text_columns[0].lower(), 0): document.text}, ()
        columns = keyed(columns_of(document))
        values = (
            kept_cells(document, self.style)[1]
            if document.row
            else (document.id, sheet_text(document))
        )
        return cells | dict(zip(columns, values, strict=False)), values[len(columns) :]

"""Reads a table as documents. Of a sheet that nbcli wrote, it takes only what a person said."""

from collections.abc import Iterator, Sequence

from nbcli.errors import InputError
from nbcli.sheets.cells import CELL_CHARACTERS, is_garbled, text_mark, unescaped
from nbcli.sheets.columns import (
    LABEL,
    MARK,
    NO_TAG,
    PROBABILITY,
    RANDOM,
    SOURCE,
    TEXT,
    TEXT_COLUMNS,
    VERDICT,
    WROTE,
    SheetColumns,
    is_hidden,
    sheet_columns,
)
from nbcli.sheets.origins import FILE, MAIL, Origins
from nbcli.sheets.waiting import Answer, WaitingAnswers
from nbcli.sources.document import Document, Piece, label_key
from nbcli.sources.open_file import OpenFile
from nbcli.sources.read_options import ColumnOptions, ReadOptions, TableLayout, parted_names
from nbcli.sources.tables.column_detection import find_column
from nbcli.sources.tables.grid import Grid, Line
from nbcli.sources.tables.label_cells import LabelReader
from nbcli.sources.tables.roles import Roles
from nbcli.sources.tables.row_documents import RowReader, table_pieces
from nbcli.sources.tables.table import Table

NO_IDS = (
    "rows with no id cannot be told from new rows, so learn cannot take them back; correct the "
    "labels in the table that they came from and train again, or train with --id-column"
)
_SAVE_WHOLE = 'restore it, and save the sheet as "CSV UTF-8" or .xlsx'


def sheet_pieces(grid: Grid, opened: OpenFile) -> Iterator[Piece]:
    """Returns the pieces of any table."""
    table = Table(grid, opened, is_header=sheet_columns)
    sheet = sheet_columns(table.columns)
    return SheetReader(table, sheet).pieces() if sheet else table_pieces(table)


class SheetReader(RowReader):
    """Reads a sheet's rows as the documents that they came from, under the person's answers."""

    def __init__(self, table: Table, sheet: SheetColumns) -> None:
        self.sheet, reading = sheet, table.opened.reading
        if reading.by_columns and reading.for_learning and sheet.kind == "mistakes":
            _require_ids(reading.columns)
        remembered = (sheet.cell(row, TEXT_COLUMNS) for row in table.rows)
        self._source_columns = parted_names(unescaped(next(filter(None, remembered), "")))
        self._added = {*sheet.places.values()}
        self._added.update(at for at, name in enumerate(table.columns) if is_hidden(name))
        roles = Roles(table, self._own_options(table), self._added, guesses_labels=False)
        if not (reading.columns.label_columns or roles.has_labels()) and sheet.kind == "scored":
            roles.labels = []
        super().__init__(table, roles)
        self._takes_verdicts = roles.labels == [sheet.places.get(VERDICT)]
        if self.labels and sheet.kind == "scored" and not (roles.labels or WROTE in sheet.places):
            self._takes_verdicts = True
            self.opened.warn(
                "does not show which verdicts were changed, so all are taken; delete the rows "
                "that nobody checked, or write it again with predict --keep-columns"
            )
        self._origins: Origins | None = None
        if reading.for_learning and not (reading.keep_rows or reading.by_columns):
            source = ReadOptions(tokenizer=reading.tokenizer)
            source = source.changed(text_columns=self._source_columns)
            marks = [sheet.cell(row, MARK) for row in table.rows]
            self._origins = Origins(self.opened.path, marks, source)
        self._waiting: dict[str, Answer] = {}
        if self.labels and sheet.kind in ("labels", "sorted"):
            answers = WaitingAnswers(self.opened.path).answers()
            self._waiting = {each.row.mark or text_mark(each.row.text): each for each in answers}
        self._entered: set[str] = set()

    def _own_options(self, table: Table) -> ColumnOptions:
        """Returns the options, with the sheet's own columns where the user named none."""
        reading = table.opened.reading
        options = reading.columns
        if LABEL in self.sheet.places and not options.label_columns:
            options = options._replace(label_columns=(table.columns[self.sheet.places[LABEL]],))
        if reading.by_columns:
            return options

        def has(names: Sequence[str]) -> bool:
            return bool(names) and None not in (find_column(table.columns, n) for n in names)

        asked = options.text_columns
        if self.sheet.kind in ("labels", "mistakes") and not has(asked):
            self._source_columns = self._source_columns or asked  # which have become one
            choices: list[tuple[str, ...]] = [(TEXT,)]
        elif asked:
            return options
        else:
            choices = [self._source_columns, (TEXT,) if SOURCE in self.sheet.places else ()]
        return options._replace(text_columns=next(filter(has, choices), asked))

    def documents(self) -> Iterator[Document]:
        yield from super().documents()
        for mark, (row, _) in self._waiting.items():
            if self.labels and row.label and mark not in self._entered:
                name = f"{self.opened.path}.unsaved"
                label = self._answer(self.labels, row.label, 0)
                document = Document(name, unescaped(row.text), label, picked=row.picked != RANDOM)
                yield self._from_origin(document, row.source, row.mark)

    def document(self, line: Line, cells: list[str]) -> Document:
        cells = list(map(unescaped, cells))
        document = super().document(line, cells)
        document = document._replace(picked=self.sheet.is_picked(cells))
        if document.row and not self.reading.keeps_types:  # no model may learn from a verdict
            own = [at for at in range(len(cells)) if at not in self._added]
            columns = tuple(self.table.columns[at] for at in own)
            row = document.row._replace(columns=columns, cells=[cells[at] for at in own])
            document = document._replace(row=row)
        source, mark = self.sheet.cell(cells, SOURCE), self.sheet.cell(cells, MARK)
        if self.labels and self._waiting:
            document = self._with_waiting(document, self.labels, cells, line.number)
        if document.label is None and self.reading.need_labels:
            return document
        return self._from_origin(document, source, mark)

    def without_surplus(self, cells: list[str], surplus: int) -> list[str]:
        """Cells beyond the header are a person's notes."""
        return cells[: len(self.table.columns)]

    def label(self, labels: LabelReader, cells: Sequence[str], line: int) -> str | None:
        sheet = self.sheet
        verdict = sheet.cell(cells, VERDICT)
        if self._takes_verdicts:
            is_unscored = verdict == "error" and not sheet.cell(cells, PROBABILITY)
            return None if is_unscored else labels.read([verdict], line)
        if not self.options.label_columns:
            if sheet.kind != "scored":
                return self._answer(labels, sheet.answer(cells), line)
            if sheet.is_corrected(cells):  # with tags, predict writes none as an empty cell
                return self._answer(labels, verdict or NO_TAG * self.options.tags, line)
        return super().label(labels, cells, line) or None

    def _answer(self, labels: LabelReader, answer: str, line: int) -> str | None:
        """Returns the label for what a person said. An empty cell is never "no tag"."""
        if is_garbled(answer):
            raise InputError(
                f"{self.table.grid.unit} {line} has {answer} for a label; {_SAVE_WHOLE}"
            )
        if self.options.tags and label_key(answer) == NO_TAG:
            return ""
        return labels.read([answer], line) if answer else None

    def _with_waiting(
        self, document: Document, labels: LabelReader, cells: Sequence[str], line: int
    ) -> Document:
        """Gives a row the answer that waits for it, unless the sheet has a later one."""
        mark = self.sheet.cell(cells, MARK) or text_mark(document.text)
        answer = self._waiting.get(mark)
        self._entered.add(mark)
        if not answer or not answer.wins_over(self.sheet.answer(cells)):
            return document
        label = self._answer(labels, answer.row.label, line)
        return document._replace(label=label, picked=answer.row.picked != RANDOM)

    def _from_origin(self, document: Document, source: str, mark: str) -> Document:
        """Returns the document itself, where the row holds only a part or a spoilt copy of it."""
        if not self._origins:
            return document
        name, text = document.id, document.text
        if mark.startswith((MAIL, FILE)):
            if whole := self._origins.whole(source, mark):
                return whole._replace(label=document.label, picked=document.picked)
            if mark.startswith(MAIL):
                problem = f"is no longer at {source}; learn it from where it is, as LABEL=PATH"
                return Document(name, error=f"{name}: its mail {problem}")
        may_be_spoilt = ("?" if mark else "??") in text or len(text) > 0.9 * CELL_CHARACTERS
        if not may_be_spoilt or mark == text_mark(text):
            return document
        if original := self._origins.text(source, mark, text):
            return document._replace(text=original)
        if is_garbled(text):
            return Document(
                name, error=f"{name}: its text has become question marks; {_SAVE_WHOLE}"
            )
        return document

    def check_labels(self) -> None:
        if not self.labels:
            return
        self.labels.check_parted(self.opened.warn)
        if self.sheet.kind == "scored" and self.reading.need_labels and not self.labels.has_read:
            self.opened.warn(
                "has no verdict that was changed; correct some, or take them all with "
                "--label-column verdict"
            )

    def layout(self) -> TableLayout:
        """Names the source's text columns, as a model is to read those of other tables."""
        layout = super().layout()
        if layout.text_columns == (TEXT,) and self._source_columns:
            layout = layout._replace(text_columns=self._source_columns)
        if self.labels and not layout.label_column and VERDICT in self.sheet.places:
            layout = layout._replace(label_column=self.table.columns[self.sheet.places[VERDICT]])
        return layout


def _require_ids(options: ColumnOptions) -> None:
    if not (options.id_column or options.known_id_column):
        raise InputError(NO_IDS)

import io

import pytest
import xlsxwriter

from nbcli.errors import InputError
from nbcli.sources import limits

TABLE = [("label", "text"), (1, "win a prize"), (0, 2.5)]
ROWS = [("1", "win a prize"), ("0", "2.5")]


def workbook(corner=(0, 0), hidden=None, merges=(), **sheets):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(corner[0] + number, corner[1], row)
            for cells, value in merges:
                sheet.merge_range(cells, value)
            sheet.hide() if name == hidden else sheet.activate()
    return out.getvalue()


def test_cells_read_as_they_are_shown(labelled):
    assert labelled(workbook(Data=TABLE), "no-extension") == ROWS


def test_ids_are_the_sheets_row_numbers(read):
    found = read(workbook(corner=(3, 2), Data=TABLE), "t.xlsx")
    assert [document.id[-8:] for document in found] == ["t.xlsx:5", "t.xlsx:6"]


def test_the_first_filled_sheet_in_view_is_read(labelled):
    warnings = []
    book = workbook(hidden="Lists", Empty=[], Lists=[("a", "b")], Data=TABLE, Notes=[("x",)])
    assert labelled(book, "t.xlsx", warn=warnings.append) == ROWS
    assert "left out Notes; choose with --sheet" in warnings[0]


def test_a_sheet_by_name_or_number(labelled):
    book = workbook(Cover=[("Report",)], Data=TABLE)
    assert labelled(book, "t.xlsx", sheet="data") == labelled(book, "t.xlsx", sheet="2") == ROWS
    with pytest.raises(InputError, match="give --sheet one of: Cover, Data"):
        labelled(book, "t.xlsx", sheet="other")


def test_a_damaged_workbook(labelled):
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        labelled(workbook(Data=TABLE)[:500], "t.xlsx")


def test_a_far_cell_is_refused_before_the_sheet_is_loaded(labelled):
    with pytest.raises(InputError, match=f"limit of {limits.SHEET_CELLS:,}"):
        labelled(workbook(corner=(1_000_000, 16_000), Data=TABLE), "t.xlsx")


def test_the_unpacked_size_is_limited(labelled, monkeypatch):
    monkeypatch.setattr(limits, "SHEET_BYTES", 10_000)
    with pytest.raises(InputError, match="limit of 10,000 bytes"):
        labelled(workbook(Data=TABLE), "t.xlsx")


def test_a_repeated_text_counts_each_time(labelled, monkeypatch):
    monkeypatch.setattr(limits, "SHEET_BYTES", 1_000_000)
    rows = [TABLE[0], *[("ham", "word " * 2000)] * 110]
    assert len(labelled(workbook(Data=rows[:91]), "t.xlsx")) == 90
    with pytest.raises(InputError, match="limit of 1,000,000 bytes"):
        labelled(workbook(Data=rows), "t.xlsx")


def test_a_sheets_name_comes_before_a_number(labelled):
    assert labelled(workbook(Cover=[("Report",)], **{"1": TABLE}), "t.xlsx", sheet="1") == ROWS


def test_merged_cells_cover_their_rows_and_no_others(labelled):
    texts = ["text", "in English", "win", "prize", None, "no label", "see you", "at noon"]
    merges = [("B1:C1", "Export"), ("B2:B3", "label"), ("B4:B6", "spam"), ("B8:B9", "ham")]
    book = workbook(corner=(1, 2), merges=merges, Data=[(text,) for text in texts])
    assert labelled(book, "t.xlsx") == [
        *(("spam", "win"), ("spam", "prize"), (None, "no label")),
        *(("ham", "see you"), ("ham", "at noon")),
    ]


def test_an_error_cell_is_kept_but_is_no_label_or_text(read, labelled):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("Q&A")
        for number, row in enumerate(TABLE, 1):
            sheet.write_row(number, 1, row)
        sheet.write_formula("B3", "=NA()", None, "#N/A")
        sheet.write_formula("C4", "=1/0", None, "#DIV/0!")
    found = read(out.getvalue(), "t.xlsx", keep_rows=True)
    assert [d.row.typed.values[1:] for d in found] == [["#N/A", "win a prize"], [0, "#DIV/0!"]]
    assert labelled(out.getvalue(), "t.xlsx") == [(None, "win a prize"), ("0", "")]


def test_formulas_with_no_value_are_named(labelled):
    book, out, said = pytest.importorskip("openpyxl").Workbook(), io.BytesIO(), []
    for row in (*TABLE, ('=IF(1,"a","b")', "see you")):
        book.active.append(row)
    book.save(out)
    assert labelled(out.getvalue(), "t.xlsx", warn=said.append)[2] == (None, "see you")
    assert "the formulas in A4 have no saved value" in said[0]

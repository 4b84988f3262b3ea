import io

import pytest
import xlsxwriter

from nbcli.errors import InputError
from nbcli.sources import limits

TABLE = [("label", "text"), (1, "win a prize"), (0, 2.5)]
ROWS = [("1", "win a prize"), ("0", "2.5")]


def workbook(corner=(0, 0), hidden=None, **sheets):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(corner[0] + number, corner[1], row)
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
    assert "left out Notes, Lists; choose with --sheet" in warnings[0]


def test_a_sheet_by_name_or_number(labelled):
    book = workbook(Cover=[("Report",)], Data=TABLE)
    assert labelled(book, "t.xlsx", sheet="data") == labelled(book, "t.xlsx", sheet="2") == ROWS
    with pytest.raises(InputError, match="give --sheet one of: Cover, Data"):
        labelled(book, "t.xlsx", sheet="other")


def test_a_damaged_workbook(labelled):
    with pytest.raises(InputError, match="cannot be read as an xlsx workbook"):
        labelled(workbook(Data=TABLE)[:500], "t.xlsx")


def test_a_far_cell_is_refused_before_the_sheet_is_loaded(labelled):
    with pytest.raises(InputError, match=f"limit of {limits.SHEET_CELLS:,}"):
        labelled(workbook(corner=(1_000_000, 16_000), Data=TABLE), "t.xlsx")


def test_the_unpacked_size_is_limited(labelled, monkeypatch):
    monkeypatch.setattr(limits, "SHEET_BYTES", 10_000)
    with pytest.raises(InputError, match="limit of 10,000 bytes"):
        labelled(workbook(Data=TABLE), "t.xlsx")

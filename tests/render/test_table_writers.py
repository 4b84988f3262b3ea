import io
from datetime import date

import pytest
from openpyxl import load_workbook

from nbcli.render.table_writers import Style, write_table


def written(style, header, rows):
    file = io.BytesIO()
    write_table(file, style, header, rows)
    return file.getvalue()


@pytest.mark.parametrize(
    "style, expected",
    [
        (Style("tsv"), "=a\t1\t\n"),
        (Style("tsv", is_file=True), "x\ty\tz\n'=a\t1\t\n"),
        (Style("csv"), "x,y,z\n'=a,1,\n"),
        (Style("csv", is_file=True), "\ufeffx,y,z\n'=a,1,\n"),
    ],
)
def test_only_a_piped_tsv_has_no_header_and_keeps_formulas(style, expected):
    assert written(style, "xyz", [["=a", 1, None]]).decode() == expected


def test_a_workbook_is_ready_to_be_read():
    rows = [[1, "免费领取" * 3, "word " * 500, date(2026, 11, 2)], [2, "b", "short", None]]
    data = written(Style("xlsx"), ["n", "title", "text", "day"], rows)
    sheet = load_workbook(io.BytesIO(data)).active
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", "A1:D3")
    assert [int(sheet.column_dimensions[column].width) for column in "ABCD"] == [8, 26, 62, 12]
    assert sheet["A1"].font.bold and sheet["C2"].alignment.wrap_text
    assert [sheet.row_dimensions[row].height for row in (2, 3)] == [120, None]

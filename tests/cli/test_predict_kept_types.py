import json
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import pytest
import xlsxwriter

from support import record, records, run, sheet_rows, write

NAMES = ["text", "day", "moment", "hour", "span", "seen", "share", "count", "code", "gap"]
CELLS = ["free prize", date(2024, 3, 1), datetime(2024, 3, 1, 9, 30), time(9, 30)]
CELLS += [timedelta(hours=30), True, 1 / 3, 7, "12", None]
NESTED = {"text": "hi", "id": 2**60 + 1, "ok": False, "user": {"tags": ["a", "b"]}, "gap": None}


@pytest.fixture
def pa():
    pytest.importorskip("pyarrow.parquet")
    return pytest.importorskip("pyarrow")


@pytest.fixture
def book():
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, NAMES)
        shown = {1: "yyyy-mm-dd", 2: "yyyy-mm-dd hh:mm", 3: "hh:mm", 4: "[h]:mm:ss"}
        for column, cell in enumerate(CELLS):
            sheet.write(1, column, cell, book.add_format({"num_format": shown.get(column, 0)}))
    return "in.xlsx"


def typed(cells):
    return [(cell, type(cell)) for cell in cells]


def keep(model, source, output, **options):
    run("predict", "-m", model, source, "--keep-columns", "-o", output, **options)
    return output


def test_from_a_workbook_to_a_workbook(model, book):
    assert typed(sheet_rows(keep(model, book, "o.xlsx"))[1][:-3]) == typed(sheet_rows(book)[1])


def test_from_a_workbook_to_json(model, book):
    found = record("predict", "-m", model, book, "--keep-columns")["columns"]
    times = ["2024-03-01", "2024-03-01T09:30:00", "09:30:00", "1 day, 6:00:00"]
    assert typed(found.values()) == typed([CELLS[0], *times, *CELLS[5:]])


def test_from_a_workbook_to_parquet(model, book, pa):
    (found,) = pa.parquet.read_table(keep(model, book, "o.parquet")).to_pylist()
    assert typed(found[name] for name in NAMES) == typed(CELLS)
    assert found["probability"] == record("predict", "-m", model, book)["probability"]


def test_json_comes_back_nested_and_a_sheet_gets_it_flat(model):
    write(Path("in.json"), json.dumps([NESTED]))
    assert record("predict", "-m", model, "in.json", "--keep-columns")["columns"] == NESTED
    header, row = sheet_rows(keep(model, "in.json", "o.xlsx"))
    assert header[:5] == ["text", "id", "ok", "user.tags", "gap"]
    assert typed(row[:5]) == typed(["hi", str(2**60 + 1), False, '["a", "b"]', ""])


def test_parquet_keeps_its_schema_and_its_values(model, pa):
    table = pa.table(
        {
            "text": pa.array(["free prize", None]).dictionary_encode(),
            "small": pa.array([1, None], pa.int8()),
            "share": pa.array([0.1, float("inf")], pa.float32()),
            "price": [Decimal("1.50"), None],
            "exact": pa.array([1, 2000], pa.timestamp("ns", "UTC")),
            "zoned": [datetime(2024, 3, 1, tzinfo=UTC), None],
            "user": [{"tags": ["a"], "photo": b"\xff"}, None],
            "pairs": pa.array([[("k", 1)], []], pa.map_(pa.string(), pa.int32())),
        }
    )
    pa.parquet.write_table(table, "in.parquet")
    found = pa.parquet.read_table(keep(model, "in.parquet", "o.parquet"))
    assert found.select(table.column_names).equals(pa.parquet.read_table("in.parquet"))
    assert found["verdict"].to_pylist()[1] == "unsure"
    first, second = records("predict", "-m", model, "in.parquet", "--keep-columns")
    assert (first["columns"]["price"], second["columns"]["share"]) == (1.5, "inf")
    row = sheet_rows(keep(model, "in.parquet", "o.xlsx"))[1]
    assert (row[3], row[5]) == (1.5, "2024-03-01 00:00:00+00:00")


def test_a_parquet_column_gets_a_type_that_holds_its_last_row_too(model, pa):
    early = {"text": "x" * 600_000, "count": 1, "mixed": 1, "late": None, "id": 2**60 + 1}
    late = {"text": "hi", "count": 1.5, "mixed": "n/a", "late": True, "id": 0.5}
    write(Path("in.jsonl"), "\n".join([*map(json.dumps, [early, early, late]), "{"]))
    found = pa.parquet.read_table(keep(model, "in.jsonl", "o.parquet", expect=1)).to_pydict()
    assert found["count"] == [1, 1, 1.5, None] and found["mixed"] == ["1", "1", "n/a", None]
    assert found["late"] == [None, None, True, None] and found["id"][0] == str(2**60 + 1)
    assert (found["verdict"][-1], found["probability"][-1]) == ("error", None)

import gzip
import io
import sys

import pytest

from nbcli.errors import InputError
from nbcli.sources import limits
from nbcli.sources.tables.parquet import _batches

pyarrow = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")


def packed(**columns):
    out = io.BytesIO()
    parquet.write_table(pyarrow.table(columns), out, row_group_size=700)
    return out.getvalue()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_every_row_is_read_whatever_the_file_is_called(labelled, pack):
    rows = [(str(number % 2), f"text {number}") for number in range(2500)]
    data = packed(label=[float(label) for label, _ in rows], text=[text for _, text in rows])
    assert labelled(pack(data), "part-0") == rows


def test_structs_bytes_nanoseconds_and_nulls(read):
    data = packed(
        post=[{"body": "café".encode()}, None],
        sent=pyarrow.array([1, None], pyarrow.timestamp("ns")),
    )
    found = read(data, "t.parquet", keep_rows=True)
    assert found[0].row.columns == ("post.body", "sent")
    assert [each.row.cells for each in found] == [
        ["café", "1970-01-01 00:00:00.000000001"],
        ["", ""],
    ]


@pytest.mark.parametrize("cut", [0, 4, -1, -30])
def test_a_damaged_file(labelled, cut):
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        labelled(packed(label=["a"], text=["b"])[:cut], "t.parquet")


def test_without_the_extra_the_message_has_the_install_line(labelled, monkeypatch):
    data = packed(label=["a"], text=["b"])
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"t.parquet: .*pip install '.\[parquet\]'"):
        labelled(data, "t.parquet")


def test_a_file_with_no_rows_has_no_documents(read):
    assert read(packed(text=pyarrow.array([], "string")), "t.parquet") == []


@pytest.mark.parametrize("store_schema", [True, False])
def test_a_long_repeated_cell_is_read_a_few_rows_at_a_time(monkeypatch, read, store_schema):
    monkeypatch.setattr("nbcli.sources.tables.parquet._BATCH_BYTES", 50_000)
    texts = pyarrow.array(["short", *["a" * 10_000] * 200]).dictionary_encode()
    parquet.write_table(
        pyarrow.table({"text": texts}), out := io.BytesIO(), store_schema=store_schema
    )
    assert {batch.num_rows for batch in _batches(out)} == {4, 1}
    assert len(read(out.getvalue(), "t.parquet")) == 201
    monkeypatch.setattr(limits, "ROW_CHARACTERS", 9_999)
    assert "row 2 has a cell past the limit" in read(out.getvalue(), "t.parquet")[-1].error

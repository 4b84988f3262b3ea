import csv

import pytest

from nbcli.sheets.rows import sheet_pieces
from nbcli.sources.read import batches, documents_in
from nbcli.sources.read_options import ReadOptions


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def learned():
    """The documents that `learn` gets from a source. Keywords change the `ReadOptions`."""

    def learned(source, **options):
        reading = ReadOptions(need_labels=True, for_learning=True).changed(**options)
        found = batches([str(source)], reading, sheet_pieces)
        return [document for batch in found for document in documents_in(batch or [])]

    return learned


@pytest.fixture
def table():
    """Writes rows as a CSV file. A row that is a string is split at commas."""

    def table(*rows, name="sheet.csv"):
        with open(name, "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(r.split(",") if isinstance(r, str) else r for r in rows)
        return name

    return table

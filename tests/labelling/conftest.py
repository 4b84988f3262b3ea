import csv

import pytest

from nbcli.labelling.pool import DocumentPool, label_row
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document
from nbcli.training.requested_settings import request_of
from support import SAMPLES


@pytest.fixture(scope="session")
def tickets():
    """The label of each sample ticket."""
    with open(SAMPLES / "tickets.csv", encoding="utf-8", newline="") as file:
        return {row["text"]: row["label"] for row in csv.DictReader(file)}


@pytest.fixture
def pool_of(tmp_path):
    def pool_of(texts, rows=(), classes=None, **settings):
        documents = (Document(f"in.csv:{line}", text) for line, text in enumerate(texts, 2))
        pool = DocumentPool(Corpus(documents), label_row, rows, classes or {})
        pool.settle(request_of(settings), str(tmp_path / "labels.csv"))
        return pool

    return pool_of

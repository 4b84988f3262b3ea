import pytest

from nbcli.sheets.rows import sheet_pieces
from nbcli.sources.read import batches, documents_in
from nbcli.sources.read_options import ReadOptions
from support import write


@pytest.fixture(scope="session")
def documents():
    """The documents of some SOURCE arguments. Keywords are fields of `ReadOptions`."""

    def documents(*sources, **options):
        found = batches(list(map(str, sources)), ReadOptions().changed(**options), sheet_pieces)
        return [document for batch in found for document in documents_in(batch or [])]

    return documents


@pytest.fixture(scope="session")
def read(documents, tmp_path_factory):
    """The documents of a file with this content."""
    folder = tmp_path_factory.mktemp("read")

    def read(content, name="input", **options):
        path = folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return documents(path, **options)

    return read


@pytest.fixture(scope="session")
def labelled(read):
    """The (label, text) pairs that training finds in a table."""

    def labelled(content, name="table.csv", **options):
        found = read(content, name, need_labels=True, **options)
        assert [document.error for document in found if document.error] == []
        return [(document.label, document.text) for document in found]

    return labelled


@pytest.fixture
def store(documents, tmp_path, monkeypatch):
    """Writes files by name, reads the sources, and gives the documents and the warnings."""
    monkeypatch.chdir(tmp_path)

    def store(files, *sources, **options):
        for name, content in files.items():
            write(tmp_path / name, content)
        warnings = []
        return documents(*sources, warn=warnings.append, **options), warnings

    return store

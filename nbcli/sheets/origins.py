"""Says where a row's document is, and finds it there again.

A cell cannot hold all of a mail, and a spreadsheet may spoil a text. So a row names its source,
with a mark that only the same document has.
"""

import os
from collections.abc import Iterable, Iterator

from nbcli.sheets.cells import (
    CELL_CHARACTERS,
    harmless,
    is_garbled_copy,
    readable,
    text_mark,
    words_key,
)
from nbcli.sources.document import Document
from nbcli.sources.file_walk import file_of
from nbcli.sources.mail.maildir import present_path
from nbcli.sources.read import batches, documents_in
from nbcli.sources.read_options import ReadOptions

MAIL, FILE = "mail-", "file-"  # the starts of the marks of documents that no cell holds whole
_MAIL_EXCERPT = 1_000


def is_stored(document: Document) -> bool:
    """Returns whether it is a whole file or a mailbox's mail, and so can be read again."""
    return bool(document.identity) and os.path.isfile(file_of(document.id))


def origin_of(document: Document) -> str:
    return os.path.abspath(document.id) if is_stored(document) else document.id


def mark_of(document: Document) -> str:
    """Returns the mark of a document that was read `for_learning`."""
    if document.is_mail or document.identity:
        return f"{MAIL if document.is_mail else FILE}{document.identity:016x}"
    return text_mark(document.text)


def sheet_text(document: Document, whole: bool = False) -> str:
    """Returns what a person is to judge: the text, or a mail's sender, subject and first words."""
    text = document.text
    if document.is_mail:
        sender, body = dict(document.headers).get("from", ""), " ".join(text.split())
        text = f"From: {sender}\nSubject: {document.subject}\n{body[:_MAIL_EXCERPT]}"
    return readable(text if whole else text[:CELL_CHARACTERS])


class Origins:
    """Finds the documents that a sheet's rows stand for, with one pass over each file."""

    def __init__(self, sheet_path: str, marks: Iterable[str], reading: ReadOptions) -> None:
        """`marks` are those that will be asked for, as far as they are known."""
        self._folder = os.path.dirname(sheet_path)
        self._reading = reading._replace(for_learning=True, keep_unseen=True)
        self._marks = set(marks)
        self._whole: dict[str, Document] = {}
        self._searched: set[str] = set()
        self._texts: dict[str, dict[str, str]] = {}  # by file, and by mark or line

    def whole(self, source: str, mark: str) -> Document | None:
        """Returns the mail or the file that has this mark."""
        path = self._file(source)
        is_new = path not in self._searched or mark not in self._marks
        if path and is_new and mark not in self._whole:
            self._marks.add(mark)
            self._searched.add(path)
            for document in self._documents(path, self._reading):
                if (own := mark_of(document)) in self._marks:
                    self._whole[own] = document
        return self._whole.get(mark)

    def text(self, source: str, mark: str, cell: str) -> str | None:
        """Returns the text of which the cell is a garbled copy, or only the start."""
        path = self._file(source)
        if not path:
            return None
        if path not in self._texts:
            self._texts[path] = texts = {}
            for reading in (self._reading._replace(lines=True), self._reading):
                for document in self._documents(path, reading):
                    texts[mark_of(document)] = document.text
                    texts[document.id.rpartition(":")[2]] = document.text
        text = self._texts[path].get(mark or source.rpartition(":")[2])
        if text is None:
            return None
        # If the person has changed the words, those are what is learned.
        written = harmless(text[:CELL_CHARACTERS])
        is_same = words_key(cell) == words_key(written)
        is_copy = is_garbled_copy(cell, written) or is_garbled_copy(cell, harmless(text))
        return text if is_same or is_copy else None

    def _file(self, source: str) -> str | None:
        """Returns the file that a source names, from here or from the sheet's own folder."""
        for place in (source, os.path.join(self._folder, source)):
            path = present_path(file_of(place))
            if os.path.isfile(path):
                return path
        return None

    def _documents(self, path: str, reading: ReadOptions) -> Iterator[Document]:
        for batch in filter(None, batches([path], reading)):
            yield from (document for document in documents_in(batch) if not document.error)

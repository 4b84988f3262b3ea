"""Writes documents as their sources had them, for `predict --print`."""

import codecs
from collections.abc import Sequence
from itertools import compress, groupby
from typing import BinaryIO, NamedTuple

from nbcli.errors import InputError
from nbcli.render.plain_text import json_line, printable
from nbcli.render.table_writers import Style
from nbcli.render.verdict_records import Section, columns_record, row_sections
from nbcli.sources.document import Document, Original

_KINDS = {"line": "lines", "row": "rows", "mbox": "a mailbox", "file": "paths", "whole": "a pipe"}


class Printing(NamedTuple):
    """Which documents `--print` writes as they are, and how it writes the others."""

    style: Style  # for what cannot stay as it is
    syntaxes: tuple[str, ...] | None = None  # of the rows that can; None if every document can


class Verbatim(NamedTuple):
    """A run of documents that stay as they are, with one kind, header and syntax."""

    kind: str  # an Original's
    header: bytes
    syntax: str
    parts: list[bytes]


def printed_sections(
    documents: Sequence[Document], printing: Printing, shown: Sequence[bool]
) -> list[Section | Verbatim]:
    """Returns the shown documents: verbatim where they stay as they are, or else as rows."""
    sections: list[Section | Verbatim] = []
    found = (
        (_original(document, printing), document, is_shown)
        for document, is_shown in zip(documents, shown, strict=True)
        if not document.error
    )
    for frame, group in groupby(found, lambda each: _frame(each[0])):
        if frame:
            parts = [original.data for original, _, is_shown in group if original and is_shown]
            sections.append(Verbatim(*frame, parts))
            continue
        _, rows, rows_shown = zip(*group, strict=True)
        if printing.style.format == "json":
            lines = [json_line(columns_record(d)) for d in compress(rows, rows_shown)]
            sections.append(Verbatim("row", b"", "json", [line.encode() for line in lines]))
        else:
            sections += row_sections(rows, {}, rows_shown, printing.style)
    return sections


def _frame(original: Original | None) -> tuple[str, bytes, str] | None:
    return original and (original.kind, original.header, original.syntax)


def _original(document: Document, printing: Printing) -> Original | None:
    original = document.original
    if printing.syntaxes is not None:
        return original if original and original.syntax in printing.syntaxes else None
    if not original and not document.row:
        raise InputError(f"{document.id}: cannot be printed as it is; add --format json")
    return original


class VerbatimWriter:
    """Joins documents of one kind into one file of that kind."""

    def __init__(self, file: BinaryIO) -> None:
        self.file, self.is_terminal = file, file.isatty()
        self.first: Verbatim | None = None
        self.gap = b""  # what the last part lacks, if another is to follow it

    def write(self, run: Verbatim) -> None:
        parts = run.parts
        if not self.first:
            self.first = run
            if run.syntax == "array":
                self._put(b"[\n")
            parts = [run.header, *parts] if run.header else parts
        elif _comparable_frame(run) != _comparable_frame(self.first):
            raise mixed_kinds(self.first.kind, run.kind)
        if run.kind == "file":
            end = b"\n" if self.is_terminal else b"\0"
            self._put(b"".join([path + end for path in parts]))
            return
        joined: list[bytes] = []
        for part in parts:
            joined += self.gap, part
            self.gap = _gap_after(part, run)
        self._put(b"".join(joined))

    def finish(self) -> None:
        if self.first and self.first.syntax in ("array", "indented"):
            self._put(b"\n" if self.gap else b"")
            if self.first.syntax == "array":
                self._put(b"]\n")
        elif self.is_terminal:
            self._put(self.gap)

    def _put(self, data: bytes) -> None:
        if self.is_terminal:
            text = data.decode("utf-8-sig", "backslashreplace").replace("\r\n", "\n")
            data = printable(text, keep="\n\t").encode()
        self.file.write(data)
        self.file.flush()


def _comparable_frame(run: Verbatim) -> tuple[str, str, bytes]:
    header = run.header.removeprefix(codecs.BOM_UTF8).rstrip(b"\r\n")
    return run.kind, run.syntax, header


def _gap_after(part: bytes, run: Verbatim) -> bytes:
    if run.syntax == "array":
        return b",\n"
    if run.kind == "mbox" and not part.endswith((b"\n\n", b"\n\r\n", b"\r\r")):
        return b"\n" if part.endswith(b"\n") else b"\n\n"
    return b"" if part.endswith((b"\n", b"\r")) else b"\n"


def mixed_kinds(first: str, second: str) -> InputError:
    """Returns the error for two kinds of document that cannot share an output."""
    both = "tables that differ in header or format"
    if first != second:
        both = f"{_KINDS[first]} and {_KINDS[second]}"
    return InputError(
        f"--print cannot put {both} in one output; score them one at a time, or add --format json"
    )

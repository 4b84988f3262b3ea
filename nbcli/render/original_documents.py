"""Documents as their sources had them, for `predict --print`."""

from collections.abc import Sequence
from itertools import compress, groupby
from typing import NamedTuple

from nbcli.errors import InputError
from nbcli.render.plain_text import json_line
from nbcli.render.records import Section, Style, columns_record, row_sections
from nbcli.sources.document import Document, Original


class Printing(NamedTuple):
    style: Style  # for what cannot stay as it is
    syntaxes: tuple[str, ...] | None = None  # of the rows that can; None if every document can


class Passage(NamedTuple):
    """Documents that are written in the same way."""

    kind: str  # an Original's
    header: bytes
    syntax: str
    parts: list[bytes]


def printed_sections(
    documents: Sequence[Document], printing: Printing, shown: Sequence[bool]
) -> list[Section | Passage]:
    sections: list[Section | Passage] = []
    found = (
        (_original(document, printing), document, is_shown)
        for document, is_shown in zip(documents, shown, strict=True)
        if not document.error
    )
    for frame, group in groupby(found, lambda each: _frame(each[0])):
        if frame:
            parts = [original.data for original, _, is_shown in group if original and is_shown]
            sections.append(Passage(*frame, parts))
            continue
        _, rows, rows_shown = zip(*group, strict=True)
        if printing.style.format == "json":
            lines = [json_line(columns_record(d)) for d in compress(rows, rows_shown)]
            sections.append(Passage("row", b"", "json", [line.encode() for line in lines]))
        else:
            sections += row_sections(rows, printing.style, rows_shown, {})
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

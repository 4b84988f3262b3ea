"""Rows as TSV and CSV, and verdicts as rows or JSON lines."""

import csv
import io
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from nbcli.model.verdicts import Verdicts
from nbcli.render.plain import defused, json_line, printable
from nbcli.sources.document import Document

_ADDED = ("verdict", "probability")
_EXCERPT = 120


class Style(NamedTuple):
    format: str  # table, tsv, csv, json or xlsx
    keep_columns: bool = False
    for_spreadsheet: bool = False


class Section(NamedTuple):
    """Records with one header: as text, or as rows where the writer draws them itself."""

    header: tuple[str, ...] | None
    body: Any
    unread: bool = False  # the body lists unreadable inputs, which have no columns to keep


def delimited(rows: Iterable[Sequence[str]], style: Style) -> str:
    if style.format == "csv" or style.for_spreadsheet:
        rows = ([defused(cell) for cell in row] for row in rows)
    if style.format == "tsv":
        return "".join(["\t".join(map(printable, row)) + "\n" for row in rows])
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows(
        [printable(cell.replace("\r\n", "\n"), keep="\n\t") for cell in row] for row in rows
    )
    return text.getvalue()


def verdict_sections(
    documents: Sequence[Document], verdicts: Verdicts, style: Style
) -> list[Section]:
    if style.format == "json":
        return [Section(None, _json(documents, verdicts, style.keep_columns))]
    names, shares = verdicts.names(), verdicts.own_probabilities().tolist()
    if style == Style("tsv") and not any([document.error for document in documents]):  # noqa: C419
        records = zip(documents, names, shares, strict=True)
        text = "".join(
            [f"{document.id}\t{name}\t{share:.6f}\n" for document, name, share in records]
        )
        if "".join([*verdicts.labels, *[document.id for document in documents]]).isprintable():
            return [Section(None, text)]
    results = [
        ("error", "") if document.error else (name, f"{share:.6f}")
        for document, name, share in zip(documents, names, shares, strict=True)
    ]
    if style.format == "table":
        pairs = zip(documents, results, strict=True)
        return [
            Section(
                None, [(d.id, *result, (d.subject or d.text)[:_EXCERPT]) for d, result in pairs]
            )
        ]
    sections = []
    kept = (_kept(document, style.keep_columns) for document in documents)
    for columns, group in groupby(zip(kept, results, strict=True), lambda pair: pair[0][0]):
        if columns is None:
            sections.append(Section(None, [name for (_, (name,)), _ in group], unread=True))
            continue
        width = len(columns)  # a row's surplus cells must not push its verdict aside
        rows = [[*cells[:width], *result, *cells[width:]] for (_, cells), result in group]
        header = None if style == Style("tsv") else (*columns, *_added_names(columns))
        sections.append(Section(header, body_of(rows, style)))
    return sections


def body_of(rows: Sequence[Sequence[str]], style: Style) -> Any:
    return rows if style.format == "xlsx" else delimited(rows, style)


def _kept(document: Document, keep_columns: bool) -> tuple[tuple[str, ...] | None, Sequence[str]]:
    if not keep_columns:
        return ("id",), [document.id]
    if document.row:
        return document.row.columns, document.row.cells
    if document.error:
        return None, [document.id]
    return ("id", "text"), [document.id, document.text]


def _added_names(columns: Sequence[str]) -> Sequence[str]:
    names: Sequence[str] = _ADDED
    while not set(map(str.lower, columns)).isdisjoint(names):
        names = ["nbcli_" + name for name in names]
    return names


def _json(documents: Sequence[Document], verdicts: Verdicts, keep_columns: bool) -> str:
    lines = []
    for document, prediction in zip(documents, verdicts.predictions(documents), strict=True):
        record = error_record(document) if document.error else prediction._asdict()
        if document.note:
            record["note"] = document.note
        if keep_columns:
            columns, cells = _kept(document, keep_columns)
            record["columns"] = dict(zip(columns or (), cells, strict=False))
        lines.append(json_line(record))
    return "".join(lines)


def error_record(document: Document) -> dict[str, Any]:
    return {"id": document.id, "error": document.error}

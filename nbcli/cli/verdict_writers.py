"""Where predict's records go."""

import codecs
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO

from nbcli.cli.output import output_file
from nbcli.errors import InputError
from nbcli.model.model import BayesModel
from nbcli.render.original_documents import Passage
from nbcli.render.plain_text import printable
from nbcli.render.records import Header, Section, Style, body_of, error_result

_KINDS = {"line": "lines", "row": "rows", "mbox": "a mailbox", "file": "paths", "whole": "a pipe"}


@contextmanager
def verdict_writer(
    style: Style, path: str | None, model: BayesModel
) -> Iterator[Callable[[Sequence[Section | Passage]], None]]:
    with ExitStack() as stack:
        file = stack.enter_context(output_file(path)) if path else sys.stdout.buffer
        records, passages = _Records(style), _Passages(file)
        if style.format == "table":
            from nbcli.render.terminal import VerdictTable

            records.put = VerdictTable(model.labels, model.settings.policy.positive).add
        elif style.format == "xlsx":
            from nbcli.render.xlsx import new_sheet

            records.put = stack.enter_context(new_sheet(file)).add
        elif style.format == "parquet":
            from nbcli.render.parquet import new_parquet

            columns = stack.enter_context(new_parquet(file))
            records.put, records.start = columns.add, columns.start
        else:
            # Excel reads a CSV as UTF-8 only if it starts with the mark.
            records.put = _flushing(
                file, codecs.BOM_UTF8 if path and style.format == "csv" else b""
            )

        def write(sections: Sequence[Section | Passage]) -> None:
            for section in sections:
                if isinstance(section, Passage):
                    passages.write(section, after_rows=bool(records.header))
                elif passages.first:
                    raise _unlike(passages.first.kind, "row")
                else:
                    records.write(section)

        yield write
        records.finish()
        passages.finish()


class _Records:
    """Puts all sections under one header."""

    def __init__(self, style: Style) -> None:
        self.style = style
        self.put: Callable[[Any], None]
        self.start: Callable[[Sequence[str], bytes], None] = self._put_names
        self.header: Header | None = None
        self.unread: list[str] = []  # they wait for a header to line up with

    def write(self, section: Section) -> None:
        header, body, unread = section
        if unread:
            self.unread += body
            return
        if header and not self.header:
            self.header = header
            self.start((*header.kept, *header.added), header.schema)
        if header and header != self.header:
            raise InputError(
                "tables with different columns cannot go in one sheet; "
                "score them one at a time, or use --format json"
            )
        self._put_unread()
        self.put(body)

    def finish(self) -> None:
        if self.unread and not self.header and self.style.format == "parquet":
            self.write(Section(Header(("id",), ("verdict", "probability")), []))
        self._put_unread()

    def _put_names(self, names: Sequence[str], _: bytes) -> None:
        self.put(body_of([names], self.style))

    def _put_unread(self) -> None:
        if not self.unread:
            return
        kept, added, _ = self.header or Header(("id",), ("verdict", "probability"))
        gap = [None if self.style.format == "parquet" else ""] * (len(kept) - 1)
        rows = [[name, *gap, *error_result(len(added), self.style)] for name in self.unread]
        self.put(body_of(rows, self.style))
        self.unread = []


class _Passages:
    """Joins documents of one kind into one file of that kind."""

    def __init__(self, file: BinaryIO) -> None:
        self.file, self.is_terminal = file, file.isatty()
        self.first: Passage | None = None
        self.gap = b""  # what the last part lacks, if another is to follow it

    def write(self, passage: Passage, after_rows: bool) -> None:
        if after_rows:
            raise _unlike("row", passage.kind)
        parts = passage.parts
        if not self.first:
            self.first = passage
            self._put(b"[\n" * (passage.syntax == "array"))
            parts = [passage.header, *parts] if passage.header else parts
        elif _frame(passage) != _frame(self.first):
            raise _unlike(self.first.kind, passage.kind)
        if passage.kind == "file":
            end = b"\n" if self.is_terminal else b"\0"
            self._put(b"".join([path + end for path in parts]))
            return
        joined: list[bytes] = []
        for part in parts:
            joined += self.gap, part
            self.gap = _gap_after(part, passage)
        self._put(b"".join(joined))

    def finish(self) -> None:
        if self.first and self.first.syntax in ("array", "indented"):
            self._put(b"\n" * bool(self.gap) + b"]\n" * (self.first.syntax == "array"))
        elif self.is_terminal:
            self._put(self.gap)

    def _put(self, data: bytes) -> None:
        if self.is_terminal:
            text = data.decode("utf-8-sig", "backslashreplace").replace("\r\n", "\n")
            data = printable(text, keep="\n\t").encode()
        self.file.write(data)
        self.file.flush()


def _frame(passage: Passage) -> tuple[str, str, bytes]:
    header = passage.header.removeprefix(codecs.BOM_UTF8).rstrip(b"\r\n")
    return passage.kind, passage.syntax, header


def _gap_after(part: bytes, passage: Passage) -> bytes:
    if passage.syntax == "array":
        return b",\n"
    if passage.kind == "mbox" and not part.endswith((b"\n\n", b"\n\r\n", b"\r\r")):
        return b"\n" if part.endswith(b"\n") else b"\n\n"
    return b"" if part.endswith((b"\n", b"\r")) else b"\n"


def _unlike(first: str, second: str) -> InputError:
    both = "tables that differ in header or format"
    if first != second:
        both = f"{_KINDS[first]} and {_KINDS[second]}"
    return InputError(
        f"--print cannot put {both} in one output; score them one at a time, or add --format json"
    )


def _flushing(file: BinaryIO, mark: bytes) -> Callable[[str], None]:
    def put(text: str) -> None:
        nonlocal mark
        file.write(mark + text.encode())
        file.flush()
        mark = b""

    return put

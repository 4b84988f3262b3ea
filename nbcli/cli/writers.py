"""Where predict's records go."""

import codecs
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO

from nbcli.cli.output import output_file
from nbcli.errors import InputError
from nbcli.model.scorer import Scorer
from nbcli.render.records import Section, Style, body_of


@contextmanager
def verdict_writer(
    style: Style, path: str | None, scorer: Scorer
) -> Iterator[Callable[[list[Section]], None]]:
    with ExitStack() as stack:
        file = stack.enter_context(output_file(path)) if path else sys.stdout.buffer
        if style.format == "table":
            from nbcli.render.terminal import VerdictTable

            put: Callable[[Any], None] = VerdictTable(scorer.labels, scorer.settings.positive).add
        elif style.format == "xlsx":
            from nbcli.render.workbook import new_sheet

            put = stack.enter_context(new_sheet(file)).add
        else:
            # Excel reads a CSV as UTF-8 only if it starts with the mark.
            file.write(codecs.BOM_UTF8 if path and style.format == "csv" else b"")
            put = _flushing(file)
        records = _Records(put, style)
        yield records.write
        records.write_unread()


class _Records:
    """Puts all sections under one header."""

    def __init__(self, put: Callable[[Any], None], style: Style) -> None:
        self.put, self.style = put, style
        self.header: tuple[str, ...] = ()
        self.unread: list[str] = []  # they wait for a header to line up with

    def write(self, sections: list[Section]) -> None:
        for header, body, unread in sections:
            if unread:
                self.unread += body
                continue
            if header and not self.header:
                self.header = header
                self.put(body_of([header], self.style))
            if header and header != self.header:
                raise InputError(
                    "--keep-columns cannot put tables with different columns in one sheet; "
                    "score them one at a time, or use --format json"
                )
            self.write_unread()
            self.put(body)

    def write_unread(self) -> None:
        if self.unread:
            gap = [""] * (len(self.header) - 3)
            self.put(body_of([[name, *gap, "error", ""] for name in self.unread], self.style))
            self.unread = []


def _flushing(file: BinaryIO) -> Callable[[str], None]:
    def put(text: str) -> None:
        file.write(text.encode())
        file.flush()

    return put

"""Where predict's records go."""

import codecs
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO

from nbcli.cli.output import output_file
from nbcli.errors import InputError
from nbcli.model.scorer import Scorer
from nbcli.render.records import Section, Style, delimited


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
            from nbcli.render.workbook import Sheet

            sheet = Sheet(file)
            stack.callback(sheet.close)
            put = sheet.add
        else:
            # Excel reads a CSV as UTF-8 only if it starts with the mark.
            file.write(codecs.BOM_UTF8 if path and style.format == "csv" else b"")
            put = _flushing(file)
        headers: list[tuple[str, ...]] = []

        def write(sections: list[Section]) -> None:
            for header, body in sections:
                if header and not headers:
                    headers.append(header)
                    put([header] if style.format == "xlsx" else delimited([header], style))
                if header and header != headers[0]:
                    raise InputError(
                        "--keep-columns cannot put tables with different columns in one sheet; "
                        "score them one at a time, or use --format json"
                    )
                put(body)

        yield write


def _flushing(file: BinaryIO) -> Callable[[str], None]:
    def put(text: str) -> None:
        file.write(text.encode())
        file.flush()

    return put

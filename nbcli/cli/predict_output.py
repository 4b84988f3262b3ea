"""Turns predict's options into a format, and writes the verdicts or documents in it."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import BinaryIO, NamedTuple

from nbcli.cli.output import table_file
from nbcli.errors import SettingsError
from nbcli.model.model import BayesModel
from nbcli.model.verdicts import Verdicts
from nbcli.render.original_documents import (
    Printing,
    Verbatim,
    VerbatimWriter,
    mixed_kinds,
    printed_sections,
)
from nbcli.render.table_writers import Style, TableWriter, table_writer
from nbcli.render.verdict_records import (
    Section,
    SectionWriter,
    json_section,
    row_sections,
    verdict_columns,
    verdict_records,
)
from nbcli.settings import UNSURE
from nbcli.sources.document import Document, label_key
from nbcli.sources.labels import Spellings

Sections = Sequence[Section | Verbatim]
_EXTENSIONS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".txt": "tsv",
    ".json": "json",
    ".jsonl": "json",
    ".xlsx": "xlsx",
    ".parquet": "parquet",
}


class Output(NamedTuple):
    """Says how documents are written. Workers make `sections`, and one `writer` joins them."""

    path: str | None
    style: Style
    printing: Printing | None = None
    reasons: int = 0  # how many words to give for each verdict
    only: frozenset[str] = frozenset()  # verdicts; none means all

    @property
    def comes_back(self) -> bool:
        """Whether it is a sheet whose verdicts a person may correct."""
        return self.style.keep_columns and not self.printing and self.style.format != "json"

    def keeping(self, names: Sequence[str], model: BayesModel) -> "Output":
        """Returns the output that keeps only the verdicts that `--only` names."""
        return self._replace(only=frozenset(_verdict(name, model) for name in names))

    def sections(
        self, model: BayesModel, documents: Sequence[Document], verdicts: Verdicts
    ) -> Sections:
        shown = [True] * len(documents)
        if self.only:
            pairs = zip(documents, verdicts.has_any(self.only), strict=True)
            shown = [is_wanted and not document.error for document, is_wanted in pairs]
        if self.printing:
            return printed_sections(documents, self.printing, shown)
        if self.style.format == "json":
            records = verdict_records(model, documents, verdicts, self.reasons)
            return [json_section(documents, records, shown, self.style.keep_columns)]
        columns = verdict_columns(model, documents, verdicts, self.reasons, self.style)
        return row_sections(documents, columns, shown, self.style)

    def opened(self) -> AbstractContextManager[BinaryIO]:
        if not self.path:
            return nullcontext(sys.stdout.buffer)
        return table_file(self.path, self.comes_back and self.style.format != "parquet")

    @contextmanager
    def writer(self, model: BayesModel) -> Iterator[Callable[[Sections], None]]:
        with self.opened() as file, self._table_writer(file, model) as table:
            rows, verbatim = SectionWriter(table, self.style), VerbatimWriter(file)

            def write(sections: Sections) -> None:
                for section in sections:
                    if isinstance(section, Verbatim):
                        if rows.header:
                            raise mixed_kinds("row", section.kind)
                        verbatim.write(section)
                    elif verbatim.first:
                        raise mixed_kinds(verbatim.first.kind, "row")
                    else:
                        rows.write(section)

            yield write
            rows.finish()
            verbatim.finish()

    def _table_writer(
        self, file: BinaryIO, model: BayesModel
    ) -> AbstractContextManager[TableWriter]:
        if self.style.format != "table":
            return table_writer(file, self.style)
        from nbcli.render.report_console import VerdictTable

        return nullcontext(VerdictTable(model.labels, model.settings))


def output_for(
    output_format: str | None, path: str | None, keep_columns: bool, prints: bool, reasons: int
) -> Output:
    if not prints:
        return Output(path, _style(output_format, path, keep_columns), reasons=reasons)
    if keep_columns or reasons:
        other = "--keep-columns adds" if keep_columns else "--reasons explains"
        raise SettingsError(f"--print leaves the verdicts out, and {other} them; choose one")
    printing = _printing(output_format, path)
    return Output(path, printing.style, printing)


def _verdict(name: str, model: BayesModel) -> str:
    """Returns the class, tag or "unsure" that a user's spelling stands for."""
    noun, others = ("tag", ()) if model.settings.features.tags else ("verdict", (UNSURE,))
    verdicts = {label_key(verdict): verdict for verdict in (*model.labels, *others)}
    if found := verdicts.get(label_key(Spellings(model.labels)(name))):
        return found
    raise SettingsError(
        f"--only {name}: there is no such {noun}; choose from {', '.join(verdicts.values())}"
    )


def _printing(output_format: str | None, output: str | None) -> Printing:
    """Returns how to print: documents stay as they are, unless another format is named."""
    extension = os.path.splitext(output or "")[1].lower()
    named = output_format or (None if extension == ".txt" else _EXTENSIONS.get(extension))
    style = _style(named or "csv", output, keep_columns=True)
    if named == "json" and extension == ".json":
        return Printing(style, ("json", "indented", "array"))
    return Printing(style, (named,) if named else None)


def _style(output_format: str | None, output: str | None, keep_columns: bool) -> Style:
    if output and not output_format:
        extension = os.path.splitext(output)[1].lower()
        if not (output_format := _EXTENSIONS.get(extension)):
            raise SettingsError(
                f"--output {output}: end it in one of {', '.join(_EXTENSIONS)}, or add --format"
            )
    if output_format == "table" and (output or keep_columns):
        raise SettingsError(
            "--format table is for reading in a terminal; use tsv, csv or json here"
        )
    default = "table" if sys.stdout.isatty() and not keep_columns else "tsv"
    return Style(output_format or default, keep_columns, is_file=bool(output))

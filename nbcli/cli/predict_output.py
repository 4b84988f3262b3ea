"""What predict's options ask it to write."""

import os
import sys
from collections.abc import Sequence
from typing import NamedTuple

from nbcli.errors import SettingsError
from nbcli.model.model import BayesModel
from nbcli.model.verdicts import Verdicts
from nbcli.render.original_documents import Passage, Printing, printed_sections
from nbcli.render.records import Section, Style, verdict_sections
from nbcli.settings import UNSURE
from nbcli.sources.document import Document, label_key
from nbcli.sources.tables.label_cells import Spellings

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
    style: Style
    printing: Printing | None = None
    only: frozenset[str] = frozenset()  # verdicts; none means all
    reasons: int = 0  # how many words to give for each verdict

    def keeping(self, names: Sequence[str], labels: Sequence[str]) -> "Output":
        return self._replace(only=frozenset(_verdict(name, labels) for name in names))

    def sections(
        self, model: BayesModel, documents: Sequence[Document], verdicts: Verdicts
    ) -> Sequence[Section | Passage]:
        shown = [True] * len(documents)
        if self.only:
            pairs = zip(documents, verdicts.names(), strict=True)
            shown = [name in self.only and not document.error for document, name in pairs]
        if self.printing:
            return printed_sections(documents, self.printing, shown)
        more = None
        if self.reasons:
            from nbcli.render.reason_columns import reason_columns

            as_json = self.style.format == "json"
            more = reason_columns(model, documents, verdicts, self.reasons, as_json)
        return verdict_sections(documents, verdicts, self.style, shown, more)


def output_for(
    output_format: str | None, path: str | None, keep_columns: bool, prints: bool, reasons: int
) -> Output:
    if not prints:
        return Output(_style(output_format, path, keep_columns), reasons=reasons)
    if keep_columns or reasons:
        other = "--keep-columns adds" if keep_columns else "--reasons explains"
        raise SettingsError(f"--print leaves the verdicts out, and {other} them; choose one")
    printing = _printing(output_format, path)
    return Output(printing.style, printing)


def _verdict(name: str, labels: Sequence[str]) -> str:
    verdicts = {label_key(verdict): verdict for verdict in (*labels, UNSURE)}
    if found := verdicts.get(label_key(Spellings(labels)(name))):
        return found
    raise SettingsError(
        f"--only {name}: there is no such verdict; choose from {', '.join(verdicts.values())}"
    )


def _printing(output_format: str | None, output: str | None) -> Printing:
    """Documents stay as they are, unless a format is named that they are not in."""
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
    return Style(
        output_format or default, keep_columns, for_spreadsheet=bool(output or keep_columns)
    )

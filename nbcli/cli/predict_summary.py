"""`predict --summary`: gathers the probabilities of all documents, and writes counts by class."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from nbcli.cli.inputs import has_content
from nbcli.cli.output import complain, show_report
from nbcli.cli.predict_output import Output
from nbcli.errors import InputError, NbcliError, SettingsError, some_of
from nbcli.evaluation.class_counts import estimated_counts, scarce_classes, why_not_countable
from nbcli.evaluation.grouping import GroupCell, Grouping
from nbcli.model.model import BayesModel
from nbcli.model.verdicts import Verdicts
from nbcli.render.plain_text import json_line
from nbcli.render.table_writers import write_table
from nbcli.render.terminal_reports import draw_class_counts
from nbcli.settings import UNSURE
from nbcli.sources.document import Document

_MOST_PROBABILITIES = 50_000_000  # documents × classes, which are all held in memory


class _BatchProbabilities(NamedTuple):
    """The probabilities and groups of one batch, which the summary keeps."""

    probabilities: np.ndarray  # (documents, classes)
    cells: list[GroupCell]  # one for each document, if they are grouped
    empty: int  # how many more had no text


class Summary(NamedTuple):
    """Stands in for an `Output`, and writes nothing until it has seen every document."""

    output: Output
    grouping: Grouping | None
    by_columns: bool  # rows are read by column, and so need no text

    def sections(
        self, model: BayesModel, documents: Sequence[Document], verdicts: Verdicts
    ) -> _BatchProbabilities:
        present = [n for n, d in enumerate(documents) if not d.error and not _is_blank_row(d)]
        counted = [n for n in present if has_content(documents[n], self.by_columns)]
        cells = [self.grouping.cell_of(documents[n]) for n in counted] if self.grouping else []
        probabilities = verdicts.probabilities[counted].astype(np.float32)
        return _BatchProbabilities(probabilities, cells, len(present) - len(counted))

    @contextmanager
    def writer(self, model: BayesModel) -> Iterator[Callable[[_BatchProbabilities], None]]:
        if cause := why_not_countable(model):
            raise NbcliError(f"--summary cannot count with this model, as {cause}")
        parts: list[_BatchProbabilities] = []
        held = 0

        def keep(part: _BatchProbabilities) -> None:
            nonlocal held
            parts.append(part)
            if (held := held + part.probabilities.size) > _MOST_PROBABILITIES:
                most = _MOST_PROBABILITIES // len(model.labels)
                raise InputError(
                    f"--summary takes up to {most:,} documents with this many classes; "
                    "give it a part of them at a time"
                )

        yield keep
        if empty := sum(part.empty for part in parts):
            complain(f"left out {empty:,} with no text")
        if scarce := [model.labels[number] for number in scarce_classes(model)]:
            complain(f"too few were learned to count these well: {some_of(scarce)}; label more")
        self._write(model, list(self._records(model, parts)))

    def _records(
        self, model: BayesModel, parts: list[_BatchProbabilities]
    ) -> Iterator[dict[str, Any]]:
        probabilities = np.concatenate(
            [np.zeros((0, len(model.labels)), np.float32), *(p.probabilities for p in parts)]
        )
        for group, rows in self._groups(parts):
            counts = (each.tolist() for each in estimated_counts(model, probabilities[rows]))
            for label, estimate, low, high in zip(model.labels, *counts, strict=True):
                if not self.output.only or label in self.output.only:
                    yield {"label": label, "estimate": estimate, "low": low, "high": high, **group}

    def _groups(
        self, parts: list[_BatchProbabilities]
    ) -> Iterator[tuple[dict[str, Any], list[int] | slice]]:
        """Yields what each group adds to its records, and its documents' numbers."""
        if not self.grouping:
            yield {}, slice(None)
            return
        cells = [cell for part in parts for cell in part.cells]
        for name, numbers in self.grouping.members(cells, complain).items():
            yield {"group": name}, numbers

    def _write(self, model: BayesModel, records: list[dict[str, Any]]) -> None:
        style = self.output.style
        if style.format == "table":
            per = self.grouping and (self.grouping.period or self.grouping.column)
            noun = "tag" if model.settings.features.tags else "class"
            show_report({"counts": records, "per": per, "noun": noun}, "table", draw_class_counts)
            return
        with self.output.opened() as file:
            if style.format == "json":
                file.write("".join(map(json_line, records)).encode())
            else:
                header = ["label", "estimate", "low", "high", *(["group"] if self.grouping else [])]
                write_table(file, style, header, [list(each.values()) for each in records])


def summary_for(output: Output, per: str | None, by_columns: bool) -> Summary:
    """Returns the summary that `--summary` and `--per` ask for, in the format of `output`."""
    if UNSURE in output.only:
        raise SettingsError("--summary leaves no document unsure; give --only a class")
    return Summary(output, None if per is None else Grouping.parsed(per), by_columns)


def _is_blank_row(document: Document) -> bool:
    return document.row is not None and not any(map(str.strip, document.row.cells))

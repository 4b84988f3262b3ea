"""A channel for each kind of column. A category's key is its text's, and a number's is its bits."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from nbcli.bayes.counts import Counts
from nbcli.bayes.gaussian import Gaussian, mean_and_variance, moments_of
from nbcli.bayes.kde import Kde, bin_keys
from nbcli.bayes.multinomial import Multinomial
from nbcli.bayes.table import table_of
from nbcli.bayes.weights import Likelihood
from nbcli.features.columns import category_names, cells_of, numbers_of
from nbcli.features.family import Family, family_of
from nbcli.features.keys import keys_of
from nbcli.features.occurrences import Quotes
from nbcli.features.texts import Texts
from nbcli.model.channels import Members
from nbcli.model.channels.pooled import textbook_terms
from nbcli.model.channels.sparse import SparseChannel
from nbcli.settings import Settings
from nbcli.sources.document import Document, label_key
from nbcli.sources.tables.numbers import number_in


class Column(SparseChannel):
    def __init__(self, column: str, settings: Settings) -> None:
        super().__init__(column.lower(), settings)
        self.column = column

    def problems(self, documents: Sequence[Document]) -> dict[int, str]:
        return {n: found for n, found in enumerate(map(self.problem, documents)) if found}

    def problem(self, document: Document) -> str | None:
        if document.row:
            return None
        variant = self.settings.variant
        return f"{document.id}: is text, but a {variant} model classifies rows; give it a table"

    def likelihood(self, counts: Counts, views: Collection[str], solved: Any) -> Likelihood:
        alpha = self.settings.scoring.smoothing
        return Multinomial(counts.table(self.name), counts.documents, alpha, idf=False)

    def _cells(
        self, texts: Texts, keys: np.ndarray, present: np.ndarray, is_counted: bool
    ) -> Family | None:
        cells, rows = cells_of(texts.documents, self.name), np.flatnonzero(present)
        quoted = [cells[row].strip() for row in rows.tolist()]
        found = Quotes(self.column, keys[rows], rows.astype(np.int32), quoted, is_counted)
        return family_of([found], len(cells), binary=True)


class TextColumn(Column):
    def extract(self, texts: Texts) -> Family | None:
        found = textbook_terms(texts.column(self.name), texts.settings)
        return family_of(found, len(texts.documents), texts.settings.binary)


class CategoryColumn(Column):
    def extract(self, texts: Texts) -> Family | None:
        names = category_names(texts.documents, self.name, texts.settings.tokenizer)
        return self._cells(texts, keys_of(names), np.array(list(map(bool, names)), bool), True)

    def spellings(self, texts: Texts) -> Iterable[str]:
        return filter(None, category_names(texts.documents, self.name, texts.settings.tokenizer))


class NumberColumn(Column):
    weighs_known_only = False

    def problem(self, document: Document) -> str | None:
        if not (row := document.row):
            return super().problem(document)
        try:
            number_in(row.cell(self.name), row.decimal)
        except ValueError as problem:
            place = f"{row.path}: line {row.line}" if row.path else f"row {document.id}"
            return f'{place}, column {self.column}: "{row.cell(self.name).strip()[:40]}" {problem}'
        return None

    def extract(self, texts: Texts) -> Family | None:
        numbers = numbers_of(texts.documents, self.name)
        return self._cells(texts, numbers.view(np.uint64), ~np.isnan(numbers), False)

    def count(self, features: Family, members: Members) -> Counts:
        values, rows = (
            features.keys.view(np.float64)[features.matrix.columns()],
            features.matrix.rows,
        )
        labels, classes, copies = members.labels, members.classes[rows], members.copies[rows]
        totals = {
            (self.name, label_key(labels[c])): moments_of(
                values[classes == c], copies[classes == c]
            )
            for c in np.unique(classes)
        }
        width = self.settings.features.bin_widths.get(self.column)
        tables = {self.name: table_of(bin_keys(values, width), classes, copies)} if width else {}
        return Counts(labels, np.zeros(len(labels), np.int64), tables, totals)

    def likelihood(self, counts: Counts, views: Collection[str], solved: Any) -> Likelihood:
        features, scoring = self.settings.features, self.settings.scoring
        # As in scikit-learn, the floor is a share of the largest variance of any column.
        numeric = (name.lower() for name, kind in features.columns.items() if kind == "numeric")
        largest = max(mean_and_variance(*counts.class_totals(name, 3))[1] for name in numeric)
        floor = max(scoring.var_smoothing, 1e-30) * (largest or 1.0) or 1e-300
        gaussian = Gaussian(counts.class_totals(self.name, 3), floor, scoring.shrinkage)
        width = features.bin_widths.get(self.column)
        return Kde(counts.table(self.name), width, gaussian) if width else gaussian

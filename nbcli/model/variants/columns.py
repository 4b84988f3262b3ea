"""The variants that classify a table's rows, with a channel for each kind of column."""

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nbcli.bayes.count_table import table_of
from nbcli.bayes.counts import Counts
from nbcli.bayes.densities import Gaussian, Kde, bin_keys, mean_and_variance, moments_of
from nbcli.bayes.likelihood import Likelihood
from nbcli.errors import InputError
from nbcli.features.columns import bin_width, category_names, cells_of, column_kinds, numbers_of
from nbcli.features.feature_matrix import FeatureMatrix, feature_matrix_of
from nbcli.features.keys import keys_of
from nbcli.features.occurrences import Quotes
from nbcli.features.tokenized_fields import Texts
from nbcli.model.channels import Assignment, Channel
from nbcli.model.channels.sparse import SparseChannel
from nbcli.model.channels.text import textbook_terms
from nbcli.model.counting import require_readable
from nbcli.model.ledger import row_key
from nbcli.model.variants.base import WORD_OPTIONS, Values, Variant
from nbcli.model.variants.textbook import Multinomial
from nbcli.settings import Settings
from nbcli.sources.document import Document, label_key
from nbcli.sources.tables.column_detection import words_per_cell
from nbcli.sources.tables.numbers import is_missing, is_numeric, number_in, readings

if TYPE_CHECKING:
    from nbcli.sources.corpus import Corpus


class Column(SparseChannel):
    """The channel of one column of a table."""

    measures_familiarity = False

    def __init__(self, column: str, settings: Settings) -> None:
        super().__init__(column.lower(), settings)
        self.column = column

    def problems(self, documents: Sequence[Document]) -> dict[int, str]:
        return {n: found for n, found in enumerate(map(self.problem, documents)) if found}

    def problem(self, document: Document) -> str | None:
        """Returns why the document cannot be read, or None if it can."""
        if document.row:
            return None
        variant = self.settings.variant
        return f"{document.id}: is text, but a {variant} model classifies rows; give it a table"

    def likelihood(self, counts: Counts, views: Collection[str], svm: Any) -> Likelihood:
        alpha = self.settings.scoring.smoothing
        return Multinomial(counts.table(self.name), counts.documents, alpha, idf=False)

    def _cells(
        self, texts: Texts, keys: np.ndarray, present: np.ndarray, is_counted: bool
    ) -> FeatureMatrix | None:
        """Returns a matrix with one feature, its key, for each row whose cell is `present`."""
        cells, rows = cells_of(texts.documents, self.name), np.flatnonzero(present)
        quoted = [cells[row].strip() for row in rows.tolist()]
        found = Quotes(self.column, keys[rows], rows.astype(np.int32), quoted, is_counted)
        return feature_matrix_of([found], len(cells), binary=True)


class TextColumn(Column):
    def extract(self, texts: Texts) -> FeatureMatrix | None:
        found = textbook_terms(texts.column(self.name), texts.settings)
        return feature_matrix_of(found, len(texts.documents), texts.settings.binary)


class CategoryColumn(Column):
    def extract(self, texts: Texts) -> FeatureMatrix | None:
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

    def extract(self, texts: Texts) -> FeatureMatrix | None:
        numbers = numbers_of(texts.documents, self.name)
        return self._cells(texts, numbers.view(np.uint64), ~np.isnan(numbers), False)

    def count(self, features: FeatureMatrix, assignment: Assignment) -> Counts:
        values = features.keys.view(np.float64)[features.matrix.columns()]
        rows = features.matrix.rows
        labels, classes, copies = (
            assignment.labels,
            assignment.classes[rows],
            assignment.copies[rows],
        )
        totals = {
            (self.name, label_key(labels[c])): moments_of(
                values[classes == c], copies[classes == c]
            )
            for c in np.unique(classes)
        }
        width = self.settings.features.bin_widths.get(self.column)
        tables = {self.name: table_of(bin_keys(values, width), classes, copies)} if width else {}
        return Counts(labels, np.zeros(len(labels), np.int64), tables, totals)

    def likelihood(self, counts: Counts, views: Collection[str], svm: Any) -> Likelihood:
        features, scoring = self.settings.features, self.settings.scoring
        # As in scikit-learn, the floor is a share of the largest variance of any column.
        numeric = (name.lower() for name, kind in features.columns.items() if kind == "numeric")
        largest = max(mean_and_variance(*counts.class_totals(name, 3))[1] for name in numeric)
        floor = max(scoring.var_smoothing, 1e-30) * (largest or 1.0) or 1e-300
        gaussian = Gaussian(counts.class_totals(self.name, 3), floor, scoring.shrinkage)
        width = features.bin_widths.get(self.column)
        return Kde(counts.table(self.name), width, gaussian) if width else gaussian


NUMBER_OPTIONS = ("columns", "var_smoothing", "shrinkage", "density")
_CHANNELS = {"numeric": NumberColumn, "categorical": CategoryColumn, "text": TextColumn}
_SCHEMA_ROWS = 5_000


class ByColumns(Variant):
    options: Collection[str] = ("columns",)
    sums = "columns"
    reads_columns = True

    def kind_of(self, name: str, values: list[str]) -> str:
        """Returns the kind of a column that the user did not name, from some of its values."""
        raise NotImplementedError

    def is_unique(self, document: Document) -> bool:
        """Whether the row has an id, as rows without one are often equal by chance."""
        return bool(row_key(document))

    def choices(self, asked: Values, draft: Settings, corpus: "Corpus") -> tuple[Values, list[str]]:
        rows = corpus.sample(_SCHEMA_ROWS)
        kinds, notes = column_kinds(rows, draft, self.kind_of)
        require_readable(self.channels(draft.changed(columns=kinds)), rows)
        binned = [n for n in kinds if kinds[n] == "numeric" and draft.features.density == "kde"]
        return {"columns": kinds, "bin_widths": {n: bin_width(rows, n) for n in binned}}, notes

    def channels(self, settings: Settings) -> list[Channel]:
        kinds = settings.features.used_columns()
        return [_CHANNELS[kind](name, settings) for name, kind in kinds.items()]


class CategoricalVariant(ByColumns):
    def kind_of(self, name: str, values: list[str]) -> str:
        return "categorical"


class GaussianVariant(ByColumns):
    options = NUMBER_OPTIONS

    def kind_of(self, name: str, values: list[str]) -> str:
        if not any(readings(value) or is_missing(value) for value in values):
            raise InputError(
                f"the column {name} holds no numbers, which --variant gaussian needs; "
                f"use --variant mixed, or --column {name}=ignore"
            )
        return "numeric"


class MixedVariant(ByColumns):
    options = (*NUMBER_OPTIONS, *WORD_OPTIONS)

    def kind_of(self, name: str, values: list[str]) -> str:
        distinct = set(values)
        if is_numeric(values):
            codes = all(len(value) == 1 for value in distinct) and len(values) >= 10 * len(distinct)
            return "categorical" if codes else "numeric"
        is_prose = words_per_cell(list(distinct)) >= (2 if len(distinct) > len(values) / 2 else 5)
        return "text" if is_prose else "categorical"

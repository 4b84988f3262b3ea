"""Mixed naive Bayes: each column holds numbers, categories or text, as its values suggest."""

from nbcli.model.variants.columns import NUMBER_OPTIONS, ByColumns
from nbcli.model.variants.variant import WORD_OPTIONS
from nbcli.sources.tables.layout import is_numeric, words_per_cell


class _Mixed(ByColumns):
    options = (*NUMBER_OPTIONS, *WORD_OPTIONS)

    def kind_of(self, name: str, values: list[str]) -> str:
        distinct = set(values)
        if is_numeric(values):
            codes = all(len(value) == 1 for value in distinct) and len(values) >= 10 * len(distinct)
            return "categorical" if codes else "numeric"
        is_prose = words_per_cell(list(distinct)) >= (2 if len(distinct) > len(values) / 2 else 5)
        return "text" if is_prose else "categorical"


VARIANT = _Mixed()

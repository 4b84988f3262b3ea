"""Gaussian naive Bayes: every column holds numbers."""

from nbcli.errors import InputError
from nbcli.model.variants.columns import NUMBER_OPTIONS, ByColumns
from nbcli.sources.tables.numbers import is_missing, readings


class _Gaussian(ByColumns):
    options = NUMBER_OPTIONS

    def kind_of(self, name: str, values: list[str]) -> str:
        if not any(readings(value) or is_missing(value) for value in values):
            raise InputError(
                f"the column {name} holds no numbers, which --variant gaussian needs; "
                f"use --variant mixed, or --column {name}=ignore"
            )
        return "numeric"


VARIANT = _Gaussian()

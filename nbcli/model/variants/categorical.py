"""Categorical naive Bayes: every column holds categories."""

from nbcli.model.variants.columns import ByColumns


class _Categorical(ByColumns):
    def kind_of(self, name: str, values: list[str]) -> str:
        return "categorical"


VARIANT = _Categorical()

"""What the variants for a table's columns share. They differ in the kind that a column gets."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from nbcli.features.schema import bin_width, column_kinds
from nbcli.model.channels import Channel
from nbcli.model.channels.columns import CategoryColumn, NumberColumn, TextColumn
from nbcli.model.counting import require_readable
from nbcli.model.variants.variant import Values, Variant
from nbcli.settings import Settings

if TYPE_CHECKING:
    from nbcli.sources.corpus import Corpus

NUMBER_OPTIONS = ("columns", "var_smoothing", "shrinkage", "density")
_CHANNELS = {"numeric": NumberColumn, "categorical": CategoryColumn, "text": TextColumn}
_SCHEMA_ROWS = 5_000


class ByColumns(Variant):
    options: Collection[str] = ("columns",)
    sums = "columns"
    reads_columns = True

    def kind_of(self, name: str, values: list[str]) -> str:
        raise NotImplementedError

    def choices(self, asked: Values, draft: Settings, corpus: "Corpus") -> tuple[Values, list[str]]:
        rows = corpus.sample(_SCHEMA_ROWS)
        kinds, notes = column_kinds(rows, draft, self.kind_of)
        require_readable(self.channels(draft.changed(columns=kinds)), rows)
        binned = [n for n in kinds if kinds[n] == "numeric" and draft.features.density == "kde"]
        return {"columns": kinds, "bin_widths": {n: bin_width(rows, n) for n in binned}}, notes

    def channels(self, settings: Settings) -> list[Channel]:
        kinds = settings.features.used_columns()
        return [_CHANNELS[kind](name, settings) for name, kind in kinds.items()]

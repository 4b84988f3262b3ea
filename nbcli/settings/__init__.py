"""What a model remembers of how to read, score and decide, in parts with different lifetimes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from nbcli.settings.values import flag, name_of

__all__ = ["UNSURE", "Features", "Layout", "Policy", "Scoring", "Settings", "flag", "name_of"]

UNSURE = "unsure"


class Features(NamedTuple):
    """What a document adds to the counts. Fixed once trained, and compared by `merge`."""

    tokenizer: int = 1
    ngrams: int = 1
    char_ngrams: tuple[int, ...] = ()  # (shortest, longest), or () for none
    subject_char_ngrams: tuple[int, ...] = ()
    weighting: str = "count"
    stopwords: tuple[str, ...] = ()
    user_dict: tuple[str, ...] = ()
    columns: Mapping[str, str] = {}  # name: kind
    meaning: bool = False
    encoder: str = ""  # a name on the hub, or a folder's whole path
    encoder_fingerprint: str = ""
    density: str = "normal"
    bin_widths: Mapping[str, float] = {}
    links_and_senders: bool = False

    @property
    def binary(self) -> bool:
        return self.weighting == "binary"

    def used_columns(self) -> dict[str, str]:
        return {name: kind for name, kind in self.columns.items() if kind != "ignore"}

    def summed(self) -> Features:
        """Without the differences that leave the counts the same."""
        return self._replace(
            weighting="binary" if self.binary else "count",
            encoder="",
            columns={name.lower(): kind for name, kind in self.used_columns().items()},
            bin_widths={name.lower(): width for name, width in self.bin_widths.items()},
        )


class Scoring(NamedTuple):
    """How counts become scores, and what training was to tune."""

    alpha: float | str | None = None
    prior: str | Mapping[str, float] = "empirical"
    prior_alpha: float = 0.0
    min_df: int = 1
    select: int | None = None
    var_smoothing: float = 1e-9
    shrinkage: float = 0.0
    calibrate: str = "none"
    max_false_positive_rate: float | None = None
    min_precision: float | None = None
    seed: int = 0

    @property
    def smoothing(self) -> float:
        """The textbook α, floored so that every score is finite."""
        return max(self.alpha, 1e-10) if isinstance(self.alpha, int | float) else 1.0


class Policy(NamedTuple):
    """How scores become verdicts. A run may change it."""

    positive: str | None = None
    threshold: float | None = None
    unsure_below: float | None = None
    cautious: bool = False
    min_familiarity: float | None = None


class Layout(NamedTuple):
    """Where the training table had things."""

    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    id_column: str | None = None


class Settings(NamedTuple):
    """Files, JSON and callers know the settings by their flat names."""

    variant: str = "auto"
    features: Features = Features()
    scoring: Scoring = Scoring()
    policy: Policy = Policy()
    layout: Layout = Layout()

    def flat(self) -> dict[str, Any]:
        parts: tuple[Any, ...] = self[1:]
        return {"variant": self.variant} | {k: v for p in parts for k, v in p._asdict().items()}

    def changed(self, **values: Any) -> Settings:
        parts: tuple[Any, ...] = self[1:]
        return Settings(
            values.get("variant", self.variant),
            *(p._replace(**{k: values[k] for k in p._fields if k in values}) for p in parts),
        )

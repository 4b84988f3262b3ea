"""A model's settings, and the checks on the values that a user gives for them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

from nbcli.errors import SettingsError

UNSURE = "unsure"
# The versions of what is read from a document and how it is cut up. New models get the last.
TOKENIZERS = (1, 2, 3, 4)


class Features(NamedTuple):
    """The settings that decide what a document adds to the counts, and so never change."""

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
    encoder_revision: str = ""  # its commit on the hub
    density: str = "normal"
    bin_widths: Mapping[str, float] = {}
    links_and_senders: bool = False
    tags: bool = False  # a label is a set of tags

    @property
    def binary(self) -> bool:
        return self.weighting == "binary"

    def used_columns(self) -> dict[str, str]:
        return {name: kind for name, kind in self.columns.items() if kind != "ignore"}

    def summed(self) -> Features:
        """Returns the settings without the differences that leave the counts the same."""
        return self._replace(
            weighting="binary" if self.binary else "count",
            encoder="",
            encoder_revision="",
            columns={name.lower(): kind for name, kind in self.used_columns().items()},
            bin_widths={name.lower(): width for name, width in self.bin_widths.items()},
        )


class Scoring(NamedTuple):
    """The settings that decide how counts become scores, and what training tunes."""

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
    guess_weight: float = 0.0  # what a guess at an unlabelled document counts for, against a label
    # If labels were picked: by label key, the documents of a random sample that would tell as much.
    fair_sample: Mapping[str, float] = {}

    @property
    def smoothing(self) -> float:
        """The textbook α, floored so that every score is finite."""
        return max(self.alpha, 1e-10) if isinstance(self.alpha, int | float) else 1.0


class Policy(NamedTuple):
    """The settings that decide how scores become verdicts. A run may change them."""

    positive: str | None = None
    threshold: float | None = None
    unsure_below: float | None = None
    cautious: bool = False
    min_familiarity: float | None = None


class Layout(NamedTuple):
    """The columns in which the training table had its texts, labels and ids."""

    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    id_column: str | None = None


class Names(NamedTuple):
    """What `relabel` must know of the classes' names, and what it leaves for `learn`."""

    positive_is_chosen: bool = False  # by the user, and not by its name or its size
    renamed: Mapping[str, str] = {}  # the key of a former name: the present name


class Settings(NamedTuple):
    """All of a model's settings. Files, JSON and callers know them by their flat names."""

    variant: str = "auto"
    features: Features = Features()
    scoring: Scoring = Scoring()
    policy: Policy = Policy()
    layout: Layout = Layout()
    names: Names = Names()

    def flat(self) -> dict[str, Any]:
        parts: tuple[Any, ...] = self[1:]
        return {"variant": self.variant} | {k: v for p in parts for k, v in p._asdict().items()}

    def changed(self, **values: Any) -> Settings:
        """Returns the settings with some replaced, by their flat names. Others are ignored."""
        parts: tuple[Any, ...] = self[1:]
        return Settings(
            values.get("variant", self.variant),
            *(p._replace(**{k: values[k] for k in p._fields if k in values}) for p in parts),
        )


CHOICES = {
    "weighting": ("count", "binary", "tfidf"),
    "calibrate": ("none", "platt", "isotonic"),
    "density": ("normal", "kde"),
}
COLUMN_KINDS = ("numeric", "categorical", "text", "ignore")
_RANGES = {
    **dict.fromkeys(("alpha", "prior_alpha", "var_smoothing"), (0, 10**9)),
    **dict.fromkeys(("threshold", "unsure_below", "max_false_positive_rate", "shrinkage"), (0, 1)),
    **dict.fromkeys(("min_precision", "min_familiarity"), (0, 1)),
    **dict.fromkeys(("min_df", "select"), (1, 10**9)),
    "ngrams": (1, 5),
    "seed": (0, 2**32 - 1),
}


def flag(name: str) -> str:
    """Returns a setting's flag on the command line."""
    return "--column" if name == "columns" else "--" + name.replace("_", "-")


def checked_values(given: Mapping[str, Any]) -> dict[str, Any]:
    """Checks the values that are not None, and returns them in the form that a model stores."""
    values = {name: _plain(value) for name, value in given.items() if value is not None}
    for name, value in values.items():
        _check(name, value)
    return {name: _READERS[name](v) if name in _READERS else v for name, v in values.items()}


def _check(name: str, value: Any) -> None:
    if name in CHOICES and value not in CHOICES[name]:
        raise SettingsError(f"{flag(name)} takes one of {', '.join(CHOICES[name])}, not {value}")
    if name in _RANGES and (name, str(value)) != ("alpha", "auto"):
        low, high = _RANGES[name]
        whole = name in ("ngrams", "min_df", "select", "seed")
        if type(value) not in ((int,) if whole else (int, float)) or not low <= value <= high:
            kind = "whole number" if whole else "number"
            raise SettingsError(
                f"{flag(name)} takes a {kind} from {low} to {high:,}, not {value!r}"
            )


def _plain(value: Any) -> Any:
    """Returns numpy's numbers as Python's, which a model file can hold."""
    if isinstance(value, bool) or not isinstance(value, Real):
        return value
    return int(value) if isinstance(value, Integral) else float(value)


def name_of(label: Any) -> str:
    """Returns a label as text. The numbers 1 and 1.0 name one class."""
    label = _plain(label)
    return str(int(label) if isinstance(label, float) and label.is_integer() else label).strip()


def _names(value: Any) -> tuple[str, ...]:
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return tuple(map(str, value if several else [value]))


def _kinds(value: Any) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise SettingsError('columns takes a mapping, as in {"hour": "categorical"}')
    for name, kind in value.items():
        if kind not in COLUMN_KINDS:
            raise SettingsError(f"--column {name}={kind}: the kinds are {', '.join(COLUMN_KINDS)}")
    return {str(name): kind for name, kind in value.items()}


def _lengths(value: int | str | tuple[int, ...]) -> tuple[int, ...]:
    text = "-".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
    if text in ("", "0"):
        return ()
    low, _, high = text.rpartition("-")
    if (low + high).isdecimal() and 1 <= int(low or 1) <= int(high or 0) <= 8:
        return int(low or 1), int(high)
    raise SettingsError(f"--char-ngrams takes 0, N or MIN-MAX with lengths up to 8, not {value}")


def _prior(value: str | Mapping[str, float]) -> str | dict[str, float]:
    if isinstance(value, str) and value in ("empirical", "uniform"):
        return str(value)
    try:
        if isinstance(value, str):
            parts = (part.rpartition("=") for part in value.split(","))
            value = {label: float(share) for label, _, share in parts}
        shares = {name_of(label): float(share) for label, share in value.items()}
    except (ValueError, TypeError, AttributeError):
        shares = {}
    if shares and all(shares) and min(shares.values()) > 0 and math.fsum(shares.values()) < 1.001:
        return shares
    raise SettingsError(
        "--prior takes empirical, uniform, or shares above 0 that add up to 1 at most, "
        "as in spam=0.3,ham=0.7"
    )


_READERS: dict[str, Callable[[Any], Any]] = {
    "meaning": bool,
    "tags": bool,
    "char_ngrams": _lengths,
    "cautious": bool,
    "columns": _kinds,
    "positive": name_of,
    "prior": _prior,
    "text_columns": _names,
    **dict.fromkeys(("label_column", "id_column", "encoder"), str),
}

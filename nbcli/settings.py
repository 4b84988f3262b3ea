"""Everything that a model remembers of how to read and score. None means "choose for me"."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any

from nbcli.errors import SettingsError

WEIGHTED = ("auto", "nbsvm")
TEXTBOOK = ("multinomial", "bernoulli", "complement")
TABULAR = ("gaussian", "categorical", "mixed")
VARIANTS = (*WEIGHTED, *TEXTBOOK, *TABULAR)
CHOICES = {
    "variant": VARIANTS,
    "weighting": ("count", "binary", "tfidf"),
    "calibrate": ("none", "platt", "isotonic"),
    "density": ("normal", "kde"),
}
COLUMN_KINDS = ("numeric", "categorical", "text", "ignore")
VERDICT_SETTINGS = ("positive", "threshold", "unsure_below")
UNSURE = "unsure"
CHAR_NGRAMS = (1, 5)

_TEXT = (*WEIGHTED, *TEXTBOOK)
_APPLIES_TO = {
    **dict.fromkeys(("ngrams", "char_ngrams", "stopwords", "user_dict"), (*_TEXT, "mixed")),
    **dict.fromkeys(("weighting", "min_df", "select"), _TEXT),
    **dict.fromkeys(("var_smoothing", "shrinkage", "density"), ("gaussian", "mixed")),
    "columns": TABULAR,
}
_DERIVED = {"bin_widths", "subject_char_ngrams"}
_RANGES = {
    **dict.fromkeys(("alpha", "prior_alpha", "var_smoothing"), (0, 10**9)),
    **dict.fromkeys(("threshold", "unsure_below", "max_false_positive_rate", "shrinkage"), (0, 1)),
    **dict.fromkeys(("min_df", "select"), (1, 10**9)),
    "ngrams": (1, 5),
    "seed": (0, 2**32 - 1),
}


@dataclass(frozen=True)
class Settings:
    variant: str = "auto"
    # What a document adds to the counts.
    ngrams: int | None = None
    char_ngrams: tuple[int, ...] | None = None  # (shortest, longest), or () for none
    subject_char_ngrams: tuple[int, ...] = ()  # follows from the variant and char_ngrams
    weighting: str | None = None
    stopwords: tuple[str, ...] = ()
    user_dict: tuple[str, ...] = ()
    columns: Mapping[str, str] = field(default_factory=dict)  # name: kind
    density: str = "normal"
    bin_widths: Mapping[str, float] = field(default_factory=dict)
    # How counts become scores.
    alpha: float | str | None = None
    prior: str | Mapping[str, float] | None = None
    prior_alpha: float = 0.0
    min_df: int = 1
    select: int | None = None
    var_smoothing: float = 1e-9
    shrinkage: float = 0.0
    calibrate: str = "none"
    seed: int = 0
    # How scores become verdicts.
    positive: str | None = None
    threshold: float | None = None
    unsure_below: float | None = None
    max_false_positive_rate: float | None = None
    # Where the training table had things.
    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    id_column: str | None = None

    @property
    def weighted(self) -> bool:
        return self.variant in WEIGHTED

    @property
    def tabular(self) -> bool:
        return self.variant in TABULAR

    @property
    def binary(self) -> bool:
        return self.weighting == "binary"

    @property
    def smoothing(self) -> float:
        """The textbook α, floored so that every score is finite."""
        return max(self.alpha, 1e-10) if isinstance(self.alpha, int | float) else 1.0

    def used_columns(self) -> dict[str, str]:
        return {name: kind for name, kind in self.columns.items() if kind != "ignore"}

    def of_features(self) -> dict[str, Any]:
        """The settings that two models must share for their counts to add up, by flag."""
        kind = "auto" if self.weighted else "tabular" if self.tabular else "textbook"
        return {
            "--variant": kind,
            "--ngrams": self.ngrams,
            "--char-ngrams": (self.char_ngrams, self.subject_char_ngrams),
            "--weighting": "binary" if self.binary else "count",
            "--stopwords": self.stopwords,
            "--user-dict": self.user_dict,
            "--column": {name.lower(): kind for name, kind in self.used_columns().items()},
            "--density": self.density,
            "the bin widths of --density kde": {n.lower(): w for n, w in self.bin_widths.items()},
        }


def flag(name: str) -> str:
    return "--column" if name == "columns" else "--" + name.replace("_", "-")


def make_settings(given: Mapping[str, Any]) -> Settings:
    """Checked settings, from values as a command line or a caller spells them."""
    values = {name: _plain(value) for name, value in given.items() if value is not None}
    if unknown := values.keys() - ({known.name for known in fields(Settings)} - _DERIVED):
        raise SettingsError(f"there is no setting called {min(unknown)}")
    variant = values.get("variant", "auto")
    for name, value in values.items():
        check_value(name, value)
        values[name] = value = _READERS[name](value) if name in _READERS else value
        if variant in VARIANTS and variant not in _APPLIES_TO.get(name, VARIANTS) and value:
            raise SettingsError(
                f"{flag(name)} does not apply to --variant {variant}; "
                f"it goes with {', '.join(_APPLIES_TO[name])}"
            )
    if "threshold" in values and "max_false_positive_rate" in values:
        raise SettingsError("--max-false-positive-rate picks the --threshold; give one of the two")
    if variant == "bernoulli" and values.get("weighting", "binary") != "binary":
        raise SettingsError("--variant bernoulli counts presence only; leave out --weighting")
    return _with_defaults(Settings(**values))


def check_value(name: str, value: Any) -> None:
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


def _with_defaults(settings: Settings) -> Settings:
    weighted, variant = settings.weighted, settings.variant
    no_prior = variant == "complement" and settings.calibrate == "none"
    pinned = CHAR_NGRAMS if settings.char_ngrams is None else settings.char_ngrams
    return replace(
        settings,
        subject_char_ngrams=pinned if weighted else (),
        ngrams=settings.ngrams or (2 if weighted else 1),
        char_ngrams=settings.char_ngrams if weighted else settings.char_ngrams or (),
        weighting=settings.weighting
        or ("binary" if weighted or variant == "bernoulli" else "count"),
        alpha=None if weighted and settings.alpha == "auto" else settings.alpha,
        prior=settings.prior or ("uniform" if no_prior else "empirical"),
    )


def _plain(value: Any) -> Any:
    """numpy's numbers as Python's, which a model file can hold."""
    if isinstance(value, bool) or not isinstance(value, Real):
        return value
    return int(value) if isinstance(value, Integral) else float(value)


def name_of(label: Any) -> str:
    """A label as text. The numbers 1 and 1.0 name one class."""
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
    "char_ngrams": _lengths,
    "columns": _kinds,
    "positive": name_of,
    "prior": _prior,
    "text_columns": _names,
    **dict.fromkeys(("label_column", "id_column"), str),
}

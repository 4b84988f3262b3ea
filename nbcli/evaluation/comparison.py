"""The variants side by side on the same folds, and their learning curves."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from nbcli.evaluation import metrics
from nbcli.evaluation.evaluation import Folds, cross_validate
from nbcli.evaluation.logistic import logistic_regression
from nbcli.settings import TEXTBOOK, WEIGHTED, Settings, make_settings
from nbcli.workers import Work

_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1.0)
# Given the share to train on: each fold's truth, verdicts and probabilities.
Contender = Callable[[float], list[tuple[np.ndarray, np.ndarray, np.ndarray]]]


def has_scikit_learn() -> bool:
    return find_spec("sklearn") is not None


def compared(
    folds: Folds, settings: Settings, work: Work, everyone: bool, curves: bool
) -> dict[str, Any]:
    field = _contenders(folds, settings, work, everyone)
    rows = [_measure(folds, name, contender) for name, contender in field.items()]
    data: dict[str, Any] = {"comparison": rows} if everyone else {}
    if curves:
        data["learning_curve"] = {
            row["name"]: _learning_curve(folds, field[row["name"]], row) for row in rows
        }
    return data


def _contenders(
    folds: Folds, settings: Settings, work: Work, everyone: bool
) -> dict[str, Contender]:
    """The given settings first, then the other variants with their own defaults."""
    name = settings.variant + (" (kde)" if settings.density == "kde" else "")
    chosen = {name: settings}
    if everyone:
        chosen = chosen | dict(_rivals(settings)) | chosen
    found: dict[str, Contender] = {
        name: partial(_variant, folds, each, work) for name, each in chosen.items()
    }
    if everyone and has_scikit_learn():
        found["logistic regression"] = partial(logistic_regression, folds, settings)
    return found


def _rivals(settings: Settings) -> Iterator[tuple[str, Settings]]:
    if not settings.tabular:
        shared = {
            "stopwords": settings.stopwords,
            "user_dict": settings.user_dict,
            "seed": settings.seed,
        }
        for variant in (*WEIGHTED, *TEXTBOOK):
            yield variant, make_settings({"variant": variant, **shared})
        return
    used, kinds = settings.used_columns(), set(settings.used_columns().values())
    if "numeric" in kinds:
        variant = "gaussian" if kinds == {"numeric"} else "mixed"
        yield variant, make_settings({"variant": variant, "columns": settings.columns})
        kde = {"variant": variant, "columns": settings.columns, "density": "kde"}
        yield f"{variant} (kde)", make_settings(kde)
    columns = {**settings.columns, **dict.fromkeys(used, "categorical")}
    yield "categorical", make_settings({"variant": "categorical", "columns": columns})


def _variant(
    folds: Folds, settings: Settings, work: Work, share: float
) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    outcomes, _ = cross_validate(folds, settings, work, share=share)
    return [(outcome.truth, outcome.chosen, outcome.probabilities) for outcome in outcomes]


def _measure(folds: Folds, name: str, contender: Contender, share: float = 1.0) -> dict[str, Any]:
    started = time.perf_counter()
    parts = contender(share)
    seconds = time.perf_counter() - started
    accuracies = [float((truth == chosen).mean()) for truth, chosen, _ in parts]
    truth, chosen, probabilities = map(np.concatenate, zip(*parts, strict=True))
    overall = metrics.class_metrics(folds.corpus.labels, truth, chosen)
    return {
        "name": name,
        "training_documents": round(
            np.mean([len(training) for training, _ in folds.splits(share)])
        ),
        "accuracy": overall["accuracy"],
        "spread": float(np.std(accuracies, ddof=1)),
        "fold_accuracies": accuracies,
        "macro_f1": overall["macro_f1"],
        "log_loss": metrics.log_loss(probabilities, truth),
        "seconds": seconds,
    }


def _learning_curve(
    folds: Folds, contender: Contender, full: dict[str, Any]
) -> list[dict[str, Any]]:
    """The error at each size of training set. `full` is the measure at the whole."""
    points = [*(_measure(folds, full["name"], contender, share) for share in _SHARES[:-1]), full]
    distinct = {point["training_documents"]: point for point in points}
    return [
        {"documents": size, "error": 1 - point["accuracy"], "spread": point["spread"]}
        for size, point in distinct.items()
    ]

"""The variants side by side on the same folds, and their learning curves."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from nbcli.evaluation import metrics
from nbcli.evaluation.logistic import logistic_regression
from nbcli.evaluation.validation import Folds, Split, validation_of
from nbcli.model.odds import log_loss
from nbcli.model.variants import VARIANTS, variant_named
from nbcli.settings import Settings
from nbcli.sources.corpus import Corpus
from nbcli.training.request import request_of
from nbcli.workers import Work

_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)
# For each split: the truth, the verdicts and the probabilities.
Contender = Callable[[list[Split]], list[tuple[np.ndarray, np.ndarray, np.ndarray]]]


def has_scikit_learn() -> bool:
    return find_spec("sklearn") is not None


def compared(
    corpus: Corpus, settings: Settings, folds: Folds, work: Work, everyone: bool, curves: bool
) -> dict[str, Any]:
    rows, learning = [], {}
    for name, make in _contenders(corpus, settings, work, everyone).items():
        started = time.perf_counter()
        contender = make()
        rows.append({"name": name, **_measure(corpus, list(folds.splits()), contender)})
        rows[-1]["seconds"] = time.perf_counter() - started
        if curves:
            learning[name] = _learning_curve(corpus, folds, contender, rows[-1])
    found = {"comparison": rows if everyone else None, "learning_curve": learning}
    return {key: value for key, value in found.items() if value}


def _contenders(
    corpus: Corpus, settings: Settings, work: Work, everyone: bool
) -> dict[str, Callable[[], Contender]]:
    """The given settings first, then the other variants with their own defaults."""
    chosen = {_name(settings): settings}
    for asked in _rivals(settings) if everyone else ():
        rival = request_of(asked).settle(corpus)[0]
        chosen.setdefault(_name(rival), rival)
    found = {name: partial(_variant, corpus, each, work) for name, each in chosen.items()}
    if everyone and has_scikit_learn():
        found["logistic regression"] = partial(logistic_regression, corpus, settings)
    return dict(found)


def _name(settings: Settings) -> str:
    return settings.variant + (" (kde)" if settings.features.density == "kde" else "")


def _rivals(settings: Settings) -> Iterator[dict[str, Any]]:
    features = settings.features
    if not features.columns:
        words = {"stopwords": features.stopwords, "user_dict": features.user_dict}
        for name in VARIANTS:
            if not variant_named(name).reads_columns:
                yield {"variant": name, "seed": settings.scoring.seed, **words}
        return
    used = features.used_columns()
    if "numeric" in (kinds := set(used.values())):
        variant = "gaussian" if kinds == {"numeric"} else "mixed"
        yield {"variant": variant, "columns": features.columns}
        yield {"variant": variant, "columns": features.columns, "density": "kde"}
    columns = {**features.columns, **dict.fromkeys(used, "categorical")}
    yield {"variant": "categorical", "columns": columns}


def _variant(corpus: Corpus, settings: Settings, work: Work) -> Contender:
    validation = validation_of(corpus, settings, work)
    return lambda splits: [
        (outcome.truth, outcome.chosen, outcome.probabilities)
        for outcome, _ in validation.run(splits, work)
    ]


def _measure(corpus: Corpus, splits: list[Split], contender: Contender) -> dict[str, Any]:
    parts = contender(splits)
    accuracies = [float((truth == chosen).mean()) for truth, chosen, _ in parts]
    truth, chosen, probabilities = map(np.concatenate, zip(*parts, strict=True))
    overall = metrics.class_metrics(corpus.labels, truth, chosen)
    return {
        "training_documents": round(np.mean([split.training.sum() for split in splits])),
        "accuracy": overall["accuracy"],
        "spread": float(np.std(accuracies, ddof=1)),
        "fold_accuracies": accuracies,
        "macro_f1": overall["macro_f1"],
        "log_loss": log_loss(probabilities, truth),
    }


def _learning_curve(
    corpus: Corpus, folds: Folds, contender: Contender, full: dict[str, Any]
) -> list[dict[str, Any]]:
    """The error at each size of training set. `full` is the measure at the whole."""
    points = [*(_measure(corpus, list(folds.splits(s)), contender) for s in _SHARES), full]
    distinct = {point["training_documents"]: point for point in points}
    return [
        {"documents": size, "error": 1 - point["accuracy"], "spread": point["spread"]}
        for size, point in distinct.items()
    ]

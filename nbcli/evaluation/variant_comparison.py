"""Compares the variants and logistic regression on the same folds, with learning curves."""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from nbcli.bayes.counts import class_numbers
from nbcli.evaluation import metrics
from nbcli.evaluation.cross_validation import Folds, Split, Validation, validation_of
from nbcli.evaluation.outcomes import Truth
from nbcli.features.columns import numbers_of
from nbcli.features.tokenized_fields import Texts
from nbcli.model.counting import features_of
from nbcli.model.probabilities import log_loss
from nbcli.model.variants import VARIANTS, channels_of, variant_named
from nbcli.parallel.batches import Work
from nbcli.settings import Settings
from nbcli.sources.corpus import Corpus
from nbcli.training.requested_settings import request_of

_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)


class _Verdicts(NamedTuple):
    """A contender's verdicts on one split's test. Both are (documents, labels)."""

    given: np.ndarray
    probabilities: np.ndarray


Contender = Callable[[list[Split]], list[_Verdicts]]


def has_scikit_learn() -> bool:
    return find_spec("sklearn") is not None


def compared(
    corpus: Corpus, validation: Validation, folds: Folds, work: Work, everyone: bool, curves: bool
) -> dict[str, Any]:
    """Returns the `comparison` of all variants if `everyone`, and `learning_curve` if `curves`."""
    truth, rows, learning = validation.truth, [], {}
    for name, make in _contenders(corpus, validation.settings, work, everyone).items():
        started = time.perf_counter()
        contender = make()
        figures = _measure(truth, list(folds.splits()), contender)
        rows.append({"name": name, **figures, "seconds": time.perf_counter() - started})
        if curves:
            learning[name] = _learning_curve(truth, folds, contender, figures)
    found = {"comparison": rows if everyone else None, "learning_curve": learning}
    return {key: value for key, value in found.items() if value}


def _contenders(
    corpus: Corpus, settings: Settings, work: Work, everyone: bool
) -> dict[str, Callable[[], Contender]]:
    """Returns the contenders by name: the given settings, and if `everyone` the other variants.

    Each comes as a function that makes it, so that extracting its features counts in its time.
    """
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
    """Yields the options that ask for each variant that could read the same documents."""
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
        _Verdicts(outcome.given, outcome.probabilities)
        for outcome, _ in validation.run(splits, work)
    ]


def _measure(truth: Truth, splits: list[Split], contender: Contender) -> dict[str, Any]:
    """Returns a contender's figures, on the same documents as the main report's."""
    rows = np.concatenate([np.flatnonzero(split.test) for split in splits])
    folds = np.repeat(np.arange(len(splits)), [split.test.sum() for split in splits])
    given, probabilities = map(np.concatenate, zip(*contender(splits), strict=True))
    measured = truth.measured()[rows]
    has, given, folds = truth.has[rows][measured], given[measured], folds[measured]
    overall = metrics.label_metrics(truth.labels, has, given)
    is_right = (has == given).all(axis=1)
    accuracies = [float(is_right[folds == fold].mean()) for fold in np.unique(folds)]
    return {
        "training_documents": round(np.mean([split.training.sum() for split in splits])),
        "accuracy": overall["accuracy"],
        "spread": float(np.std(accuracies, ddof=1)) if len(accuracies) > 1 else 0.0,
        "fold_accuracies": accuracies,
        "macro_f1": overall["macro_f1"],
        "log_loss": log_loss(probabilities[measured], has.argmax(axis=1)),
    }


def _learning_curve(
    truth: Truth, folds: Folds, contender: Contender, full: dict[str, Any]
) -> list[dict[str, Any]]:
    """Returns the error at each size of training set. `full` was measured on the whole."""
    points = [_measure(truth, list(folds.splits(share)), contender) for share in _SHARES]
    points.append(full)
    distinct = {point["training_documents"]: point for point in points}
    return [
        {"documents": size, "error": 1 - point["accuracy"], "spread": point["spread"]}
        for size, point in distinct.items()
    ]


def logistic_regression(corpus: Corpus, settings: Settings) -> Contender:
    """Returns a contender that uses TF-IDF of nbcli's words and pairs, and standardised numbers."""
    if not settings.features.columns:
        words = {"ngrams": 2, "char_ngrams": (), "weighting": "count"}
        settings = settings.changed(variant="multinomial", **words)
    return lambda splits: [_test(corpus, settings, split) for split in splits]


def _test(corpus: Corpus, settings: Settings, split: Split) -> _Verdicts:
    from sklearn.linear_model import LogisticRegression

    training, test = map(corpus.subset, split)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        inputs = _inputs([*training, *test], len(training), settings)
        model = LogisticRegression(C=1 if settings.features.columns else 30, max_iter=200)
        model.fit(inputs[: len(training)], training.classes)
    probabilities = np.zeros((len(test), len(corpus.labels)))
    known = class_numbers(training.labels, corpus.labels)
    probabilities[:, known] = model.predict_proba(inputs[len(training) :])
    given = probabilities.argmax(axis=1)[:, None] == np.arange(len(corpus.labels))
    return _Verdicts(given, probabilities)


def _inputs(documents: list[Any], training: int, settings: Settings) -> Any:
    """Returns a (documents, features) matrix, scaled by the first `training` documents alone."""
    from scipy import sparse
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.preprocessing import StandardScaler

    kinds = settings.features.columns
    numeric = [name.lower() for name in kinds if kinds[name] == "numeric"]
    channels = channels_of(settings)
    blocks = [np.zeros((len(documents), 1))]
    for name, own in features_of(channels, Texts(documents, settings.features)).items():
        if name in numeric:
            values = numbers_of(documents, name)[:, None]
            scaler = StandardScaler().fit(values[:training])
            blocks.append(np.nan_to_num(scaler.transform(values)))
            continue
        matrix = own.matrix.to_scipy().tocsr()
        seen = np.flatnonzero(np.bincount(matrix[:training].indices))
        if len(seen):
            tfidf = TfidfTransformer(sublinear_tf=True).fit(matrix[:training][:, seen])
            blocks.append(tfidf.transform(matrix[:, seen]))
    return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")

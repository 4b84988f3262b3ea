"""scikit-learn's logistic regression, as the yardstick in a comparison."""

import warnings
from typing import Any

import numpy as np

from nbcli.bayes.counts import class_numbers
from nbcli.evaluation.evaluation import Folds
from nbcli.features.columns import numbers_of
from nbcli.features.families import Features
from nbcli.settings import Settings, make_settings


def logistic_regression(
    folds: Folds, settings: Settings, share: float
) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """On TF-IDF of nbcli's own words and pairs, and on standardised numbers."""
    from sklearn.linear_model import LogisticRegression

    labels = folds.corpus.labels
    results = []
    for training, test in folds.splits(share):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            inputs = _inputs([*training, *test], len(training), settings)
            model = LogisticRegression(C=1 if settings.tabular else 30, max_iter=200)
            model.fit(inputs[: len(training)], training.classes)
        probabilities = np.zeros((len(test), len(labels)))
        probabilities[:, class_numbers(training.labels, labels)] = model.predict_proba(
            inputs[len(training) :]
        )
        truth = class_numbers(test.labels, labels)[test.classes]
        results.append((truth, probabilities.argmax(axis=1), probabilities))
    return results


def _inputs(documents: list[Any], training: int, settings: Settings) -> Any:
    """All that is fitted here is fitted on the first `training` documents."""
    from scipy import sparse
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.preprocessing import StandardScaler

    if not settings.tabular:
        words = {"stopwords": settings.stopwords, "user_dict": settings.user_dict}
        settings = make_settings({"variant": "multinomial", "ngrams": 2, **words})
    numeric = [name.lower() for name, kind in settings.columns.items() if kind == "numeric"]
    blocks = [np.zeros((len(documents), 1))]
    for name, family in Features(documents, settings).families().items():
        if name in numeric:
            values = numbers_of(documents, name)[:, None]
            blocks.append(np.nan_to_num(StandardScaler().fit(values[:training]).transform(values)))
            continue
        matrix = family.matrix.to_scipy().tocsr()
        seen = np.flatnonzero(np.bincount(matrix[:training].indices))
        if len(seen):
            tfidf = TfidfTransformer(sublinear_tf=True).fit(matrix[:training][:, seen])
            blocks.append(tfidf.transform(matrix[:, seen]))
    return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")

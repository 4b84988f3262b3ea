"""scikit-learn's logistic regression, as the yardstick in a comparison."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from nbcli.bayes.counts import class_numbers
from nbcli.evaluation.validation import Split
from nbcli.features.columns import numbers_of
from nbcli.features.texts import Texts
from nbcli.model.counting import features_of
from nbcli.model.variants import variant_named
from nbcli.settings import Settings
from nbcli.sources.corpus import Corpus


def logistic_regression(
    corpus: Corpus, settings: Settings
) -> Callable[[list[Split]], list[tuple[np.ndarray, np.ndarray, np.ndarray]]]:
    """On TF-IDF of nbcli's own words and pairs, and on standardised numbers."""
    if not settings.features.columns:
        words = {"ngrams": 2, "char_ngrams": (), "weighting": "count"}
        settings = settings.changed(variant="multinomial", **words)
    return lambda splits: [_test(corpus, settings, split) for split in splits]


def _test(
    corpus: Corpus, settings: Settings, split: Split
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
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
    return corpus.classes[split.test], probabilities.argmax(axis=1), probabilities


def _inputs(documents: list[Any], training: int, settings: Settings) -> Any:
    """All that is fitted here is fitted on the first `training` documents."""
    from scipy import sparse
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.preprocessing import StandardScaler

    kinds = settings.features.columns
    numeric = [name.lower() for name in kinds if kinds[name] == "numeric"]
    channels = variant_named(settings.variant).channels(settings)
    blocks = [np.zeros((len(documents), 1))]
    for name, family in features_of(channels, Texts(documents, settings.features)).items():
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

import math

import numpy as np
import pytest
from scipy.special import log_softmax
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.metrics import mutual_info_score
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from sklearn.pipeline import make_union

from examples import document_of, model_of, probabilities, topics, trained
from nbcli.model.head import log_prior

PEERS = {"multinomial": MultinomialNB, "bernoulli": BernoulliNB, "complement": ComplementNB}
CONTROLS = [
    {},
    {"alpha": 0.05},
    {"ngrams": 3},
    {"char_ngrams": (2, 4)},
    {"weighting": "binary"},
    {"weighting": "tfidf"},
    {"min_df": 25},
    {"select": 12},
    {"alpha": 0.3, "ngrams": 2, "weighting": "tfidf", "min_df": 4, "select": 9},
]


def matrices(texts, labels, fresh, ngrams=1, char_ngrams=None, min_df=1, select=None, **rest):
    shared = {"min_df": min_df, "binary": rest.get("weighting") == "binary"}
    parts = [CountVectorizer(ngram_range=(1, ngrams), **shared)]
    if char_ngrams:
        parts.append(CountVectorizer(analyzer="char_wb", ngram_range=char_ngrams, **shared))
    union = make_union(*parts).fit(texts)
    known, new = union.transform(texts), union.transform(fresh)
    if select:
        information = [mutual_info_score(labels, column) for column in known.toarray().T > 0]
        best = np.argsort(information)[-select:]
        known, new = known[:, best], new[:, best]
    if rest.get("weighting") == "tfidf":
        tfidf = TfidfTransformer(norm=None).fit(known)
        known, new = tfidf.transform(known), tfidf.transform(new)
    return known, new


def log_probabilities(core, texts):
    scores = core.score([document_of(text, core) for text in texts]).values
    return log_softmax(scores, axis=1)


@pytest.mark.parametrize("class_count", [2, 7])
@pytest.mark.parametrize(
    ("variant", "controls"),
    [
        (variant, controls)
        for variant in PEERS
        for controls in CONTROLS
        if variant != "bernoulli" or controls.get("weighting") != "tfidf"
    ],
    ids=str,
)
def test_equals_scikit_learn(variant, controls, class_count):
    texts, labels = topics(class_count, 150)
    texts, labels = texts[:131], labels[:131]  # classes of unequal size
    fresh = [*topics(class_count, 30, seed=1)[0], "unheard of", "ba ba ba zzz", ""]
    known, new = matrices(texts, labels, fresh, **controls)
    peer = PEERS[variant](alpha=controls.get("alpha", 1)).fit(known, labels)
    ours = log_probabilities(trained(texts, labels, variant=variant, **controls).model, fresh)
    np.testing.assert_allclose(ours, peer.predict_log_proba(new), rtol=0, atol=1e-9)


@pytest.mark.parametrize("variant", ["multinomial", "bernoulli"])
@pytest.mark.parametrize(
    ("prior", "shares"),
    [("uniform", [1 / 3] * 3), ("class0=0.7,class1=0.2,class2=0.1", [0.7, 0.2, 0.1])],
)
def test_priors_equal_scikit_learn(variant, prior, shares):
    texts, labels = topics(3, 50)
    known, _ = matrices(texts, labels, texts)
    peer = PEERS[variant](class_prior=shares).fit(known, labels)
    ours = probabilities(model_of(texts, labels, variant=variant, prior=prior), texts)
    np.testing.assert_allclose(ours, peer.predict_proba(known), rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("prior", "alpha", "shares"),
    [
        ("empirical", 0, [0.1, 0.3, 0.6]),
        ("empirical", 10, [11 / 40, 13 / 40, 16 / 40]),
        ({"A": 0.4}, 0, [0.4, 0.2, 0.4]),
        # The third class was learned after the prior was given, and brings its own share.
        ({"a": 0.5, "b": 0.5}, 0, np.array([0.5, 0.5, 0.6]) / 1.6),
        ({"a": 0.3333, "b": 0.6666}, 0, np.array([0.3333, 0.6666, 0.6]) / 1.5999),
    ],
)
def test_prior_shares(prior, alpha, shares):
    assert np.exp(log_prior("abc", np.array([1, 3, 6]), prior, alpha)) == pytest.approx(shares)


NOTES = ["win cash win", "cash now", "lunch now"], ["spam", "spam", "ham"]


@pytest.mark.parametrize(
    ("variant", "odds"),
    [
        # Four words in all. Spam has five tokens and ham two.
        ("multinomial", 2 * ((3 / 9) / (1 / 6)) ** 2 * ((2 / 9) / (2 / 6))),
        ("complement", ((3 / 9) / (1 / 6)) ** 2 * ((2 / 9) / (2 / 6))),
        # "win" and "now" are present; "cash" and "lunch" are absent.
        ("bernoulli", 2 * (2 / 4 * 2 / 4 * 1 / 4 * 3 / 4) / (1 / 3 * 2 / 3 * 2 / 3 * 1 / 3)),
    ],
)
def test_an_example_worked_by_hand(variant, odds):
    prediction = model_of(*NOTES, variant=variant).predict("win win now please")
    assert prediction.label == "spam"
    assert prediction.log_odds == pytest.approx(math.log(odds), abs=1e-12)
    assert prediction.probability == pytest.approx(odds / (1 + odds), abs=1e-12)


@pytest.mark.parametrize("variant", [*PEERS, "auto"])
def test_alpha_zero_warns_and_stays_finite(variant):
    result = trained(*NOTES, variant=variant, alpha=0)
    assert any("zero count" in warning for warning in result.warnings)
    assert np.isfinite(log_probabilities(result.model, ["win lunch", "now", ""])).all()


def test_alpha_zero_is_maximum_likelihood():
    prediction = model_of(*NOTES, variant="multinomial", alpha=0).predict("now")
    assert prediction.probabilities["spam"] == pytest.approx((2 / 5) / (2 / 5 + 1 / 2))


@pytest.mark.parametrize("variant", PEERS)
def test_alpha_auto_keeps_the_best_of_its_grid(variant):
    texts, labels = topics(4, 120)
    result = trained(texts, labels, variant=variant, alpha="auto")
    alpha = result.model.settings.scoring.alpha
    accuracies = {row["alpha"]: row["accuracy"] for row in result.alphas}
    assert accuracies[alpha] == max(accuracies.values()) > min(accuracies.values())
    pinned = trained(texts, labels, variant=variant, alpha=alpha)
    assert pinned.accuracy == result.accuracy == accuracies[alpha]
    assert pinned.model.settings == result.model.settings

"""The fit of the head finds what was put into the held-out evidence."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

from examples import probabilities, topics, trained
from nbcli import Model
from nbcli.bayes.counts import Counts
from nbcli.model.channels import Evidence
from nbcli.model.head import Head
from nbcli.model.held_out_evidence import Trials
from nbcli.model.probabilities import softmax
from nbcli.training import held_out_scoring
from nbcli.training.head_fitting import (
    SoftmaxProblem,
    fit_plain_weights,
    fit_softmax,
    fit_weights,
    held_out_labels,
)
from support import mail

SIZE, LABELS = 20_000, ("a", "b")
START = Head({"words": {"good": 0.3, "noise": 0.3}, "absent": {"good": 0.7}})


def drawn(head, size=SIZE):
    """Trials, and classes that are drawn from the probabilities that the head gives them."""
    random = np.random.default_rng(0)
    views = {name: random.normal(size=(size, 2)) for name in ("good", "noise")}
    evidence = {"words": Evidence(views, random.uniform(0, 6, size))}
    trials = Trials(LABELS, evidence, np.tile([0, 1], (size, 1)), *np.zeros((4, size)))
    shares = softmax(head.finish(trials.total(head), np.zeros(2), LABELS))
    return trials, (random.random(size) < shares[:, 1]).astype(int)


def fitted(trials, classes, sizes=None):
    counts = Counts(LABELS, np.bincount(classes) if sizes is None else np.array(sizes), {}, {})
    truth = held_out_labels(counts, classes)
    head = fit_weights(START, trials, truth)
    return head, softmax(head.finish(trials.total(head), truth.log_prior, LABELS))


def test_weights_and_offsets_are_recovered():
    true = Head({"words": {"good": 1.5, "noise": 0}}, {"words": {"b": 0.4}}, {"b": -1.0})
    trials, classes = drawn(true)
    head, shares = fitted(trials, classes)
    assert head.weights["words"] == pytest.approx(true.weights["words"], abs=0.05)
    assert head.leans["words"]["b"] - head.leans["words"]["a"] == pytest.approx(0.4, abs=0.03)
    assert np.abs(shares - softmax(true.finish(trials.total(true), 0, LABELS))).max() < 0.04
    assert head.weights["absent"] == START.weights["absent"]


def test_a_few_documents_barely_move_the_weights():
    head, _ = fitted(*drawn(Head({"words": {"good": 3, "noise": 0}}), size=16))
    assert head.weights["words"] == pytest.approx(START.weights["words"], abs=0.3)


def test_the_sample_is_brought_back_to_the_shares_of_the_corpus():
    _, shares = fitted(*drawn(Head({"words": {"good": 0, "noise": 0}})), sizes=[900, 100])
    assert shares[:, 1].mean() == pytest.approx(0.1, abs=0.01)


def test_a_trial_counts_by_its_worth_within_its_class():
    counts = Counts(LABELS, np.array([30, 10]), {}, {})
    truth = held_out_labels(counts, np.repeat([0, 1], 5), np.array([6, 1, 1, 1, 1, 9, 9, 9, 9, 9]))
    assert truth.importance == pytest.approx([4.5] + [0.75] * 4 + [0.5] * 5)


def test_the_head_for_plain_text_relies_less_on_its_offset():
    trials, classes = drawn(Head({"words": {"good": 1, "noise": 0}}), size=100)
    truth = held_out_labels(Counts(LABELS, np.bincount(classes), {}, {}), classes)
    trials.evidence["words"].views["good"][:, 1] += 3
    trials.evidence["words"].length[:] = 0
    plain = fit_plain_weights(START, trials, truth, ["words"])
    assert 0 < plain["offsets"]["a"] < 0.5 * fit_weights(START, trials, truth).offsets["a"]


@pytest.mark.parametrize("informative", ["subject", "words"])
def test_training_gives_the_weight_to_the_channel_that_is_informative(informative):
    (signal, labels), (noise, _) = topics(2, 400), topics(2, 400, seed=1)
    fields = (noise, signal) if informative == "subject" else (signal, noise)
    weights = trained(list(map(mail, *fields)), labels, char_ngrams=0).model.head.weights
    totals = {name: sum(weights[name].values()) for name in ("subject", "words")}
    assert totals[informative] > 3 * min(totals.values())


def test_a_shortlist_of_classes_gives_nearly_the_same_model(monkeypatch):
    texts, labels = topics(12, 600)
    whole = trained(texts, labels, char_ngrams=0)
    monkeypatch.setattr(held_out_scoring, "_MOST_LISTED", 1)
    monkeypatch.setattr(held_out_scoring, "_SHORTEST_LIST", 8)
    short = trained(texts, labels, char_ngrams=0)
    assert short.model.head != whole.model.head
    assert short.accuracy == pytest.approx(whole.accuracy, abs=0.01)
    fresh = topics(12, 100, seed=1)[0]
    found = [probabilities(Model(each.model), fresh) for each in (short, whole)]
    assert np.abs(found[0] - found[1]).max() < 0.03


@pytest.mark.parametrize("doubt", [0.0, 0.1])
@pytest.mark.parametrize("class_count", [2, 5])
@pytest.mark.parametrize("seed", range(3))
def test_the_fit_equals_a_general_optimisers(seed, class_count, doubt):
    random, size = np.random.default_rng(seed), 300
    truth = random.integers(class_count, size=size)
    hits = np.eye(class_count)[truth]
    # The last view points the wrong way, so its weight ends at the bound.
    views = random.normal(size=(size, class_count, 4)) + hits[:, :, None] * [1, 0.5, 0.1, -1]
    covariates = np.column_stack([np.ones(size), random.uniform(1, 3, size)])
    base, importance = random.normal(size=class_count), random.uniform(0.5, 2, size)
    start, view_ridge, ridges = np.array([0.2, 0.2, 1, 1]), 2.0, np.array([1.0, 10.0])
    targets = hits * (1 - doubt) + doubt / class_count

    def loss(point):
        weights, offsets = point[:4], point[4:].reshape(2, class_count)
        scores = log_softmax(base + views @ weights + covariates @ offsets, axis=1)
        pull = view_ridge * ((weights - start) ** 2).sum() + ridges @ (offsets**2).sum(axis=1)
        return pull / 2 - importance @ (scores * targets).sum(axis=1)

    bounds = [(0, None)] * 4 + [(None, None)] * 2 * class_count
    expected = minimize(loss, np.zeros(len(bounds)), bounds=bounds, tol=1e-12).x
    listed = np.tile(np.arange(class_count), (size, 1))
    problem = SoftmaxProblem(views, listed, covariates, base, targets, importance)
    weights, offsets = fit_softmax(problem, start, view_ridge, ridges)
    np.testing.assert_allclose(np.append(weights, offsets), expected, atol=5e-3)
    assert weights[3] == 0

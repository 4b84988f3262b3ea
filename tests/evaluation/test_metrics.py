import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics as peer

from nbcli.evaluation import metrics
from nbcli.model.probabilities import log_odds_against_rest


def class_metrics(labels, truth, predicted):
    numbers = np.arange(len(labels))
    return metrics.label_metrics(labels, truth[:, None] == numbers, predicted[:, None] == numbers)


def draw(class_count, size=1500):
    random = np.random.default_rng(class_count)
    truth = random.integers(class_count, size=size)
    scores = random.normal(size=(size, class_count)) + 1.5 * np.eye(class_count)[truth]
    return truth, scores.round(1)  # so that some are tied


@pytest.mark.parametrize("class_count", [2, 5])
def test_class_metrics_equal_scikit_learn(class_count):
    truth, scores = draw(class_count)
    predicted = scores[:, :4].argmax(axis=1)  # a fifth class is never predicted
    found = class_metrics("abcde"[:class_count], truth, predicted)
    assert found["accuracy"] == pytest.approx(peer.accuracy_score(truth, predicted))
    assert found["macro_f1"] == pytest.approx(peer.f1_score(truth, predicted, average="macro"))
    np.testing.assert_allclose(
        np.transpose([list(row.values()) for row in found["classes"].values()]),
        peer.precision_recall_fscore_support(truth, predicted, zero_division=0),
    )
    confusion = metrics.confusion("abcde"[:class_count], truth, predicted)
    rows = [list(row.values()) for row in confusion.values()]
    assert rows == peer.confusion_matrix(truth, predicted).tolist()


def test_the_figures_of_tags_equal_scikit_learn():
    random = np.random.default_rng(0)
    has = random.random((300, 4)) < [0.5, 0.3, 0.1, 0.05]
    chances = np.clip(0.4 * has + 0.6 * random.random(has.shape), 0, 1)
    given = chances >= 0.5
    found = metrics.label_metrics("abcd", has, given) | metrics.micro_metrics(has, given)
    expected = {
        "accuracy": peer.accuracy_score(has, given),
        "macro_f1": peer.f1_score(has, given, average="macro"),
        "micro_f1": peer.f1_score(has, given, average="micro"),
        "precision": peer.precision_score(has, given, average="micro"),
        "recall": peer.recall_score(has, given, average="micro"),
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    steps = {step["threshold"]: step for step in metrics.threshold_steps(chances, has)}
    assert steps[0.5]["micro_f1"] == found["micro_f1"]
    assert (steps[0.4]["recall"], steps[0.7]["precision"]) == (1, 1)


def test_a_class_that_is_not_in_the_test_does_not_lower_macro_f1():
    assert class_metrics("abc", np.array([0, 1]), np.array([0, 1]))["macro_f1"] == 1


@pytest.mark.parametrize("class_count", [2, 5])
def test_probability_metrics_equal_scikit_learn(class_count):
    truth, scores = draw(class_count)
    shares = softmax(scores, axis=1)
    found = metrics.probability_metrics(shares, truth)
    assert found["log_loss"] == pytest.approx(peer.log_loss(truth, shares))
    assert found["brier"] == pytest.approx(peer.brier_score_loss(truth, shares))


def test_calibration_error_worked_by_hand():
    shares = np.array([[0.95, 0.05]] * 4 + [[0.35, 0.65]])
    found = metrics.probability_metrics(shares, np.array([0, 0, 0, 1, 1]))
    assert found["calibration_error"] == pytest.approx(0.8 * 0.2 + 0.2 * 0.35)


def test_ranking_metrics_equal_scikit_learn():
    truth, scores = draw(2, 6000)
    log_odds = 400 * (scores[:, 1] - scores[:, 0])  # most probabilities round to 0 or 1
    found = metrics.ranking_metrics(log_odds, truth == 1)
    assert found["roc_auc"] == pytest.approx(peer.roc_auc_score(truth, log_odds))
    false_rates, recalls, _ = peer.roc_curve(truth, log_odds, drop_intermediate=False)
    assert found["recall_at_false_positive_rate"] == pytest.approx(
        {str(rate): recalls[false_rates <= rate].max() for rate in (0.001, 0.01)}
    )
    points = zip(found["curves"]["false_positive_rate"], found["curves"]["recall"], strict=True)
    assert set(points) <= set(zip(false_rates, recalls, strict=True))


def test_one_class_has_no_roc_curve():
    assert metrics.ranking_metrics(np.arange(3.0), np.ones(3, bool)) == {"roc_auc": None}


def test_log_odds_against_the_rest():
    _, scores = draw(5, 50)
    shares = softmax(scores, axis=1)
    np.testing.assert_allclose(log_odds_against_rest(scores), np.log(shares / (1 - shares)))
    assert log_odds_against_rest(np.array([[0.0, 1e6]])).tolist() == [[-1e6, 1e6]]

import numpy as np
import pytest

from examples import as_rows, model_of, probabilities, trained
from nbcli.bayes.counts import Counts
from nbcli.evaluation.metrics import probability_metrics
from nbcli.model.head import Head
from nbcli.model.verdicts import Scores, decide
from nbcli.settings import Policy
from nbcli.training.calibration import (
    caution_for,
    fit_isotonic,
    fit_platt,
    limit_for_precision,
    threshold_for,
    unsure_below_for,
)
from nbcli.training.head_fitting import held_out_labels


def echoed(class_count, size, seed):
    """One measurement in five columns, so that naive Bayes is five times too sure."""
    random = np.random.default_rng(seed)
    classes = random.integers(class_count, size=size)
    return as_rows(np.tile(random.normal(classes)[:, None], 5).round(3)), classes


def test_platt_undoes_evidence_that_is_counted_five_times():
    result = trained(*echoed(2, 1500, 0), variant="gaussian", calibrate="platt")
    assert result.model.head.scale == pytest.approx(1 / 5, rel=0.1)


@pytest.mark.parametrize("class_count", [2, 4])
@pytest.mark.parametrize("calibrate", ["platt", "isotonic"])
def test_calibration_makes_probabilities_true(calibrate, class_count):
    fresh, truth = echoed(class_count, 2000, 1)

    def error(calibrate):
        model = model_of(*echoed(class_count, 1000, 0), variant="gaussian", calibrate=calibrate)
        return probability_metrics(probabilities(model, fresh), truth)["calibration_error"]

    assert error(calibrate) < 0.05 < 0.15 < error("none")


@pytest.mark.parametrize("calibrate", ["platt", "isotonic"])
def test_calibration_keeps_the_order_and_is_never_certain(calibrate):
    rows = [{"x": x + 100 * (n % 2)} for n, x in enumerate(np.repeat(np.arange(20), 2))]
    model = model_of(rows, [0, 1] * 20, variant="gaussian", calibrate=calibrate)
    shares = probabilities(model, [{"x": x} for x in (-1e6, 0, 50, 70, 120, 1e6)])[:, 1]
    assert (np.diff([0, *shares, 1]) > 0).all()


def even_truth(classes):
    return held_out_labels(Counts(("a", "b"), np.array([50, 50]), {}, {}), np.array(classes))


def test_platt_takes_n_right_answers_as_n_plus_1_in_n_plus_2():
    classes = np.arange(16) % 2
    head = fit_platt(Head(), 3 * np.eye(2)[classes], even_truth(classes))
    assert 3 * head.scale == pytest.approx(np.log(9), abs=0.01)


def test_among_three_classes_the_doubt_is_shared_by_the_wrong_ones():
    classes = np.arange(24) % 3
    truth = held_out_labels(Counts(tuple("abc"), np.full(3, 8), {}, {}), classes)
    scores = 3 * np.eye(3)[classes]
    assert 3 * fit_platt(Head(), scores, truth).scale == pytest.approx(np.log(28), abs=0.01)
    _, shares = fit_isotonic(scores, truth)
    assert (shares[0], shares[-1]) == pytest.approx((1 / 52, 25 / 26))


def test_isotonic_pools_what_is_out_of_order_by_its_weight():
    # Class a is right 9 times in 10 at log odds of 1, and 15 times in 30 at 2; b is its mirror.
    classes = [0] * 9 + [1] + [0, 1] * 15
    scores = np.array([[1, 0]] * 10 + [[2, 0]] * 30, float)
    truth = even_truth(classes + [1 - each for each in classes])
    points, shares = fit_isotonic(np.vstack([scores, scores[:, ::-1]]), truth)
    assert np.interp([-2, 1, 2], points, shares) == pytest.approx([0.4, 0.6, 0.6])


@pytest.mark.parametrize(("size", "is_enough"), [(10, False), (100, True)])
def test_a_few_right_verdicts_promise_no_precision(size, is_enough):
    ones, counts = np.ones(size), Counts(("a", "b"), np.array([5, 5]), {}, {})
    verdicts = decide(Scores(np.tile([3.0, 0], (size, 1)), ones > 0, ones), Policy(), counts, True)
    assert (unsure_below_for(0.95, verdicts, ones, ones)[1] is None) == is_enough


def test_too_few_documents_are_not_calibrated():
    result = trained(["a", "b", "c", "d"], list("xxyy"), variant="multinomial", calibrate="platt")
    assert any(warning.startswith("not calibrated") for warning in result.warnings)


@pytest.mark.parametrize(("rate", "size"), [(0.01, 99), (0.01, 1000), (0.1, 35)])
def test_a_threshold_keeps_its_rate_on_fresh_negatives(rate, size):
    found = [threshold_for(rate, draw) for draw in np.random.default_rng(0).random((2000, size))]
    # A fresh uniform negative passes with the chance 1 - threshold.
    assert 0.75 * rate < np.mean([1 - threshold for threshold, _ in found]) < 1.06 * rate
    assert not any(warning for _, warning in found)


def test_too_few_negatives_are_reported():
    threshold, warning = threshold_for(0.001, np.linspace(0, 0.8, 50))
    assert threshold > 0.8
    assert "999 held-out negatives, and there are 50" in warning


def test_a_trained_model_keeps_its_false_positive_rate():
    settings = {"variant": "gaussian", "positive": 1, "max_false_positive_rate": 0.05}
    model = model_of(*echoed(2, 2000, 0), **settings)
    fresh, truth = echoed(2, 4000, 1)
    flagged = np.array([each.verdict == "1" for each in model.predict(fresh)])
    assert flagged[truth == 0].mean() == pytest.approx(0.05, abs=0.02)


@pytest.mark.parametrize(
    ("hams", "odds"),
    [
        ([-9] * 47 + [-1, 20, 20], 99 / np.e),
        ([-9] * 989 + [-1] + [20] * 10, 99 / np.e),
        ([-9] * 1000, 9),
        ([-9] * 900 + [20] * 100, 199),
    ],
)
def test_caution_clears_the_held_out_hams_but_for_a_few_outliers(hams, odds):
    assert np.exp(caution_for(np.random.default_rng(0).permutation(hams))) == pytest.approx(odds)


def test_a_few_hams_set_no_limit():
    assert caution_for(np.zeros(9)) is None


def test_the_limit_for_a_precision_is_where_the_mistakes_begin():
    probabilities, weights = np.linspace(1, 0.5, 501), np.ones(501)
    hits = (probabilities > 0.7) | (np.arange(501) % 2 == 0)
    limit, warning = limit_for_precision(0.95, probabilities, hits, weights, "--flag")
    assert 0.66 < limit < 0.7 and warning is None
    limit, warning = limit_for_precision(0.999, probabilities, hits, weights, "--flag")
    assert limit == pytest.approx(0.7, abs=0.002) and "support 0.993 at most" in warning

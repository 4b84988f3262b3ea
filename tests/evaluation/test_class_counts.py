import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nbcli.evaluation.class_counts import class_counts
from nbcli.model.probabilities import softmax

PRIOR = np.array([0.1, 0.3, 0.6])
MANY = np.full(3, 1e9)


def scored(chance, counts, centres=1.5 * np.eye(3)):  # noqa: B008
    """Returns the probabilities of points around three corners, by a model with these centres."""
    points = 1.5 * np.repeat(np.eye(3), counts, axis=0) + chance.normal(size=(sum(counts), 3))
    return softmax(np.log(PRIOR) + points @ centres.T - (centres**2).sum(axis=1) / 2)


def test_a_surge_is_found_where_the_verdicts_miss_it():
    probabilities = scored(np.random.default_rng(0), [3000, 1000, 1000])
    assert (probabilities.argmax(axis=1) == 0).sum() < 2000
    assert abs(class_counts(probabilities, PRIOR, MANY).estimate[0] - 3000) < 100


def share_held(held_out):
    chance, truth, held = np.random.default_rng(0), np.array([500, 200, 300]), []
    for _ in range(150):
        centres = 1.5 * np.eye(3) + chance.normal(size=(3, 3)) / np.sqrt(held_out)[:, None]
        _, low, high = class_counts(scored(chance, truth, centres), PRIOR, held_out)
        held.append((low <= truth) & (truth <= high))
    return np.mean(held)


def test_the_intervals_of_a_perfect_calibration_hold_95_times_in_100():
    assert 0.92 < share_held(MANY) < 0.98


def test_the_intervals_allow_for_a_model_of_few_documents():
    assert share_held(200 * PRIOR) > 0.95


@given(st.lists(st.lists(st.floats(-900, 900), min_size=3, max_size=3), max_size=20))
def test_estimates_add_up_and_lie_in_their_intervals(scores):
    probabilities = softmax(np.array(scores).reshape(-1, 3)).astype(np.float32)
    estimate, low, high = class_counts(probabilities, PRIOR, np.array([1, 5, 1000]))
    assert estimate.sum() == len(scores)
    assert ((low >= 0) & (low <= estimate) & (estimate <= high) & (high <= len(scores))).all()

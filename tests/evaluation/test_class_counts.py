import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from examples import LABELS, TEXTS, trained
from nbcli.evaluation.class_counts import class_counts, estimated_counts, why_not_countable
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


def test_a_sure_estimate_still_has_an_interval():
    _, low, high = class_counts(np.eye(3)[[0] * 50], PRIOR, MANY)
    assert (low < high).all()


def test_among_many_classes_each_gets_its_own_interval():
    size = 250
    probabilities = np.eye(size)[np.repeat(np.arange(size), 4)]
    probabilities[-8:, -2:] = 0.5  # only the last two are ever confused
    estimate, low, high = class_counts(probabilities, np.full(size, 1 / size), np.full(size, 1e9))
    assert (estimate == 4).all()
    assert (high - low)[:-2].max() <= 2 < (high - low)[-2:].min()


def test_a_rare_tag_that_is_as_common_as_in_training_is_counted_as_it_is():
    model = trained([f"w{n}" for n in range(50)], [["a"]] * 5 + [["b"]] * 45, tags=True).model
    probabilities = np.tile(model.shares_of_tags(), (1000, 1))
    assert estimated_counts(model, probabilities).estimate[0] < 200


def test_a_tag_s_count_is_fitted_against_its_own_share():
    """A third of the documents have it, and the model sees that only in part."""
    model = trained([f"w{n}" for n in range(400)], [["a"]] * 40 + [["b"]] * 360, tags=True).model
    chance = np.random.default_rng(0)
    evidence = 2 * chance.normal(2 * (np.arange(3000) < 1000)) - 2
    own = softmax(np.column_stack([evidence + np.log(1 / 9), np.zeros(3000)]))
    assert own[:, 0].sum() < 700 < 900 < estimated_counts(model, own).estimate[0] < 1100


def test_picked_labels_count_by_their_source_s_shares_or_not_at_all():
    model = trained(TEXTS, LABELS).model
    probabilities = np.tile([0.9, 0.1], (1000, 1))  # just what the source was like
    fair = model.with_settings(fair_sample={"ham": 90, "spam": 10})
    assert estimated_counts(model, probabilities).estimate[1] < 20
    assert 80 < estimated_counts(fair, probabilities).estimate[1] < 300
    assert why_not_countable(fair) is None
    unknown = model.with_settings(fair_sample={"ham": 0, "spam": 0})
    assert "--unlabelled" in why_not_countable(unknown)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from nbcli.bayes.discriminant import discriminants, sums_of


def fitted(vectors, classes, count):
    sums, products = sums_of(vectors, classes, np.ones(len(classes), int))
    rows = [sums.get(number, np.zeros(vectors.shape[1])) for number in range(count)]
    return discriminants(np.bincount(classes, minlength=count), np.array(rows), products)


def clusters(sizes, width=6, apart=0.1, seed=0):
    pick, classes = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
    noise = pick.normal(0, 0.1, (len(classes), width)) * np.linspace(0.2, 1.5, width)
    return pick.normal(0, apart, (len(sizes), width))[classes] + noise, classes


@pytest.mark.parametrize(("grain", "imagined"), [("fine", 200), ("broad", 3000)])
def test_a_distance_view_is_the_log_likelihood_under_one_shrunk_covariance(grain, imagined):
    vectors, classes = clusters([100, 100, 100])
    means = np.array([vectors[classes == number].mean(axis=0) for number in range(3)])
    scatter = (vectors - means[classes]).T @ (vectors - means[classes])
    covariance = (scatter + imagined * np.trace(scatter) / 6 / 297 * np.eye(6)) / (297 + imagined)
    expected = np.array([multivariate_normal(m, covariance).logpdf(vectors) for m in means]).T
    offsets = means - means.mean(axis=0)
    unit = np.sqrt(np.trace(offsets @ np.linalg.solve(covariance, offsets.T)) / 3)
    slopes, intercepts = fitted(vectors, classes, 3)[f"{grain} distance"]
    scores = (vectors @ slopes + intercepts) * unit
    assert np.diff(scores) == pytest.approx(np.diff(expected), abs=2e-3)
    slopes, intercepts = fitted(vectors, classes, 3)[f"{grain} direction"]
    assert np.diag(slopes.T @ covariance @ slopes) == pytest.approx(1, abs=1e-3)
    assert (vectors @ slopes + intercepts).mean(axis=0) == pytest.approx(0, abs=1e-3)


def test_a_small_class_is_not_held_back_for_its_noisy_mean():
    """The two classes are the same, so neither should win."""
    vectors, classes = clusters([10, 2000], width=200, apart=0)
    slopes, intercepts = fitted(vectors, classes, 2)["broad distance"]
    scores = clusters([1000], width=200, apart=0, seed=1)[0] @ slopes + intercepts
    assert 0.3 < scores.argmax(axis=1).mean() < 0.7


@given(st.lists(st.integers(1, 3), min_size=8, max_size=8), st.integers(1, 7))
def test_sums_add_exactly(copies, cut):
    (vectors, classes), copies = clusters([4, 4]), np.array(copies)
    sums, products = sums_of(
        vectors.repeat(copies, 0), classes.repeat(copies), np.ones(sum(copies))
    )
    parts = [sums_of(vectors[s], classes[s], copies[s]) for s in (slice(cut), slice(cut, None))]
    assert (products == parts[0][1] + parts[1][1]).all()
    assert all((sums[c] == parts[0][0].get(c, 0) + parts[1][0].get(c, 0)).all() for c in sums)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [[0, 2], [0, 0, 2, 2], [0, 1], [0]])
def test_the_fewest_documents_give_moderate_scores(rows):
    vectors, classes = clusters([2, 2])
    for slopes, intercepts in fitted(vectors[rows], classes[rows], 3).values():
        scores = vectors @ slopes + intercepts
        assert np.abs(scores).max() < 20 and not scores[:, 2].any()
        assert 2 not in rows or scores[[0, 2], :2].argmax(axis=1).tolist() == [0, 1]

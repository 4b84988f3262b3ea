import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

from nbcli.training.head_fitting import SoftmaxProblem, fit_softmax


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

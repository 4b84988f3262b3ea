import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC

from nbcli.bayes import svm


@pytest.mark.parametrize("working_set", [20, 1000])
def test_the_solver_finds_scikit_learns_weights(monkeypatch, working_set):
    monkeypatch.setattr(svm, "_WORKING_SET", working_set)
    chance = np.random.default_rng(0)
    inputs = (chance.random((400, 60)) * (chance.random((400, 60)) < 0.1)).astype(np.float32)
    positive = inputs @ chance.normal(size=60) > 1.5
    theirs = LinearSVC(C=svm._COST, fit_intercept=False, tol=1e-8).fit(inputs, positive)
    assert svm.solve(sparse.csr_array(inputs), positive) == pytest.approx(theirs.coef_[0], abs=0.02)


def test_pruning_keeps_the_largest_weights():
    kept = svm._largest(np.array([0.1, -3.0, 0.0, 2.0, -0.5]), 2)
    assert kept.toarray().tolist() == [[0, -3.0, 0, 2.0, 0]]

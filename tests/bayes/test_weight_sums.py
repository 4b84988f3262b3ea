from types import SimpleNamespace

import numpy as np
import pytest

from examples import MAILS, ROWS, TEXTS, document_of, sample_model
from nbcli.bayes import weight_sums


@pytest.mark.parametrize("class_count", [2, 6])
@pytest.mark.parametrize("variant", ["auto", "multinomial", "bernoulli"])
def test_numpy_and_scipy_give_the_same_scores(variant, class_count, monkeypatch):
    core = sample_model(variant, class_count)
    documents = [document_of(item, core) for item in TEXTS[110:150] + MAILS]

    def scores(imported):
        monkeypatch.setattr(weight_sums, "sys", SimpleNamespace(modules=imported))
        return core.score(documents)[0]

    monkeypatch.setattr(weight_sums, "_WORTH_IMPORTING_SCIPY", np.inf)
    monkeypatch.setattr(weight_sums, "_FEW_TERMS", np.inf)
    as_few = scores(imported=[]).tolist()
    monkeypatch.setattr(weight_sums, "_FEW_TERMS", 0)
    assert as_few == scores(imported=[]).tolist() == scores(imported=["scipy.sparse"]).tolist()


@pytest.mark.parametrize("variant", ["auto", "nbsvm", "complement", "bernoulli", "mixed"])
def test_weights_that_are_worked_out_once_give_the_same_scores(variant):
    core = sample_model(variant, **{"density": "kde"} if variant == "mixed" else {}).replace()
    items = ROWS[:20] if variant == "mixed" else [*TEXTS[110:150], "qqq", "", *MAILS]
    documents = [document_of(item, core) for item in items]
    first, *_, last = (core.score(documents).values.tolist() for _ in range(12))
    assert first == last
    assert any(weigher.ready for weigher in core.weighers.values())

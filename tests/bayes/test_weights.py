from types import SimpleNamespace

import numpy as np
import pytest

from examples import MAILS, TEXTS, document_of, sample_model
from nbcli.bayes import sums


@pytest.mark.parametrize("class_count", [2, 6])
@pytest.mark.parametrize("variant", ["auto", "multinomial", "bernoulli"])
def test_numpy_and_scipy_give_the_same_scores(variant, class_count, monkeypatch):
    core = sample_model(variant, class_count)
    documents = [document_of(item, core) for item in TEXTS[110:150] + MAILS]

    def scores(imported):
        monkeypatch.setattr(sums, "sys", SimpleNamespace(modules=imported))
        return core.score(documents)[0]

    monkeypatch.setattr(sums, "_WORTH_IMPORTING_SCIPY", np.inf)
    monkeypatch.setattr(sums, "_FEW_TERMS", 0)
    assert scores(imported=[]).tolist() == scores(imported=["scipy.sparse"]).tolist()

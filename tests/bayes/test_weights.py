from types import SimpleNamespace

import numpy as np
import pytest

from examples import MAILS, TEXTS, document_of, sample_contents
from nbcli.bayes import weights
from nbcli.model.scorer import Scorer


@pytest.mark.parametrize("class_count", [2, 6])
@pytest.mark.parametrize("variant", ["auto", "multinomial", "bernoulli"])
def test_numpy_and_scipy_give_the_same_scores(variant, class_count, monkeypatch):
    contents = sample_contents(variant, class_count)
    documents = [document_of(item, contents) for item in TEXTS[110:150] + MAILS]

    def scores(imported):
        monkeypatch.setattr(weights, "sys", SimpleNamespace(modules=imported))
        return Scorer(*contents).score(documents)[0]

    monkeypatch.setattr(weights, "_WORTH_IMPORTING_SCIPY", np.inf)
    assert scores(imported=[]).tolist() == scores(imported=["scipy.sparse"]).tolist()

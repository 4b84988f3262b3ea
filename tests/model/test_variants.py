"""The steps of docs/contributing.md for adding a variant, followed with a toy one."""

import numpy as np
import pytest

import nbcli
from nbcli.bayes.likelihood import Likelihood, sparse_weights
from nbcli.model.channels.text import Pooled
from nbcli.model.variants import VARIANTS
from nbcli.model.variants.base import Variant


class Votes(Likelihood):
    """A word gives a class one vote for each of its documents that had it."""

    def __init__(self, table, sizes, settings):
        self.table, self.class_count = table, len(sizes)

    def weigh(self, keys):
        cells = self.table.lookup(keys)
        return sparse_weights(cells, cells.documents, np.zeros(self.class_count), cells.known())


class Voting(Variant):
    def channels(self, settings):
        return [Pooled(settings, Votes)]


def test_a_variant_is_one_file_and_one_line(monkeypatch, tmp_path):
    monkeypatch.setitem(VARIANTS, "voting", f"{__name__}:Voting")
    texts = ["win cash", "win now", "lunch now", "lunch soon"]
    nbcli.train(texts, ["spam", "spam", "ham", "ham"], variant="voting").save(tmp_path / "m.npz")

    model = nbcli.load(tmp_path / "m.npz")
    steps = model.explain("win cash now").steps
    assert {step.name: step.value for step in steps} == {"prior": 0, "win": 2, "cash": 1}
    model.learn(["win big", "lunch here"], ["spam", "ham"])
    assert model.predict("win").log_odds == 3

    monkeypatch.delitem(VARIANTS, "voting")
    with pytest.raises(nbcli.ModelError, match="needs the variant voting"):
        nbcli.load(tmp_path / "m.npz")

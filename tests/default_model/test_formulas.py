"""The default model against the formulas of docs/how-it-works.md, written out densely."""

import numpy as np
import pytest

import nbcli
from nbcli.bayes.log_ratios import VIEWS
from nbcli.model.store import Store

TEXTS = ["free prize now", "free cash", "win cash prize today", "lunch today", "free lunch", "cat"]
LABELS = ["a", "a", "a", "b", "b", "c"]


def test_words_are_scored_by_the_documented_formulas(tmp_path):
    with pytest.warns(UserWarning, match="never predicted"):
        nbcli.train(TEXTS, LABELS, ngrams=1, char_ngrams=0).save(tmp_path / "m.npz")
    weights = Store(tmp_path / "m.npz").model().head.weights["words"]
    words = sorted({word for text in TEXTS for word in text.split()})
    present = np.array([[word in text.split() for word in words] for text in TEXTS])
    members = np.array([[label == name for name in "abc"] for label in LABELS])
    units, sizes = present.sum(axis=1) ** -0.5, members.sum(axis=0)
    balance = 1.1 * sizes.mean() / (sizes + 0.1 * sizes.mean())
    counts = (present * units[:, None]).T @ members / units.mean() * balance
    counts = counts[[words.index(word) for word in ("free", "lunch", "today")]]

    scores = np.log(sizes / sizes.sum())
    for name, (alpha, power, complement) in VIEWS.items():
        elsewhere = counts.sum(axis=1, keepdims=True) - counts if complement else 0
        ratios = np.log1p(counts / (elsewhere + alpha))
        emphasis = (ratios.max(axis=1) - ratios.mean(axis=1)) ** power
        scores += weights[name] * (emphasis @ ratios) / np.linalg.norm(emphasis)

    found = nbcli.load(tmp_path / "m.npz").predict("free free lunch today unheard")
    expected = np.exp(scores) / np.exp(scores).sum()
    assert list(found.probabilities.values()) == pytest.approx(expected, abs=1e-5)


def test_it_beats_the_textbook_on_unseen_sample_messages(messages):
    texts, labels = messages

    def log_loss(**settings):
        found = nbcli.train(texts[::2], labels[::2], **settings).predict(texts[1::2])
        pairs = zip(found, labels[1::2], strict=True)
        return -np.mean([np.log(each.probabilities[label]) for each, label in pairs])

    assert max(log_loss(), log_loss(variant="nbsvm")) < 0.8 * log_loss(variant="multinomial")


@pytest.mark.filterwarnings("ignore:never predicted")
def test_nbsvm_survives_a_fold_with_no_features():
    assert nbcli.train(["", "hello"], ["a", "b"], variant="nbsvm").documents == {"a": 1, "b": 1}


def test_a_dictionary_entry_that_cannot_apply_is_reported(messages):
    with pytest.warns(UserWarning, match="1 of its entries have no effect, such as t恤"):
        nbcli.train(*messages, user_dict=["T恤 5 n", "代开发票"])

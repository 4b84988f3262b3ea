"""Tags are fitted, recalibrated and warned about by the code that classes use."""

from functools import cache

import numpy as np
import pytest

from examples import corpus_of, document_of, trained
from nbcli import Classifier, InputError, Model
from nbcli.evaluation.drift import sampled_familiarity
from nbcli.training import kept_trials
from nbcli.training.learning import learn
from nbcli.training.tag_fitting import fit_tag_head


def tagged(size, seed=0):
    """Texts in which each of four tags brings some of its words, and others come by chance."""
    random = np.random.default_rng(seed)
    truth = random.random((size, 4)) < [0.4, 0.3, 0.2, 0.1]
    words = np.array([[first + second for second in "aeiouy"] for first in "bdfg"])
    texts = []
    for own in truth:
        is_used = random.random(words.shape) < np.where(own, 0.5, 0.1)[:, None]
        texts.append(" ".join([*words[is_used], f"n{random.integers(50)}"]))
    return texts, [[tag for tag, has in zip("abcd", own, strict=True) if has] for own in truth]


TEXTS, TAGS = tagged(600)
FRESH, FRESH_TAGS = tagged(1000, seed=1)
TRUTH = np.array([[tag in own for tag in "abcd"] for own in FRESH_TAGS])


@cache
def training(size=600, **settings):
    return trained(TEXTS[:size], TAGS[:size], tags=True, char_ngrams=0, ngrams=1, **settings)


def verdicts(model):
    return model.decide(model.score([document_of(text, model) for text in FRESH]))


def loss(model):
    return np.logaddexp(0, np.where(TRUTH, -1, 1) * verdicts(model).log_odds).mean()


def recalibrated(model, texts, tags):
    done = learn(model, corpus_of(texts, tags, model.settings), recalibrate=True)
    assert done.recalibrated
    return done.model


def test_the_probabilities_and_the_f1_hold_on_new_documents():
    found = verdicts(training().model)
    assert found.probabilities.mean(axis=0) == pytest.approx(TRUTH.mean(axis=0), abs=0.04)
    f1 = 2 * (found.given & TRUTH).sum() / (found.given.sum() + TRUTH.sum())
    assert f1 > 0.7 and training().tags["micro_f1"] == pytest.approx(f1, abs=0.03)
    assert training().model.threshold == pytest.approx(f1 / 2, abs=0.02)
    assert training().tags["untagged"] == TAGS.count([])


def test_tags_that_are_noise_get_no_good_figure():
    found = trained(TEXTS[:60], TAGS[60:120], tags=True)
    assert found.tags["micro_f1"] < 0.45 and found.model.threshold >= 0.2


def test_a_precision_that_is_asked_for_holds_on_new_documents():
    given = verdicts(training(min_precision=0.85).model).given
    assert 0.83 <= TRUTH[given].mean() < 0.92
    assert "out of reach" in " ".join(training(40, min_precision=0.999).warnings)


def test_the_head_learns_from_the_other_tags_scores():
    chance = np.random.default_rng(0)
    first = chance.random(2000) < 0.3
    inputs = np.stack([first + chance.normal(0, 0.2, 2000), np.zeros(2000)])[:, :, None]
    truth = np.column_stack([first, first])  # the second tag has no evidence of its own
    head = fit_tag_head([("words", "view")], inputs, truth, truth.mean(axis=0))
    assert head.others[1, 0] > 0.5


def test_recalibrating_keeps_up_with_training_again():
    young = training(20).model
    stale = learn(young, corpus_of(TEXTS, TAGS, young.settings)).model
    fresh = recalibrated(young, TEXTS[20:], TAGS[20:])
    assert loss(fresh) < min(0.95 * loss(stale), 1.03 * loss(training().model))
    assert fresh.threshold == pytest.approx(training().model.threshold, abs=0.02)


def test_a_threshold_that_the_user_set_is_not_picked_again():
    for model in training(20, threshold=0.7).model, training(20).model.with_policy(threshold=0.7):
        assert recalibrated(model, TEXTS[20:200], TAGS[20:200]).threshold == 0.7


def test_few_trials_move_a_large_head_only_for_a_new_tag(monkeypatch):
    monkeypatch.setattr(kept_trials, "_MOST_TAG_SCORES", 4 * 350)
    old = trained(TEXTS, TAGS, tags=True, char_ngrams=0, ngrams=1).model
    assert len(old.trials.digests) == 350
    new = recalibrated(old, [f"zebra n{n}" for n in range(20)], [["z"]] * 20)
    before, after = old.tag_head, new.tag_head
    assert after.shared == pytest.approx(before.shared, abs=1e-5)
    assert after.own[:4] == pytest.approx(before.own) and after.own[4].any()
    assert Model(new).predict("zebra").tags == ["z"]

    more = recalibrated(old, *tagged(600, seed=2)).tag_head
    assert more.shared != pytest.approx(before.shared, abs=1e-3)


def test_merged_tags_are_fitted_again():
    model = Model(training().model)
    with pytest.warns(match="merged tag"):
        model.relabel({"a": "b"}, drop="d")
    model.learn(TEXTS, [[tag for tag in own if tag != "d"] for own in TAGS], recalibrate=True)
    share = np.mean([each.probabilities["b"] for each in model.predict(FRESH)])
    assert share == pytest.approx(TRUTH[:, :2].any(axis=1).mean(), abs=0.04)


def test_a_giveaway_is_pointed_out():
    texts = [
        text + "\nHeld for review" * ("b" in own) for text, own in zip(TEXTS, TAGS, strict=True)
    ]
    (warning,) = trained(texts[:150], TAGS[:150], tags=True, char_ngrams=0).warnings
    assert "nearly all of b" in warning and "Held for review" in warning


def test_strange_documents_are_unfamiliar():
    model = training().model
    for texts, median in (FRESH[:50], 0.5), (["ba quite other words"] * 50, 0):
        found = sampled_familiarity(model, [document_of(text, model) for text in texts], 1)
        assert np.median(found) == pytest.approx(median, abs=0.2)


def test_one_text_is_too_few():
    with pytest.raises(InputError, match="same text"):
        trained(["a text"] * 2, ["a", "b"], tags=True)


def test_the_estimator_learns_more_tags():
    estimator = Classifier(tags=True, char_ngrams=0).partial_fit(TEXTS[:100], TAGS[:100])
    estimator.partial_fit([f"zebra n{n}" for n in range(9)], [["z"]] * 9)
    assert estimator.classes_[estimator.predict(["zebra"])[0] == 1].tolist() == ["z"]

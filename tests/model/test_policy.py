import math

import numpy as np
import pytest

import nbcli
from examples import LABELS, MAIL_LABELS, MAILS, TEXTS, document_of, model_of, topics, trained
from nbcli.bayes.counts import Counts
from nbcli.features.tokenized_fields import Texts
from nbcli.model.counting import features_of
from nbcli.model.head import Head
from nbcli.model.store import Store
from nbcli.model.verdicts import Scores, decide
from nbcli.settings import Policy
from support import ROOT


def cautious_verdict(log_odds, hams, spams, measured=None, fitted_on=None):
    counts = Counts(("ham", "Spam"), np.array([hams, spams]), {}, {})
    scores = Scores(np.array([[0, log_odds]], float), np.ones(1, bool), np.ones(1))
    head = Head(caution={"spam": measured} if measured else {}, documents=fitted_on or hams + spams)
    return decide(scores, Policy(cautious=True), counts, True, head).names()[0]


@pytest.mark.parametrize(
    ("limit", "model"),
    [
        # With no measured limit, the smaller class decides.
        (12, (3000, 25)),
        (12, (25, 3000)),
        (math.log(99), (3000, 3000)),
        # With one, a few spams are enough, but a few hams are not.
        (2.5, (3000, 8, 2.5)),
        (12, (25, 3000, 2.5)),
        # More spams raise it, up to 99%.
        (math.log(40), (3000, 80, 2.5)),
        (math.log(99), (3000, 3000, 2.5)),
        (5, (3000, 3000, 5)),
        # It goes stale as the model grows or shrinks.
        (2.5, (1200, 8, 2.5, 1000)),
        (math.log(99), (1300, 8, 2.5, 1000)),
        (math.log(99), (700, 8, 2.5, 1000)),
    ],
)
def test_the_log_odds_that_caution_takes(limit, model):
    found = [cautious_verdict(x, *model) for x in (-1, limit - 0.01, limit + 0.01)]
    assert found == ["ham", "unsure", "Spam"]


def test_a_measured_limit_is_saved_required_and_applied(tmp_path):
    texts, labels = topics(2, 800)
    Store(path := tmp_path / "m.npz").save(trained(texts, labels, cautious=True).model)
    with Store(path).opened() as opened:
        assert "caution" in opened.header["requires"]["calibration"]
        model = opened.scorer()
    for label in model.labels:
        _, verdicts = model.with_policy(positive=label).judge([document_of(texts[0], model)])
        assert verdicts.needed == model.head.caution[label]


def test_textbook_odds_and_saved_models_have_no_measured_limit():
    assert not trained(TEXTS, LABELS, variant="multinomial").model.head.caution
    old = nbcli.load(ROOT / "tests/models/format1-auto.npz")
    old.learn(TEXTS[:40], [old.labels[n % 2] for n in range(40)])
    assert not old._core.head.caution


def test_a_mail_model_keeps_its_limit_for_plain_text():
    head = Head({"a": {}}, scale=3, plain={"weights": {"b": {}}}, caution={"spam": 3}, documents=9)
    assert head.for_plain_text() == Head({"b": {}}, caution={"spam": 3}, documents=9)


def test_training_on_mail_says_what_caution_would_save():
    found = trained(MAILS, MAIL_LABELS).outlook["caution"]
    assert found["hams"] + found["spams"] == len(MAILS)
    assert found["hams_lost_with"] == 0
    assert found["spams_through_with"] >= found["spams_through_without"]
    assert "caution" not in trained(TEXTS, LABELS).outlook


@pytest.mark.parametrize(
    ("common", "rare", "positive"),
    [
        ("垃圾", "正常", "垃圾"),
        ("Junk E-mail", "Archive", "Junk E-mail"),
        ("advert", "Not spam", "advert"),
        ("praise", "complaint", "complaint"),
    ],
)
def test_a_label_that_means_spam_is_positive(common, rare, positive):
    model = trained(["a", "b", "c"], [common, common, rare]).model
    assert model.settings.policy.positive == positive


def test_a_precision_target_is_kept_on_fresh_documents():
    result = trained(*topics(6, 1500), min_precision=0.97)
    texts, labels = topics(6, 1500, seed=1)
    pairs = zip(nbcli.Model(result.model).predict(texts), labels, strict=True)
    hits = [found.verdict == label for found, label in pairs if found.verdict != "unsure"]
    assert result.accuracy < 0.93
    assert np.mean(hits) == pytest.approx(0.97, abs=0.012)
    assert 1 - len(hits) / 1500 == pytest.approx(result.outlook["review"]["unsure"], abs=0.05)


def test_a_precision_out_of_reach_says_what_is():
    (warning,) = trained(*topics(6, 200), min_precision=0.9999).warnings
    assert "out of reach: held-out verdicts support 0.9" in warning


@pytest.mark.parametrize("variant", ["auto", "multinomial"])
def test_familiarity_is_a_rank_among_held_out_documents(variant):
    model = trained(TEXTS[::2], LABELS[::2], variant=variant, min_familiarity=0.05).model
    strange = "the quartz obelisk of Zanzibar weathers monsoons gracefully"
    _, verdicts = model.judge([document_of(text, model) for text in [strange, *TEXTS[1::2]]])
    assert verdicts.names()[0] == "unsure"
    # A fold's model knows a little less than the whole one, so fresh documents rank higher.
    assert 0.45 < np.median(verdicts.familiarity) < 0.8
    assert 0 < np.mean(verdicts.familiarity[1:] < 0.05) < 0.08
    plain = model_of(TEXTS, LABELS, variant=variant)
    assert plain.predict(strange).verdict != "unsure"
    assert plain.familiarity([strange]) < [0.05]


def test_a_model_that_never_measured_familiarity_says_so():
    old = nbcli.load(ROOT / "tests/models/format1-auto.npz")._core
    with pytest.raises(nbcli.SettingsError, match="train it again"):
        old.with_policy(min_familiarity=0.1)


def test_likeness_is_one_classs_share_of_the_words_by_their_idf():
    model = trained(["red sky", "red sea", "blue sea"], list("aab"), variant="multinomial").model
    texts = Texts([document_of("red blue new", model)], model.settings.features)
    red, blue, new = np.log(5 / np.array([3, 2, 1]))
    found = model.likeness(features_of(model.channels, texts), 1)
    assert found == pytest.approx([max(red * 2 / 3, blue / 2) / (red + blue + new)])

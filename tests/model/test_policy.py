import math

import numpy as np
import pytest

import nbcli
from examples import LABELS, MAIL_LABELS, MAILS, TEXTS, document_of, model_of, topics, trained
from nbcli.bayes.counts import Counts
from nbcli.features.tokenized_fields import Texts
from nbcli.model.counting import features_of
from nbcli.model.verdicts import Scores, decide
from nbcli.settings import Policy
from support import ROOT


def cautious_verdict(log_odds, hams, spams):
    counts = Counts(("ham", "spam"), np.array([hams, spams]), {}, {})
    scores = Scores(np.array([[0, log_odds]], float), np.ones(1, bool), np.ones(1))
    return decide(scores, Policy(cautious=True), counts, True).names()[0]


def test_caution_takes_overwhelming_evidence_and_more_while_either_class_is_young():
    odds = math.log(0.9995 / 0.0005)
    assert [cautious_verdict(x, 3000, 3000) for x in (-1, 3, odds)] == ["ham", "unsure", "spam"]
    assert cautious_verdict(odds, 10, 3000) == cautious_verdict(odds, 3000, 10) == "unsure"


def test_training_on_mail_says_what_caution_would_save():
    found = trained(MAILS, MAIL_LABELS).outlook["caution"]
    assert found["hams"] + found["spams"] == len(MAILS)
    assert found["hams_lost_with"] == 0
    assert found["spams_through_with"] > found["spams_through_without"]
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

import gc
import weakref

import pytest

from examples import MAIL_LABELS, MAILS, TABULAR, model_of
from nbcli import SettingsError
from nbcli.model.variants import VARIANTS

# On "x", the probabilities are as 5 to 3 to 2.
TEXTS, LABELS = ["x x x x", "x x y y", "x y y y"], ["ham", "spam", "news"]


def model(**settings):
    return model_of(TEXTS, LABELS, variant="multinomial", **settings)


@pytest.mark.parametrize(
    ("settings", "verdict"),
    [
        ({}, "ham"),
        ({"threshold": 0.29}, "spam"),
        ({"threshold": 0.31}, "ham"),
        ({"threshold": 0.19, "positive": "News"}, "news"),
        ({"threshold": 0.51, "positive": "ham"}, "spam"),
        ({"unsure_below": 0.49}, "ham"),
        ({"unsure_below": 0.51}, "unsure"),
    ],
)
def test_thresholds_change_the_verdict_and_not_the_label(settings, verdict):
    prediction = model(**settings).predict("x")
    assert prediction.probabilities == pytest.approx({"ham": 0.5, "spam": 0.3, "news": 0.2})
    assert (prediction.label, prediction.verdict) == ("ham", verdict)


@pytest.mark.parametrize("variant", ["auto", "nbsvm", "multinomial", "bernoulli", "complement"])
@pytest.mark.parametrize("text", ["", "  \n", "жук"])
def test_no_known_feature_is_unsure(variant, text):
    assert model_of(TEXTS, LABELS, variant=variant).predict(text).verdict == "unsure"


def test_the_rarer_of_two_classes_is_positive():
    model = model_of(TEXTS, ["b", "b", "a"], variant="multinomial", threshold=0.01)
    assert model.predict("x").verdict == "a"


def test_a_threshold_among_many_classes_needs_a_positive_one():
    with pytest.raises(SettingsError, match="name one with --positive"):
        model_of(TEXTS, list("abc"), threshold=0.5)


@pytest.mark.parametrize(
    "given",
    [{"variant": name} for name in VARIANTS if name not in TABULAR] + [{"tags": True}],
    ids=str,
)
def test_a_used_model_is_freed_without_the_garbage_collector(given):
    """Commands seldom collect, and training makes a copy of the counts for each fold."""
    model = model_of(TEXTS + MAILS, LABELS + MAIL_LABELS, **given)
    gc.disable()
    try:
        model.predict([TEXTS[0], MAILS[0]])
        model.explain(TEXTS[0])
        core = weakref.ref(model._core)
        del model
        assert core() is None
    finally:
        gc.enable()

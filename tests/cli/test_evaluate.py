from collections import Counter
from pathlib import Path

import pytest

from support import ENVIRONMENT, SAMPLES, record, records, run

MAIL = SAMPLES / "mail"


def test_a_models_figures_are_those_of_its_predictions(model):
    report = record("evaluate", "-m", model, MAIL)
    pairs = Counter(
        (Path(each["id"]).parent.name, each["label"])
        for each in records("predict", "-m", model, MAIL)
    )
    labels = "ham", "spam"
    assert report["confusion"] == {t: {p: pairs[t, p] for p in labels} for t in labels}
    assert report["accuracy"] == pytest.approx((pairs["ham", "ham"] + pairs["spam", "spam"]) / 6)
    assert set(report["classes"]["spam"]) >= {"precision", "recall", "f1", "support"}
    assert set(report) >= {"documents", "macro_f1", "log_loss", "roc_auc"}


def test_without_m_it_cross_validates_whatever_the_environment_says():
    arguments = SAMPLES / "messages.csv", "--folds", 3, "--mistakes", 2, "--html", "o.html"
    report = record("evaluate", *arguments, env=ENVIRONMENT | {"NBCLI_MODEL": "gone.npz"})
    assert (report["documents"], report["folds"], len(report["mistakes"])) == (360, 3, 2)
    assert 0.8 < report["accuracy"] < 1
    assert "<svg" in Path("o.html").read_text(encoding="utf-8")


def test_labels_that_the_model_lacks_are_named(model):
    said = run("evaluate", "-m", model, f"junk={MAIL}/spam", expect=1).stderr
    assert b"none of the labels junk; it has ham, spam" in said

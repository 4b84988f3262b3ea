import email.policy
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import nbcli
from examples import LABELS, TEXTS, model_of, probabilities, topics
from nbcli import Classifier, InputError
from nbcli.settings import Settings
from nbcli.training.requested_settings import request_of
from support import mail

FEW, FEW_LABELS = TEXTS[:100], LABELS[:100]


@pytest.mark.parametrize(
    "container", [list, np.array, pd.Series, pd.DataFrame, lambda texts: np.array(texts)[:, None]]
)
def test_it_gives_the_probabilities_of_the_model(container):
    found = Classifier().fit(container(FEW), FEW_LABELS).predict_proba(container(TEXTS[100:120]))
    np.testing.assert_allclose(found, probabilities(model_of(FEW, FEW_LABELS), TEXTS[100:120]))


@pytest.mark.parametrize("names", [(10, 9), (True, False), (0.5, 2.0), ("b", "Z")], ids=str)
def test_labels_keep_their_type_and_scikit_learns_order(names):
    labels = pd.Series([names[label == "ham"] for label in FEW_LABELS], index=range(100, 0, -1))
    fitted = Classifier("multinomial").fit(FEW, labels)
    assert fitted.classes_.tolist() == sorted(names)
    assert fitted.predict(FEW).tolist() == labels.tolist()
    assert fitted.classes_[fitted.predict_proba(FEW).argmax(axis=1)].tolist() == labels.tolist()


@pytest.mark.filterwarnings("ignore:never predicted")
def test_it_works_in_pipelines_searches_and_pickles():
    pipeline = make_pipeline(FunctionTransformer(np.char.upper), Classifier("multinomial"))
    assert is_classifier(pipeline) and cross_val_score(pipeline, TEXTS, LABELS, cv=2).min() > 0.8
    search = GridSearchCV(pipeline, {"classifier__alpha": [1e6, 0.5]}, cv=2).fit(TEXTS, LABELS)
    assert search.best_params_ == {"classifier__alpha": 0.5}
    again = pickle.loads(pickle.dumps(search.best_estimator_))
    assert again.predict_proba(FEW).tolist() == search.predict_proba(FEW).tolist()
    with pytest.raises(NotFittedError):
        clone(again[-1]).predict(FEW)


def test_partial_fit_may_start_from_one_class_and_ends_where_fit_does():
    texts, labels = zip(*sorted(zip(*topics(3, 60), strict=True), key=lambda p: p[1]), strict=True)
    grown = Classifier("multinomial").partial_fit(texts[:10], labels[:10], classes=labels)
    assert grown.predict_proba(texts[:1]).tolist() == [[1, 0, 0]]
    whole = Classifier("multinomial").fit(texts, labels)
    grown.partial_fit(texts[10:], labels[10:])
    np.testing.assert_allclose(grown.predict_proba(texts), whole.predict_proba(texts))


def test_a_threshold_moves_predictions_and_a_missing_text_gets_the_prior():
    fitted = Classifier("multinomial", threshold=0).fit([*FEW, None], [*FEW_LABELS, "ham"])
    assert set(fitted.predict(FEW)) == {"spam"}
    share = FEW_LABELS.count("spam") / 101
    assert fitted.predict_proba([np.nan, pd.NA])[:, 1] == pytest.approx([share] * 2)


def test_an_array_of_numbers_is_a_table():
    table, classes = np.random.default_rng(0).normal(size=(40, 2)), np.arange(40) % 2
    ours = Classifier("gaussian").fit(table + classes[:, None], classes).predict_proba(table)
    theirs = GaussianNB().fit(table + classes[:, None], classes).predict_proba(table)
    np.testing.assert_allclose(ours, theirs, atol=1e-9)


def test_labels_that_would_merge_are_refused():
    with pytest.raises(InputError, match="letter case"):
        Classifier().fit(["a", "b", "c"], ["x", "X", "y"])


def test_without_scikit_learn_only_the_estimator_is_missing():
    script = "import sys; sys.modules['sklearn'] = None\nfrom nbcli import *\nClassifier()"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "NbcliError: nbcli.Classifier needs the extra" in done.stderr


def test_a_missing_text_in_a_batch_is_unsure_and_the_rest_is_scored():
    found = nbcli.train(FEW, FEW_LABELS).predict(pd.Series([FEW[0], None, np.nan, pd.NA]))
    assert [each.verdict for each in found] == [FEW_LABELS[0], "unsure", "unsure", "unsure"]


FRAME = pd.DataFrame({"length": [1.0, 1.2, 5.0, 5.3] * 2, "width": [3, 2, 0, 1] * 2})
SIZES = [0, 0, 1, 1] * 2


def test_it_takes_every_setting_of_train():
    def is_setting(name):
        try:
            request_of({name: object()})
        except Exception as error:
            return "no setting called" not in str(error)
        return True

    assert {*filter(is_setting, Settings().flat())} <= Classifier().get_params().keys()
    fitted = Classifier("multinomial", unsure_below=1).fit(FEW, FEW_LABELS)
    assert fitted.model_.predict("the").verdict == "unsure"


@pytest.mark.parametrize(
    "first", [FRAME, FRAME.to_numpy(), pd.DataFrame(FRAME.to_numpy())], ids=type
)
@pytest.mark.filterwarnings("ignore:only one of X")
def test_frames_and_arrays_stand_for_each_other(first):
    fitted = Classifier("gaussian").fit(first, SIZES)
    assert fitted.n_features_in_ == 2 and hasattr(fitted, "feature_names_in_") == (first is FRAME)
    for table in (FRAME, FRAME.to_numpy(), FRAME.to_numpy().tolist()):
        assert fitted.predict(table).tolist() == SIZES
    for method in (fitted.predict, lambda table: fitted.partial_fit(table, SIZES)):
        with pytest.raises(ValueError, match="X has 1 features"):
            method(FRAME.to_numpy()[:, :1])


def test_named_columns_go_by_name():
    fitted = Classifier("gaussian").fit(FRAME, SIZES)
    assert fitted.predict(FRAME[["width", "length"]].assign(more=1)).tolist() == SIZES
    with pytest.raises(ValueError, match="lacks the columns width"):
        fitted.predict(FRAME.rename(columns={"width": "depth"}))
    assert fitted.fit(FRAME[["length"]], SIZES).feature_names_in_.tolist() == ["length"]


def test_labels_with_a_no_break_space_come_back_as_they_were_given():
    labels = [f"a\xa0{label}" for label in FEW_LABELS]
    assert Classifier("multinomial").fit(FEW, labels).predict(FEW).tolist() == labels


def test_a_parsed_mail_is_one_mail():
    model, raw = nbcli.train(FEW, FEW_LABELS), mail(FEW[0] + " é", subject="free " * 30)
    for policy in (email.policy.compat32, email.policy.default):
        parsed = email.message_from_bytes(raw, policy=policy)
        assert model.predict(parsed) == model.predict([parsed])[0] == model.predict(raw)
    assert model.predict(email.message_from_string(raw.decode())).label == FEW_LABELS[0]
    model.learn(raw, "spam")
    assert model.forget(parsed).forgotten == 1

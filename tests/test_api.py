from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import nbcli
from examples import LABELS, MAIL_LABELS, MAILS, ROW_LABELS, ROWS, TEXTS
from support import SAMPLES, records

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FEW = ["cash prize", "prize now", "lunch now", "lunch notes"]
FEW_LABELS = ["spam", "spam", "ham", "ham"]


@pytest.fixture
def model():
    return nbcli.train(FEW, FEW_LABELS)


def test_the_public_names():
    names = "Classifier Explanation InputError Model ModelError NbcliError Prediction"
    assert nbcli.__all__ == [*names.split(), "SettingsError", "Step", "load", "train"]
    assert all(getattr(nbcli, name).__name__ == name for name in nbcli.__all__)
    assert not hasattr(nbcli, "Scorer")


def test_the_library_and_the_commands_agree(model_path):
    paths = sorted(SAMPLES.glob("mail/*/*.eml"))
    expected = [found["log_odds"] for found in records("predict", "-m", model_path, *paths)]
    for model in nbcli.load(model_path), nbcli.train(TEXTS, LABELS):
        assert [each.log_odds for each in model.predict(MAILS)] == pytest.approx(expected)


def test_one_item_gives_one_prediction_and_many_a_list(model):
    assert model.predict("cash").verdict == "spam"
    found = model.predict(text for text in ("cash", b"Subject: hi\n\nlunch"))
    assert [(each.id, each.verdict) for each in found] == [("0", "spam"), ("1", "ham")]
    assert model.predict([]) == []


def test_bytes_are_read_as_mail():
    steps = nbcli.train(MAILS, MAIL_LABELS).explain(MAILS[0], top=0).steps
    assert any(step.name.startswith("subject:") for step in steps)


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (np.array(FEW_LABELS), ("ham", "spam")),
        (np.array(FEW_LABELS, object), ("ham", "spam")),
        (np.array([1, 1, 0, 0]), ("0", "1")),
        (np.array([1, 1, 0, 0], float), ("0", "1")),
        (np.array([1, 1, 0, 0], np.float32), ("0", "1")),
        (np.array([1, 1, 0, 0], bool), ("False", "True")),
    ],
)
def test_labels_become_names(labels, names):
    model = nbcli.train(np.array(FEW), labels, positive=labels[0])
    assert model.labels == names
    assert model.explain("lunch", against=labels[0]).against == names[1]
    assert model.learn("cash now", labels[0]).added == 1


@pytest.mark.parametrize(
    ("items", "labels", "message"),
    [
        (FEW, FEW_LABELS[:3], "differ in number"),
        (FEW, "spam", "differ in number"),
        (FEW, ["a", "b", None, "a"], "item 2 has no label"),
        (FEW, [0, np.nan, 1, 1], "item 1 has no label"),
        (FEW, np.eye(4), "the label of item 0 is a ndarray"),
        (["a", np.nan], [0, 1], "item 1 is a float"),
        (None, [0], "item 0 is a NoneType"),
        ([Path("a.eml")], [0], "Path; give a str, bytes or a mapping"),
        (SimpleNamespace(columns=["text"]), [0], "data frame"),
        (ROWS, ROW_LABELS, "is a row, but this model classifies text"),
    ],
)
def test_wrong_inputs_are_explained(items, labels, message):
    with pytest.raises(nbcli.InputError, match=message):
        nbcli.train(items, labels)


@pytest.mark.parametrize("text_columns", ["Subject", ["subject"], ("subject", "country")])
def test_rows_give_their_text_columns(text_columns, tmp_path):
    nbcli.train(ROWS, ROW_LABELS, text_columns=text_columns).save(tmp_path / "model.npz")
    model = nbcli.load(tmp_path / "model.npz")
    assert model.predict({"subject": "winner bonus"}) == model.predict("winner bonus")
    with pytest.raises(nbcli.InputError, match=r"none of the text columns .*; it has body"):
        model.predict({"body": "winner bonus"})


def test_a_label_column_is_not_learned_from():
    rows = [row | {"label": label} for row, label in zip(ROWS, ROW_LABELS, strict=True)]
    model = nbcli.train(rows, ROW_LABELS, variant="mixed", label_column="label", id_column="id")
    why = model.explain(rows[4], top=0)
    assert why.id == "5"
    assert {"label", "id"}.isdisjoint(step.name for step in why.steps)


@pytest.mark.parametrize(
    ("item", "message"), [("hello", "classifies rows"), ({"length": "long"}, "column length")]
)
def test_a_table_model_refuses_what_it_cannot_read(item, message):
    model = nbcli.train(ROWS, ROW_LABELS, variant="mixed")
    for method in model.predict, model.explain, model.forget:
        with pytest.raises(nbcli.InputError, match=message):
            method(item)


@pytest.mark.parametrize(
    ("python", "flags"),
    [
        ({"prior": {"spam": np.float32(0.25)}}, {"prior": "spam=0.25"}),
        ({"alpha": np.float32(0.5), "ngrams": np.int64(2)}, {"alpha": 0.5, "ngrams": 2}),
        ({"char_ngrams": [2, 3]}, {"char_ngrams": "2-3"}),
        ({"stopwords": {"Now", "the"}}, {"stopwords": ["now the"]}),
        ({"threshold": None}, {}),
    ],
)
def test_settings_may_be_spelt_in_python(python, flags, tmp_path):
    for name, settings in ("python", python), ("flags", flags):
        nbcli.train(FEW, FEW_LABELS, variant="multinomial", **settings).save(tmp_path / name)
    assert (tmp_path / "python").read_bytes() == (tmp_path / "flags").read_bytes()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"aplha": 1}, "no setting called aplha"),
        ({"bin_widths": {}}, "no setting called bin_widths"),
        ({"variant": "naive"}, "--variant takes one of auto"),
        ({"alpha": -1}, "--alpha takes a number"),
        ({"alpha": np.nan}, "--alpha takes a number"),
        ({"alpha": np.ones(2)}, "--alpha takes a number"),
        ({"ngrams": (1, 2)}, "--ngrams takes a whole number"),
        ({"min_df": 0.5}, "--min-df takes a whole number"),
        ({"select": True}, "--select takes a whole number"),
        ({"char_ngrams": (3, 2)}, "--char-ngrams takes"),
        ({"prior": [0.5, 0.5]}, "--prior takes"),
        ({"prior": np.array([0.5, 0.5])}, "--prior takes"),
        ({"stopwords": True}, "stopwords takes"),
        ({"user_dict": [1]}, "user_dict takes"),
        ({"variant": "mixed", "columns": ["a"]}, "columns takes a mapping"),
        ({"variant": "mixed", "columns": {"a": "number"}}, "the kinds are numeric"),
        ({"shrinkage": 0.5}, "does not apply to --variant auto"),
        ({"variant": "bernoulli", "weighting": "tfidf"}, "presence only"),
        ({"threshold": 0.5, "max_false_positive_rate": 0.1}, "give one of the two"),
    ],
)
def test_wrong_settings_are_explained(settings, message):
    with pytest.raises(nbcli.SettingsError, match=message):
        nbcli.train(FEW, FEW_LABELS, **settings)


@pytest.mark.parametrize("top", [-1, 2.5, None])
def test_top_is_a_whole_number(model, top):
    with pytest.raises(nbcli.SettingsError, match="top takes"):
        model.explain("cash", top=top)


def test_training_warns_as_python_does():
    with pytest.warns(UserWarning, match="zero count"):
        nbcli.train(FEW, FEW_LABELS, variant="multinomial", alpha=0)


def test_a_corrected_model_is_saved(model, tmp_path):
    model.learn("invoice due", "bills")
    model.save(tmp_path / "model.npz")
    loaded = nbcli.load(tmp_path / "model.npz")
    assert repr(loaded) == "<nbcli.Model auto {'bills': 1, 'ham': 2, 'spam': 2}>"
    assert loaded.predict(FEW) == model.predict(FEW)
    assert loaded.forget("invoice due").forgotten == 1


def test_saving_where_no_folder_is(model, tmp_path):
    with pytest.raises(nbcli.ModelError, match="nowhere"):
        model.save(tmp_path / "nowhere" / "model.npz")


def test_saving_spares_a_file_that_is_no_model(model_path, tmp_path):
    (data := tmp_path / "data.csv").write_text("label,text\n")
    with pytest.raises(nbcli.ModelError, match="is not a model"):
        nbcli.load(model_path).save(data)
    assert data.read_text() == "label,text\n"


def test_cells_are_read_as_exporters_write_them():
    class NAType:
        def __ne__(self, other):
            raise TypeError("boolean value of NA is ambiguous")

    rows = [{"deck": n % 2 + 3, "port": "ab"[n % 2]} for n in range(10)]
    model = nbcli.train(rows, ["x", "y"] * 5, variant="categorical", columns={"port": "ignore"})
    assert model.predict({"deck": "3.0"}).log_odds == model.predict({"deck": 3}).log_odds > 0
    assert model.predict({"deck": NAType()}).verdict == "unsure"
    with pytest.warns(UserWarning, match="lacks the model's columns deck, and has level"):
        model.predict({"level": 3})


def test_gaussian_points_a_column_of_words_to_mixed():
    with pytest.raises(nbcli.InputError, match="--variant mixed, or --column port=ignore"):
        nbcli.train([{"x": 1, "port": "a"}, {"x": 2, "port": "b"}], ["x", "y"], variant="gaussian")


def test_familiarity_is_refused_for_tags():
    with pytest.raises(nbcli.SettingsError, match="familiarity is not for a model of tags"):
        nbcli.train(FEW, FEW_LABELS, tags=True).familiarity(["lunch"])

import math

import pytest

from examples import LABELS, TABULAR, TEXTS, plain_counts, topics, trained
from nbcli import InputError, Model, SettingsError
from nbcli.model.variants import VARIANTS
from nbcli.sources import document
from support import mail, record

pytestmark = pytest.mark.filterwarnings("error")
each_variant = pytest.mark.parametrize("variant", VARIANTS)
WORDS = {"a": "lunch meeting notes", "b": "prize cash winner", "c": "invoice due friday"}


def items_of(labels, variant, start=0):
    """Items whose class is plain to see."""
    numbered = list(enumerate(labels, start))
    if variant not in TABULAR:
        return [f"{WORDS[label]} {n}" for n, label in numbered]
    if variant == "categorical":
        return [{"x": label, "y": label * 2, "z": n % 3} for n, label in numbered]
    return [{"x": 100 * ord(label) + n % 3 / 2} for n, label in numbered]


def verdicts(result, items):
    found = Model(result.model).predict(items)
    assert all(math.isfinite(each.log_odds) for each in found)
    assert all(sum(each.probabilities.values()) == pytest.approx(1) for each in found)
    return [each.verdict for each in found]


@each_variant
@pytest.mark.parametrize("calibrate", ["none", "isotonic"])
@pytest.mark.parametrize(
    "labels",
    ["ab" * 10, "ab", "c" + "ab" * 10, "b" + "a" * 100, "bbbbb" + "a" * 500],
    ids=["twenty", "two", "a class of one", "100 to 1", "500 to 5"],
)
def test_small_and_lopsided_corpora_give_sensible_models(labels, calibrate, variant):
    items = items_of(labels, variant)
    result = trained(items, list(labels), variant=variant, calibrate=calibrate)
    classes = sorted(set(labels))
    found = verdicts(result, [items[labels.index(label)] for label in classes])
    for label, verdict in zip(classes, found, strict=True):
        # The textbook variants can lose a tiny class, and then training says so.
        warned = any(f"cross-validation: {label};" in each for each in result.warnings)
        assert verdict == label or (warned and (variant, calibrate) != ("auto", "none"))


@each_variant
@pytest.mark.parametrize("extra", [{}, {"alpha": "auto", "max_false_positive_rate": 0.1}], ids=len)
@pytest.mark.parametrize("copies", [1, 6])
def test_one_document_under_two_labels_is_a_toss_up(copies, extra, variant):
    (item,) = items_of("a", variant)
    result = trained([item] * 2 * copies, ["a", "b"] * copies, variant=variant, **extra)
    assert Model(result.model).predict(item).probability == pytest.approx(0.5)


@pytest.mark.parametrize("variant", [name for name in VARIANTS if name not in TABULAR])
@pytest.mark.parametrize(
    ("texts", "settings"),
    [
        (["the a", "of the"], {"stopwords": "english"}),
        (["", " "], {}),
        (["one", "two"], {"min_df": 3}),
    ],
    ids=["stop words", "blank", "min_df"],
)
def test_a_corpus_with_no_features_is_refused(texts, settings, variant):
    with pytest.raises(InputError, match="no features to learn from"):
        trained(texts, ["a", "b"], variant=variant, **settings)


@pytest.mark.parametrize("variant", [name for name in VARIANTS if name not in TABULAR])
def test_documents_of_stop_words_among_others_are_unsure(variant):
    texts = ["the", "of the", *items_of("ab" * 6, variant)]
    result = trained(texts, list("ab" * 7), variant=variant, stopwords="english")
    assert verdicts(result, texts[:4]) == ["unsure", "unsure", "a", "b"]


@each_variant
def test_a_class_that_is_never_predicted_is_named(variant):
    labels = "c" + "ab" * 10
    result = trained(items_of(labels, variant), list(labels), variant=variant)
    assert any("never predicted in cross-validation: c;" in each for each in result.warnings)


@pytest.mark.parametrize("variant", ["auto", "nbsvm", "multinomial"])
def test_held_out_accuracy_is_chance_on_random_labels(variant):
    texts, labels = topics(2, 300)[0], topics(2, 300, seed=1)[1]
    texts = [f"{text} own{n}" for n, text in enumerate(texts)]
    assert trained(texts * 2, labels * 2, variant=variant).accuracy < 0.6


def test_equal_rows_are_held_out_one_by_one():
    rows = [{"colour": colour} for colour in ["red"] * 50 + ["blue"] * 50]
    labels = ["a"] * 45 + ["b"] * 50 + ["a"] * 5
    result = trained(rows, labels, variant="categorical", calibrate="platt")
    assert (result.accuracy, result.warnings) == (0.9, [])
    assert Model(result.model).predict(rows[0]).probability == pytest.approx(0.9, abs=0.05)


def test_order_and_batches_do_not_change_the_model(monkeypatch):
    first = trained(TEXTS[:100], LABELS[:100]).model
    monkeypatch.setattr(document, "BATCH_CHARACTERS", 1500)
    second = trained(TEXTS[99::-1], LABELS[99::-1]).model
    assert plain_counts(first.counts) == plain_counts(second.counts)
    assert first.head == second.head


@pytest.mark.parametrize(
    ("labels", "settings", "error", "message"),
    [
        ([], {}, InputError, "no labelled documents"),
        (["a", "A "], {}, InputError, "needs two classes"),
        (["a", "UNSURE"], {}, InputError, "no class may be called unsure"),
        (["a", "b"], {"positive": "c"}, SettingsError, "--positive c: there is no such class"),
        (["a", "b"], {"prior": "a=0.2,b=0.2"}, SettingsError, "must add up to 1"),
        (["a", "b"], {"prior": "a=1"}, SettingsError, "must add up to 1"),
        (["a", "b"], {"variant": "gaussian"}, InputError, "give it a table"),
    ],
)
def test_what_cannot_make_a_model(labels, settings, error, message):
    with pytest.raises(error, match=message):
        trained(TEXTS[: len(labels)], labels, **settings)


def test_a_model_of_mail_judges_plain_text_by_its_words(tmp_path):
    """Only ham names its mailer, so to the head for mail, having no headers would mean spam."""
    ham = [mail(f"{WORDS['a']} {n}", headers="X-Mailer: desk top mail\n") for n in range(150)]
    spam = [mail(f"{WORDS['b']} {n}") for n in range(150)]
    result = trained(ham + spam, ["ham"] * 150 + ["spam"] * 150)
    assert set(result.model.head.plain["weights"]) == {"words", "pairs", "characters"}
    model, items = Model(result.model), ["lunch", spam[0], "prize", ham[0]]
    found = model.predict(items)
    assert [each.verdict for each in found] == ["ham", "spam", "spam", "ham"]
    for item, each in zip(items, found, strict=True):
        assert sum(step.value for step in model.explain(item).steps) == pytest.approx(each.log_odds)
    model.save(tmp_path / "m.npz")
    scored = record("predict", "-m", tmp_path / "m.npz", "--text", "lunch")
    assert scored["log_odds"] == pytest.approx(found[0].log_odds)


def test_a_model_of_text_has_one_head():
    assert trained(TEXTS, LABELS).model.head.plain == {}


def test_labels_that_teach_nothing_are_pointed_out():
    (swapped,) = trained(["spam", "ham"] * 30, [f"message {n}" for n in range(60)]).warnings
    assert "a label of their own" in swapped
    texts = [f"{word} w{n}" for n in range(20) for word in ("red", "red too", "blue", "blue too")]
    labels = [label for n in range(20) for label in ("abba", "baab")[n % 2]]
    (useless,) = trained(texts, labels, variant="multinomial").warnings
    assert "no more accurate than always saying" in useless

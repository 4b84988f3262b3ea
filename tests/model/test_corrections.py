import warnings
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from examples import corpus_of, model_of, plain_counts, sample_model, trained
from nbcli import InputError, Model, ModelError, train
from nbcli.model import corrections
from nbcli.model.store import Store
from nbcli.training.fit import train_like
from nbcli.training.requested_settings import request_of
from support import mail

# No two of these have the same features, under any settings.
MESSAGES = [
    "lunch at noon",
    "win a prize",
    "win win cash 0800",
    "免费领取大奖 now",
    "明天开会",
    "",
    mail("see you at noon", "lunch"),
    mail("cash", "免费 prize", "Reply-To: c@example.net\n"),
]
CELLS = [
    (1.5, "fr", "see you soon"),
    (40, "de", "win a prize"),
    (0.1, "fr", "win 大奖"),
    (1e15, "", "see"),
    (None, "cn", ""),
    (-0.3, "de", None),
]
ROWS = [dict(zip(("size", "from", "note"), cells, strict=True)) for cells in CELLS]
KEYED = [row | {"key": f"{n}{twin}"} for n, row in enumerate(ROWS) for twin in "ab"]
KINDS = {"size": "numeric", "from": "categorical", "note": "text"}
NUMBERS = {"size": "numeric", "from": "ignore", "note": "ignore"}
# name: (settings, the documents to draw from)
CASES = {
    "auto": ({}, MESSAGES),
    "auto, tfidf": ({"weighting": "tfidf", "char_ngrams": 0, "min_df": 2}, MESSAGES),
    "multinomial": ({"variant": "multinomial", "ngrams": 2, "char_ngrams": 3}, MESSAGES),
    "bernoulli": ({"variant": "bernoulli", "stopwords": "english"}, MESSAGES),
    "complement": ({"variant": "complement", "select": 3}, MESSAGES),
    "gaussian": ({"variant": "gaussian", "columns": NUMBERS, "id_column": "key"}, KEYED),
    "categorical": ({"variant": "categorical"}, ROWS),
    "mixed": ({"variant": "mixed", "columns": KINDS}, ROWS),
    "kde": ({"variant": "mixed", "columns": KINDS, "density": "kde", "id_column": "key"}, KEYED),
}


def after(action, held, given, repeatable):
    """What the ledger should hold, as a Counter of (document, label)."""
    if action == "merge" or (action == "learn" and not repeatable):
        return held + given
    if not repeatable:
        return held - given
    named = {document for document, _ in given}
    others = Counter({key: n for key, n in held.items() if key[0] not in named})
    if action == "forget":
        return others
    learned = Counter({key: max(n, held[key]) for key, n in given.items()})
    for document in named:  # copies beyond those go to the label that was given most often
        lacking = copies_of(document, held) - copies_of(document, learned)
        commonest = max(sorted(key for key in given if key[0] == document), key=given.get)
        learned[commonest] += max(lacking, 0)
    return others + learned


def copies_of(document, copies):
    return sum(n for key, n in copies.items() if key[0] == document)


def classes_in(copies):
    return {label for _, label in copies}


@pytest.mark.parametrize("case", CASES)
@settings(max_examples=15)
@given(data=st.data())
def test_corrections_equal_training_on_the_ledger(case, data, tmp_path_factory):
    controls, pool = CASES[case]
    core = trained(pool[:4], list("abab"), **controls).model
    fixed, path = core.settings, tmp_path_factory.getbasetemp() / "corrected.npz"
    held = Counter(enumerate("abab"))

    def corpus(copies):
        pairs = list(copies.elements())
        return corpus_of([pool[n] for n, _ in pairs], [label for _, label in pairs], fixed)

    def counted(copies):
        return train_like(corpus(copies), core).model.counts

    pairs = st.tuples(st.integers(0, len(pool) - 1), st.sampled_from("0abc"))
    actions = st.sampled_from(["learn", "forget", "merge"])
    steps = st.tuples(actions, st.lists(pairs, min_size=1, max_size=5).map(Counter))
    for action, given_copies in data.draw(st.lists(steps, min_size=3, max_size=6)):
        expected = after(action, held, given_copies, repeatable=pool is not ROWS)
        if action == "merge":
            if len(classes_in(given_copies)) < 2:
                continue
            counts = core.counts.plus(counted(given_copies))
        else:
            arguments = core, corpus(given_copies)
            if len(classes_in(expected)) < 2:
                with pytest.raises(ModelError, match="fewer than two classes"):
                    getattr(corrections, action)(*arguments)
                continue
            counts = getattr(corrections, action)(*arguments).model.counts
        assert plain_counts(counts) == plain_counts(counted(expected))
        Store(path).save(core.replace(counts=counts))
        core, held = Store(path).model(), expected


@pytest.fixture
def model():
    return model_of(MESSAGES[:3], ["ham", "spam", "spam"])


def test_learning_twice_changes_nothing(model):
    items, labels = ["new offer", "new offer", "Lunch  at noon"], ["spam", "spam", "HAM"]
    assert model.learn(items, labels) == (2, 0, 1)
    assert model.learn(items, labels) == (0, 0, 3)
    assert model.documents == {"ham": 1, "spam": 4}


def test_a_known_document_moves_to_its_new_label(model):
    assert model.learn("win a prize", "ham") == (0, 1, 0)
    assert model.documents == {"ham": 2, "spam": 1}
    assert model.predict("a prize").label == "ham"


def test_all_equal_rows_move_and_are_counted():
    model = model_of(["thanks"] * 20 + MESSAGES[:3], ["spam"] * 20 + ["ham", "spam", "spam"])
    assert model.learn("thanks", "ham") == (0, 20, 0)
    assert model.documents == {"ham": 21, "spam": 2}
    assert model.learn(["thanks"] * 23, ["spam"] * 23) == (3, 20, 0)
    assert model.learn(["thanks"] * 24, ["spam"] * 24) == (1, 0, 23)


@pytest.mark.parametrize("how", ["forget", "drop"])
def test_a_document_that_is_gone_leaves_no_digest(how, tmp_path):
    model = model_of(MESSAGES[:5], ["ham", "spam", "spam", "private", "ham"])
    before = set(model._core.trials.digests)
    with warnings.catch_warnings(action="ignore"):
        model.forget(MESSAGES[3]) if how == "forget" else model.relabel(drop="private")
    model.save(tmp_path / "m.npz")
    (gone,) = before - set(model._core.counts.ledger.keys)
    assert gone.tobytes() not in (tmp_path / "m.npz").read_bytes()


def test_delivery_does_not_make_a_mail_new(model):
    delivered = mail("hi", headers="Status: RO\nX-Nbcli: spam, probability=0.9\n")
    assert model.learn(mail("hi"), "ham") == (1, 0, 0)
    assert model.learn(delivered.replace(b"\n", b"\r\n"), "ham") == (0, 0, 1)


def test_a_class_comes_and_goes_without_trace(model):
    before = model.predict(MESSAGES)
    model.learn("invoice attached", "bills")
    assert model.predict("invoice attached").label == "bills"
    assert model.forget(["never seen", "invoice attached"]) == (1, ["0"])
    assert model.predict(MESSAGES) == before


def test_no_documents_change_nothing(model):
    assert model.learn([], []) == (0, 0, 0)
    assert model.forget([]) == (0, [])


def test_a_class_cannot_be_called_unsure(model):
    with pytest.raises(InputError, match="unsure"):
        model.learn("maybe", "Unsure")


def test_equal_rows_under_two_labels_need_a_label_to_be_forgotten():
    model = model_of([ROWS[0], ROWS[0], ROWS[1]], list("abb"), variant="categorical")
    with pytest.raises(ModelError, match="several labels"):
        model.forget(ROWS[0])
    assert model.forget(ROWS[0], "b") == (1, [])
    assert model.documents == {"a": 1, "b": 1}


def test_only_rows_with_an_id_are_recognised():
    rows = [KEYED[0], KEYED[2], ROWS[2] | {"key": ""}]
    model = model_of(rows, list("abb"), variant="mixed", id_column="key")
    assert model.learn(rows, list("abb")) == (1, 0, 2)


def test_nbsvm_refuses_corrections():
    model = Model(sample_model("nbsvm"))
    with pytest.raises(ModelError, match="train it again"):
        model.learn("hello", "ham")
    with pytest.raises(ModelError, match="train it again"):
        model.forget("hello")


@pytest.mark.parametrize(
    ("other", "flag"),
    [
        ({"variant": "auto"}, "--variant"),
        ({"variant": "bernoulli"}, "--weighting"),
        ({"ngrams": 2}, "--ngrams"),
        ({"char_ngrams": 3}, "--char-ngrams"),
        ({"stopwords": "english"}, "--stopwords"),
        ({"user_dict": ["刷单"]}, "--user-dict"),
    ],
)
def test_merging_names_the_setting_that_differs(other, flag):
    first = {"variant": "multinomial"}
    with pytest.raises(ModelError, match=f"in {flag},"):
        corrections.require_same_features(
            *(request_of(each).draft() for each in (first, first | other))
        )


def test_a_tag_keeps_its_spelling_in_a_new_set():
    model = model_of(["lunch at noon", "win a prize"], ["food", "luck"], tags=True)
    other = model_of(["free lunch", "free fall"], ["Food; gift", "gift"], tags=True)
    merged = Model(corrections.merge(model._core, other._core))
    assert merged.documents == {"food": 2, "gift": 2, "luck": 1}
    model.learn("free lunch", ["Food", "gift"])
    assert model.documents == {"food": 2, "gift": 1, "luck": 1}


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_no_class_is_left_with_neither_documents_nor_guesses():
    texts, labels = ["lunch at noon", "win a prize", "rain today"], ["food", "luck", "weather"]
    named = train(texts, labels, classes=["sport"])
    plain = model_of(texts, labels)
    assert corrections.merge(plain._core, named._core).labels == ("food", "luck", "weather")
    assert corrections.merge(named._core, plain._core).labels == named.labels
    named.forget("rain today")
    assert named.documents == {"food": 1, "luck": 1, "sport": 0}
    assert named.predict("sport").label == "sport"

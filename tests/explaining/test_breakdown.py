import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from examples import MAILS, ROWS, TABULAR, TEXTS, document_of, model_of, sample_model
from nbcli import Model, SettingsError
from nbcli.model.variants import VARIANTS
from support import mail

TEXT = st.lists(st.sampled_from(TEXTS) | st.text(max_size=8), max_size=3).map(" ".join)
MESSAGES = TEXT | st.sampled_from(MAILS) | st.builds(mail, TEXT, st.sampled_from(TEXTS))
CHANGES = {
    "length": st.none() | st.floats(-1e6, 1e6),
    "country": st.text(max_size=2),
    "subject": TEXT,
}
CHANGED_ROWS = st.builds(
    dict.__or__, st.sampled_from(ROWS), st.fixed_dictionaries({}, optional=CHANGES)
)
MODELS = [
    *(
        (variant, class_count, {"calibrate": calibrate})
        for variant in VARIANTS
        for class_count, calibrate in [(2, "none"), (6, "platt"), (4, "isotonic")]
    ),
    ("auto", 2, {"weighting": "tfidf", "ngrams": 3, "min_df": 2, "prior": "uniform"}),
    ("auto", 6, {"select": 300, "stopwords": "english,chinese", "char_ngrams": 0}),
    ("multinomial", 2, {"weighting": "tfidf", "ngrams": 2, "char_ngrams": "1-3"}),
    ("bernoulli", 2, {"ngrams": 2, "char_ngrams": "2-3", "select": 500, "alpha": 0}),
    ("mixed", 2, {"density": "kde", "ngrams": 2, "char_ngrams": 3}),
]
each_model = pytest.mark.parametrize(("variant", "class_count", "controls"), MODELS, ids=str)


@each_model
@settings(max_examples=12)
@given(data=st.data(), top=st.integers(0, 20))
def test_steps_add_up_to_the_log_odds(variant, class_count, controls, data, top):
    model = Model(core := sample_model(variant, class_count, **controls))
    item = data.draw(CHANGED_ROWS if variant in TABULAR else MESSAGES)
    against = data.draw(st.sampled_from([None, *model.labels]))
    why, prediction = model.explain(item, top, against), model.predict(item)

    assert (why.label, why.verdict) == (prediction.label, prediction.verdict)
    assert why.probability == prediction.probability
    assert math.fsum(step.value for step in why.steps) == pytest.approx(why.log_odds, 1e-9, 1e-9)
    assert sum(step.kind == "term" for step in why.steps) <= (top or math.inf)
    if against in (None, why.label):
        assert why.log_odds == prediction.log_odds
    else:
        (scores,) = core.score([document_of(item, core)]).values
        assert why.against == against
        assert why.log_odds == scores.max() - scores[model.labels.index(against)]


@each_model
def test_a_document_scores_the_same_alone_and_in_a_batch(variant, class_count, controls):
    model = Model(sample_model(variant, class_count, **controls))
    items = [*ROWS[:9], {}] if variant in TABULAR else [*TEXTS[116:124], "", *MAILS[::3]]
    assert [each[1:] for each in model.predict(items)] == [model.predict(i)[1:] for i in items]


NOTES = ["win cash win", "cash now", "lunch now"], ["spam", "spam", "ham"]


def test_each_word_is_its_log_likelihood_ratio():
    steps = model_of(*NOTES, variant="multinomial").explain("win now win please").steps
    assert [step[:4] for step in steps] == [
        ("prior", "prior", pytest.approx(math.log(2)), None),
        ("term", "win", pytest.approx(2 * math.log(2)), {"spam": 1, "ham": 0}),
        ("term", "now", pytest.approx(math.log(2 / 3)), {"spam": 1, "ham": 1}),
    ]


def test_bernoulli_names_the_strongest_absent_words():
    *_, present, absent = model_of(*NOTES, variant="bernoulli").explain("cash").steps
    assert (present.name, present.value) == ("cash", pytest.approx(math.log((3 / 4) / (1 / 3))))
    assert (absent.kind, absent.name) == ("absent", "absent: lunch, now, win")
    assert absent.value == pytest.approx(math.log((9 / 4) * (3 / 2) * (3 / 4)))


def test_character_ngrams_are_folded_into_their_word():
    model = model_of(*NOTES, variant="multinomial", char_ngrams="2-3", ngrams=2)
    names = {step.name for step in model.explain("cash now (winner)", top=0).steps}
    assert names == {"prior", "cash", "now", "winner"}


def test_a_row_has_a_term_per_column_and_per_word():
    row = {"length": " 764", "country": "AU", "subject": "bonus"}
    steps = Model(sample_model("mixed")).explain(row).steps[1:]
    cells = {"length": "764", "country": "AU", "subject:bonus": None}
    assert {step.name: step.cell for step in steps} == cells


def test_an_unknown_class_cannot_be_explained_against():
    with pytest.raises(SettingsError, match="choose from ham, spam"):
        model_of(*NOTES).explain("win", against="eggs")


@pytest.mark.parametrize("variant", ["auto", "multinomial"])
def test_a_million_words_give_a_finite_score(variant):
    model = Model(sample_model(variant))
    text = " ".join(f"claim your free prize n{n}" for n in range(200_000))
    why = model.explain(text)
    assert math.isfinite(why.log_odds)
    assert sum(step.value for step in why.steps) == pytest.approx(model.predict(text).log_odds)

import json

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from examples import ROW_LABELS, ROWS, corpus_of, model_of, probabilities, topics, trained
from nbcli import InputError
from nbcli.evaluation import outcomes, variant_comparison
from nbcli.evaluation.cross_validation import validation_of
from nbcli.evaluation.mistakes import mistakes_of
from nbcli.evaluation.report import report as report_on
from nbcli.parallel.batches import LOCAL
from nbcli.sources.corpus import Corpus
from nbcli.training.requested_settings import request_of
from support import mail

pytestmark = pytest.mark.filterwarnings("error")


def folded(items, labels, count=5, **given):
    request = request_of({"variant": "multinomial"} | given)
    corpus = corpus_of(items, labels, request.draft())
    settings, _ = request.settle(corpus)
    return corpus, settings, validation_of(corpus, settings, LOCAL).folds(count)


def compared(corpus, settings, folds, everyone, curves):
    validation = validation_of(corpus, settings, LOCAL)
    return variant_comparison.compared(corpus, validation, folds, LOCAL, everyone, curves)


def cross_validated(items, labels, mistakes=0, **given):
    corpus, settings, folds = folded(items, labels, **given)
    validation, splits = validation_of(corpus, settings, LOCAL), list(folds.splits())
    tested = validation.run(splits, LOCAL)
    report = report_on(outcomes.joined([each.outcome for each in tested]), settings)
    return report | {"mistakes": validation.mistakes(corpus, splits, tested, mistakes)}


@pytest.mark.parametrize("variant", ["auto", "nbsvm", "bernoulli"])
def test_a_folds_model_is_the_one_that_training_on_the_rest_gives(variant):
    texts, labels = np.array(topics(3, 90))
    corpus, settings, folds = folded(texts, labels, variant=variant)
    split = next(folds.splits())
    ((outcome, _),) = validation_of(corpus, settings, LOCAL).run([split], LOCAL)
    model = model_of(texts[split.training], labels[split.training], variant=variant)
    np.testing.assert_allclose(outcome.probabilities, probabilities(model, texts[split.test]))


def test_nothing_is_learned_from_the_test_fold():
    texts, labels = topics(3, 90)
    corpus, settings, folds = folded(texts, labels, min_df=8, ngrams=2)
    tested = validation_of(corpus, settings, LOCAL).run(list(folds.splits()), LOCAL)
    peer = make_pipeline(CountVectorizer(min_df=8, ngram_range=(1, 2)), MultinomialNB())
    split = PredefinedSplit(folds.numbers)
    expected = cross_val_predict(peer, texts, labels, cv=split, method="predict_proba")
    for fold, (outcome, _) in enumerate(tested):
        np.testing.assert_allclose(outcome.probabilities, expected[folds.numbers == fold])


def test_copies_do_not_vouch_for_each_other():
    report = cross_validated([f"word{n}" for n in range(20)] * 3, ["a", "b"] * 30)
    assert (report["unsure"], report["error_when_sure"]) == (1, None)


def test_equal_rows_of_categories_are_spread_over_the_folds():
    rows = [{"colour": "red"}, {"colour": "blue"}] * 10
    assert cross_validated(rows, ["a", "b"] * 10, variant="categorical")["accuracy"] == 1


def test_every_fold_has_the_same_positive_class():
    # Which class is the rarer differs between the training sides of these folds.
    texts, labels = topics(2, 22)
    report = cross_validated(texts, labels, threshold=0)
    assert report["classes"][report["positive"]]["recall"] == 1
    assert report["accuracy"] == 0.5


@pytest.mark.parametrize(
    "settings", [{"prior": "rare=0.1"}, {"positive": "rare", "max_false_positive_rate": 0.2}]
)
def test_a_setting_may_name_a_class_that_one_fold_lacks(settings):
    texts, labels = topics(2, 30)
    report = cross_validated([*texts, "ba gu"], [*labels, "rare"], **settings)
    assert report["classes"]["rare"] == {"precision": 0, "recall": 0, "f1": 0, "support": 1}


def test_too_few_documents_to_cross_validate():
    with pytest.raises(InputError, match="two distinct documents each"):
        cross_validated(["one", "two", "three"], list("aab"))


def test_a_wrong_label_leads_the_mistakes():
    texts = [f"{words} {n}" for n in range(10) for words in ("lunch notes", "cash prize")]
    report = cross_validated([*texts, "prize prize cash"], ["ham", "spam"] * 10 + ["ham"], 3)
    (mistake,) = report["mistakes"]
    assert (mistake["id"], mistake["truth"], mistake["label"]) == ("20", "ham", "spam")
    assert [word["name"] for word in mistake["words"]] == ["prize", "cash"]


def test_a_class_that_the_model_lacks_counts_as_errors():
    core = trained(["lunch", "cash"], ["b", "c"], variant="multinomial").model
    corpus = corpus_of(["lunch", "lunch", "cash"], list("abc"), core.settings)
    outcome, _ = outcomes.tested(core, corpus, outcomes.truth_of(corpus, core), LOCAL)
    report = report_on(outcome, core.settings)
    report["mistakes"] = mistakes_of(core, corpus, outcome, 5)
    assert report["confusion"]["a"] == {"a": 0, "b": 1, "c": 0}
    assert report["accuracy"] == pytest.approx(2 / 3)
    json.dumps(report, allow_nan=False)


@pytest.mark.parametrize(
    ("examples", "variant", "names"),
    [
        (topics(3, 60), "bernoulli", {"auto", "nbsvm", "multinomial", "complement"}),
        ((ROWS[:120], ROW_LABELS[:120]), "mixed", {"mixed (kde)", "categorical"}),
    ],
    ids=["text", "table"],
)
def test_variants_are_compared_on_the_same_folds(examples, variant, names):
    found = compared(*folded(*examples, 2, variant=variant), True, True)
    first, *others = found["comparison"]
    assert first["name"] == variant
    assert first["accuracy"] == cross_validated(*examples, count=2, variant=variant)["accuracy"]
    assert {row["name"] for row in others} == {*names, "logistic regression"}
    for row in found["comparison"]:
        curve = found["learning_curve"][row["name"]]
        sizes = [point["documents"] for point in curve]
        assert sizes == sorted(set(sizes))
        assert sizes[0] < sizes[-1] == len(examples[0]) / 2
        assert curve[-1]["error"] == 1 - row["accuracy"] < 0.45
    json.dumps(found, allow_nan=False)


def test_a_share_keeps_the_balance_when_copies_have_two_labels():
    texts = [f"text {number}" for number in range(440)]
    corpus, _, folds = folded([*texts, *texts[:4]], ["ham"] * 400 + ["spam"] * 44)
    for training, _ in folds.splits(1 / 4):
        ham, spam = np.bincount(corpus.classes[training])
        assert ham == 80 and 8 <= spam <= 12


def test_more_documents_lower_the_learning_curve():
    found = compared(*folded(*topics(6, 400)), False, True)
    first, *_, last = found["learning_curve"]["multinomial"]
    assert first["error"] > last["error"] + 0.1


def test_a_comparison_survives_a_column_that_a_fold_lacks():
    rows = [{"x": n % 2 + n / 100, "y": None if n else 0.5} for n in range(20)]
    found = compared(*folded(rows, [0, 1] * 10, variant="gaussian"), True, False)
    assert found["comparison"][-1]["accuracy"] == 1


def test_a_split_by_date_tests_on_the_latest_mail():
    days = [7, 1, 9, 3, 10, 2, 8, 4, 6, 5]
    mails = [mail(f"note {day}", headers=f"Date: {day} Mar 2024 10:00 +0000\n") for day in days]
    corpus, settings, _ = folded([*mails, mail("no date")], list("ababababab" + "a"))
    (split,) = validation_of(corpus, settings, LOCAL).by_date()
    assert split.test.tolist() == (~split.training).tolist() == [day > 7 for day in days] + [False]


def dated(day, text="note"):
    return mail(f"{text} {day}", headers=f"Date: {day} Mar 2024 10:00 +0000\n")


def test_the_folds_of_dated_mail_are_periods_of_each_class():
    hams, spams = [9, 1, 5, 3, 11, 7], [25, 21, 23]
    late_copy = mail("note 1", headers="Date: 30 Mar 2024 10:00 +0000\n")
    mails = [*map(dated, hams + spams), late_copy]
    _, _, folds = folded(mails, ["ham"] * 6 + ["spam"] * 3 + ["ham"], 3)
    assert folds.numbers.tolist() == [2, 0, 1, 0, 2, 1, 2, 0, 1, 0]


def test_a_split_by_date_says_so_if_all_spam_is_recent():
    corpus, settings, _ = folded([*map(dated, range(1, 11))], ["ham"] * 8 + ["spam"] * 2)
    with pytest.raises(InputError, match="Junk holds only the last weeks"):
        validation_of(corpus, settings, LOCAL).by_date()


def test_a_split_by_date_needs_dates():
    corpus, settings, _ = folded(*topics(2, 20))
    with pytest.raises(InputError, match="20 of 20 documents do not"):
        validation_of(corpus, settings, LOCAL).by_date()


def tagged(size):
    """Texts with two tags that are independent of each other: (texts, sets of tags)."""
    (first, colours), (second, shapes) = topics(2, size), topics(2, size, seed=1)
    texts = [
        f"{a} {b.replace('a', 'y').replace('o', 'x')}" for a, b in zip(first, second, strict=True)
    ]
    pairs = zip(colours, shapes, strict=True)
    return texts, [["red"] * (a == "class0") + ["round"] * (b == "class0") for a, b in pairs]


TAGS = {"variant": "auto", "tags": True}


def test_a_fold_of_tags_has_the_model_and_the_threshold_that_training_on_the_rest_gives():
    texts, tags = tagged(90)
    corpus, settings, folds = folded(texts, tags, 3, **TAGS)
    splits = list(folds.splits())
    tested = validation_of(corpus, settings, LOCAL).run(splits, LOCAL)
    assert len({each.model.settings.policy.threshold for each in tested}) > 1
    rows = np.flatnonzero(splits[0].training)
    model = trained([texts[n] for n in rows], [tags[n] for n in rows], **TAGS).model
    _, expected = model.judge(list(corpus.subset(splits[0].test)))
    assert tested[0].model.settings.policy.threshold == model.settings.policy.threshold
    np.testing.assert_allclose(tested[0].outcome.probabilities, expected.probabilities, atol=1e-6)
    assert (tested[0].outcome.given == expected.given).all()


def test_a_missing_tag_and_a_stray_one_lead_the_mistakes():
    words = {"cherry": ["red"], "ball": ["round"], "cherry ball": ["red", "round"], "sky": []}
    texts = [f"{text} {number}" for number in range(15) for text in words]
    tags = [*words.values()] * 15
    texts, tags = [*texts, "cherry ball", "sky", "ball"], [*tags, ["red"], ["red"], ["round", "z"]]
    mistakes = cross_validated(texts, tags, 10, **TAGS)["mistakes"]
    found = [(m["id"], m["truth"], m["label"], m["about"]) for m in mistakes]
    assert set(found[:2]) == {("60", "red", "red; round", "round"), ("61", "red", "", "red")}
    assert found[-1] == ("62", "round; z", "round", "z")  # no fold could have given that tag
    named = {m["id"]: [word["name"] for word in m["words"]] for m in mistakes}
    assert (named["60"][0], named["61"]) == ("ball", [])


def test_the_learning_curve_of_tags_starts_small_however_many_sets_there_are():
    tags = [[f"t{number % 7}", f"u{number % 11}"] for number in range(160)]
    _, _, folds = folded([f"text {number}" for number in range(160)], tags, **TAGS)
    assert all(training.sum() <= 10 for training, _ in folds.splits(1 / 16))


@pytest.mark.parametrize(("fair", "documents", "accuracy"), [(40, 40, 1), (4, 46, 40 / 46)])
def test_picked_documents_count_only_where_too_few_are_fair(fair, documents, accuracy):
    texts = [f"{words} {n}" for n in range(20) for words in ("lunch notes", "cash prize")]
    texts += [f"cash prize odd{n}" for n in range(6)]
    plain, settings, folds = folded(texts, ["ham", "spam"] * 20 + ["ham"] * 6)
    corpus = Corpus(each._replace(picked=n >= fair) for n, each in enumerate(plain))
    validation, splits = validation_of(corpus, settings, LOCAL), list(folds.splits())
    tested = validation.run(splits, LOCAL)
    report = report_on(outcomes.joined([each.outcome for each in tested]), settings)
    assert (report["documents"], report["accuracy"]) == (documents, accuracy)
    assert report["picked"]["documents"] == 46 - fair
    assert len(validation.mistakes(corpus, splits, tested, 10)) == 6
    curve = compared(corpus, settings, folds, False, True)
    assert curve["learning_curve"]["multinomial"][-1]["error"] == 1 - accuracy

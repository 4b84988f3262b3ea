import math

import numpy as np
import pytest
from sklearn.naive_bayes import CategoricalNB, GaussianNB

from examples import as_rows, model_of, probabilities, trained
from nbcli.evaluation.model_summary import column_parameters

pytestmark = pytest.mark.filterwarnings("error")


def measurements(class_count, size=90, seed=0):
    random = np.random.default_rng(seed)
    classes = random.integers(class_count, size=size)
    noise = random.normal(size=(size, 3)) * (1 + classes[:, None] / 2)
    return (noise + classes[:, None]) * [1, 30, 0.01], classes


@pytest.mark.parametrize("class_count", [2, 6])
@pytest.mark.parametrize("var_smoothing", [1e-9, 0.01])
def test_gaussian_equals_scikit_learn(class_count, var_smoothing):
    table, classes = measurements(class_count)
    fresh, _ = measurements(class_count, seed=1)
    model = model_of(as_rows(table), classes, variant="gaussian", var_smoothing=var_smoothing)
    expected = GaussianNB(var_smoothing=var_smoothing).fit(table, classes).predict_proba(fresh)
    np.testing.assert_allclose(probabilities(model, as_rows(fresh)), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("class_count", [2, 6])
@pytest.mark.parametrize("alpha", [1, 0.1])
def test_categorical_equals_scikit_learn(class_count, alpha):
    random = np.random.default_rng(0)
    classes = random.integers(class_count, size=200)
    table = (random.integers(3, size=(200, 3)) + classes[:, None]) % [3, 4, 2]
    model = model_of(as_rows(table), classes, variant="categorical", alpha=alpha)
    expected = CategoricalNB(alpha=alpha).fit(table, classes).predict_proba(table)
    np.testing.assert_allclose(probabilities(model, as_rows(table)), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("density", ["normal", "kde"])
def test_a_large_offset_loses_nothing(density):
    table, classes = measurements(2)
    table = np.rint(table * [8, 8, 800]) / 8  # so that adding the offset is exact

    def scores(rows):
        return probabilities(model_of(rows, classes, variant="gaussian", density=density), rows)

    np.testing.assert_allclose(scores(as_rows(table + 2**36)), scores(as_rows(table)), atol=1e-4)


def test_variances_are_exact_at_any_offset():
    rows = [{"x": 1e15 + step} for step in (1, 2, 3, 2, 6)]
    columns = column_parameters(trained(rows, list("aaabb"), variant="gaussian").model)
    assert columns["x"]["classes"] == {
        "a": {"rows": 3, "mean": 1e15 + 2, "variance": 2 / 3},
        "b": {"rows": 2, "mean": 1e15 + 4, "variance": 4},
    }


@pytest.mark.parametrize("var_smoothing", [1e-9, 0])
@pytest.mark.parametrize("value", [0.1, 7, 1e90])
def test_a_constant_column_changes_nothing(value, var_smoothing):
    table, classes = measurements(2)
    rows, settings = as_rows(table), {"variant": "gaussian", "var_smoothing": var_smoothing}
    model = model_of([row | {"same": 0.1} for row in rows], classes, **settings)
    np.testing.assert_allclose(
        probabilities(model, [row | {"same": value} for row in rows]),
        probabilities(model_of(rows, classes, **settings), rows),
        atol=1e-12,
    )


@pytest.mark.parametrize("value", [100, 1e9, -1e99])
def test_an_outlier_belongs_to_the_wider_class(value):
    rows = [{"x": x} for x in (-1, 1, -5, 5)]
    prediction = model_of(rows, ["narrow"] * 2 + ["wide"] * 2, variant="gaussian").predict(
        {"x": value}
    )
    assert prediction.label == "wide"
    assert math.isfinite(prediction.log_odds)


@pytest.mark.parametrize("density", ["normal", "kde"])
def test_a_class_with_one_row_stays_finite(density):
    rows = [{"x": x} for x in (1, 2, 3, 9)]
    model = model_of(rows, list("aaab"), variant="gaussian", density=density)
    found = model.predict([{"x": 9}, {"x": 2}])
    assert [each.label for each in found] == ["b", "a"]
    assert all(math.isfinite(each.log_odds) for each in found)


@pytest.mark.parametrize(("shrinkage", "variances"), [(0, (1, 9)), (0.5, (3, 7)), (1, (5, 5))])
def test_shrinkage_pulls_variances_toward_the_pooled_one(shrinkage, variances):
    rows = [{"x": x} for x in (-1, 1, 7, 13)]
    model = model_of(rows, list("aabb"), variant="gaussian", shrinkage=shrinkage)
    a, b = variances
    expected = (math.log(b / a) + (2 - 10) ** 2 / b - 2**2 / a) / 2
    assert model.predict({"x": 2}).log_odds == pytest.approx(expected)


@pytest.mark.parametrize("missing", ["", None, math.nan, "NA", "?"])
def test_a_missing_number_is_left_out(missing):
    rows = [{"x": x, "y": y} for x, y in [(1, 5), (3, 7), (missing, 6), (8, 1), (10, 5)]]
    labels = list("aaabb")
    columns = column_parameters(trained(rows, labels, variant="gaussian").model)
    assert columns["x"]["classes"]["a"] == {"rows": 2, "mean": 2, "variance": 1}
    without = model_of(rows, labels, variant="gaussian", columns={"x": "ignore"})
    found = model_of(rows, labels, variant="gaussian").predict({"x": missing, "y": 4})
    assert found.probabilities == pytest.approx(without.predict({"y": 4}).probabilities)


def test_missing_and_unseen_categories_add_nothing():
    rows = [
        {"colour": c, "size": s} for c, s in zip(["red", "", "red", "blue"], "SSLL", strict=True)
    ]
    model = model_of(rows, list("aaab"), variant="categorical")
    # Class a has two colours, both red.
    assert model.predict({"colour": "RED "}).log_odds == pytest.approx(math.log(3 * (3 / 4) * 3))
    assert model.predict({"colour": "teal", "size": "S"}) == model.predict({"size": "S"})
    assert model.predict({"colour": "teal"}).verdict == "unsure"


def test_kde_beats_gaussian_on_two_peaks():
    random = np.random.default_rng(0)
    peaks = random.choice([-2, 2], 300) + random.normal(0, 0.2, 300)
    rows = as_rows(np.column_stack([peaks, random.normal(0, 2, 300)]).reshape(-1, 1))
    labels = ["peaks", "bell"] * 300

    def accuracy(density):
        model = model_of(rows[:400], labels[:400], variant="gaussian", density=density)
        return np.mean(np.array([p.label for p in model.predict(rows[400:])]) == labels[400:])

    assert accuracy("kde") > 0.75
    assert accuracy("normal") < 0.65


def test_mixed_adds_up_its_columns():
    rows = [
        {"size": 1.5, "from": "fr", "note": "see you soon"},
        {"size": 2.5, "from": "de", "note": "see the notes"},
        {"size": 4.0, "from": "de", "note": "win a prize soon"},
        {"size": 9.0, "from": "de", "note": "a prize for you"},
    ]
    labels, row = list("aabb"), {"note": "a prize", "size": 5, "from": "de"}

    def alone(name, variant):
        return model_of([{name: r[name]} for r in rows], labels, variant=variant).predict(row)

    words = model_of([r["note"] for r in rows], labels, variant="multinomial").predict("a prize")
    parts = alone("size", "gaussian"), alone("from", "categorical"), words
    found = model_of(rows, labels, variant="mixed").predict(row)
    assert found.log_odds == pytest.approx(sum(part.log_odds for part in parts))

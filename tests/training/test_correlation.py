import numpy as np
import pytest

from examples import trained

pytestmark = pytest.mark.filterwarnings("error")
RANDOM = np.random.default_rng(0)
CLASSES = RANDOM.integers(2, size=200)
X, Y = RANDOM.normal(size=(2, 200))
GAPS = np.where(RANDOM.random(200) < 0.8, np.nan, 1)


def letters(numbers):
    return ["" if np.isnan(number) else "ab"[int(number > 0)] for number in numbers]


def warnings_on(first, second):
    rows = [{"first": a, "second": b} for a, b in zip(first, second, strict=True)]
    found = trained(rows, CLASSES, variant="mixed").warnings
    return [warning for warning in found if "counted twice" in warning]


@pytest.mark.parametrize(
    "columns",
    [(X, 1e9 - 3 * X), (X, X * GAPS), (letters(X), letters(-X)), (letters(X), letters(X * GAPS))],
    ids=["numbers", "numbers with gaps", "categories", "categories with gaps"],
)
def test_columns_that_say_the_same_are_named(columns):
    (warning,) = warnings_on(*columns)
    assert "first and second (1.00)" in warning


@pytest.mark.parametrize(
    "columns",
    [
        (X + 50 * CLASSES, Y + 50 * CLASSES),
        ([0.1] * 200, [0.7] * 200),
        (letters(CLASSES), letters(CLASSES)),
        (letters(X * GAPS), letters(Y * GAPS)),
    ],
    ids=["through the class", "constant", "categories through the class", "missing together"],
)
def test_other_likenesses_are_no_cause_for_warning(columns):
    assert warnings_on(*columns) == []

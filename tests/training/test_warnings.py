import numpy as np
import pytest

from examples import LABELS, ROW_LABELS, ROWS, TEXTS, trained
from support import mail

FORWARDED = (
    'Content-Type: multipart/mixed; boundary="b"\n',
    "--b\nContent-Type: message/rfc822\n\nSubject: old\n\n{}\n--b--",
)


def said(items, labels, **settings):
    warnings = trained(items, labels, **settings).warnings
    return [warning for warning in warnings if warning.startswith("nearly all")]


def mails(spam):
    pairs = enumerate(zip(TEXTS, LABELS, strict=True))
    return [
        spam(text, n) if label == "spam" and n % 20 else mail(text) for n, (text, label) in pairs
    ]


@pytest.mark.parametrize(
    ("spam", "named"),
    [
        (lambda text, n: mail(FORWARDED[1].format(text), headers=FORWARDED[0]), "message/rfc822"),
        (lambda text, n: mail(f"{text}\n\nQuarantine item {n % 9}"), "the line “Quarantine item"),
        (lambda text, n: mail(text, "[held] hello"), "the subject tag “[held]”"),
        (lambda text, n: mail(text, headers=f"X-Mailer: trap {n}\n"), "a header x-mailer"),
        (lambda text, n: mail(text, headers=f"Cc: u{n}@trap.example\n"), "at “trap.example”"),
    ],
)
def test_what_gives_the_label_away_is_named(spam, named):
    (warning,) = said(mails(spam), LABELS, variant="multinomial")
    assert warning.startswith("nearly all of spam") and named in warning


def test_a_column_that_repeats_the_label_is_named():
    rows = [row | {"Action": f"was {label}"} for row, label in zip(ROWS, ROW_LABELS, strict=True)]
    assert all(
        "the column Action" in each for each in said(rows, ROW_LABELS, variant="mixed") or [""]
    )


def test_ordinary_documents_give_nothing_away():
    assert not said(mails(lambda text, n: mail(text)), LABELS, variant="multinomial")
    assert not said(TEXTS, LABELS, variant="multinomial")
    assert not said(ROWS, ROW_LABELS, variant="mixed")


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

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

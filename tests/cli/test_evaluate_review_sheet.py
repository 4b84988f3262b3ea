"""The sheet of mistakes, out of evaluate and back into learn."""

import csv
from pathlib import Path

import pytest

from support import mail, record, run, write

SPAM, HAM = "win a cash prize now", "see you at lunch today"
QUICK = "--variant", "multinomial"


def table(name, rows):
    with open(name, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return name


def clear(count=10):
    return [
        (label, f"{text} {n}")
        for label, text in (("spam", SPAM), ("ham", HAM))
        for n in range(count)
    ]


def sheet():
    with open("review.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def learned(name="review.csv", **options):
    done = record("learn", "-m", "m.npz", name, **options)
    return done["added"], done["moved"]


def correct(column="label", label="spam"):
    rows = [row | {column: label} for row in sheet()]
    table("review.csv", [rows[0], *(row.values() for row in rows)])


def review(source, *options, name="review.csv"):
    run("train", source, "-m", "m.npz", *options)
    return run("evaluate", source, *options, "--mistakes", 9, "-o", name)


@pytest.mark.parametrize("name", ["review.csv", "review.xlsx"])
def test_awkward_texts_come_back_as_they_were(name):
    texts = [f"={SPAM}", f'- {SPAM},\r\n"now"\tnow', f"@{SPAM}\x1b[2J\u202e 费免", f"<r>{SPAM}</r>"]
    review(
        table("t.csv", [("label", "text"), *clear(), *(("ham", t) for t in texts)]),
        *QUICK,
        name=name,
    )
    assert record("learn", "-m", "m.npz", name)["skipped"] == 4
    if name == "review.csv":
        assert all(row["text"][0] not in "=-@" and "\x1b" not in row["text"] for row in sheet())
        assert all(row["verdict"] == "spam" and row["reasons"] for row in sheet())
        correct()
        assert learned() == (0, 4)


def test_a_text_under_two_labels_keeps_both_until_one_is_corrected():
    review(table("t.csv", [("label", "text"), *clear(), ("ham", f"{SPAM} 3".upper())]), *QUICK)
    assert [row["label"] for row in sheet()] == ["ham", "spam"]
    assert learned() == (0, 0)
    correct()
    assert learned() == (0, 1)


def test_the_models_own_column_names_do_not_matter():
    rows = [(label, "hello", text) for label, text in [*clear(), ("ham", SPAM)]]
    options = "--label-column", "verdict", "--text-column", "title", "--text-column", "text"
    review(table("t.csv", [("verdict", "title", "text"), *rows]), *options, *QUICK)
    assert run("learn", "-m", "m.npz", "review.csv").stderr == b""
    correct()
    assert learned() == (0, 1)


def test_a_row_stands_for_its_mail_while_that_is_there():
    for number, (label, text) in enumerate([*clear(), ("ham", SPAM)]):
        wrong = write(Path(f"mail/{label}/{number}.eml"), mail(text))
    review("mail", *QUICK)
    assert learned() == (0, 0)
    correct()
    assert learned() == (0, 1)
    write(wrong, mail("another mail altogether"))
    assert b"no longer at" in run("learn", "-m", "m.npz", "review.csv", expect=1).stderr


def measurements():
    rows = [(n, "ab"[n % 2], f"{n % 2 * 50 + n},5", "=x", "ab"[n % 2]) for n in range(20)]
    header = "key", "kind", "size", "verdict", "side"
    return table("t.csv", [header, *rows, (20, "a", "60,25", "=x", "b")])


def test_rows_of_a_column_model_go_by_their_ids():
    review(measurements(), "--variant", "mixed", "--label-column", "kind", "--id-column", "key")
    assert [row["key"] for row in sheet()] == ["20"] and learned() == (0, 0)
    correct("nbcli_label", "b")
    assert learned() == (0, 1)


def test_rows_with_no_id_are_not_learned_twice():
    done = review(measurements(), "--variant", "mixed", "--label-column", "kind")
    assert b"--id-column" in done.stderr and sheet()
    assert b"--id-column" in run("learn", "-m", "m.npz", "review.csv", expect=1).stderr


def test_a_label_like_a_formula_comes_back():
    rows = [("-ve" if label == "ham" else label, text) for label, text in [*clear(), ("ham", SPAM)]]
    review(table("t.csv", [("label", "text"), *rows]), *QUICK, name="review.xlsx")
    assert learned("review.xlsx") == (0, 0)
    run("evaluate", "t.csv", *QUICK, "--mistakes", 1, "-o", "review.csv")
    assert [row["label"] for row in sheet()] == ["'-ve"] and learned() == (0, 0)


@pytest.mark.parametrize(
    "options, said",
    [
        (["-o", "a.csv"], b"--mistakes"),
        (["--mistakes", 1, "-o", "a.txt"], b".xlsx"),
        (["--mistakes", 1, "-o", "t.csv"], b"input"),
    ],
)
def test_a_wrong_output_is_refused(options, said):
    assert said in run("evaluate", table("t.csv", clear()), *options, expect=2).stderr

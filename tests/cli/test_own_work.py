"""No command loses what a person has written in a sheet, or learns what they did not say."""

import csv
from pathlib import Path

import numpy as np
import pytest

from support import SAMPLES, record, run, write

TICKETS, NEW = SAMPLES / "tickets.csv", SAMPLES / "new-tickets.csv"


def rows_of(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def change(path, column, values, encoding="utf-8"):
    """Types values into a column, from the top."""
    rows = rows_of(path)
    for row, value in zip(rows, values, strict=False):
        row[column] = value
    with open(path, "w", encoding=encoding, newline="") as file:
        csv.writer(file).writerows([list(rows[0]), *(row.values() for row in rows)])


@pytest.fixture
def score():
    run("train", TICKETS, "-m", "m.npz")
    return lambda expect=0: run(
        "predict", "-m", "m.npz", NEW, "--keep-columns", "-o", "out.csv", expect=expect
    )


def test_an_untouched_output_is_replaced_but_a_corrected_or_open_one_is_not(score):
    score(), score()
    lock = write(Path(".~lock.out.csv#"), "")
    assert b"is open in a spreadsheet" in score(1).stderr
    lock.unlink()
    change("out.csv", "verdict", ["other"])
    before = Path("out.csv").read_bytes()
    assert b"holds answers or corrections" in score(1).stderr
    assert Path("out.csv").read_bytes() == before


def test_learn_takes_only_what_was_changed_unless_it_is_told(score):
    score()
    change("out.csv", "verdict", ["other"])
    assert record("learn", "-m", "m.npz", "out.csv")["added"] == 1
    said = record("learn", "-m", "m.npz", "out.csv", "--label-column", "verdict")
    assert (said["added"], said["skipped"]) == (5, 1)


def test_no_input_is_an_output_even_by_way_of_its_folder(score):
    source = write(Path("in/t.csv"), NEW.read_bytes())
    for given in (source, "in"):
        run("predict", "-m", "m.npz", given, "-o", source, expect=2)
    assert source.read_bytes() == NEW.read_bytes()


def test_a_model_replaces_nobody_s_own_arrays():
    np.savez("own.npz", values=np.arange(3))
    assert b"is not a model" in run("train", TICKETS, "-m", "own.npz", expect=1).stderr
    assert np.load("own.npz").files == ["values"]


@pytest.mark.parametrize("command", ["label", "sort"])
def test_the_version_that_a_person_saved_is_kept_and_no_other(command):
    arguments = command, NEW, "-o", "sheet.csv", "--next", 2
    run(*arguments), run(*arguments)
    assert not Path("sheet.csv.history").exists()
    change("sheet.csv", "label", ["billing"])
    saved = Path("sheet.csv").read_bytes()
    run(*arguments)
    assert [path.read_bytes() for path in Path("sheet.csv.history").iterdir()] == [saved]


@pytest.mark.parametrize("command", ["label", "sort"])
def test_a_sheet_is_never_rewritten_from_a_guessed_encoding_or_while_it_is_empty(command):
    arguments = command, NEW, "-o", "sheet.csv", "--next", 2
    run(*arguments)
    change("sheet.csv", "label", ["退款"], "gbk")
    saved = Path("sheet.csv").read_bytes()
    assert b"UTF-8" in run(*arguments, expect=1).stderr and Path("sheet.csv").read_bytes() == saved
    Path("sheet.csv").write_bytes(b"")
    assert b"another program writes it" in run(*arguments, expect=1).stderr


def test_the_column_that_was_labelled_is_the_one_that_the_model_reads():
    truth = {row["text"]: row["label"] for row in rows_of(TICKETS)}
    with open("t.csv", "w", encoding="utf-8", newline="") as file:
        lines = ([f"sent from the form on page {n}", text] for n, text in enumerate(truth))
        csv.writer(file).writerows([["message", "wrote"], *lines])
    run("label", "t.csv", "--text-column", "wrote", "-o", "labels.csv", "--next", 20)
    change("labels.csv", "label", [truth[row["text"]] for row in rows_of("labels.csv")])
    said = record("train", "labels.csv", "--unlabelled", "t.csv", "-m", "m.npz")
    assert said["settings"]["text_columns"] == ["wrote"]


def test_rows_of_one_text_add_up_their_tags_and_a_waiting_row_is_not_untagged():
    write(Path("t.csv"), "tag,text\na,red apple\nb,red apple\na,red car\nb,green apple\n")
    assert record("train", "--tags", "t.csv", "-m", "m.npz")["labelled"] == 3
    run("label", NEW, "-o", "labels.csv", "--next", 5)
    change("labels.csv", "label", ["a", "b", "none"])
    said = record("train", "--tags", "labels.csv", "-m", "m.npz")
    assert (said["labelled"], said["tags"]["untagged"]) == (3, 1)

"""The sheets that a release wrote open in every later one. Never regenerate these files."""

import csv
import shutil
from pathlib import Path

import openpyxl
import pytest

from support import SAMPLES, record, run

SAVED, LATER = (Path(__file__).with_name(f"saved-{version}") for version in ("1.2", "1.3"))
TRUTH = ["delivery", "billing", "account", "product"]


@pytest.fixture(autouse=True)
def saved(in_own_folder):
    shutil.copytree(SAVED, ".", dirs_exist_ok=True)
    shutil.copytree(LATER, "1.3")


def edit(name, column, values):
    """Types values into a column, from the top."""
    if name.endswith(".xlsx"):
        book = openpyxl.load_workbook(name)
        place = [cell.value for cell in book.active[1]].index(column)
        for row, value in enumerate(values, 2):
            book.active.cell(row, place + 1, value)
        book.save(name)
        return
    with open(name, encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    for row, value in zip(rows, values, strict=False):
        row[header.index(column)] = value
    with open(name, "w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([header, *rows])


@pytest.mark.parametrize("name", ["labels.csv", "labels.xlsx", "1.3/labels.csv"])
def test_a_sheet_of_labels_trains_and_asks_nothing_twice(name):
    edit(name, "label", TRUTH)
    said = record("label", "new.csv", "-o", name, "--next", 4)
    assert (said["labelled"], said["added"]) == (4, 0)
    assert record("train", name, "-m", "m.npz")["documents"] == dict.fromkeys(TRUTH, 1)
    assert record("forget", "-m", "m.npz", "new.csv:3")["forgotten"] == 1  # it starts with @


def test_a_scored_sheet_of_1_2_does_not_show_what_was_changed_so_all_is_taken():
    run("train", SAMPLES / "tickets.csv", "-m", "m.npz")
    edit("scored.csv", "verdict", ["account"])
    done = run("learn", "-m", "m.npz", "scored.csv")
    assert b"all are taken" in done.stderr and b"moved 1" in done.stdout


def test_a_sheet_of_mistakes_moves_the_corrected_document():
    run("train", SAMPLES / "tickets.csv", "-m", "m.npz")
    edit("mistakes.csv", "label", ["account"])
    said = record("learn", "-m", "m.npz", "mistakes.csv")
    assert (said["added"], said["moved"], said["skipped"]) == (0, 1, 1)


def test_a_scored_sheet_of_1_3_gives_only_its_corrections():
    run("train", SAMPLES / "tickets.csv", "-m", "m.npz")
    edit("1.3/scored.csv", "verdict", ["account"])
    said = record("learn", "-m", "m.npz", "1.3/scored.csv")
    assert (said["added"], said["moved"], said["skipped"]) == (0, 1, 0)


@pytest.mark.parametrize("name", ["1.3/sorted.csv", "1.3/sorted.xlsx"])
def test_a_sorted_sheet_goes_on_from_its_answers(name):
    edit(name, "label", ["a", "b"])
    said = record("sort", "new.csv", "-o", name, "--next", 4)
    assert (said["rows"], said["answered"], said["asked"], said["departed"]) == (4, 2, 2, 0)

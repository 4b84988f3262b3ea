import csv
import os
import zipfile
from collections import Counter
from pathlib import Path

import openpyxl
import pytest

from support import SAMPLES, mail, record, records, run, write

with open(SAMPLES / "tickets.csv", encoding="utf-8", newline="") as tickets:
    TRUTH = {row["text"]: row["label"] for row in csv.DictReader(tickets)}
TEXTS = list(TRUTH)


def save(path, rows):
    with open(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def export(texts=TEXTS, labelled=0, **columns):
    rows = [
        {"message": text, "label": TRUTH[text] * (n < labelled)}
        | {name: cell_of(n) for name, cell_of in columns.items()}
        for n, text in enumerate(texts)
    ]
    return save("export.csv", rows)


def sheet(path="sorted.csv"):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def sort(*options, source="export.csv", path="sorted.csv"):
    return record("sort", source, "-o", path, *options)


def answer_the_asked():
    rows = sheet()
    save("sorted.csv", [r | {"label": TRUTH[r["message"]]} if r["ask"] else r for r in rows])


def test_from_groups_to_classes_with_a_model_that_gives_the_same_verdicts():
    export()
    said, rows = sort(), sheet()
    assert list(rows[0])[:6] == ["message", "label", "verdict", "probability", "reasons", "ask"]
    assert [row["ask"] for row in rows[:21]] == [*map(str, range(1, 21)), ""]
    groups = Counter(row["verdict"] for row in rows)
    assert {each["label"]: each["estimate"] for each in said["counts"]} == groups
    named = groups.keys() - {"other"}
    assert len(named) > 4 and {row["verdict"] for row in rows[: len(named)]} == named
    answer_the_asked()
    sort("--next", 40)
    answer_the_asked()
    said, rows = sort("--next", 0, "-m", "m.npz"), sheet()
    assert (said["rows"], said["answered"], said["random"]) == (120, 60, 13)
    assert [row["message"] for row in rows] == TEXTS
    rest = [row for row in rows if not row["label"]]
    right = sum(row["verdict"] == TRUTH[row["message"]] for row in rest) / len(rest)
    low, high = said["accuracy_interval"]
    assert right > 0.6 and low <= right <= high
    assert sum(each["low"] <= 30 <= each["high"] for each in said["counts"]) >= 3
    assert sum(each["estimate"] for each in said["counts"]) == 120
    predicted = records("predict", "-m", "m.npz", "export.csv")
    for row, verdict in zip(rows, predicted, strict=True):
        assert row["verdict"] == (row["label"] or verdict["verdict"])
        assert row["label"] or float(row["probability"]) == round(verdict["probability"], 3)


def test_a_new_export_keeps_answers_and_notes_and_counts_only_its_own_rows():
    export(TEXTS[:80], labelled=40)
    sort("--next", 0)
    save("sorted.csv", [r | {"note": "call" * (r["message"] == TEXTS[50])} for r in sheet()])
    export(TEXTS[60:])
    said, rows = sort("--next", 0), sheet()
    assert (said["rows"], said["answered"], said["departed"]) == (60, 40, 41)
    assert sum(each["estimate"] for each in said["counts"]) == 60
    assert [row["message"] for row in rows] == [*TEXTS[60:], *TEXTS[:40], TEXTS[50]]
    assert rows[-1]["note"] == "call" and rows[60]["label"] == TRUTH[TEXTS[0]]


def test_the_workbook_has_a_page_to_send_on():
    export(labelled=60, created=lambda n: f"2026-0{1 + n % 2 * 6}-05")
    said = sort("--per", "created:quarter", path="sorted.xlsx")
    by_group = Counter()
    for each in said["counts"]:
        by_group[each["group"]] += each["estimate"]
    assert by_group == {"2026-Q1": 60, "2026-Q2": 0, "2026-Q3": 60}
    rows, summary = openpyxl.load_workbook("sorted.xlsx").worksheets[:2]
    assert rows.data_validations.count == 1
    lines = {line[0]: [cell for cell in line[1:] if cell is not None] for line in summary.values}
    estimate, low, high, share, words, typical = lines["delivery"]
    assert low <= estimate <= high and share == pytest.approx(estimate / 120)
    assert "parcel" in words and TRUTH[typical] == "delivery"
    assert lines["2026-Q2"] == [0] * 4
    assert "xl/charts/chart2.xml" in zipfile.ZipFile("sorted.xlsx").namelist()


def test_a_search_asks_the_likeliest_first_and_stops_only_when_it_is_sure():
    export(labelled=12)
    for _ in range(6):
        said, rows = sort("--find", "billing"), sheet()
        missed = 30 - said["found"]
        assert missed <= said["most_left"] and (missed <= 1 or not said["can_stop"])
        if said["can_stop"]:
            break
        answer_the_asked()
    assert said["can_stop"] and said["answered"] < 120
    (count,) = (each for each in said["counts"] if each["label"] == "billing")
    assert (count["low"], count["high"]) == (said["found"], said["found"] + said["most_left"])
    below = [row["label"] for row in rows if not row["ask"]]
    assert below[: said["found"]] == ["billing"] * said["found"]
    save("export.csv", [*sheet("export.csv"), *({"message": f"fee {n}"} for n in range(9))])
    assert not sort("--find", "billing")["can_stop"]


def test_rows_that_cannot_be_judged_stay_in_the_sheet():
    rows = [{"id": n, "message": text} for n, text in enumerate(["=1+1", "", *TEXTS[:9], "=1+1"])]
    save("export.csv", rows)
    done = run("sort", "export.csv", "-o", "sorted.csv", "--next", 0)
    assert b"1 row with no text" in done.stderr and b"11 rows" in done.stdout
    first, *others = sheet()
    save("sorted.csv", [first | {"label": "sum"}, *others])
    assert sort("--next", 0)["answered"] == 1
    rows = sheet()
    assert [row["message"] for row in rows[:2]] == ["'=1+1", ""]
    assert [rows[n]["verdict"] for n in (0, 1, -1)] == ["sum", "", "sum"]


def test_mail_is_sorted_and_a_folder_gives_its_label():
    for number, text in enumerate(TEXTS[:12]):
        write(Path("new", f"{number}.eml"), mail(text))
    given = (f"{name}={SAMPLES / 'mail' / name}" for name in ("spam", "ham"))
    said = record("sort", "new", *given, "-o", "sorted.csv", "--next", 0)
    assert (said["rows"], said["answered"]) == (18, 6)
    assert all(row["text"].startswith("From: ") and row["verdict"] for row in sheet())


def test_tags_are_sorted_and_are_not_taken_for_classes():
    tagged = sheet(SAMPLES / "tagged-tickets.csv")
    rows = [
        {"text": row["text"], "label": (row["tags"] or "none") * (n < 90)}
        for n, row in enumerate(tagged)
    ]
    save("export.csv", rows)
    said = sort("--tags", "--next", 0)
    assert said["answered"] == 90 and len(said["counts"]) == 5
    assert any("; " in row["verdict"] for row in sheet()[90:])
    assert b"add --tags" in run("sort", "export.csv", "-o", "sorted.csv", expect=1).stderr


@pytest.mark.parametrize(
    ("options", "code", "cause"),
    [
        (["-o", "export.csv"], 2, b"also an input"),
        (["-o", "mine.csv"], 1, b"not a sheet that sort wrote"),
        (["-o", "s.csv", "-m", "s.csv"], 2, b"also the sheet"),
        (["-o", "s.csv", "--per", "created"], 1, b"no column created"),
        (["-o", "s.csv", "--find", "biling"], 2, b"did you mean billing"),
    ],
)
def test_misuse_is_refused_and_nothing_is_written(options, code, cause):
    export(labelled=20)
    write(Path("mine.csv"), "a,b\n1,2\n")
    assert cause in run("sort", "export.csv", *options, expect=code).stderr
    assert not os.path.exists("s.csv") and Path("mine.csv").read_text() == "a,b\n1,2\n"


def test_a_label_typed_with_a_full_stop_or_in_full_width_is_no_new_class():
    export(labelled=40)
    sort("--next", 2)
    first, second, *rest = sheet()
    save("sorted.csv", [first | {"label": "Billing."}, second | {"label": "ｂｉｌｌｉｎｇ"}, *rest])
    assert {each["label"] for each in sort("--next", 0)["counts"]} == {*TRUTH.values()}


def test_the_rows_that_a_precision_leaves_unsure_are_counted():
    export(labelled=80)
    said = sort("--min-precision", 0.9)
    assert 0 < said["unsure"] == sum(row["verdict"] == "unsure" for row in sheet())
    shown = run("sort", "export.csv", "-o", "sorted.csv", "--min-precision", 0.9).stdout
    assert b"Without those, about" in shown

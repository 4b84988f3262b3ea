from pathlib import Path

import pytest

from support import ENVIRONMENT, SAMPLES, mail, records, run, write

SPAM = "URGENT! Claim your free cash prize now at http://win.example"
HAM = "See you at lunch tomorrow and I will bring the notes"


@pytest.fixture
def sheet():
    rows = [f"2026-11-09,{SPAM}"] * 3 + [f"2026-11-08,{HAM}", f",{HAM}", "2026-11-09,", ","]
    return write(Path("in.csv"), "\n".join(["created,text", *rows]))


def counts(found):
    return [(r.get("group"), r["label"], r["estimate"]) for r in found if r["estimate"]]


def test_all_documents_with_text_are_counted(model, sheet):
    arguments = "predict", "-m", model, sheet, "--summary"
    found = records(*arguments)
    assert counts(found) == [(None, "ham", 2), (None, "spam", 3)]
    assert list(found[0]) == ["label", "estimate", "low", "high"]
    done = run(*arguments, "--only", "spam")
    assert done.stdout.decode() == "spam\t3\t{low}\t{high}\n".format(**found[1])
    assert done.stderr == b"nbcli: left out 1 with no text\n"


def test_groups_come_in_order_in_every_format(model, sheet):
    arguments = "predict", "-m", model, sheet, "--summary", "--per", "Created:week"
    expected = [("2026-11-02", "ham", 1), ("2026-11-09", "spam", 3), (None, "ham", 1)]
    assert counts(records(*arguments)) == expected
    run(*arguments, "-o", "out.csv")
    lines = Path("out.csv").read_text("utf-8-sig").splitlines()
    assert lines[:2] == ["label,estimate,low,high,group", "ham,1,0,1,2026-11-02"]
    drawn = run(*arguments, "--format", "table").stdout.decode().splitlines()
    assert drawn[0] == "spam" and [line.count("█") > 20 for line in drawn[2:5]] == [0, 1, 0]
    assert drawn[4].startswith("(none)") and max(map(len, drawn)) <= 80


def test_mail_goes_by_the_local_day_of_its_arrival(model):
    dates = "Received: by mx.example.org; 2 Nov 2026 20:00 +0000\nDate: 1 Jan 2001 10:00 +0000\n"
    arguments = "predict", "-m", model, write(Path("a.eml"), mail(SPAM, headers=dates)), "--summary"
    found = records(*arguments, "--per", "date", env=ENVIRONMENT | {"TZ": "CST-8"})
    assert {each["group"] for each in found} == {"2026-11-03"}
    assert b"date:week" in run(*arguments, "--per", "created", expect=1).stderr


def test_a_model_that_is_not_calibrated_is_refused(sheet):
    run("train", SAMPLES / "messages.csv", "-m", "raw.npz", "--variant", "multinomial")
    done = run("predict", "-m", "raw.npz", sheet, "--summary", expect=1)
    assert b"--calibrate platt" in done.stderr and not done.stdout


def test_a_class_that_was_hardly_learned_is_never_ruled_out(model):
    run("learn", "-m", model, "bills=-", stdin=b"invoice overdue")
    arguments = "predict", "-m", model, SAMPLES / "messages.csv", "--summary", "--only", "bills"
    done = run(*arguments)
    assert done.stdout == b"bills\t0\t0\t6\n" and b"count these well: bills" in done.stderr


@pytest.mark.parametrize(
    "options, code, said",
    [
        (["--per", "created"], 2, b"--summary"),
        (["--summary", "--reasons", 1], 2, b"choose one"),
        (["--summary", "--only", "unsure"], 2, b"a class"),
        (["--summary", "--per", "created:decade"], 1, b":month"),
    ],
)
def test_what_cannot_be_counted_is_refused(model, sheet, options, code, said):
    assert said in run("predict", "-m", model, sheet, *options, expect=code).stderr

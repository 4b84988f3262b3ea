import csv
from pathlib import Path

import pytest

from support import SAMPLES, record, records, run, write

TEXT = "Claim your FREE prize before lunch"


def test_json_has_the_strongest_words_of_explain(model):
    mail = SAMPLES / "mail/spam/prize.eml"
    for source in (["--text", TEXT], [mail]):
        found = record("predict", "-m", model, *source, "--reasons", 2)
        why = record("explain", "-m", model, *source, "--by", "word")
        expected = [reason for reason in why["reasons"] if reason["value"] > 0][:2]
        assert [r["text"] for r in found["reasons"]] == [r["text"] for r in expected]
        assert found["reasons"][1]["value"] == pytest.approx(expected[1]["value"])
        assert found["runner_up"] == "ham"


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_sheet_gets_two_more_columns(model, name):
    source = write(Path("in.csv"), f"n,text\n1,{TEXT}\n2,\n")
    run("predict", "-m", model, source, "--keep-columns", "--reasons", 2, "-o", name)
    full, empty = (r["columns"] for r in records("predict", "-m", model, name, "--keep-columns"))
    assert full["reasons"].startswith("Claim your FREE prize") and full["runner_up"] == "ham"
    assert not empty["reasons"]


def test_an_unreadable_input_keeps_its_row(model):
    done = run("predict", "-m", model, "gone.eml", "--text", TEXT, "--reasons", 1, expect=1)
    scored, lost = csv.reader(done.stdout.decode().splitlines(), delimiter="\t")
    assert "Claim" in scored[3] and lost == ["gone.eml", "error", "", "", ""]


def test_the_terminal_has_them_under_each_verdict(model):
    drawn = run("predict", "-m", model, "--text", TEXT, "--reasons", 1, "--format", "table").stdout
    assert drawn.decode().splitlines()[2].endswith("; runner-up ham")

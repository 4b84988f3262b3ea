from pathlib import Path

import pytest

from support import SAMPLES, record, records, run, write

PRIZE = SAMPLES / "mail/spam/prize.eml"


def test_the_steps_add_up_to_predicts_log_odds(model):
    why, lost = records("explain", "-m", model, PRIZE, "gone.eml", "--top", 3, expect=1)
    assert (why["id"], why["label"], why["against"]) == (str(PRIZE), "spam", "ham")
    assert [step["kind"] for step in why["steps"]] == ["prior", "term", "term", "term", "rest"]
    expected = pytest.approx(record("predict", "-m", model, PRIZE)["log_odds"])
    assert why["log_odds"] == expected and sum(step["value"] for step in why["steps"]) == expected
    assert list(lost) == ["id", "error"]


def test_csv_has_a_row_per_step(model):
    output = run(
        "explain", "-m", model, "--text", "free prize", "--top", 1, "--format", "csv"
    ).stdout
    assert [line.split(b",")[1] for line in output.splitlines()] == [
        b"kind",
        b"prior",
        b"term",
        b"rest",
    ]


def test_the_drawing_is_plain_in_a_pipe_and_the_page_escapes(model):
    text = "free \x1b[31m prize <script>alert(1)</script>"
    drawn = run("explain", "-m", model, "--text", text, "--highlight", "--html", "o.html").stdout
    assert b"prize" in drawn and b"\x1b" not in drawn
    page = Path("o.html").read_text(encoding="utf-8")
    assert "prize" in page and "<script>" not in page


def test_html_taken_for_a_switch_does_not_overwrite_a_mail(model):
    write(Path("a.eml"), "mine")
    assert b"report.html" in run("explain", "-m", model, "--html", "a.eml", PRIZE, expect=2).stderr
    assert Path("a.eml").read_text() == "mine"


@pytest.mark.parametrize("by", ["word", "passage"])
def test_the_reasons_add_up_too(model, by):
    why = record("explain", "-m", model, PRIZE, "--by", by, "--top", 3)
    values = [*why["baseline"].values(), *why["rest"].values()]
    assert (why["by"], len(why["reasons"])) == (by, 3)
    assert sum(values) + sum(r["value"] for r in why["reasons"]) == pytest.approx(why["log_odds"])


def test_columns_counts_in_a_pipe(model):
    lines = run("explain", "-m", model, PRIZE, env={"COLUMNS": "50"}).stdout.decode().splitlines()
    assert 40 < max(map(len, lines)) <= 50


def test_a_model_of_one_class_says_so():
    run("learn", "--create", "-m", "one.npz", f"spam={PRIZE}")
    drawn = run("explain", "-m", "one.npz", PRIZE, "--html", "o.html").stdout.decode()
    assert "only learned spam" in drawn and "Total" not in drawn
    assert record("explain", "-m", "one.npz", PRIZE)["reasons"] == []

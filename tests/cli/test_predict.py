import codecs
import csv
import io
import json
import math
import os
import zipfile
from pathlib import Path

import pytest

from support import SAMPLES, mail, record, records, run, sheet_rows, write

SPAM = "Congratulations! You have won a free prize, click the link to claim it now"
HAM = "See you at lunch tomorrow, I will bring the notes"
ENVELOPE = b"From a@example.org Mon Jan  1 00:00:00 2024\n"
SHEET = f'id,text,note\n007,"{SPAM}",=1+1\n,,\n12,"{HAM}",中文\n'


def read_csv(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def test_the_formats_agree(model):
    arguments = "predict", "-m", model, "--text", SPAM
    found = record(*arguments)
    shares = found["probabilities"]
    assert found == {
        "id": "text",
        "label": "spam",
        "verdict": "spam",
        "probability": shares["spam"],
        "probabilities": {"spam": shares["spam"], "ham": pytest.approx(1 - shares["spam"])},
        "log_odds": pytest.approx(math.log(shares["spam"] / shares["ham"]), rel=1e-3),
    }
    row = ["text", "spam", f"{shares['spam']:.6f}"]
    piped = run(*arguments)
    assert (piped.stdout.decode(), piped.stderr) == ("\t".join(row) + "\n", b"")
    assert read_csv(run(*arguments, "--format", "csv").stdout) == [
        ["id", "verdict", "probability"],
        row,
    ]


def test_a_terminal_gets_a_table_without_the_users_escapes(model, start):
    screen, terminal = os.openpty()
    process = start("predict", "-m", model, "--text", "\x1b]0;x\x07[red]" + SPAM, stdout=terminal)
    assert process.wait(30) == 0
    drawn = os.read(screen, 10_000)
    os.close(screen)
    os.close(terminal)
    assert b"probability" in drawn and b"[red]" in drawn and b"\x1b]" not in drawn


def test_ids_keep_input_order_and_an_unreadable_input_does_not_stop_the_rest(model):
    write(Path("two.mbox"), ENVELOPE + mail(SPAM) + b"\n" + ENVELOPE + mail(HAM))
    write(Path("one.mbox"), ENVELOPE + mail(SPAM))
    write(Path("rows.csv"), f'text\n"{SPAM}\nmore"\n"{HAM}"\n')
    sources = "two.mbox", "gone.eml", "one.mbox", "rows.csv", "-"
    found = records("predict", "-m", model, *sources, stdin=HAM.encode(), expect=1)
    ids = ["two.mbox:1", "two.mbox:2", "gone.eml", "one.mbox", "rows.csv:2", "rows.csv:4", "-"]
    assert [each["id"] for each in found] == ids
    assert list(found[2]) == ["id", "error"] and "no such file" in found[2]["error"]


def test_json_has_the_familiarity_once_a_least_one_is_set(model):
    arguments = "predict", "-m", model, "--text", HAM, "--text", "quark gluon plasma lattice"
    usual, odd = records(*arguments, "--min-familiarity", 0.05)
    assert odd["familiarity"] < 0.05 < usual["familiarity"] and odd["verdict"] == "unsure"


def test_a_large_unfamiliar_batch_gets_one_warning(model):
    arguments, odd = ("predict", "-m", model, "--lines"), b"quark gluon plasma lattice\n"
    assert run(*arguments, stdin=odd * 300).stderr.count(b"unlike the training data") == 1
    assert not run(*arguments, stdin=odd * 50).stderr
    assert not run(*arguments, "--min-familiarity", 0, stdin=odd * 300).stderr
    assert not run("predict", "-m", model, SAMPLES / "messages.csv").stderr
    blank = write(Path("blank.csv"), "id,text\n" + "1,\n" * 300)
    assert not run("predict", "-m", model, blank).stderr


def test_thresholds_change_the_verdict_and_not_the_label(model):
    arguments = "predict", "-m", model, "--text", SPAM
    doubted = record(*arguments, "--unsure-below", 1)
    assert (doubted["label"], doubted["verdict"]) == ("spam", "unsure")
    expected = f"text\tham\t{doubted['probabilities']['ham']:.6f}\n"
    assert run(*arguments, "--threshold", 1).stdout.decode() == expected


@pytest.mark.parametrize(
    "arguments, code",
    [
        (["--text", SPAM], 0),
        (["--text", HAM], 1),
        (["--text", HAM, "--positive", "ham"], 0),
        (["--text", SPAM, "--unsure-below", 1], 2),
        (["--text", SPAM, "--text", HAM], 3),
        (["gone.eml"], 3),
        (["-m", "gone.npz"], 3),
        (["--threshold", "high"], 3),
    ],
)
def test_exit_verdict(model, arguments, code):
    run("predict", "--exit-verdict", "-m", model, *arguments, expect=code)


def test_hostile_ids_stay_text(model):
    ids = ["a\tb\nc", "\x1b[2Jx", "=cmd()", "-e5", "-1.5", "x\u2028y"]
    with open("rows.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("key", "text"), *((name, HAM) for name in ids)])
    arguments = "predict", "-m", model, "rows.csv", "--id-column", "KEY"
    rows = [line.split("\t") for line in run(*arguments).stdout.decode().splitlines()]
    assert [name for name, _, _ in rows] == [r"a\tb\nc", r"\x1b[2Jx", *ids[2:5], r"x\u2028y"]
    _, *rows = read_csv(run(*arguments, "--format", "csv").stdout)
    assert [row[0] for row in rows] == [ids[0], r"\x1b[2Jx", "'=cmd()", "'-e5", "-1.5", r"x\u2028y"]
    lines = run(*arguments, "--format", "json").stdout.decode().splitlines()
    assert [json.loads(line)["id"] for line in lines] == ids


def test_a_file_name_that_is_not_utf8_is_escaped(model):
    write(Path(os.fsdecode(b"in/caf\xe9")), HAM)
    assert run("predict", "-m", model, "in").stdout.startswith(b"in/caf\\udce9\tham\t")


def test_the_ids_of_piped_lines_are_not_taken_for_formulas(model):
    done = run(
        "predict", "-m", model, "--lines", "--format", "csv", stdin=f"{SPAM}\n\n{HAM}".encode()
    )
    assert [row[:2] for row in read_csv(done.stdout)[1:]] == [["-:1", "spam"], ["-:3", "ham"]]


@pytest.mark.parametrize(
    "name, mark, separator", [("o.csv", codecs.BOM_UTF8, ","), ("o.TSV", b"", "\t")]
)
def test_the_sheet_comes_back_as_text(model, name, mark, separator):
    write(Path("in.csv"), SHEET)
    assert not run("predict", "-m", model, "in.csv", "--keep-columns", "-o", name).stdout
    assert Path(name).read_bytes().startswith(mark + b"id")
    rows = csv.reader(Path(name).read_text("utf-8-sig").splitlines(), delimiter=separator)
    assert [row[:-2] for row in rows] == [
        ["id", "text", "note", "verdict"],
        ["007", SPAM, "'=1+1", "spam"],
        ["", "", "", "unsure"],
        ["12", HAM, "中文", "ham"],
    ]


def test_the_sheet_comes_back_as_a_workbook_with_no_formula(model):
    write(Path("in.csv"), SHEET)
    run("predict", "-m", model, "in.csv", "--keep-columns", "-o", "o.xlsx")
    rows = sheet_rows("o.xlsx")
    assert [row[:-2] for row in rows[1::2]] == [
        ["007", SPAM, "=1+1", "spam"],
        [12, HAM, "中文", "ham"],
    ]
    assert 0.5 < rows[1][-2] <= 1
    assert b"<f>" not in zipfile.Path("o.xlsx", "xl/worksheets/sheet1.xml").read_bytes()


def test_the_sheet_comes_back_as_json(model):
    write(Path("in.csv"), SHEET)
    run("predict", "-m", model, "in.csv", "--keep-columns", "-o", "o.jsonl")
    first, _, _ = map(json.loads, Path("o.jsonl").read_bytes().splitlines())
    assert first["columns"] == {"id": "007", "text": SPAM, "note": "=1+1"}


def test_errors_line_up_under_the_verdict(model):
    write(Path("in.csv"), "text,verdict,note\n" + "see you at lunch,a,b\n" * 3 + "hi,a,b,surplus\n")
    arguments = "gone", "in.csv", "lost", "--keep-columns", "--format", "csv"
    header, *rows = read_csv(run("predict", "-m", model, *arguments, expect=1).stdout)
    assert header == [
        "text",
        "verdict",
        "note",
        "nbcli_verdict",
        "nbcli_probability",
        "nbcli_nbcli_wrote",
    ]
    assert [row[3] for row in rows] == ["error", "ham", "ham", "ham", "error", "error"]
    assert (rows[0][0], rows[4][-1], rows[5][0]) == ("gone", "surplus", "lost")


def test_tables_with_different_columns_do_not_share_a_sheet(model):
    write(Path("in.csv"), SHEET)
    arguments = "in.csv", SAMPLES / "messages.csv", "--keep-columns", "-o", "o.xlsx"
    assert b"one at a time" in run("predict", "-m", model, *arguments, expect=1).stderr
    assert sorted(os.listdir()) == ["in.csv", "m.npz"]


@pytest.mark.parametrize("name", ["in.csv", "m.npz"])
def test_the_output_may_not_be_an_input(model, name):
    write(Path("in.csv"), SHEET)
    before = Path(name).read_bytes()
    run("predict", "-m", model, "in.csv", "-o", name, "--format", "csv", expect=2)
    assert Path(name).read_bytes() == before


@pytest.mark.parametrize("name", ["o.csv", "o.xlsx"])
def test_a_full_disk_keeps_the_old_output(model, name, small_disk):
    write(Path(name), "old")
    arguments = SAMPLES / "messages.csv", "--keep-columns", "-o", name
    (said,) = run("predict", "-m", model, *arguments, expect=1, **small_disk).stderr.splitlines()
    assert said.startswith(f"nbcli: {name}: cannot be written (File too large)".encode())
    assert Path(name).read_text() == "old" and sorted(os.listdir()) == ["m.npz", name]


@pytest.mark.parametrize("limit", [["--unsure-below", 1], ["--cautious"]])
def test_a_sheet_that_may_have_unsure_rows_ends_with_the_best_guess(model, limit):
    write(Path("in.csv"), f'text,best_guess\n"{SPAM}",x\n"{HAM}",y\n')
    arguments = "predict", "-m", model, "in.csv", "--format", "csv", "--reasons", 1, *limit
    header, *rows = read_csv(run(*arguments, "--keep-columns").stdout)
    assert header[2:-1] == ["verdict", "probability", "reasons", "runner_up", "nbcli_best_guess"]
    assert [row[-2] for row in rows] == ["spam", "ham"]
    assert b"best_guess" not in run(*arguments).stdout


def test_repeated_columns_keep_their_names(model):
    write(Path("in.csv"), f'text,Comment,Comment\n"{SPAM}",x,y\n')
    header = run("predict", "-m", model, "in.csv", "--keep-columns").stdout.splitlines()[0]
    assert header == b"text\tComment\tComment\tverdict\tprobability\tnbcli_wrote"

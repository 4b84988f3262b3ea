import csv
from pathlib import Path

import pytest

from support import SAMPLES, mail, record, run, write

TICKETS = SAMPLES / "tickets.csv"


def rows_of(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def fill_in(path, label_of):
    rows = [row | {"label": label_of(row["text"])} for row in rows_of(path)]
    with open(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def test_rounds_in_a_spreadsheet_give_a_sheet_that_train_takes():
    truth = {row["text"]: row["label"] for row in rows_of(TICKETS)}
    assert record("label", TICKETS, "-o", "labels.csv", "--next", 30)["waiting"] == 30
    fill_in("labels.csv", truth.get)
    first = rows_of("labels.csv")
    said = run("label", TICKETS, "-o", "labels.csv", "--next", 10).stdout.decode()
    assert said.startswith("Added 10 rows to labels.csv, which has 30 labels and 10 to fill in.")
    assert "of the rest (95% interval" in said and "More answers still help" in said
    rows = rows_of("labels.csv")
    assert rows[:30] == first and {row["best_guess"] for row in rows[30:]} <= {*truth.values()}
    assert sum(record("train", "labels.csv", "-m", "m.npz")["documents"].values()) == 30


def test_a_sheet_of_mail_trains_the_model_that_the_mails_do():
    for number in range(6):
        kind, body = ("spam", "free prize") if number % 2 else ("ham", "lunch today")
        write(Path(f"mail/{kind}/{number}.eml"), mail(f"{body} {number} " * 200 + f"end{kind}"))
    run("label", "mail", "-o", "labels.csv", "--next", 6)
    fill_in("labels.csv", lambda text: "spam" if "prize" in text else "ham")
    run("train", "labels.csv", "-m", "m.npz")
    assert record("learn", "-m", "m.npz", "mail")["skipped"] == 6


def test_piped_mail_is_kept_as_its_opening():
    said = run("label", "-o", "labels.csv", "--next", 1, stdin=mail("lunch today")).stderr
    assert b"only the opening of 1 mail" in said and "nbcli_mark" not in rows_of("labels.csv")[0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-o", "labels.csv"], b"no terminal"),
        (["-o", "labels.tsv", "--next", 5], b".csv or .xlsx"),
        (["-o", TICKETS, "--next", 5], b"is also an input"),
    ],
)
def test_misuse_is_refused(arguments, cause):
    assert cause in run("label", TICKETS, *arguments, expect=2).stderr


def test_tags_are_refused_with_a_reason_and_are_no_option():
    refused = run("label", TICKETS, "-o", "l.csv", "--next", 5, "--tags", expect=2)
    assert b"labelling with --tags is not built" in refused.stderr and not Path("l.csv").exists()
    assert b"No such option" in run("label", TICKETS, "--colour", expect=2).stderr
    assert b"--tags" not in run("label", "--help").stdout


def test_a_text_with_misread_quotation_marks_stays_as_it_is():
    write(Path("texts.csv"), "text\nI\x92m late\nsee you soon\n")
    run("label", "texts.csv", "-o", "labels.csv", "--next", 2)
    assert {row["text"] for row in rows_of("labels.csv")} == {"I\x92m late", "see you soon"}


def test_the_model_of_a_sheet_reads_the_source_s_own_column():
    truth = {row["text"]: row["label"] for row in rows_of(TICKETS)}
    write(Path("texts.tsv"), "Message\n" + "".join(f"{text}\n" for text in truth))
    run("label", "texts.tsv", "-o", "labels.csv", "--next", 30)
    said = run("train", "labels.csv", "-m", "m.npz", expect=1).stderr
    assert b"fill in the labels" in said
    fill_in("labels.csv", truth.get)
    run("train", "labels.csv", "--unlabelled", "texts.tsv", "-m", "m.npz")
    assert not run("predict", "-m", "m.npz", "texts.tsv").stderr

import csv

import numpy as np
import pytest
from scipy.stats import binomtest

from examples import topics
from nbcli.evaluation import metrics
from nbcli.render.report_rows import held_out_facts
from support import SAMPLES, mail, record, run, write


@pytest.mark.parametrize("hits", [0, 45, 50])
def test_the_interval_is_wilsons(hits):
    found = metrics.class_metrics("ab", np.zeros(50, int), (np.arange(50) >= hits).astype(int))
    assert found["accuracy_interval"] == pytest.approx(
        binomtest(hits, 50).proportion_ci(method="wilson")
    )


def test_coverage_is_what_each_limit_gives():
    source = SAMPLES / "messages.csv", "--variant", "multinomial"
    steps = record("evaluate", *source, "--unsure-below", 0.99)["coverage"]
    assert steps[0]["unsure_below"] == 0 and steps[0]["decided"] > steps[-1]["decided"]
    (step,) = [step for step in steps if step["unsure_below"] == 0.8]
    actual = record("evaluate", *source, "--unsure-below", 0.8)
    assert (1 - step["decided"], step["error"]) == pytest.approx(
        (actual["unsure"], actual["error_when_sure"])
    )


def test_many_classes_go_worst_first_with_their_names_whole(tmp_path):
    texts, labels = topics(8, 160)
    labels = [f"balance_not_updated_after_cheque_or_cash_{label}" for label in labels]
    with open(tmp_path / "t.csv", "w", newline="") as file:
        csv.writer(file).writerows([("label", "text"), *zip(labels, texts, strict=True)])
    arguments = "evaluate", tmp_path / "t.csv", "--variant", "multinomial"
    lines = run(*arguments).stdout.decode().splitlines()
    rows = [line.split() for line in lines if line.startswith("balance")]
    assert {row[0] for row in rows} == set(labels)
    assert [row[3] for row in rows] == sorted(row[3] for row in rows)
    assert {line.split()[-1] for line in lines if "taken for" in line} <= set(labels)
    assert "taken for" in "".join(lines) and max(map(len, lines)) <= 80


def test_by_date_tests_on_the_later_mail(tmp_path):
    for day in range(1, 21):
        label, text = [("ham", "see you at lunch"), ("spam", "win a prize")][day % 2]
        dated = mail(f"{text} {day}", headers=f"Date: {day} Mar 2024 10:00:00 +0000\n")
        write(tmp_path / f"mail/{label}/{day}.eml", dated)
    report = record("evaluate", tmp_path / "mail", "--by-date")
    assert report["by_date"] == {"training": 14, "test": 6, "from": "2024-03-15"}
    assert (
        b"choose one"
        in run("evaluate", tmp_path / "mail", "--by-date", "--compare", expect=2).stderr
    )


def test_training_on_mail_leads_with_spam_caught_and_real_mail_lost(tmp_path):
    for number in range(44):
        label, text = ("spam", "win a prize") if number < 6 else ("ham", "see you at lunch")
        write(tmp_path / f"mail/{label}/{number}.eml", mail(f"{text} {number}"))
    said = run("train", "mail", "-m", "m.npz", cwd=tmp_path).stdout.decode()
    caught, lost, cautious = (" ".join(line.split()) for line in said.splitlines()[1:4])
    assert caught == "Spam caught 6 of 6, cross-validated; so few give only a rough guide"
    assert lost == "Real mail lost 0 of 38" and cautious.startswith("With --cautious")
    assert "Accuracy" not in said and "mail subjects" in said and "senders" not in said


def test_a_cautious_model_leads_with_what_caution_gives():
    caution = {"spams": 40, "spams_through_with": 30, "spams_through_without": 4}
    caution |= {"hams": 4000, "hams_lost_with": 1, "hams_lost_without": 8}
    data = {"settings": {"positive": "spam", "cautious": True}, "outlook": {"caution": caution}}
    assert list(held_out_facts(data | {"accuracy": 0.99, "documents": {"ham": 1, "spam": 1}})) == [
        ("Spam caught", "10 of 40 (25.0%), cross-validated"),
        ("Real mail lost", "1 of 4,000"),
        ("Without caution", "36 of 40 (90.0%) caught, 8 of 4,000 (0.2%) lost"),
    ]


def test_tokens_names_what_was_not_read():
    attached = mail("AAAA", headers='Content-Type: image/png; name="a.png"\n')
    assert record("tokens", stdin=attached)["unread"] == ["a.png (image/png)"]
    assert b"not read: a.png" in run("tokens", stdin=attached).stderr

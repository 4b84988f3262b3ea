import csv
import os
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

from nbcli.evaluation import metrics
from support import ENVIRONMENT, ROOT, SAMPLES, mail, record, records, run, write

MAIL = SAMPLES / "mail"


def test_a_models_figures_are_those_of_its_predictions(model):
    report = record("evaluate", "-m", model, MAIL)
    pairs = Counter(
        (Path(each["id"]).parent.name, each["label"])
        for each in records("predict", "-m", model, MAIL)
    )
    labels = "ham", "spam"
    assert report["confusion"] == {t: {p: pairs[t, p] for p in labels} for t in labels}
    assert report["accuracy"] == pytest.approx((pairs["ham", "ham"] + pairs["spam", "spam"]) / 6)
    assert set(report["classes"]["spam"]) >= {"precision", "recall", "f1", "support"}
    assert set(report) >= {"documents", "macro_f1", "log_loss", "roc_auc"}


def test_without_m_it_cross_validates_whatever_the_environment_says():
    arguments = SAMPLES / "messages.csv", "--folds", 3, "--mistakes", 2, "--html", "o.html"
    report = record("evaluate", *arguments, env=ENVIRONMENT | {"NBCLI_MODEL": "gone.npz"})
    assert (report["documents"], report["folds"], len(report["mistakes"])) == (360, 3, 2)
    assert 0.8 < report["accuracy"] < 1
    assert "<svg" in Path("o.html").read_text(encoding="utf-8")


def test_labels_that_the_model_lacks_are_named(model):
    said = run("evaluate", "-m", model, f"junk={MAIL}/spam", expect=1).stderr
    assert b"none of the labels junk; it has ham, spam" in said


def test_rows_that_the_model_has_learned_are_pointed_out(model):
    new = "label,text\nham,Claim your free prize now\nham,Are we still on for the quarry walk\n"
    write(Path("new.csv"), new)
    assert not run("evaluate", "-m", model, "new.csv").stderr
    both = "evaluate", "-m", model, "new.csv", SAMPLES / "messages.csv"
    assert b"has learned 360 of these 362" in run(*both).stderr
    report = record(*both)
    assert (report["already_learned"], report["accuracy_on_new"]) == (360, 0.5)


@pytest.fixture
def rivals():
    """The old model reads the titles and lacks a class. The new one reads the bodies."""
    write(Path("old.csv"), "kind,title\na,apple\nb,pear\n")
    write(Path("new.csv"), "label,body\na,ant\nb,bee\nc,cat\n")
    for name, columns in (("old", ("kind", "title")), ("new", ("label", "body"))):
        options = "--label-column", columns[0], "--text-column", columns[1]
        run("train", f"{name}.csv", "-m", f"{name}.npz", *options, "--variant", "multinomial")
    rows = ["1,a,apple,ant", "1,b,pear,", "1,b,apple,bee", "2,b,,bee", "3,b,pear,ant"]
    rows += ["4,c,pear,cat"] * 5
    return write(Path("test.csv"), "\n".join(["key,label,title,body", *rows]))


@pytest.mark.parametrize("way", ["file", "stdin", "descriptor"])
def test_a_baseline_reads_the_same_rows_in_its_own_way(rivals, way):
    reader, writer = os.pipe()
    os.write(writer, rivals.read_bytes())
    os.close(writer)
    source = {"file": rivals, "stdin": "-", "descriptor": f"/dev/fd/{reader}"}[way]
    arguments = "evaluate", "-m", "new.npz", "--baseline", "old.npz", source
    report = record(*arguments, stdin=rivals.read_bytes(), pass_fds=[reader])
    os.close(reader)
    assert (report["documents"], len(report["tables"])) == (9, 1)
    assert report["baseline"] == {
        "model": "old.npz",
        "accuracy": pytest.approx(2 / 9),
        "fixed": 7,
        "broken": 1,
        "p_value": pytest.approx(binomtest(1, 8).pvalue),
        "micro_f1": pytest.approx(2 / 9),
        "already_learned": 8,
    }


def test_the_comparison_is_put_in_words_unless_rows_cannot_be_paired(rivals):
    arguments = "evaluate", "-m", "new.npz", "--baseline", "old.npz", rivals
    assert b"share the id 1" in run(*arguments, "--id-column", "key", expect=1).stderr
    done = run(*arguments)
    assert b"no clear difference: 7 fixed and 1 broken (p = 0.07)" in done.stdout
    assert b"old.npz lacks these labels" in done.stderr


def test_a_released_baseline_scores_as_it_does_alone(model):
    old = ROOT / "tests/models/format1-auto-mail.npz"
    found = record("evaluate", "-m", model, "--baseline", old, MAIL)["baseline"]
    assert found["accuracy"] == record("evaluate", "-m", old, MAIL)["accuracy"]
    assert record("evaluate", "-m", old, "--baseline", old, MAIL)["baseline"]["p_value"] == 1
    assert b"-m" in run("evaluate", "--baseline", old, MAIL, expect=2).stderr


@pytest.mark.parametrize("hits", [0, 45, 50])
def test_the_interval_is_wilsons(hits):
    found = metrics.label_metrics("a", np.ones((50, 1), bool), np.arange(50)[:, None] < hits)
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


def test_a_page_is_the_same_whatever_the_user_set_up_for_matplotlib(model):
    arguments = "evaluate", "-m", model, MAIL, "--html"
    run(*arguments, "plain.html")
    write(Path("elsewhere/matplotlibrc"), b"# not UTF-8: \xe9\n")
    environment = ENVIRONMENT | {"MPLBACKEND": "absent", "MATPLOTLIBRC": "elsewhere"}
    assert not run(*arguments, "variables.html", env=environment).stderr
    write(Path("matplotlibrc"), "text.usetex: True\nxtick.color: red\nno.such.key: 1\n")
    assert not run(*arguments, "folder.html").stderr
    assert len({page.read_bytes() for page in Path().glob("*.html")}) == 1


TAGGED = SAMPLES / "tagged-tickets.csv"


def test_tags_get_folds_mistakes_a_curve_and_a_page():
    options = "--folds", 3, "--mistakes", 2, "--learning-curve", "--html", "o.html"
    report = record("evaluate", "--tags", TAGGED, *options)
    assert (report["documents"], report["folds"], len(report["mistakes"])) == (120, 3, 2)
    assert report["learning_curve"]["auto"][-1]["error"] == 1 - report["accuracy"]
    figures = [each["f1"] for each in report["classes"].values()]
    assert figures == sorted(figures) and 0.5 < report["micro_f1"] < 1
    page = Path("o.html").read_text(encoding="utf-8")
    assert f"{report['precision']:.1%} of the tags given were right" in page
    assert b"--compare" in run("evaluate", "--tags", TAGGED, "--compare", expect=2).stderr


def test_a_baseline_of_tags_scores_as_it_does_alone(model):
    write(Path("few.csv"), b"".join(TAGGED.read_bytes().splitlines(keepends=True)[:25]))
    run("train", "few.csv", "--tags", "-m", "old.npz")
    run("train", TAGGED, "--tags", "-m", "new.npz")
    alone = record("evaluate", "-m", "old.npz", TAGGED)
    report = record("evaluate", "-m", "new.npz", "--baseline", "old.npz", TAGGED)
    found = report["baseline"]
    assert (found["accuracy"], found["micro_f1"]) == (alone["accuracy"], alone["micro_f1"])
    gain = 120 * (report["accuracy"] - alone["accuracy"])
    assert found["fixed"] - found["broken"] == pytest.approx(gain) and gain > 0
    assert b"has learned 120" in run("evaluate", "-m", "new.npz", TAGGED).stderr
    unlike = run("evaluate", "-m", "new.npz", "--baseline", model, TAGGED, expect=2)
    assert b"two of a kind" in unlike.stderr


def test_an_old_test_set_still_serves_after_relabel(model):
    shutil.copy(model, "new.npz")
    run("relabel", "-m", "new.npz", "ham=wanted")
    report = record("evaluate", "-m", "new.npz", "--baseline", model, MAIL)
    assert list(report["classes"]) == ["spam", "wanted"]
    assert report["accuracy"] == report["baseline"]["accuracy"] > 0.5


def test_an_unsure_spam_is_not_caught_and_an_unsure_ham_is_not_lost():
    source = SAMPLES / "messages.csv", "--variant", "multinomial"
    plain = record("evaluate", *source)
    spam, ham = plain["confusion"]["spam"], plain["confusion"]["ham"]
    assert plain["spam"] == {"hams": 208, "lost": ham["spam"], "spams": 152, "caught": spam["spam"]}
    careful = record("evaluate", *source, "--unsure-below", 0.999)
    assert careful["confusion"] == plain["confusion"]
    assert careful["spam"]["lost"] < ham["spam"] and careful["spam"]["caught"] < spam["spam"]


def test_a_page_never_replaces_a_source():
    source = write(Path("t.csv"), (SAMPLES / "messages.csv").read_bytes())
    run("evaluate", source, "--html", source, expect=2)
    assert source.read_bytes() == (SAMPLES / "messages.csv").read_bytes()


def test_a_sheet_of_wrong_tags_goes_back_to_learn():
    run("train", TAGGED, "--tags", "-m", "m.npz")
    run("evaluate", "--tags", TAGGED, "--folds", 2, "--mistakes", 3, "-o", "review.csv")
    with open("review.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    rows[0]["label"] = "none"
    with open("review.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([list(rows[0]), *(row.values() for row in rows)])
    learned = record("learn", "-m", "m.npz", "review.csv")
    assert (learned["added"], learned["moved"], learned["new_classes"]) == (0, 1, [])

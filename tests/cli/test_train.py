import os
import random
from pathlib import Path

import pytest

from support import ENVIRONMENT, SAMPLES, record, run, write

MAIL = SAMPLES / "mail"


def test_the_summary_says_what_was_used_and_left_out():
    write(Path("in.csv"), (SAMPLES / "messages.csv").read_bytes() + b",no label here\nham,\n")
    summary = record("train", "in.csv", "-m", "m.npz", "--unsure-below", 0.8)
    assert sum(summary["documents"].values()) == 360 and summary["accuracy"] > 0.8
    assert summary["left_out"] == {"no label": 1, "no text": 1}
    assert summary["tables"][0]["text_columns"] == ["text"]
    assert summary["settings"]["unsure_below"] == 0.8


def test_class_folders_and_labelled_paths_give_the_same_model():
    report = run("train", MAIL, "-m", "a.npz").stdout
    assert b"ham 3, spam 3" in report and b"\x1b" not in report
    run("train", f"spam={MAIL}/spam", f"ham={MAIL}/ham", "-m", "b.npz")
    assert Path("a.npz").read_bytes() == Path("b.npz").read_bytes()


def test_like_reuses_settings_and_calibration(model):
    old, new = record("inspect", "-m", model), record("train", MAIL, "-m", "n.npz", "--like", model)
    assert (new["settings"], new["calibration"]) == (old["settings"], old["calibration"])
    assert new["documents"] == {"ham": 3, "spam": 3}


@pytest.mark.parametrize(
    "sources, named, fix",
    [
        (["gone.csv"], "gone.csv: no such file", "check the path"),
        ([f"spam={MAIL}/spam"], f"{MAIL}/spam: all documents are labelled spam", "add documents"),
        ([f"spam={MAIL}/spam", "ham=empty"], "empty: holds no documents", "check the path"),
    ],
)
def test_a_failure_is_one_message_and_keeps_the_old_model(model, model_path, sources, named, fix):
    os.mkdir("empty")
    (said,) = run("train", *sources, "-m", model, expect=1).stderr.decode().splitlines()
    assert named in said and fix in said
    assert model.read_bytes() == model_path.read_bytes()


def test_a_file_that_is_no_model_is_not_replaced():
    write(Path("data.csv"), "mine")
    assert b"is not a model" in run("train", MAIL, "-m", "data.csv", expect=1).stderr
    assert Path("data.csv").read_text() == "mine"


def test_a_missing_folder_is_refused_before_any_reading():
    said = run("train", "gone.csv", "-m", "no/m.npz", expect=1).stderr
    assert said.startswith(b"nbcli: no/m.npz: its folder does not exist")


def test_training_over_a_far_larger_model_names_undo(model):
    assert b"undo" not in run("train", SAMPLES / "messages.csv", "-m", model).stderr
    assert b"of 360 documents" in run("train", SAMPLES / "mail", "-m", model).stderr


FAULTY = """
from nbcli.features import tokens
whole = tokens.normalise
def normalise(text, *more):
    return 1 / 0 if "poison" in text else whole(text, *more)
tokens.normalise = normalise
"""


def test_a_bug_costs_only_the_document_that_brings_it_out(tmp_path):
    write(tmp_path / "site/sitecustomize.py", FAULTY)
    faulty = {"env": ENVIRONMENT | {"PYTHONPATH": str(tmp_path / "site")}, "expect": 1}
    rows = "label,text\nspam,win cash\nham,poison £\nham,lunch soon\n"
    source, model = write(tmp_path / "t.csv", rows), tmp_path / "new.npz"
    assert record("train", source, "-m", model, **faulty)["documents"] == {"ham": 1, "spam": 1}
    done = run("predict", "-m", model, source, **faulty)
    verdicts = [line.split("\t")[1] for line in done.stdout.decode().splitlines()]
    assert verdicts == ["spam", "error", "ham"] and b"t.csv:3" in done.stderr


def test_a_model_of_names_alone_counts_no_documents():
    classes = write(Path("classes.txt"), "billing: invoice\ndelivery: parcel\n")
    shown = " ".join(run("train", "--classes", classes, "-m", "names.npz").stdout.decode().split())
    assert "Classes billing, delivery " in shown and "takes labelled documents" in shown


def test_a_label_that_is_chance_is_said_to_be(tmp_path):
    for seed in range(4):  # luck puts some just above the commonest class
        chance = random.Random(seed)
        rows = (f"{chance.choice('ab')},w{chance.randrange(99)} x{n}\n" for n in range(300))
        source = write(tmp_path / "t.csv", "label,text\n" + "".join(rows))
        assert b"no more accurate" in run("train", source, "-m", tmp_path / "new.npz").stderr

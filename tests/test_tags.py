"""A model of tags is trained, explained, corrected and measured like any other."""

import csv
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array, csr_matrix

import nbcli
import tiny_encoder
from nbcli.bayes.tag_counts import against_the_rest, by_tag
from nbcli.features.keys import keys_of
from nbcli.model.store import Store
from support import SAMPLES, mail, record, records, run, write

SHEET = SAMPLES / "tagged-tickets.csv"
with SHEET.open(encoding="utf-8", newline="") as file:
    LABELS, TEXTS = zip(*list(csv.reader(file))[1:], strict=True)
TAGS = [label.split("; ") if label else [] for label in LABELS]
TEXT = "The lamp is cracked, so please refund me."


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    path = tmp_path_factory.mktemp("tags") / "m.npz"
    return path, record("train", SHEET, "--tags", "-m", path)


@pytest.fixture
def model(trained, tmp_path):
    return shutil.copy(trained[0], tmp_path / "m.npz")


def sheet(path, rows):
    return write(path, "tags\ttext\n" + "".join(f"{tags}\t{text}\n" for tags, text in rows))


def counts_of(model):
    counts = (model._core if isinstance(model, nbcli.Model) else Store(model).model()).counts
    tables = {**counts.tables, "ledger": counts.ledger}
    return counts.labels, counts.totals, {n: [c.tolist() for c in t] for n, t in tables.items()}


def test_train_counts_each_tag_and_the_documents_with_none(trained):
    summary = trained[1]
    assert summary["documents"]["refund"] == sum("refund" in tags for tags in TAGS)
    assert (summary["labelled"], summary["tags"]["untagged"]) == (120, 8)
    assert summary["tags"]["micro_f1"] > 0.9


@given(st.lists(st.tuples(st.sets(st.sampled_from("abc")), st.sets(st.sampled_from("xyz")))))
def test_a_tag_s_counts_stand_against_the_total_less_that_tag(rows):
    rows = [({"a"}, {"x"}), (set(), {"y"}), *rows]
    model = nbcli.load(SAMPLES.parent / "tests/models/format2-auto-tags-1.2.npz")
    model.learn(
        [f"{' '.join(words)} row{n}" for n, (_, words) in enumerate(rows)], [t for t, _ in rows]
    )
    counts = by_tag(model._core.counts, model.labels)
    both = against_the_rest(counts, model.labels.index("a"), ("a", "not a"))
    cells = both.table("words").lookup(keys_of(["x"]))
    expected = [sum("x" in w and ("a" in t) == side for t, w in rows) for side in (True, False)]
    assert cells.dense(cells.documents, 2)[0].tolist() == expected


def test_predict_gives_tags_likeliest_first(model):
    found = record("predict", "-m", model, "--text", TEXT)
    assert set(found["tags"]) == {"damage", "refund"}
    assert found["tags"] == sorted(found["tags"], key=lambda tag: -found["probabilities"][tag])
    assert found["verdict"] in run("predict", "-m", model, "--text", TEXT).stdout.decode()
    assert record("predict", "-m", model, "--text", TEXT, "--threshold", 1)["tags"] == []


def test_only_reasons_and_summary_go_by_tag(model):
    urgent = sum("urgent" in tags for tags in TAGS)
    assert len(records("predict", "-m", model, SHEET, "--only", "urgent")) == urgent
    reasons = record("predict", "-m", model, "--text", TEXT, "--reasons", 1)["reasons"]
    assert (
        reasons["damage"][0]["text"] in ("lamp", "cracked")
        and "refund" in reasons["refund"][0]["text"]
    )
    counts = {r["label"]: r for r in records("predict", "-m", model, SHEET, "--summary")}
    assert counts["urgent"]["estimate"] == pytest.approx(urgent, abs=2)


@pytest.mark.parametrize("kind", ["short", "long", "meaning", "mail"])
def test_each_waterfall_adds_up_to_the_tag_s_odds(kind, tmp_path):
    settings = {"encoder": tiny_encoder.save(tmp_path)} if kind == "meaning" else {}
    change = {"long": lambda t: f"{t} " * 20, "mail": lambda t: mail(t, t)}.get(kind, str)
    model = nbcli.train(map(change, TEXTS), TAGS, tags=True, **settings)
    found, whys = model.predict(change(TEXT)), model.explain(change(TEXT), top=0)
    assert [why.label for why in whys] == found.tags != []
    for why in whys:
        share = found.probabilities[why.label]
        assert 1 / (1 + np.exp(-why.log_odds)) == pytest.approx(share, abs=1e-6)
        assert sum(step.value for step in why.steps) == pytest.approx(why.log_odds, abs=1e-4)
        parts = [*why.baseline.values(), *(r.value for r in why.reasons), *why.rest.values()]
        assert sum(parts) == pytest.approx(why.log_odds, abs=1e-4)


def test_against_asks_why_a_tag_was_not_given(model):
    why = record("explain", "-m", model, "--text", TEXT, "--against", "Billing")
    assert (why["label"], why["against"]) == ("not billing", "billing") and why["log_odds"] > 0


@pytest.mark.filterwarnings("ignore:never predicted")
def test_corrections_give_the_counts_that_training_would(model, tmp_path):
    before = model.read_bytes()
    rows = [("urgent, new", TEXTS[0]), ("", "Nothing to report")]
    learned = record("learn", "-m", model, sheet(tmp_path / "a.tsv", rows))
    assert (learned["moved"], learned["added"], learned["new_classes"]) == (1, 1, ["new"])
    again = nbcli.train([*TEXTS, rows[1][1]], [["urgent", "new"], *TAGS[1:], []], tags=True)
    assert counts_of(model) == counts_of(again)
    run("forget", "-m", model, "--text", rows[1][1])
    run("learn", "-m", model, SHEET)
    assert model.read_bytes() == before


def test_merged_parts_equal_the_whole(model, tmp_path):
    rows = list(zip(LABELS, TEXTS, strict=True))
    for name, part in (("a", rows[:50]), ("b", rows[50:])):
        source = sheet(tmp_path / f"{name}.tsv", part)
        run("train", source, "--like", model, "-m", tmp_path / f"{name}.npz")
    run("merge", tmp_path / "a.npz", tmp_path / "b.npz", "-m", tmp_path / "both.npz")
    assert counts_of(tmp_path / "both.npz") == counts_of(model)


def test_relabel_changes_the_tags_of_each_document(model):
    before = record("predict", "-m", model, "--text", TEXT)["probabilities"]
    run("relabel", "-m", model, "damage=zapped")
    after = record("predict", "-m", model, "--text", TEXT)["probabilities"]
    assert after["zapped"] == pytest.approx(before["damage"])
    run("relabel", "-m", model, "billing=money", "refund=money", "--drop", "urgent")
    new = {"billing": "money", "refund": "money", "damage": "zapped"}
    tags = [[new.get(tag, tag) for tag in own if tag != "urgent"] for own in TAGS]
    assert counts_of(model) == counts_of(nbcli.train(TEXTS, tags, tags=True))


def test_a_tag_learned_later_is_given(model):
    loaded = nbcli.load(model)
    loaded.learn(
        [f"Reset my password {word}" for word in ("now", "please", "again")], ["login"] * 3
    )
    assert loaded.predict("Reset my password").tags == ["login"]


@pytest.mark.parametrize(
    ("arguments", "name", "code"),
    [
        (("train", SHEET, "--tags", "--variant", "bernoulli"), "bernoulli", 2),
        (("train", SHEET, "--tags", "--unlabelled", SHEET), "--unlabelled", 2),
        (("train", SHEET, "--tags", "--cautious"), "--cautious", 2),
        (("predict", "--text", "a", "--unsure-below", 0.9), "--unsure-below", 2),
        (("predict", "--text", "a", "--exit-verdict"), "--exit-verdict", 3),
        (("filter",), "filter", 75),
        (("serve", "--socket", "unused"), "serve", 1),
        (("sweep", "unused"), "sweep", 1),
    ],
)
def test_what_has_no_sense_with_tags_is_refused_by_name(model, arguments, name, code):
    said = run(*arguments, "-m", model, stdin=mail("a"), expect=code, cwd=model.parent).stderr
    assert name in said.decode() and b"tags" in said


@pytest.mark.parametrize("form", [np.array, list, csr_array, csr_matrix, pd.DataFrame, "named"])
def test_the_estimator_takes_lists_of_tags_or_a_matrix(form):
    by_name = nbcli.Classifier(tags=True).fit(TEXTS, TAGS)
    assert by_name.classes_[by_name.predict([TEXT])[0] == 1].tolist() == ["damage", "refund"]
    names = by_name.classes_[::-1].tolist()
    rows = [[int(tag in own) for tag in names] for own in TAGS]
    matrix = pd.DataFrame(rows, columns=names) == 1 if form == "named" else form(rows)
    by_column = nbcli.Classifier(tags=True).fit(TEXTS, matrix)
    assert by_column.classes_.tolist() == (names if form == "named" else [*range(len(names))])
    assert (by_column.predict([TEXT])[:, ::-1] == by_name.predict([TEXT])).all()


def test_the_estimator_refuses_a_table_of_other_numbers():
    with pytest.raises(nbcli.InputError, match="only 0s and 1s"):
        nbcli.Classifier(tags=True).fit(TEXTS[:2], pd.DataFrame([[0, 2], [1, 0]]))

import numpy as np
import pytest

import nbcli
from examples import LABELS, ROW_LABELS, ROWS, TEXTS, model_of, probabilities
from nbcli.features.keys import keys_of
from nbcli.model.corrections import prune
from support import mail, record, run

SECRET = mail("zorblatt owes 4111111111111111", subject="zorblatt")


@pytest.mark.parametrize("variant", ["auto", "multinomial", "nbsvm"])
def test_nothing_in_the_file_tells_of_a_rare_word_or_a_document(tmp_path, variant):
    model = model_of([*TEXTS[:100], SECRET], [*LABELS[:100], "ham"], variant=variant)
    model.save("m.npz")
    found = record("prune", "-m", "m.npz", "--min-df", 2, "-o", "out.npz")
    assert 0 < found["words"] < found["before"]["words"]
    counts = model._core.counts
    marks = [*keys_of(["zorblatt"]), *counts.ledger.keys, *(i for i, _ in counts.identities)]
    secrets = [b"zorblatt", b"41111", *(np.uint64(mark).tobytes() for mark in marks)]
    full, pruned = ((tmp_path / name).read_bytes() for name in ("m.npz", "out.npz"))
    assert all(each in full for each in secrets) and not any(each in pruned for each in secrets)


@pytest.mark.parametrize("variant", ["auto", "bernoulli", "mixed"])
def test_it_scores_as_min_df_does(variant):
    items, labels = (ROWS, ROW_LABELS) if variant == "mixed" else (TEXTS, LABELS)
    full = model_of(items, labels, variant=variant)._core
    ours, theirs = prune(full, 3), full.replace(settings=full.settings.changed(min_df=3))
    assert probabilities(nbcli.Model(ours), items) == pytest.approx(
        probabilities(nbcli.Model(theirs), items)
    )


def test_it_explains_and_learns_and_forgets_only_what_came_later(model):
    run("prune", "-m", model, "--min-df", 3, "-o", "out.npz")
    pruned = nbcli.load("out.npz")
    before = probabilities(pruned, TEXTS[:5])
    assert pruned.explain("win a free prize").reasons
    assert pruned.learn(SECRET, "ham", recalibrate=True).added == 1
    assert pruned.forget(SECRET).forgotten == 1
    assert probabilities(pruned, TEXTS[:5]) == pytest.approx(before)
    assert b"cannot forget" in run("forget", "-m", "out.npz", "--text", TEXTS[0], expect=1).stderr


def test_it_neither_replaces_its_model_nor_writes_an_empty_one(model, tmp_path):
    assert b"also an input" in run("prune", "-m", model, "--min-df=2", "-o", model, expect=2).stderr
    said = run("prune", "-m", model, "--min-df=9999", "-o", "out.npz", expect=1).stderr
    assert b"lower --min-df" in said and not (tmp_path / "out.npz").exists()

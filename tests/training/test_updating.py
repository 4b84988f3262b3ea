import numpy as np
import pytest

from examples import corpus_of, plain_counts, probabilities, topics, trained
from nbcli import Model
from nbcli.model import corrections
from nbcli.model.probabilities import log_loss
from nbcli.model.store import Store
from nbcli.settings import Settings
from nbcli.training.recalibration import empty_model, learn_and_recalibrate
from nbcli.training.requested_settings import request_of
from nbcli.training.tuning import newest
from support import mail, record, run

TEXTS, LABELS = topics(2, 600)
FRESH, FRESH_LABELS = topics(2, 400, seed=1)


def grown(model, learn, start=0, stop=600, step=60):
    for first in range(start, stop, step):
        some = slice(first, first + step)
        model = learn(model, corpus_of(TEXTS[some], LABELS[some], model.settings)).model
    return model


def loss(model):
    truth = np.searchsorted(model.labels, FRESH_LABELS)
    return log_loss(probabilities(Model(model), FRESH), truth)


def test_recalibrating_keeps_up_with_training_again_and_leaves_the_counts_exact():
    young = trained(TEXTS[:8], LABELS[:8]).model
    stale, fresh = (grown(young, each, 8) for each in (corrections.learn, learn_and_recalibrate))
    assert plain_counts(stale.counts) == plain_counts(fresh.counts)
    assert stale.head == young.head
    assert loss(fresh) < min(0.95 * loss(stale), 1.1 * loss(trained(TEXTS, LABELS).model))


@pytest.mark.parametrize("step", [20, 300])
def test_the_head_is_fitted_on_scores_from_before_learning(step):
    """Labels that are noise can only be told from counts that already hold them."""
    texts = [f"{text} own{n} also{n}" for n, text in enumerate(topics(2, 300, seed=2)[0])]
    model = empty_model(corpus_of(texts, LABELS[:300], Settings()), request_of({}))
    for first in range(0, 300, step):
        some = corpus_of(texts[first : first + step], LABELS[first : first + step], model.settings)
        model = learn_and_recalibrate(model, some).model
    assert model.head.offsets
    assert probabilities(Model(model), FRESH).max(axis=1).mean() < 0.7


def test_trials_survive_the_file_and_follow_the_ledger(tmp_path):
    store = Store(tmp_path / "m.npz")
    store.save(model := trained(TEXTS[:100], LABELS[:100]).model)
    assert grown(store.model(), learn_and_recalibrate, 100, 160).head == (
        grown(model, learn_and_recalibrate, 100, 160).head
    )
    less = corrections.forget(model, corpus_of(TEXTS[:30], LABELS[:30], model.settings)).model
    after = grown(less, learn_and_recalibrate, 100, 160)
    assert set(after.trials.digests) == set(after.counts.ledger.keys)


def test_a_few_trials_do_not_replace_the_head_of_a_large_old_model():
    old = trained(TEXTS[:400], LABELS[:400]).model.replace(trials=None)
    assert grown(old, learn_and_recalibrate, 400, 460).head == old.head
    young = trained(TEXTS[:100], LABELS[:100]).model.replace(trials=None)
    assert grown(young, learn_and_recalibrate, 100, 160).head.documents == 160


def test_a_model_starts_from_one_mail_and_is_cautious(tmp_path):
    path = tmp_path / "m.npz"
    assert b"No such file" in run("learn", "-m", path, "Junk=-", stdin=mail("a"), expect=1).stderr
    run("learn", "-m", path, "--create", "Junk=-", stdin=mail("free prize"))
    assert record("predict", "-m", path, stdin=mail("free prize"))["verdict"] == "unsure"
    run("learn", "-m", path, "--create", "--recalibrate", "kept=-", stdin=mail("lunch at noon"))
    settings = Store(path).settings()
    assert (settings.policy.positive, settings.policy.cautious) == ("Junk", True)
    found = [
        record("predict", "-m", path, *flags, stdin=mail("free prize"))["verdict"]
        for flags in ([], ["--no-cautious"])
    ]
    assert found == ["unsure", "Junk"]


def test_a_model_of_one_class_is_inspected_quietly_and_exits_as_unsure(tmp_path):
    run("learn", "-m", path := tmp_path / "m.npz", "--create", "ham=-", stdin=mail("lunch"))
    assert run("inspect", "-m", path).stderr == b""
    run("predict", "-m", path, "--exit-verdict", stdin=mail("lunch"), expect=2)


def test_the_newest_trials_of_each_class_are_kept():
    classes = np.array([1, 1] + [0] * 2_000)
    assert newest(classes, 2).tolist() == [0, 1, *range(502, 2_002)]


@pytest.mark.parametrize("recalibrate", [False, True])
def test_python_recalibrates_only_if_asked(recalibrate):
    model = Model(trained(TEXTS[:40], LABELS[:40]).model)
    model.learn(TEXTS[40:60], LABELS[40:60], recalibrate=recalibrate)
    assert model._core.head.documents == (60 if recalibrate else 40)

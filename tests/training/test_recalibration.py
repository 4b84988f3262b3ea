from functools import partial

import numpy as np
import pytest

from examples import corpus_of, plain_counts, probabilities, topics, trained
from nbcli import Model
from nbcli.model import corrections
from nbcli.model.probabilities import log_loss
from nbcli.model.store import Store
from nbcli.settings import Settings
from nbcli.training.held_out_error_rates import expected_catch
from nbcli.training.kept_trials import newest
from nbcli.training.learning import empty_model, learn
from nbcli.training.recalibration import refitted, refresh_trials
from nbcli.training.requested_settings import request_of
from support import mail, record, run

TEXTS, LABELS = topics(2, 600)
FRESH, FRESH_LABELS = topics(2, 400, seed=1)
learn_and_recalibrate = partial(learn, recalibrate=True)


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


def test_trials_by_a_far_smaller_model_hardly_count():
    model = trained(TEXTS, LABELS).model
    trials, is_early = model.trials, np.arange(len(model.trials.digests)) % 2 == 0
    signs = np.where(is_early, -1, 1)[:, None].astype(np.float32)
    wrong_at_first = {
        name: each._replace(views={view: signs * scores for view, scores in each.views.items()})
        for name, each in trials.evidence.items()
    }
    trials = trials._replace(evidence=wrong_at_first, learned=np.where(is_early, 1, 5000))
    assert loss(refitted(model, [trials]).model) < 1.2 * loss(model)


@pytest.mark.parametrize(("as_item", "share"), [(mail, 0.5), (str, 1.0)])
def test_the_weights_for_mail_start_at_half(as_item, share):
    """Too few documents to fit on leave the weights where they start."""
    corpus = corpus_of([as_item(text) for text in TEXTS[:6]], list("ababab"), Settings())
    start = empty_model(corpus, request_of({}))
    weights = learn_and_recalibrate(start, corpus).model.head.weights["words"]
    assert weights == {view: share * weight for view, weight in start.head.weights["words"].items()}


def unsure_share(model):
    return np.mean([each.verdict == "unsure" for each in Model(model).predict(FRESH)])


def test_a_precision_target_follows_the_model():
    young = trained(TEXTS[:60], LABELS[:60], min_precision=0.93).model
    stale = young.settings.policy.unsure_below
    fresh = grown(young, learn_and_recalibrate, 60, step=540)
    again = trained(TEXTS, LABELS, min_precision=0.93).model
    assert unsure_share(fresh) == pytest.approx(unsure_share(again), abs=0.04)
    assert unsure_share(fresh.with_policy(unsure_below=stale)) > unsure_share(fresh) + 0.05


def test_a_precision_that_stays_out_of_reach_is_said():
    model = Model(trained(TEXTS[:60], LABELS[:60], min_precision=0.9999).model)
    with pytest.warns(UserWarning, match="out of reach"):
        model.learn(TEXTS[60:90], LABELS[60:90], recalibrate=True)


@pytest.mark.parametrize(("rate", "is_renewed"), [(0.05, True), (0.001, False)])
def test_a_threshold_is_renewed_if_the_trials_support_its_rate(rate, is_renewed):
    old = trained(TEXTS[:120], LABELS[:120], max_false_positive_rate=rate).model
    new = grown(old, learn_and_recalibrate, 120, 240)
    assert (new.settings.policy.threshold != old.settings.policy.threshold) == is_renewed


def test_a_model_of_hams_alone_gets_its_limit_from_hams_that_are_shown_again():
    hams, spams = (
        [t for t, c in zip(TEXTS, LABELS, strict=True) if c == f"class{n}"] for n in "01"
    )
    first = corpus_of(hams, ["ham"] * len(hams), Settings())
    model = learn_and_recalibrate(empty_model(first, request_of({"cautious": True})), first).model
    model = learn_and_recalibrate(model, corpus_of(spams[:60], ["spam"] * 60, Settings())).model
    assert "spam" not in model.head.caution

    shown = [*hams[:200], hams[0], *spams[:60], "never learned"]
    corpus = corpus_of(shown, ["ignored"] * len(shown), Settings())
    fresh = refresh_trials(model, corpus)
    assert fresh.counts is model.counts and "spam" in fresh.head.caution
    assert sorted(fresh.trials.digests) == sorted(set(fresh.trials.digests))
    caught = np.mean([each.verdict == "spam" for each in Model(fresh).predict(spams[60:])])
    assert caught > 0.2 and expected_catch(fresh) == pytest.approx(caught, abs=0.15)
    assert refresh_trials(model, corpus_of(shown[-1:], ["ham"], Settings())) is model


def learned(model, texts, labels):
    return learn_and_recalibrate(model, corpus_of(texts, labels, model.settings))


def loss_on(model, texts, labels):
    return log_loss(probabilities(Model(model), texts), np.searchsorted(model.labels, labels))


@pytest.mark.parametrize("class_count", [3, 6, 21, 30])
def test_a_new_class_is_calibrated_with_the_kept_trials(class_count):
    texts, labels = map(np.array, topics(class_count, 40 * class_count))
    is_new = labels == "class1"
    old = trained(texts[~is_new], labels[~is_new]).model
    done = learned(old, texts[is_new], labels[is_new])
    assert done.recalibrated and done.model.trials.labels == done.model.labels
    assert len(done.model.trials.digests) > 39 * class_count
    test = topics(class_count, 30 * class_count, seed=1)
    assert loss_on(done.model, *test) < 1.05 * loss_on(trained(texts, labels).model, *test)
    share = probabilities(Model(done.model), test[0])[:, 1].mean()
    assert share == pytest.approx(1 / class_count, rel=0.2)


def test_documents_that_were_learned_before_recalibrate_it_once():
    young = trained(TEXTS[:8], LABELS[:8]).model
    stale = grown(young, learn, step=600)
    done = learned(stale, TEXTS, LABELS)
    assert done.recalibrated and not done.changes and done.model.counts is stale.counts
    assert loss(done.model) < 0.95 * loss(stale)
    assert learned(done.model, TEXTS, LABELS).model is done.model


def test_the_kept_trials_of_many_classes_are_bounded():
    texts, labels = topics(60, 3_000)
    model = learned(trained(texts[:300], labels[:300]).model, texts, labels).model
    assert model.head.documents == 3_000
    assert model.trials.listed.shape == (60 * 33, 20)


@pytest.mark.parametrize(
    ("size", "settings", "why"),
    [
        (40, {"variant": "bernoulli"}, "no weights to fit"),
        (4, {}, "two classes with 5"),
        (400, {}, "scores of 200 documents, and it has 2"),
    ],
)
def test_it_says_why_it_did_not_recalibrate(size, settings, why):
    model = Model(trained(TEXTS[:size], LABELS[:size], **settings).model.replace(trials=None))
    with pytest.warns(UserWarning, match=why):
        result = model.learn(TEXTS[-2:], LABELS[-2:], recalibrate=True)
    assert result == (2, 0, 0) and not result.recalibrated and why in result.why_not_recalibrated


def test_a_model_from_nothing_gets_the_ordinary_mail():
    spam, ham = (corpus_of([mail(label)], [label], Settings()) for label in ("spam", "ham"))
    model = learn(empty_model(spam, request_of({})), spam).model
    assert model.ordinary is None and learn(model, ham).model.ordinary.labels == ("ham",)

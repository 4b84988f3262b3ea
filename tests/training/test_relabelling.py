import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import nbcli
import tiny_encoder
from examples import (
    MAIL_LABELS,
    MAILS,
    ROWS,
    TEXTS,
    model_of,
    plain_counts,
    probabilities,
    sample_model,
    topics,
    trained,
)
from nbcli import Model
from nbcli.model.ordinary_mail import with_ordinary_mail
from nbcli.model.probabilities import log_loss
from nbcli.training.relabelling import class_map, relabel
from support import mail, record, run

FIVE = topics(5, 800)
FRESH = topics(5, 500, seed=1)


def changed(items, labels, renames, drop=()):
    pairs = zip(items, labels, strict=True)
    kept = [(item, renames.get(label, label)) for item, label in pairs if label not in drop]
    return [item for item, _ in kept], [label for _, label in kept]


@pytest.mark.parametrize(
    ("items", "options"),
    [
        (TEXTS[:20] + TEXTS[:3] + MAILS, {"char_ngrams": 3}),
        (TEXTS[:20], {"variant": "bernoulli"}),
        (ROWS[:30], {"variant": "mixed", "columns": {"subject": "text", "country": "categorical"}}),
    ],
)
@settings(max_examples=12)
@given(st.dictionaries(st.sampled_from("abcd"), st.sampled_from([*"abcdZ", None])))
def test_the_counts_are_those_of_the_relabelled_documents(items, options, changes):
    labels = ["abcd"[n % 4] for n in range(len(items))]
    renames = {old: new for old, new in changes.items() if new}
    drop = changes.keys() - renames.keys()
    assume(len(set(changed(items, labels, renames, drop)[1])) > 1)
    model = trained(items, labels, **options).model
    ours, _ = relabel(model, class_map(model.labels, renames.items(), drop))
    again = trained(*changed(items, labels, renames, drop), **options).model
    assert plain_counts(ours.counts) == plain_counts(again.counts)


@pytest.mark.parametrize("variant", ["auto", "nbsvm", "complement", "gaussian"])
def test_swapping_names_changes_no_probability(variant):
    model = Model(sample_model(variant).replace(ordinary=None))
    items, (first, second) = ROWS[:9] if variant == "gaussian" else TEXTS[:9] + MAILS, model.labels
    before = probabilities(model, items)
    model.relabel({first: second, second: first})
    assert probabilities(model, items)[:, ::-1] == pytest.approx(before)


@pytest.mark.parametrize(
    ("labels", "asked", "renames", "positive"),
    [
        (["spam", "ham", "ham"], None, {"spam": "ham", "ham": "spam"}, "spam"),
        (["kept", "bin", "bin"], None, {"kept": "ham", "bin": "spam"}, "spam"),
        (["spam", "ham", "ham"], "spam", {"spam": "ham", "ham": "spam"}, "ham"),
        (["rare", "usual", "usual"], None, {"rare": "usual", "usual": "rare"}, "usual"),
        (["spam", "spam", "other"], None, {"spam": "adverts"}, "adverts"),
    ],
)
def test_a_default_positive_follows_the_names_and_a_choice_the_class(
    labels, asked, renames, positive
):
    model = model_of(TEXTS[:3], labels, positive=asked, cautious=True)
    model.relabel(renames)
    policy = model._core.settings.policy
    assert (policy.positive, policy.cautious) == (positive, True)


def test_an_old_model_that_passed_over_spam_keeps_its_choice():
    model = Model(trained(TEXTS[:2], ["spam", "ham"]).model.with_settings(positive="ham"))
    model.relabel({"ham": "wanted"})
    assert model._core.settings.policy.positive == "wanted"


def test_a_threshold_does_not_pass_to_another_class():
    model = model_of(TEXTS[:2], ["spam", "ham"], threshold=0.9)
    with pytest.warns(UserWarning, match="threshold that was set for it is dropped"):
        model.relabel({"spam": "ham", "ham": "spam"})
    assert model._core.settings.policy.threshold is None


@pytest.mark.parametrize("tags", [False, True])
def test_old_labels_do_not_bring_back_a_renamed_class(tags, tmp_path):
    texts, labels = topics(3, 30)
    model = model_of(texts, labels, tags=tags)
    model.relabel({"class0": "first"})
    model.relabel({"first": "one"})
    model.save(tmp_path / "m.npz")
    model = nbcli.load(tmp_path / "m.npz")
    with pytest.warns(UserWarning, match="class0 as one"):
        assert model.learn([*texts, "new"], [*labels, "class0"]) == (1, 0, 30)
    assert model.documents == {"class1": 10, "class2": 10, "one": 11}
    model.relabel({"class1": "class0"})  # the name is in use again
    assert model.learn("newer", "class0").added == 1 and model.documents["class0"] == 11


def test_ordinary_mail_stays_ham():
    model = with_ordinary_mail(trained(MAILS, MAIL_LABELS).model)
    for renames, ham in [({"ham": "kept"}, "kept"), ({"ham": "spam", "spam": "ham"}, "ham")]:
        new, _ = relabel(model, class_map(model.labels, renames.items()))
        assert new.ordinary.labels == (ham,)
        assert new.ordinary.documents == model.ordinary.documents


def test_renaming_keeps_both_heads_and_the_limit_of_a_mail_model():
    texts, labels = topics(2, 120)
    model = model_of([mail(text) for text in texts], labels)
    items, old = [*texts[:5], *map(mail, texts[:5])], model._core.head
    before = probabilities(model, items)
    model.relabel({"class0": "z"})
    assert probabilities(model, items)[:, ::-1] == pytest.approx(before)
    assert old.plain and model._core.head.caution["z"] == old.caution["class0"]


def test_the_head_is_fitted_again_and_can_go_on_learning():
    renames, drop = {"class0": "x", "class1": "x", "class2": "x"}, ["class3"]
    texts, labels = changed(*FRESH, renames, drop)
    model = trained(*FIVE, min_precision=0.9).model
    classes = class_map(model.labels, renames.items(), drop)
    ours, warnings = relabel(model, classes)
    carried, (warning,) = relabel(model.replace(trials=None), classes)
    again = trained(*changed(*FIVE, renames, drop)).model

    def loss(each):
        return log_loss(probabilities(Model(each), texts), np.searchsorted(each.labels, labels))

    assert not warnings and "carried over" in warning
    assert carried.head.weights == model.head.weights != ours.head.weights
    assert loss(ours) < 1.2 * loss(again)
    assert ours.settings.policy.unsure_below < model.settings.policy.unsure_below
    assert ours.trials.labels == ours.labels
    assert len(set(ours.trials.digests) ^ set(ours.counts.ledger.keys)) <= 1  # it had two classes
    assert Model(ours).learn(*changed(*FIVE, renames, drop), recalibrate=True).added == 0


def test_settings_follow_their_classes():
    prior = {"class0": 0.1, "class1": 0.3, "class2": 0.2}
    model = model_of(*topics(5, 200), positive="class1", threshold=0.8, prior=prior)
    model.relabel({"class0": "x", "class1": "x"}, drop="class2")
    found = model._core.settings.flat()
    assert (found["positive"], found["threshold"]) == ("x", 0.8)
    assert found["prior"] == pytest.approx({"x": 0.5})
    with pytest.warns(UserWarning, match="x was the positive class"):
        model.relabel(drop=["x"])
    found = model._core.settings.flat()
    assert (found["positive"], found["threshold"], found["prior"]) == ("class4", None, "empirical")


@pytest.mark.filterwarnings("ignore:not calibrated")
def test_meaning_merges_exactly_and_drops_nearly(tmp_path):
    encoder = tiny_encoder.save(tmp_path)
    texts, labels = TEXTS[:160], ["abcd"[n % 4] for n in range(160)]
    model = model_of(texts, labels, encoder=encoder)
    model.relabel({"a": "b"})
    again = model_of(*changed(texts, labels, {"a": "b"}), encoder=encoder)._core.counts.arrays
    assert again.keys() == model._core.counts.arrays.keys()
    assert all(np.allclose(model._core.counts.arrays[key], again[key], 1e-3, 9) for key in again)
    with pytest.warns(UserWarning, match="only estimated"):
        model.relabel(drop="b")
    again = model_of(*changed(texts, labels, {}, "ab"), encoder=encoder)._core.counts.arrays
    ours, theirs = (each["meaning products", ""] for each in (model._core.counts.arrays, again))
    assert np.linalg.norm(ours - theirs) < 0.15 * np.linalg.norm(theirs)


@pytest.mark.parametrize(
    ("renames", "drop", "message"),
    [
        ({"d": "a"}, (), "no such class; choose from a, b, c"),
        ({"a": " "}, (), "--drop a"),
        ({"a": None}, (), "drop="),
        ({"a": "x"}, "A", "two changes"),
        ({"a": "b"}, "c", "fewer than two"),
        ({"a": "Unsure"}, (), "no class may be called"),
    ],
)
def test_a_wrong_change_is_refused(renames, drop, message):
    model = model_of(["x", "y", "z"], list("abc"), variant="multinomial")
    with pytest.raises(nbcli.NbcliError, match=message):
        model.relabel(renames, drop)
    assert model.labels == ("a", "b", "c")


def test_names_are_matched_however_their_spaces_and_accents_are_typed():
    model = model_of(["x", "y", "z"], ["a b", "café", "c"], variant="multinomial")
    model.relabel({"A\xa0b": "cafe\u0301"})
    assert model.documents == {"c": 1, "café": 2}


def test_only_renaming_is_open_to_a_model_that_is_more_than_counts():
    with pytest.raises(nbcli.ModelError, match="train it again"):
        Model(sample_model("nbsvm", 4)).relabel({"ham0": "ham1"})


def test_the_command_says_what_it_did(tmp_path):
    labels = ["a", "a=b", "c", "d", "e"]
    model_of(list("vwxyz"), labels, variant="multinomial").save(path := tmp_path / "m.npz")
    said = run("relabel", "-m", path, "a=b=C", "A=x=y", "--drop", "d").stdout.decode()
    assert said.endswith("merged a=b, c into c; renamed a to x=y; dropped d, with 1 document\n")
    found = record("relabel", "-m", path, "e=E")
    assert (found["renamed"], found["documents"]) == ({"e": "E"}, {"c": 2, "E": 1, "x=y": 1})
    before = path.stat().st_ino
    assert b"nothing to change" in run("relabel", "-m", path, "c=c").stdout
    assert b"OLD=NEW" in run("relabel", "-m", path, "c", expect=2).stderr
    assert path.stat().st_ino == before


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_prior_follows_classes_that_have_only_their_names():
    classes = {"a": "ba bel", "b": "da del", "c": "ka kel"}
    model = nbcli.train([], [], classes=classes, prior={"a": 0.5})
    before = probabilities(model, ["ba da"])
    model.relabel({"a": "z"})
    assert probabilities(model, ["ba da"]) == pytest.approx(before[:, [1, 2, 0]])


def test_a_tag_may_be_called_unsure_but_may_not_become_two():
    model = model_of(["ba bel", "da del", "ba del"], ["a", "unsure", "a; unsure"], tags=True)
    with pytest.raises(nbcli.SettingsError, match="a semicolon parts tags"):
        model.relabel({"a": "b; c"})
    model.relabel({"a": "b, c"})
    assert model.documents == {"b, c": 2, "unsure": 2}

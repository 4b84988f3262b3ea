import numpy as np
import pytest

import nbcli
from nbcli.model.store import Store
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document
from nbcli.training import fit, self_training
from nbcli.training.few_labels import train
from nbcli.training.requested_settings import request_of
from support import record, records, run, write

REQUEST = request_of({"char_ngrams": 0, "ngrams": 1})


def topics(size, seed, shares=(0.5, 0.5)):
    """Texts of five words from their class's 150, so a few labels leave most words unseen."""
    chance = np.random.default_rng(seed)
    labels = chance.choice(["cat", "dog"], size, p=shares)
    letters = "abcdefghijklmno"
    words = [first + second for first in letters for second in letters[:10]]
    return [(" ".join(x[0] + w for w in chance.choice(words, 5)), str(x)) for x in labels]


def corpus(rows, labelled=True, picked=False):
    return Corpus(Document("", t, x if labelled else None, picked=picked) for t, x in rows)


def accuracy(model, rows):
    names = model.judge(list(corpus(rows)))[1].names()
    return np.mean([name == label for name, (_, label) in zip(names, rows, strict=True)])


def table(path, rows, labelled=True):
    lines = (f"{label},{text}\n" if labelled else f"{text}\n" for text, label in rows)
    return write(path, ("label,text\n" if labelled else "text\n") + "".join(lines))


@pytest.fixture
def trained(tmp_path):
    path, few = tmp_path / "m.npz", table(tmp_path / "few.csv", topics(20, 0))
    pool = table(tmp_path / "pool.csv", topics(20, 0) + topics(400, 1), labelled=False)
    return path, record("train", few, "--unlabelled", pool, "-m", path, "--char-ngrams", 0)


def test_unlabelled_texts_teach_the_words_that_no_label_had():
    few, test = corpus(topics(20, 0)), topics(300, 2)
    both = train(few, corpus(topics(600, 1), False), {}, REQUEST)
    assert accuracy(fit.train(few, REQUEST).model, test) < 0.85 < 0.97 < accuracy(both.model, test)


def test_guesses_are_apart_from_the_labels(trained):
    path, summary = trained
    assert (sum(summary["documents"].values()), summary["unlabelled"]) == (20, 400)
    assert Store(path).model().counts.ledger.documents.sum() == 20
    text = topics(1, 1)[0][0]
    why = record("explain", "-m", path, "--text", text, "--top", 0)
    assert sum(step["value"] for step in why["steps"]) == pytest.approx(why["log_odds"])
    assert nbcli.load(path).forget([text]) == (0, ["0"])


def test_forget_undoes_learn_exactly(trained, tmp_path):
    path, more = trained[0], table(tmp_path / "more.csv", [*topics(9, 3), ("moo", "cow")])
    before = path.read_bytes()
    assert record("learn", "-m", path, more)["added"] == 10
    run("forget", "-m", path, more)
    assert path.read_bytes() == before


def test_no_held_out_label_shapes_the_guesses_that_score_it():
    """Each text shares its words with unlabelled twins alone, so only a leak can get it right."""
    chance = np.random.default_rng(0)
    stems = ["".join(chance.choice(list("abcdefgh"), 8)) for _ in range(120)]
    rows = [(f"{stem} all", str(chance.choice(["cat", "dog"]))) for stem in stems]
    twins = [(f"{stem} all {word}", None) for stem in stems for word in ("one", "two")]
    assert train(corpus(rows), corpus(twins), {}, REQUEST).accuracy < 0.65


def test_picked_labels_do_not_set_the_shares():
    pool = topics(1000, 1, (0.9, 0.1))
    trained = train(corpus(topics(80, 0), picked=True), corpus(pool, False), {}, REQUEST)
    cats, dogs = trained.model.guesses.documents
    assert cats > 2 * dogs


def test_no_document_votes_for_itself():
    """The other texts have nothing to go by, so only their own guesses could part them."""
    chance = np.random.default_rng(0)
    noise = [" ".join(map("".join, chance.choice(list("klmnopq"), (8, 9)))) for _ in range(200)]
    others = corpus([*topics(400, 1), *((f"{text} all", None) for text in noise)], False)
    few = corpus([(f"{text} all", label) for text, label in topics(30, 0)])
    model = train(few, others, {}, REQUEST).model
    _, verdicts = model.judge(list(others)[400:])
    _, voting = model.replace(guess_parts=None).judge(list(others)[400:])
    assert verdicts.probabilities[:, 0].std() < 0.02 < 0.05 < voting.probabilities[:, 0].std()


def test_guesses_that_do_harm_are_dropped():
    """Most of each text is on a topic that has nothing to do with its class."""

    def rows(size, seed):
        fillers = (text for text, _ in topics(4 * size, seed + 50))
        by_kind = sorted(fillers, key=lambda text: text[0])
        long = [" ".join(by_kind[n : n + 4]) for n in range(0, 4 * size, 4)]
        labels = np.random.default_rng(seed).choice(["yes", "no"], size)
        return [(f"{text} is{label}", str(label)) for text, label in zip(long, labels, strict=True)]

    trained = train(corpus(rows(30, 0)), corpus(rows(600, 1), False), {}, REQUEST)
    assert accuracy(trained.model, rows(200, 2)) > 0.95


def test_a_class_with_few_labels_keeps_its_share():
    def birds(size, seed):
        words = np.random.default_rng(seed).choice(list("abcdefghijkl"), (size, 2))
        noise = (text[:7] for text, _ in topics(size, seed))
        return [(f"b{a}x b{b}x {text}", "bird") for (a, b), text in zip(words, noise, strict=True)]

    model = fit.train(corpus(topics(200, 0) + birds(4, 1)), REQUEST).model
    assert "bird" in model.head.offsets and accuracy(model, birds(100, 2)) > 0.3


def test_texts_that_do_not_help_are_left_out():
    labelled = corpus(topics(1000, 0))
    trained = train(labelled, corpus(topics(100, 1), False), {}, REQUEST)
    assert trained.model.guesses is None and "did not help" in trained.warnings[0]
    assert trained.model.head == fit.train(labelled, REQUEST).model.head


def test_past_the_limit_it_samples(monkeypatch):
    monkeypatch.setattr(self_training, "MOST_DOCUMENTS", 100)
    few, pool = corpus(topics(20, 0)), corpus(topics(300, 1), False)
    trained = train(few, pool, {}, REQUEST)
    assert trained.unlabelled == 100 and "100 of the 300" in trained.warnings[0]


def test_descriptions_alone_give_a_model_that_can_be_corrected(tmp_path):
    (cats, dogs), path = topics(2, 0, (1, 0)), tmp_path / "m.npz"
    dogs = dogs[0].replace("c", "d")
    names = write(tmp_path / "names.txt", f"cat: {cats[0]}\n\ndog：{dogs}\n")
    pool = table(tmp_path / "pool.csv", topics(600, 1), labelled=False)
    said = run("train", "--classes", names, "--unlabelled", pool, "-m", path).stderr
    assert b"accuracy is not known" in said
    assert record("inspect", "-m", path)["documents"] == {"cat": 0, "dog": 0}
    assert accuracy(Store(path).model(), topics(200, 2)) > 0.9
    before, one = records("predict", "-m", path, pool), table(tmp_path / "one.csv", topics(1, 5))
    run("learn", "-m", path, one)
    run("forget", "-m", path, one)
    assert records("predict", "-m", path, pool) == before


def test_english_names_alone_take_the_english_encoder(monkeypatch):
    from nbcli.features.encoder import encoder

    monkeypatch.setattr(encoder, "encoder_settings", lambda asked, _: {"encoder": asked})
    names = Corpus(self_training.name_documents({"billing": "", "lost_card": ""}))
    settings, _ = request_of({"meaning": True}).settle_on_names(names)
    assert settings.features.encoder == encoder.ENGLISH


@pytest.mark.parametrize(
    ("names", "problem"), [("a\n", "fewer than two"), ("a\nA\n", "line 2"), ("a\n: b\n", "no name")]
)
def test_a_bad_list_of_classes_is_refused(tmp_path, names, problem):
    path = write(tmp_path / "names.txt", names)
    said = run("train", "--classes", path, "-m", tmp_path / "m.npz", expect=1).stderr
    assert problem in said.decode()


def test_other_variants_refuse_it_by_name(tmp_path):
    few = table(tmp_path / "few.csv", topics(20, 0))
    flags = "--unlabelled", few, "--variant", "bernoulli"
    assert b"bernoulli" in run("train", few, "-m", tmp_path / "m.npz", *flags, expect=2).stderr


def test_relabel_and_prune_take_the_guesses_along(trained, tmp_path):
    path, text = trained[0], topics(1, 1, (1, 0))[0][0]
    before = record("predict", "-m", path, "--text", text)
    run("relabel", "-m", path, "cat=tiger")
    after = record("predict", "-m", path, "--text", text)
    assert (after["label"], after["log_odds"]) == ("tiger", pytest.approx(before["log_odds"]))
    run("prune", "-m", path, "--min-df", 2, "-o", tmp_path / "small.npz")
    _, cells = Store(tmp_path / "small.npz").model().guesses.table("pairs").everything()
    assert cells.sum(cells.documents).min() >= 2


def test_python_takes_unlabelled_texts():
    (texts, labels), test = zip(*topics(20, 0), strict=True), topics(200, 2)
    model = nbcli.train(texts, labels, unlabelled=[t for t, _ in topics(600, 1)], char_ngrams=0)
    assert model._core.guesses and accuracy(model._core, test) > 0.97

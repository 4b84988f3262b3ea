import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nbcli
import tiny_encoder
from nbcli.evaluation.cross_validation import validation_of
from nbcli.explaining.attribution import Attribution
from nbcli.features.encoder.bert import Network
from nbcli.features.encoder.encoder import load
from nbcli.features.encoder.input_text import encoder_inputs
from nbcli.features.tokenized_fields import Texts
from nbcli.model.store import Store
from nbcli.parallel.batches import LOCAL
from nbcli.settings import Features
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document
from nbcli.training.requested_settings import request_of
from support import SAMPLES, mail, record, records, run, write

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
WORDS = [
    "free",
    "Lunching",
    "ＰＲＩＺＥ",
    "the",
    "免费中奖",
    "привет",
    "a.b",
    "!",
    " ",
    "\n",
    "\ud800",
]
TEXTS = st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=40).map(" ".join)
QUERIES = ["free prize!", "lunch at 12?", "免费会议", "qzx"]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_encoder.save(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def path(tmp_path_factory, encoder, messages):
    """With the starting weights, as a fit finds that the tiny encoder is of no use."""
    path = tmp_path_factory.mktemp("meaning") / "m.npz"
    texts, labels = (each[:30] for each in messages)
    nbcli.train(texts, labels, encoder=encoder, stopwords="english").save(path)
    model = Store(path).model()
    start = model.variant.starting_weights(model.settings)
    Store(path).save(model.replace(head=model.head._replace(weights=start)))
    return path


def scores(model):
    return [model.predict(query).log_odds for query in QUERIES]


@settings(max_examples=40)
@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=3))
def test_the_words_shares_add_up_to_the_channels_evidence(path, parts):
    model = Store(path).model()
    found = Attribution(model, [Document("", text, subject=subject) for subject, text in parts])
    expected, shared = np.zeros((2, len(parts)))
    if features := found.features.get("meaning"):
        evidence = model.weighers["meaning"].weigh(features).evidence()
        both = np.take_along_axis(
            model.head.weighted_sum("meaning", evidence, model.labels), found.classes, 1
        )
        expected = both[:, 0] - both[:, 1]
    for channel, places, values, _ in found.contributions:
        shared += (channel.name == "meaning") * np.bincount(places.rows(), values, len(parts))
    assert shared == pytest.approx(expected, abs=1e-9)


def test_a_word_gets_the_shares_of_its_own_pieces(encoder):
    documents = [Document("", "other"), Document("", "the\n\n  Lunching,  免费", subject=" FREE ")]
    opening = encoder_inputs(Texts(documents, Features(stopwords=("the",))))[1]
    assert opening.text == "free the lunching, 免费"
    spans = dict(load(str(encoder)).shares([opening.text]))[0].spans
    values = np.array([0, 10, 2, 2, 2, 20, 30, 40, 50, 60, 0])[:, None]  # "the" has three pieces
    found = {
        name: value
        for tokens, places, own in opening.shared_out(spans, values, values.sum(axis=0))
        for name, (value,) in zip(tokens.names(places), own, strict=True)
    }
    assert found == pytest.approx({"subject:free": 11, "lunching": 52, ",": 41, "免费": 112})


def test_a_word_that_training_never_saw_is_a_reason(path):
    why = record("explain", "-m", path, "--text", "qzx", "--top", 0)
    assert why["verdict"] != "unsure" and "qzx" in [step["name"] for step in why["steps"]]
    assert sum(step["value"] for step in why["steps"]) == pytest.approx(why["log_odds"], abs=1e-9)
    assert record("predict", "-m", path, "--text", "привет")["verdict"] == "unsure"


def test_forgetting_undoes_learning_a_new_class(path, messages):
    model, more = nbcli.load(path), messages[0][30:60]
    before = scores(model)
    model.learn(more, ["new", "spam"] * 15)
    assert scores(model) != pytest.approx(before, abs=1e-2)
    for text in more:  # in other batches
        model.forget([text])
    assert scores(model) == pytest.approx(before, abs=1e-3)


def test_only_the_text_that_was_embedded_can_be_forgotten(path):
    model = nbcli.load(path)
    before = scores(model)
    model.learn(["win win prize"], ["spam"])
    assert model.forget(["win win win prize"]).forgotten == 0  # it has the same words and pairs
    assert model.forget([" WIN\r\nwin  prize"]).forgotten == 1
    assert scores(model) == pytest.approx(before, abs=1e-3)


def test_merged_parts_equal_the_whole_wherever_their_encoder_lies(encoder, tmp_path):
    header, *rows = (SAMPLES / "messages.csv").read_text("utf-8").splitlines(keepends=True)
    first, second, other, merged, whole = (tmp_path / f"{n}.npz" for n in range(5))
    tables = [write(tmp_path / f"{n}.csv", header + "".join(rows[n:60:2])) for n in range(2)]
    run("train", tables[0], "-m", first, "--encoder", encoder)
    run("train", tables[1], "-m", second, "--encoder", shutil.copytree(encoder, tmp_path / "copy"))
    run("merge", first, second, "-m", merged)
    run("train", *tables, "--like", first, "-m", whole)
    assert scores(nbcli.load(merged)) == pytest.approx(scores(nbcli.load(whole)), abs=1e-3)
    run("train", tables[1], "-m", other, "--encoder", tiny_encoder.save(tmp_path / "other", seed=1))
    assert b"in --encoder" in run("merge", first, other, "-m", merged, expect=1).stderr


def test_cross_validation_embeds_each_document_once(encoder, messages, monkeypatch):
    corpus = Corpus(
        Document("", f"{t} {n}", y) for n, (t, y) in enumerate(zip(*messages, strict=True))
    )
    chosen, _ = request_of({"encoder": encoder}).settle(corpus)
    embedded, real = [], Network.run
    monkeypatch.setattr(
        Network, "run", lambda self, some: embedded.extend(some) or real(self, some)
    )
    validation = validation_of(corpus, chosen, LOCAL)
    assert len(validation.run(list(validation.folds(3).splits()), LOCAL)) == 3
    assert len(embedded) == len(corpus)


def test_workers_give_the_same_verdicts_in_the_same_order(path, messages, tmp_path):
    lines = write(tmp_path / "lines.txt", "\n".join(messages[0] * 3))
    one, two = (records("predict", "-m", path, "--lines", lines, "-j", jobs) for jobs in (1, 2))
    assert one == two and len(one) == 3 * len(messages[0])


def test_mail_and_the_svm_go_with_it(encoder, messages):
    mails = [mail(text, subject=text[:12]) for text in messages[0][:30]]
    model = nbcli.train(mails, messages[1][:30], variant="nbsvm", meaning=True, encoder=encoder)
    for item in (mails[0], "free prize"):
        why = model.explain(item)
        assert sum(step.value for step in why.steps) == pytest.approx(model.predict(item).log_odds)
    with pytest.raises(nbcli.SettingsError, match="--meaning does not apply"):
        nbcli.train(*messages, variant="bernoulli", meaning=True)


def test_a_changed_or_missing_encoder_stops_scoring_but_not_inspecting(tmp_path):
    folder, path = tiny_encoder.save(tmp_path / "encoder"), tmp_path / "m.npz"
    run("train", SAMPLES / "messages.csv", "-m", path, "--encoder", "encoder", cwd=tmp_path)
    predict = "predict", "-m", path, "--text", "free"
    run(*predict)
    tiny_encoder.save(folder, seed=1)
    assert b"not the encoder that the model was trained with" in run(*predict, expect=1).stderr
    shutil.rmtree(folder)
    assert b"no longer in this folder; put it back" in run(*predict, expect=1).stderr
    assert record("inspect", "-m", path)["settings"]["encoder"] == str(folder)


def test_nothing_of_it_is_imported_unless_it_is_asked_for(model_path):
    code = (
        f"import nbcli, sys; nbcli.load({str(model_path)!r}).predict('free'); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"tokenizers", "huggingface_hub", "nbcli.features.encoder"} & set(modules)


def test_train_mentions_it_for_few_labels_and_poor_accuracy(encoder, messages, tmp_path):
    rows = "".join(f"{'ab'[n % 2]}\t{text}\n" for n, text in enumerate(messages[0][:60]))
    poor = write(tmp_path / "poor.tsv", "label\ttext\n" + rows)

    def mentions(*arguments):
        return b"--meaning" in run("train", "-m", tmp_path / "m.npz", *arguments).stderr

    assert mentions(poor) and not mentions(poor, "--encoder", encoder)
    assert not mentions(SAMPLES / "messages.csv")


def test_on_few_labels_the_weights_stay_nearer_their_start(messages, tmp_path, monkeypatch):
    def drift():
        texts, labels = (column[::4] for column in messages)
        model = nbcli.train(texts, labels, encoder=tiny_encoder.save(tmp_path))._core
        start = model.variant.starting_weights(model.settings)
        return sum(abs(model.head.weights[c][v] - w) for c in start for v, w in start[c].items())

    held = drift()
    monkeypatch.setattr("nbcli.model.channels.meaning.Meaning.few_label_ridge", 0)
    assert held < 0.8 * drift()

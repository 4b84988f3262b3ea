"""A model saved by a release opens, whole, in every later one. Never regenerate these files."""

import json

import pytest

import nbcli
from nbcli.features.encoder import encoder
from nbcli.model.file_format import FORMAT_VERSION
from nbcli.model.store import Store
from nbcli.model.variants import VARIANTS
from support import ROOT, SAMPLES, mail, record, run, write

FOLDER = ROOT / "tests" / "models"
OLD_MAIL = FOLDER / "format1-auto-mail.npz"
CASES = json.loads((FOLDER / "expected.json").read_text("utf-8"))


@pytest.fixture(autouse=True)
def tiny(request, tmp_path_factory, monkeypatch):
    """Loads the encoder for the models that have one. The others need no extra."""
    if "meaning" in request.node.name:
        import tiny_encoder

        folder = tiny_encoder.save(tmp_path_factory.mktemp("encoder"))
        monkeypatch.setitem(encoder._loaded, "ours/tiny", encoder.Encoder(folder))


def item(stored):
    is_mail = isinstance(stored, str) and stored.startswith("From: ")
    return stored.encode() if is_mail else stored


def test_every_format_and_variant_has_a_saved_model():
    saved = {tuple(name.split("-")[:2]) for name in CASES}
    assert saved == {(f"format{n + 1}", name) for n in range(FORMAT_VERSION) for name in VARIANTS}


@pytest.mark.parametrize("name", CASES)
def test_it_gives_the_scores_that_it_gave(name, tmp_path):
    nbcli.load(FOLDER / f"{name}.npz").save(tmp_path / "again.npz")
    for path in (FOLDER / f"{name}.npz", tmp_path / "again.npz"):
        model = nbcli.load(path)
        error = 1e-4 if "meaning" in name else 1e-9  # an encoder's last digits vary by machine
        for query, verdict, expected in CASES[name]["scores"]:
            found = model.predict(item(query))
            score = found.probabilities if "tags" in name else found.log_odds
            assert (found.verdict, score) == (verdict, pytest.approx(expected, abs=error))


@pytest.mark.parametrize("name", [name for name in CASES if "nbsvm" not in name])
def test_it_still_knows_its_documents(name):
    known = [item(each) for each in CASES[name]["known"]]
    assert nbcli.load(FOLDER / f"{name}.npz").forget(known) == (len(known), [])


def test_an_old_model_keeps_its_tokenizer_and_channels_through_every_change(tmp_path):
    old, part = write(tmp_path / "old.npz", OLD_MAIL.read_bytes()), tmp_path / "part.npz"
    before = Store(old).settings()
    run("learn", "-m", old, "spam=-", stdin=mail("免費禮券"))
    run("train", SAMPLES / "mail", "--like", old, "-m", part)
    run("merge", old, part, "-m", old)
    assert Store(old).settings() == Store(part).settings() == before
    assert before.features.tokenizer == 1
    assert "免費" in record("tokens", "-m", old, "--text", "免費")["tokens"]


def test_a_mail_in_format_1_gains_its_identity_when_it_is_next_seen(tmp_path):
    old = write(tmp_path / "old.npz", OLD_MAIL.read_bytes())
    known = item(CASES[OLD_MAIL.stem]["known"][0])
    assert not Store(old).model().counts.identities
    assert record("learn", "-m", old, "spam=-", stdin=known)["skipped"] == 1
    assert len(Store(old).model().counts.identities) == 1

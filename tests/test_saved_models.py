"""A model saved by a release opens, whole, in every later one. Never regenerate these files."""

import json

import pytest

import nbcli
from nbcli.model.file import FORMAT_VERSION
from nbcli.settings import VARIANTS
from support import ROOT

FOLDER = ROOT / "tests" / "models"
CASES = json.loads((FOLDER / "expected.json").read_text("utf-8"))


def item(stored):
    is_mail = isinstance(stored, str) and stored.startswith("From: ")
    return stored.encode() if is_mail else stored


def test_every_format_and_variant_has_a_saved_model():
    assert {name.split("-")[0] for name in CASES} == {
        f"format{n + 1}" for n in range(FORMAT_VERSION)
    }
    assert {name.split("-")[1] for name in CASES} == set(VARIANTS)


@pytest.mark.parametrize("name", CASES)
def test_it_gives_the_scores_that_it_gave(name, tmp_path):
    nbcli.load(FOLDER / f"{name}.npz").save(tmp_path / "again.npz")
    for path in (FOLDER / f"{name}.npz", tmp_path / "again.npz"):
        model = nbcli.load(path)
        for query, verdict, log_odds in CASES[name]["scores"]:
            found = model.predict(item(query))
            assert (found.verdict, found.log_odds) == (verdict, pytest.approx(log_odds, abs=1e-9))


@pytest.mark.parametrize("name", [name for name in CASES if "nbsvm" not in name])
def test_it_still_knows_its_documents(name):
    known = [item(each) for each in CASES[name]["known"]]
    assert nbcli.load(FOLDER / f"{name}.npz").forget(known) == (len(known), [])

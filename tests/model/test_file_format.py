import io
import json
import os
from contextlib import suppress

import numpy as np
import pytest

import nbcli
from examples import MAILS, ROWS, TABULAR, TEXTS, document_of, plain_counts, sample_model, trained
from nbcli import ModelError
from nbcli.model import file_format
from nbcli.model.store import Store
from nbcli.model.variants import VARIANTS
from support import ROOT, write


def plain(core):
    svm = {name: [column.tolist() for column in table] for name, table in core.svm.items()}
    return core.settings, plain_counts(core.counts), json.dumps(core.head), svm


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


def saved(path, core):
    Store(path).write(core)
    return path.read_bytes()


@pytest.mark.parametrize(
    ("variant", "controls"),
    [
        *((variant, {}) for variant in VARIANTS),
        ("auto", {"calibrate": "isotonic", "select": 200, "prior": "spam=0.2"}),
        ("auto", {"min_df": 2, "max_false_positive_rate": 0.1}),
        ("gaussian", {"density": "kde"}),
    ],
    ids=str,
)
def test_round_trip(variant, controls, path):
    core = sample_model(variant, **controls)
    data = saved(path, core)
    loaded = Store(path).model()
    assert plain(loaded) == plain(core)
    assert saved(path, loaded) == data
    items = ROWS[:30] if variant in TABULAR else TEXTS[110:130] + MAILS
    documents = [document_of(item, core) for item in items]
    scores = [each.score(documents)[0] for each in (core, Store(path).scorer())]
    assert scores[0].tolist() == scores[1].tolist()


def test_numpy_reads_it_without_pickle(path):
    saved(path, sample_model("auto"))
    with np.load(path, allow_pickle=False) as archive:
        assert all(archive[name].dtype.kind in "uifb" for name in archive.files)


def test_every_truncation_is_refused(path):
    data = saved(path, trained(["a", "b"], list("ab"), variant="multinomial").model)
    for size in reversed(range(len(data))):
        os.truncate(path, size)
        with pytest.raises(ModelError, match=r"model\.npz: is damaged"):
            Store(path).model()


def assert_refused_or_unchanged(path, damaged, core):
    path.write_bytes(damaged)
    with suppress(ModelError):
        assert plain(Store(path).model()) == plain(core)
    with suppress(ModelError):
        probe = [document_of("win lunch now", core)]
        scores = Store(path).scorer().score(probe)[0]
        assert scores.tolist() == core.score(probe)[0].tolist()


def test_a_changed_byte_is_refused_or_changes_nothing(path):
    core = trained(["win now", "lunch"], list("ab"), variant="nbsvm", char_ngrams=0).model
    data, random = saved(path, core), np.random.default_rng(0)
    directory = data.index(b"PK\x01\x02")  # no checksum covers it
    places = [*random.integers(directory, size=100), *random.integers(directory, len(data), 250)]
    for place in places:
        damaged = bytearray(data)
        damaged[place] ^= int(random.integers(1, 256))
        assert_refused_or_unchanged(path, damaged, core)


def test_a_member_that_claims_narrower_numbers_is_refused(path):
    data = saved(path, sample_model("auto"))
    start = data.index(b"counts0_amounts")
    path.write_bytes(data[:start] + data[start:].replace(b"'<u4'", b"'<u2'", 1))
    with pytest.raises(ModelError, match="is damaged"):
        nbcli.load(path)


def npz(**members):
    np.savez(buffer := io.BytesIO(), **members)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "data", [b"label,text\n", npz(weights=[1.0]), npz(code=np.array([{}], object))], ids=len
)
def test_a_foreign_file_is_refused(data, path):
    with pytest.raises(ModelError, match=r"model\.npz: is not an nbcli model"):
        nbcli.load(write(path, data))


def test_a_newer_format_asks_for_an_upgrade(path):
    with pytest.raises(ModelError, match="newer model format; upgrade"):
        nbcli.load(write(path, npz(nbcli_format=file_format.FORMAT_VERSION + 1)))


def with_header(path, data, change):
    members = dict(np.load(io.BytesIO(data)))
    change(header := json.loads(members["header"].tobytes()))
    members["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    return write(path, npz(**members))


@pytest.mark.parametrize(
    "kind", ["tokenizer", "variant", "setting", "calibration", "channel", "view", "contraption"]
)
def test_whatever_a_model_requires_and_the_program_lacks_is_named(kind, path):
    def change(header):
        header["requires"].setdefault(kind, []).append("novel")

    with pytest.raises(ModelError, match=f"needs the {kind} novel, .* upgrade nbcli"):
        nbcli.load(with_header(path, saved(path, sample_model("auto")), change))


@pytest.mark.parametrize(
    ("named", "change"),
    [
        ("tokenizer 99", lambda header: header.update(tokenizer=99)),
        ("variant novel", lambda header: header["settings"].update(variant="novel")),
        ("setting novel", lambda header: header["settings"].update(novel=1)),
        ("weighting novel", lambda header: header["settings"].update(weighting="novel")),
        ("view novel", lambda header: header["calibration"]["weights"]["words"].update(novel=1)),
    ],
)
def test_format_1_requires_all_that_it_names(named, change, path):
    data = (ROOT / "tests/models/format1-auto.npz").read_bytes()
    with pytest.raises(ModelError, match=f"needs the {named},"):
        nbcli.load(with_header(path, data, change))


def test_a_later_setting_that_is_not_required_does_no_harm(path):
    def change(header):
        header["settings"]["novel"] = header["calibration"]["novel"] = None

    core = sample_model("auto")
    assert plain(Store(with_header(path, saved(path, core), change)).model()) == plain(core)


def test_a_store_notices_a_newer_file(path):
    saved(path, sample_model("multinomial"))
    (store := Store(path)).scorer()
    assert not store.has_changed()
    saved(path, sample_model("multinomial"))
    assert store.has_changed()


def test_a_missing_file_says_how_to_make_one(path):
    with pytest.raises(ModelError, match=r"model\.npz: No such file.*nbcli train"):
        nbcli.load(path)

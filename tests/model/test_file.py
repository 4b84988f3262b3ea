import io
import json
import os
from contextlib import suppress

import numpy as np
import pytest

import nbcli
from examples import MAILS, ROWS, TEXTS, document_of, plain_counts, sample_contents, trained
from nbcli import ModelError
from nbcli.model import file
from nbcli.model.scorer import Scorer
from nbcli.settings import TABULAR, VARIANTS
from support import write


def plain(contents):
    svm = {name: [column.tolist() for column in table] for name, table in contents.svm.items()}
    return contents.settings, plain_counts(contents.counts), json.dumps(contents.calibration), svm


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


def saved(path, contents):
    file.write(str(path), contents)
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
    contents = sample_contents(variant, **controls)
    data = saved(path, contents)
    loaded = file.read(str(path))
    assert plain(loaded) == plain(contents)
    assert saved(path, loaded) == data
    items = ROWS[:30] if variant in TABULAR else TEXTS[110:130] + MAILS
    documents = [document_of(item, contents) for item in items]
    scores = [each.score(documents)[0] for each in (Scorer(*contents), file.read_scorer(str(path)))]
    assert scores[0].tolist() == scores[1].tolist()


def test_numpy_reads_it_without_pickle(path):
    saved(path, sample_contents("auto"))
    with np.load(path, allow_pickle=False) as archive:
        assert all(archive[name].dtype.kind in "uif" for name in archive.files)


def test_every_truncation_is_refused(path):
    data = saved(path, trained(["a", "b"], list("ab"), variant="multinomial").contents)
    for size in reversed(range(len(data))):
        os.truncate(path, size)
        with pytest.raises(ModelError, match=r"model\.npz: is damaged"):
            file.read(str(path))


def assert_refused_or_unchanged(path, damaged, contents):
    path.write_bytes(damaged)
    with suppress(ModelError):
        assert plain(file.read(str(path))) == plain(contents)
    with suppress(ModelError):
        probe = [document_of("win lunch now", contents)]
        scores = file.read_scorer(str(path)).score(probe)[0]
        assert scores.tolist() == Scorer(*contents).score(probe)[0].tolist()


def test_a_changed_byte_is_refused_or_changes_nothing(path):
    contents = trained(["win now", "lunch"], list("ab"), variant="nbsvm", char_ngrams=0).contents
    data, random = saved(path, contents), np.random.default_rng(0)
    directory = data.index(b"PK\x01\x02")  # no checksum covers it
    places = [*random.integers(directory, size=100), *random.integers(directory, len(data), 250)]
    for place in places:
        damaged = bytearray(data)
        damaged[place] ^= int(random.integers(1, 256))
        assert_refused_or_unchanged(path, damaged, contents)


def test_a_member_that_claims_narrower_numbers_is_refused(path):
    data = saved(path, sample_contents("auto"))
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
        nbcli.load(write(path, npz(nbcli_format=file.FORMAT_VERSION + 1)))


def test_a_newer_tokenizer_asks_for_an_upgrade(path):
    members = dict(np.load(io.BytesIO(saved(path, sample_contents("multinomial")))))
    header = json.loads(members["header"].tobytes())
    header["tokenizer"] += 1
    members["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with pytest.raises(ModelError, match="newer tokenizer; upgrade"):
        nbcli.load(write(path, npz(**members)))


def test_a_missing_file_says_how_to_make_one(path):
    with pytest.raises(ModelError, match=r"model\.npz: No such file.*nbcli train"):
        nbcli.load(path)

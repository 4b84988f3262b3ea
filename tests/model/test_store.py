"""Who may read a model's file, and which files a new model may replace."""

import stat

import numpy as np
import pytest

from examples import sample_model
from nbcli import ModelError
from nbcli.model.store import Store
from support import SAMPLES, run, write


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_new_model_is_private_but_a_pruned_copy_is_not(tmp_path):
    model, merged, pruned = (tmp_path / f"{name}.npz" for name in "abc")
    run("train", SAMPLES / "messages.csv", "-m", model, umask=0o022)
    run("merge", model, model, "-m", merged, umask=0o022)
    run("prune", "-m", model, "--min-df", 2, "-o", pruned, umask=0o027)
    assert list(map(mode_of, (model, merged, pruned))) == [0o600, 0o600, 0o640]


def test_an_existing_model_keeps_its_mode(tmp_path):
    Store(path := tmp_path / "m.npz").save(sample_model("multinomial"))
    path.chmod(0o664)
    Store(path).save(sample_model("bernoulli"))
    assert mode_of(path) == 0o664


def test_somebody_elses_npz_is_not_replaced(tmp_path):
    np.savez(path := tmp_path / "data.npz", readings=np.arange(5))
    before = path.read_bytes()
    with pytest.raises(ModelError, match="is not a model"):
        Store(path).save(sample_model("multinomial"))
    assert path.read_bytes() == before


@pytest.mark.parametrize("state", ["cut short", "packed again"])
def test_a_model_is_replaced_whatever_its_state(state, tmp_path):
    Store(path := tmp_path / "m.npz").save(sample_model("multinomial"))
    if state == "cut short":
        write(path, path.read_bytes()[:999])
    else:
        np.savez_compressed(path, **dict(reversed([*np.load(path).items()])))
    Store(path).save(sample_model("bernoulli"))
    assert Store(path).settings().variant == "bernoulli"

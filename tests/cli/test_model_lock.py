"""A model's lock file, between root and the model's owner."""

import os
import stat
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from nbcli.errors import ModelError
from nbcli.files import locked
from support import SAMPLES, run, write

OWNER = 54321
pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


@pytest.fixture
def owned(model_path):
    """Outside pytest's folders, which only their owner can enter."""
    with tempfile.TemporaryDirectory() as folder:
        model = write(Path(folder, "m.npz"), model_path.read_bytes())
        with locked(str(model)):  # imports what it needs while that is readable
            os.unlink(f"{model}.lock")
        model.chmod(0o640)
        for path in folder, model:
            os.chown(path, OWNER, OWNER)
        yield str(model)


@contextmanager
def as_owner():
    os.seteuid(OWNER)
    try:
        yield
    finally:
        os.seteuid(0)


@pytest.mark.parametrize("command", ["learn", "train"])
def test_root_leaves_the_model_and_a_new_lock_to_their_owner(owned, command):
    run(command, "-m", owned, SAMPLES / "mail", umask=0o077)
    for found in map(os.stat, (owned, f"{owned}.lock")):
        assert (found.st_uid, found.st_gid, stat.S_IMODE(found.st_mode)) == (OWNER, OWNER, 0o640)
    with as_owner(), locked(owned, timeout=0):
        pass


def test_a_lock_that_stayed_roots_is_explained_and_roots_next_run_mends_it(owned):
    Path(f"{owned}.lock").touch(0o600)
    fix = "m.npz.lock: .* give it the model's owner"
    with as_owner(), pytest.raises(ModelError, match=fix), locked(owned, timeout=0):
        pass
    with locked(owned):
        assert os.stat(f"{owned}.lock").st_uid == OWNER

import os
import stat

import pytest

from nbcli.files import locked, replacing
from support import write


@pytest.fixture
def old(tmp_path):
    return write(tmp_path / "file", "old")


def replace(path):
    with replacing(str(path), "tmp") as file:
        file.write(b"new")


def test_the_old_file_stays_until_the_new_one_is_whole(old):
    with replacing(str(old), "tmp") as file:
        file.write(b"new")
        file.flush()
        assert old.read_text() == "old"
    assert old.read_text() == "new" and os.listdir(old.parent) == ["file"]


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_a_failure_leaves_only_the_old_file(old, error):
    with pytest.raises(error), replacing(str(old), "tmp") as file:
        file.write(b"half")
        raise error
    assert old.read_text() == "old" and os.listdir(old.parent) == ["file"]


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_the_mode_is_kept(old, mode):
    old.chmod(mode)
    replace(old)
    assert stat.S_IMODE(old.stat().st_mode) == mode


def test_a_link_is_followed(old):
    link = old.with_name("link")
    link.symlink_to(old.name)
    replace(link)
    assert link.is_symlink() and old.read_text() == "new"


def test_a_killed_writers_file_is_cleared_away(old):
    write(old.with_name(".file.tmp"), "half")
    replace(old)
    assert old.read_text() == "new" and os.listdir(old.parent) == ["file"]


def test_a_pipe_is_written_to_and_neither_locked_nor_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with locked(str(pipe)):
            replace(pipe)
        assert reader.read() == b"new"
    assert pipe.is_fifo() and os.listdir(tmp_path) == ["pipe"]

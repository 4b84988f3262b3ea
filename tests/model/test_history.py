import os
import shutil
import stat

import pytest

from examples import sample_model
from nbcli.model.history import MOST_VERSIONS, History
from nbcli.model.store import Store
from support import ENVIRONMENT, ROOT, SAMPLES, record, run


@pytest.fixture
def path(tmp_path):
    save(tmp_path / "m.npz", 0)
    return tmp_path / "m.npz"


def numbered(number):
    model = sample_model("multinomial")
    return model.replace(settings=model.settings.changed(seed=number))


def save(path, number, **how):
    Store(path, **how).save(numbered(number))


def kept(path):
    return [Store(version.path).settings().scoring.seed for version in History(path).versions()]


def test_a_write_links_the_old_file_and_the_history_is_bounded(path):
    assert not os.path.exists(History(path).folder)
    inode = path.stat().st_ino
    save(path, 1)
    assert [os.stat(version.path).st_ino for version in History(path).versions()] == [inode]
    for number in range(2, 12):
        save(path, number)
    assert kept(path) == [*range(11 - MOST_VERSIONS, 11)]


def test_unattended_changes_do_not_push_out_a_persons(path):
    save(path, 1, command="relabel")
    for number in range(2, 20):
        save(path, number, command="sweep", unattended=True)
    assert kept(path) == [0, 1, 18]


def test_the_writes_of_one_command_are_one_change_unless_another_comes_between(path):
    store = Store(path)
    store.save(numbered(1))
    store.save(numbered(2))
    save(path, 3)
    store.save(numbered(4))
    assert kept(path) == [0, 2, 3]


@pytest.mark.parametrize(("model", "folder"), [(0o644, 0o700), (0o664, 0o770)])
def test_only_those_who_may_write_the_model_can_read_its_history(path, model, folder):
    path.chmod(model)
    save(path, 1)
    assert stat.S_IMODE(os.stat(History(path).folder).st_mode) == folder


def test_without_hard_links_it_keeps_a_copy(path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    save(path, 1)
    assert kept(path) == [0]


def test_a_history_that_cannot_be_kept_is_said_and_the_write_goes_on(path):
    path.with_name("m.npz.history").touch()
    with pytest.warns(UserWarning, match="undo cannot"):
        save(path, 1)
    assert Store(path).settings().scoring.seed == 1


def test_a_writer_killed_before_it_replaced_the_model_leaves_no_version(path):
    save(path, 1)
    History(path).keep("learn", unattended=False)
    assert kept(path) == [0]


def test_a_new_model_does_not_inherit_a_deleted_ones_history(path):
    save(path, 1)
    path.unlink()
    save(path, 2)
    assert kept(path) == []


def test_undo_goes_back_change_by_change_and_names_each(path):
    states = [path.read_bytes()]
    run("relabel", "-m", path, "ham=kept")
    states.append(path.read_bytes())
    run("forget", "-m", path, SAMPLES / "mail", env={**ENVIRONMENT, "NBCLI_UNATTENDED": "serve"})
    last = path.read_bytes()
    path.chmod(0o600)
    said = run("undo", "-m", path).stdout.decode()
    assert "unattended (serve)" in said and "in place of 120" in said and "the relabel of" in said
    assert path.read_bytes() == states[1] and stat.S_IMODE(path.stat().st_mode) == 0o600
    assert path.with_name("m.npz.history").joinpath("undone.npz").read_bytes() == last
    found = record("undo", "-m", path)
    assert (found["undone"]["command"], found["next"]) == ("relabel", None)
    assert path.read_bytes() == states[0]
    assert b"nothing to undo" in run("undo", "-m", path, expect=1).stderr


def test_undo_leaves_the_model_if_the_earlier_version_is_damaged(path):
    save(path, 1)
    before = path.read_bytes()
    os.truncate(History(path).versions()[0].path, 100)
    assert b"damaged" in run("undo", "-m", path, expect=1).stderr
    assert path.read_bytes() == before


def test_a_change_after_an_undo_leaves_nothing_stale_to_redo(path):
    save(path, 1)
    history = History(path)
    history.restore(history.versions()[-1])
    assert Store(history.undone).settings().scoring.seed == 1
    save(path, 2)
    assert not os.path.exists(history.undone)


def test_the_history_that_release_1_2_saved_is_taken_back_and_added_to(tmp_path):
    shutil.copytree(ROOT / "tests/models/history-1.2", tmp_path, dirs_exist_ok=True)
    path = tmp_path / "m.npz"
    run("learn", "-m", path, "spam=-", stdin=b"cheap watches")
    steps = [record("undo", "-m", path) for _ in range(4)]
    assert [(s["undone"]["command"], s["undone"]["unattended"], s["documents"]) for s in steps] == [
        ("learn", False, {"spam": 3, "wanted": 3}),
        ("relabel", False, {"ham": 3, "spam": 3}),
        ("cron", True, {"ham": 3, "spam": 2}),
        ("learn", False, {"ham": 2, "spam": 2}),
    ]

import os

import pytest

from nbcli.errors import InputError
from nbcli.sources.file_walk import split_label
from nbcli.sources.mail import readers
from nbcli.sources.read import batches, documents_in
from nbcli.sources.read_options import ReadOptions
from support import mail, write


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *names: [write(tmp_path / name, mail("hi")) for name in names]


def test_a_walk_is_sorted_and_skips_dot_files(tree, documents):
    tree("in/b", "in/a/z", "in/.hidden", "in/.git/x")
    os.symlink("..", "in/a/loop")
    assert [document.id for document in documents("in")] == ["in/a/z", "in/b"]


def test_subfolders_name_the_classes(tree, documents):
    tree("in/spam/1", "in/new/2024/2", "in/README")
    os.mkdir("in/empty")
    warnings = []
    found = documents("in", need_labels=True, warn=warnings.append)
    assert [(d.id, d.label) for d in found] == [("in/new/2024/2", "new"), ("in/spam/1", "spam")]
    assert "README" in warnings[0] and "in/empty" in warnings[1]


def test_a_folder_without_subfolders_needs_a_label(tree, documents):
    tree("in/1")
    with pytest.raises(InputError, match="spam=in"):
        documents("in", need_labels=True)
    assert [d.label for d in documents("junk=in", need_labels=True)] == ["junk"]


def test_an_existing_path_wins_over_a_label(tree):
    tree("1.host,S=90")
    assert split_label("1.host,S=90") == (None, "1.host,S=90")
    assert split_label("spam=1.host,S=90") == ("spam", "1.host,S=90")
    assert split_label("spam=~/x") == ("spam", os.path.expanduser("~/x"))


def test_a_maildir_gives_its_mail_and_names_what_it_left_out(tree, documents):
    tree("M/cur/1", "M/new/2", "M/tmp/3", "M/dovecot.index", "M/.Junk/cur/4")
    warnings = []
    assert [d.id for d in documents("M", warn=warnings.append)] == ["M/cur/1", "M/new/2"]
    assert len(warnings) == 1 and ".Junk" in warnings[0]
    with pytest.raises(InputError, match=r"spam=M/\.Junk"):
        documents("M", need_labels=True)
    found = documents("spam=M/.Junk", "ham=M", need_labels=True)
    assert [document.label for document in found] == ["spam", "ham", "ham"]


def test_an_unreadable_input_does_not_end_the_batch(tree, documents):
    tree("in/a", "in/c")
    os.symlink("nowhere", "in/b")
    found = documents("gone", "in")
    assert [(d.id, bool(d.error)) for d in found] == [
        ("gone", True),
        ("in/a", False),
        ("in/b", True),
        ("in/c", False),
    ]


def test_training_stops_at_a_missing_source(documents):
    with pytest.raises(InputError, match="gone: no such file"):
        documents("spam=gone", need_labels=True)


def test_a_bug_that_one_mail_meets_costs_only_that_mail(tmp_path, monkeypatch):
    def buggy(data, *arguments, read_mail=readers.read_mail):
        return 1 / 0 if b"poison" in data else read_mail(data, *arguments)

    monkeypatch.setattr(readers, "read_mail", buggy)
    envelope = b"From a@example.org Thu Jan  1 00:00:00 2026\n"
    path = write(tmp_path / "box", b"\n".join(envelope + mail(x) for x in ("a", "poison", "b")))
    first, bad, last = (d for b in batches([str(path)], ReadOptions()) for d in documents_in(b))
    assert (first.text.strip(), last.text.strip()) == ("a", "b")
    assert bad.error.startswith(f"{path}:2: met a bug in nbcli (ZeroDivisionError")

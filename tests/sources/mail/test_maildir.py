"""A Maildir that changes between one mail and the next."""

import os
import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from nbcli.sources import read
from nbcli.sources.read_options import ReadOptions
from support import mail, write


def scan(folder, between):
    """The texts and the warnings. `between` runs after each mail."""
    texts, warnings = [], []
    for piece in read._pieces([str(folder)], ReadOptions(warn=warnings.append)):
        texts += [document.error or document.text.strip() for document in piece.read()]
        between()
    return texts, warnings


@given(st.lists(st.tuples(st.integers(0, 5), st.sampled_from(["", "S", "RS", "FSa"])), max_size=12))
def test_mail_that_moves_or_changes_its_flags_is_read_once(moves):
    with tempfile.TemporaryDirectory() as folder:
        names = [f"cur/{n}.host:2," if n < 3 else f"new/{n}.host" for n in range(6)]
        paths = [write(Path(folder, name), mail(str(n))) for n, name in enumerate(names)]

        def move():
            for n, flags in moves[:2]:
                paths[n] = paths[n].rename(f"{folder}/cur/{n}.host:2,{flags}")
            del moves[:2]

        texts, warnings = scan(folder, move)
    assert (sorted(texts), warnings) == (list("012345"), [])


def test_mail_that_is_removed_is_counted_and_is_no_error(tmp_path):
    last = [write(tmp_path / f"cur/{n}:2,", mail(str(n))) for n in range(2)][-1]
    found = scan(tmp_path, lambda: last.unlink(missing_ok=True))
    assert found == (["0"], [f"{tmp_path}: left out 1 vanished mail"])


def test_a_file_with_two_names_is_one_mail_and_two_files_are_two(tmp_path):
    os.link(
        write(tmp_path / "new/1", mail("one")),
        write(tmp_path / "cur/2", mail("two")).parent / "1:2,",
    )
    write(tmp_path / "new/2", mail("three"))
    assert scan(tmp_path, lambda: None) == (["one", "two", "three"], [])


def test_trashed_mail_is_left_out(store):
    names = ["1.HOST,S=9:2,S", "2.host:2,ST", "3.host!2,T", "4.host:2,Sat"]
    found, said = store({f"M/cur/{name}": mail(name[0]) for name in names}, "M")
    assert [document.text for document in found] == ["1\n", "4\n"]
    assert said == ["M: left out 2 deleted mails"]

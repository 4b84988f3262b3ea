"""What the readers say when the user may have meant something else."""

import pytest

from nbcli.errors import InputError
from support import mail, write

NUMBERED = {"by_columns": True, "known_columns": ("1", "2"), "known_label_column": "3"}


@pytest.mark.parametrize(
    ("name", "content", "options", "hint"),
    [
        ("a.csv", "title,year\nHi there,1\n", {"known_columns": ("body",)}, "so title was read"),
        ("a.csv", "title,Body\nHi there,you\n", {"known_columns": ("body",)}, None),
        ("a.csv", "7,1.5,2.5,a\n8,1.5,3.5,a\n", NUMBERED, "matched by number"),
        ("a.csv", "1.5,2.5,a\n1.5,3.5,a\n", NUMBERED, None),
        ("a.csv", "1.5,2.5\n1.5,3.5\n", NUMBERED, None),
        ("a.csv", "text,a,b,c,label\nhi,1,2,3,x\n", {"need_labels": True}, "--variant mixed"),
        ("a.csv", "id,text,stars,label\n1,hi,2,x\n", {"need_labels": True}, None),
        ("a.txt", "who\twhat\nme\tgood day\n", {"keep_rows": True}, "--input-format csv"),
    ],
)
def test_a_doubtful_reading_is_said(read, name, content, options, hint):
    said = []
    read(content, name, warn=said.append, **options)
    assert [hint in message for message in said] == [True] * bool(hint)


def test_an_id_is_a_source(documents, tmp_path):
    envelope = b"From a@example.org Thu Jan  1 00:00:00 2026\n"
    box = write(tmp_path / "box", b"\n".join(envelope + mail(word) for word in ("a", "b", "c")))
    table = write(tmp_path / "t.csv", "label,text\nx,one\ny,two\n")
    found = documents(f"spam={box}:2", f"{table}:3", need_labels=True)
    assert [(d.id, d.label, d.text.strip()) for d in found] == [
        (f"{box}:2", "spam", "b"),
        (f"{table}:3", "y", "two"),
    ]
    assert "no document has this id" in documents(f"{box}:4")[0].error
    write(tmp_path / "box:2", "a real file wins")
    assert documents(f"{box}:2")[0].text == "a real file wins"


def test_a_mistaken_source_gets_its_own_fix(documents, tmp_path, monkeypatch, model_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Maildir/.Junk/cur").mkdir(parents=True)
    assert "--text" in documents("win a prize")[0].error
    assert "as in: spam=Maildir" in documents("Maildir=spam")[0].error
    assert "give it with -m" in documents(model_path)[0].error
    with pytest.raises(InputError, match=r"spam=Maildir/\.Junk ham=Maildir$"):
        documents("Maildir/.Junk/", need_labels=True)

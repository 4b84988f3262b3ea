"""The steps for adding a format or a kind of URL, as docs/contributing.md gives them."""

import gzip
import subprocess
import sys

import pytest

from nbcli.errors import InputError
from nbcli.sources.formats import FORMATS, SCHEMES, Format
from nbcli.sources.read import one_message
from support import mail, write

TOY = """
from nbcli.errors import InputError
from nbcli.sources.document import Document
from nbcli.sources.open_file import ready

def pieces(opened):
    for number, text in enumerate("".join(opened.text()).split("%")[1:], 1):
        yield ready([Document(f"{opened.path}:{number}", text, opened.label)])

def url_pieces(url, label, reading):
    if url.endswith("shut"):
        raise InputError("the toy shop is shut")
    yield ready([Document(url, "fetched", label)])
"""
LINE = 'Format(lambda f: __import__("toy_format").pieces(f), mark=rb"TOY%", extensions=(".toy",))'


@pytest.fixture
def toy(tmp_path, monkeypatch):
    write(tmp_path / "toy_format.py", TOY)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(FORMATS, "toy", eval(LINE, {"Format": Format}))
    monkeypatch.setitem(SCHEMES, "toy", __import__("toy_format").url_pieces)


@pytest.mark.parametrize(
    ("content", "name"),
    [(b"TOY%one%two", "a"), (b"%one%two", "a.toy"), (gzip.compress(b"%one%two"), "a.toy.gz")],
    ids=["mark", "extension", "packed"],
)
def test_a_format_is_one_file_and_one_line(toy, read, content, name):
    assert [document.text for document in read(content, name)] == ["one", "two"]


def test_the_line_makes_it_a_choice_of_the_commands(tmp_path):
    write(tmp_path / "toy_format.py", TOY)
    program = (
        f"from nbcli.sources.formats import *; FORMATS['toy'] = {LINE}\n"
        "from nbcli.__main__ import main; main()"
    )
    command = [sys.executable, "-c", program, "tokens", "--input-format", "toy", "--format", "json"]
    done = subprocess.run(command, input=b"%one%two", capture_output=True, cwd=tmp_path)
    assert b'"id": "-:2"' in done.stdout, done.stderr


def test_reading_a_mail_imports_no_table_reader():
    program = f"from nbcli.sources.read import *; one_message({mail('hi')!r}); import sys\n"
    program += "print([name for name in sys.modules if 'nbcli.sources.tables' in name])"
    assert subprocess.check_output([sys.executable, "-c", program]) == b"[]\n"


def test_a_url_is_a_source(toy, documents):
    url = "toy://a=b@host:1/x=y:2"
    found = documents(url, f"spam={url}")
    assert [(d.id, d.label) for d in found] == [(url, None), (url, "spam")]


def test_a_url_that_fails_stops_only_training(toy, documents):
    (failed,) = documents("toy://ann:secret@host/shut")
    assert (failed.id, failed.error) == ("toy://ann@host/shut", "the toy shop is shut")
    with pytest.raises(InputError, match="is shut"):
        documents("spam=toy://host/shut", need_labels=True)


def test_one_message_is_never_a_table_or_a_mailbox():
    table = "id,text\n1,hello\n"
    assert one_message(table.encode()).text == table
    box = (b"From a@example.org Mon Jan  1 00:00:00 2024\n" + mail("hi")) * 2
    document = one_message(box, "7", "ham")
    assert (document.id, document.label, document.text.count("hi\n")) == ("7", "ham", 2)


def test_a_caller_may_know_that_it_has_a_mail():
    assert one_message(b"Mood: fine\n\nhi").text == "Mood: fine\n\nhi"
    assert one_message(b"Mood: fine\n\nhi", always_mail=True).text == "hi"

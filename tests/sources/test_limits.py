import re

import pytest

from nbcli.errors import InputError
from nbcli.sources import limits
from support import ROOT, mail

HTML = "Content-Type: text/html\n"


def nested(depth):
    levels = (f"Content-Type: multipart/mixed; boundary={n}x\n\n--{n}x\n" for n in range(depth))
    return "".join(levels) + "\nhello"


def parts(count):
    return "Content-Type: multipart/mixed; boundary=b\n\n" + "--b\n\nhello\n" * count


# Each makes an input of the given size.
SIZED = {
    "HEADER_BYTES": lambda size: mail("hello", "x" * (size - 1)),
    "HEADER_FIELDS": lambda size: mail("hello", headers="Received: x\n" * (size - 5)),
    "MIME_DEPTH": nested,
    "MIME_PARTS": parts,
    "HTML_TAGS": lambda size: mail("hello" + "<br>" * size, headers=HTML),
    "STYLE_CHARACTERS": lambda size: mail(f"<p style='{' ' * size}'>hello", headers=HTML),
    "LINKS": lambda size: mail(
        "".join(f"<a href={n}>hello </a>" for n in range(size)), headers=HTML
    ),
    "TEXT_CHARACTERS": lambda size: "hello".ljust(size),
}


@pytest.mark.parametrize("name", SIZED)
def test_a_note_names_the_limit_only_past_it(read, name):
    limit = getattr(limits, name)
    (within,), (past,) = read(SIZED[name](limit)), read(SIZED[name](limit + 2))
    assert within.note is None and within.text.split()[0] == "hello"
    assert f"limit of {limit:,} " in past.note and past.error is None


def test_an_outsize_message_does_not_hide_the_next(read, monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 1_000)
    envelope = b"From a@example.org Mon Jan  1 00:00:00 2024\n"
    large, small = read(envelope + mail("word\n" * 200_000) + envelope + mail("next"))
    assert "limit of 1,000 bytes" in large.note and len(large.text) < 1_000
    assert (small.text, small.note) == ("next\n", None)


def test_a_long_line_is_cut_and_the_next_is_whole(read, monkeypatch):
    monkeypatch.setattr(limits, "TEXT_CHARACTERS", 1_000)
    long, short = read("x" * 1_000_000 + "\nnext\n", lines=True)
    assert len(long.text) == 1_000 and "limit of 1,000" in long.note and short.text == "next"


def test_a_long_cell_is_whole(labelled):
    assert labelled(f"label,text\na,{'word ' * 50_000}\n") == [("a", "word " * 50_000)]


def test_an_endless_row_is_refused_even_within_quotes(labelled, monkeypatch):
    monkeypatch.setattr(limits, "ROW_CHARACTERS", 1_000)
    table = "label,text\n" + "a,one\n" * 3_000 + 'b,"two\n' + "x" * 600_000 + '"\na,three\n'
    with pytest.raises(InputError, match="limit of 1,000 characters"):
        labelled(table)


def test_the_manual_states_every_limit():
    page = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md"))
    stated = re.findall(r"^\| `([A-Z_]+)` \| ([\d,]+) \|", page, re.MULTILINE)
    actual = {name: f"{value:,}" for name, value in vars(limits).items() if name.isupper()}
    assert dict(stated) == actual

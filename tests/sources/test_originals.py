"""Under `keep_originals`, a document carries the bytes that it was read from."""

import gzip
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcli.sources import limits
from nbcli.sources.document import Original
from nbcli.sources.file_walk import File
from nbcli.sources.read import documents_in, stream_pieces
from nbcli.sources.read_options import ReadOptions
from support import mail

ENVELOPE = b"From a@example.org Mon Jan  1 00:00:00 2024\n"
MESSAGES = [ENVELOPE + b">" + ENVELOPE + mail(">From me") + b"\n", ENVELOPE + mail("two")]


def piped(content, size=1 << 20, **options):
    blocks = (content[start : start + size] for start in range(0, len(content), size))
    pieces = stream_pieces(
        blocks, File("-", None), ReadOptions(keep_originals=True, **options), True
    )
    return documents_in(list(filter(None, pieces)))


@given(
    st.lists(st.sampled_from(["发票", "one", "two\r", "", " ", "\u3000", "a\rb"])).map("\n".join),
    st.sampled_from(["utf-8", "gbk"]),
    st.integers(1, 20),
)
def test_lines_keep_their_encoding_and_their_ends(text, codec, size):
    *ended, last = text.split("\n")
    lines = [line for line in [*(line + "\n" for line in ended), last] if line.strip()]
    found = piped(text.encode(codec), size, lines=True, encoding=codec)
    assert [d.original for d in found] == [Original("line", line.encode(codec)) for line in lines]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_an_mbox_keeps_its_envelopes_and_its_quoting(read, line_end):
    messages = [message.replace(b"\n", line_end) for message in MESSAGES]
    found = read(gzip.compress(b"".join(messages)), keep_originals=True)
    assert [d.original for d in found] == [Original("mbox", message) for message in messages]


@pytest.mark.parametrize("content", [b"a note", b"<html>a page", mail("hi"), MESSAGES[1]])
def test_a_file_of_one_document_is_its_path(read, content):
    (found,) = read(content, "café", keep_originals=True)
    assert found.original == Original("file", os.fsencode(found.id))
    assert read(content)[0].original is None


def test_an_mbox_of_one_mail_is_known_by_its_name(read):
    (found,) = read(MESSAGES[1], "one.mbox", keep_originals=True)
    assert found.original == Original("mbox", MESSAGES[1])


def test_what_came_on_a_pipe_is_whole_even_past_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 100)
    long = mail("a line\n" * 20_000)
    assert piped(long, 1000)[0].original == Original("whole", long)
    assert piped(ENVELOPE + long, 1000)[0].original == Original("mbox", ENVELOPE + long)

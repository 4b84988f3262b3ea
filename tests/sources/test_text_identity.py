"""A whole text is known by its bytes, and only when it is learned."""

import pytest

from nbcli.sources.read import one_message
from support import mail


@pytest.mark.parametrize("name", ["note.txt", "page.html"])
def test_line_ends_do_not_change_a_text(read, name):
    def identity(content):
        return read(content, name, for_learning=True)[0].identity

    same = [b"one\ntwo\n", b"one\r\ntwo\r\n", b"one\rtwo", "one\ntwo".encode("utf-8-sig")]
    # The start of `printf 'one\ntwo' | sha256sum`. Saved models hold it.
    assert {identity(content) for content in same} == {0x21066D108D5319EC}
    assert identity(b"one two") != identity(same[0])


@pytest.mark.parametrize("content", [b"a note", mail("hi")])
def test_a_delivered_message_has_the_identity_of_its_file(read, content):
    assert one_message(content).identity == read(content)[0].identity == 0
    learned = one_message(content, for_learning=True)
    assert learned.identity == read(content, for_learning=True)[0].identity != 0


def test_lines_and_rows_have_none(read):
    found = read("a\nb\n", lines=True, for_learning=True)
    found += read("id,text\n1,a\n", for_learning=True)
    assert [document.identity for document in found] == [0, 0, 0]

import gzip
import mailbox
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcli.sources.mail.mbox import split_mbox
from support import mail

ENVELOPE = b"From a@example.org Mon Jan  1 00:00:00 2024\n"
BOX = ENVELOPE + mail("one\n\nFrom here on\nNote: prose") + b"\n" + ENVELOPE + mail("two")


@pytest.mark.parametrize(
    "box",
    [
        BOX,
        gzip.compress(BOX),
        BOX.replace(b"\n", b"\r\n"),
        BOX.replace(b"\n", b"\r"),
        b"\xef\xbb\xbf\n" + BOX,
        BOX.replace(ENVELOPE, b"From - Tue Feb 06 09:15:00 2024\n"),
        BOX.replace(ENVELOPE, b"From 1790@xxx Tue Feb 06 09:15:00 +0000 2024\n"),
        BOX.replace(ENVELOPE, b"From ann 2024-02-06T09:15:00Z\n"),
        BOX.replace(ENVELOPE, b"From \n"),
        BOX.replace(ENVELOPE, b"From \n").replace(b"\n", b"\r\n"),
        BOX.replace(ENVELOPE, ENVELOPE + b">" + ENVELOPE + b">>" + ENVELOPE),
    ],
    ids=[
        *("plain", "gzip", "CRLF", "CR", "mark and empty line", "no sender", "time zone"),
        *("ISO date", "bare", "bare with CRLF", "earlier envelopes"),
    ],
)
def test_messages_are_numbered(read, box):
    found = read(box)
    assert [document.id[-7:] for document in found] == ["input:1", "input:2"]
    assert [" ".join(d.text.split()) for d in found] == ["one From here on Note: prose", "two"]


def test_a_file_named_as_an_mbox_is_split_without_its_first_envelope(read):
    assert len(read(BOX.removeprefix(ENVELOPE), "cut.mbox")) == 2
    assert read(b"", "empty.mbox") == []


def test_a_lone_message_keeps_its_path(read):
    assert read(ENVELOPE + mail("one"))[0].id.endswith("input")


def test_a_delivered_message_is_never_split(read):
    assert len(read(BOX, split_mailboxes=False)) == 1


lines = st.sampled_from(["", "text", "From here", "Key: value", ENVELOPE.decode().strip()])


@given(st.lists(st.lists(lines, max_size=6).map("\n".join), min_size=1, max_size=4))
def test_a_written_mailbox_reads_back(documents, tmp_path_factory, bodies):
    path = tmp_path_factory.mktemp("box") / "inbox"
    box = mailbox.mbox(path)
    for body in bodies:
        box.add(mail(body))
    box.close()
    assert [d.text.strip() for d in documents(path)] == [body.strip() for body in bodies]


def counted(body, error=0):
    return ENVELOPE + b"Subject: hi\nContent-Length: %d\n\n%s" % (len(body) + error, body)


@given(
    st.lists(st.lists(lines, max_size=6).map("\n".join), min_size=1, max_size=4),
    st.sampled_from([b"", b"\n"]),
)
def test_content_length_keeps_unquoted_envelopes_in_the_body(bodies, gap):
    messages = [counted(body.encode() + b"\n") + gap for body in bodies]
    assert [stored.data for stored in split_mbox([b"".join(messages)])] == messages


@pytest.mark.parametrize("error", [-3, 9, 60, 10**6, 10**12])
def test_a_wrong_content_length_loses_no_mail(error):
    messages = [counted(b"one\n", error) + b"\n", counted(b"two\n") + b"\n", counted(b"three\n")]
    assert [stored.data for stored in split_mbox([b"".join(messages)])] == messages


@given(st.integers(1, 200))
def test_block_size_does_not_matter(size):
    box = BOX + counted(BOX) + ENVELOPE + (b">" + ENVELOPE) * 2 + mail("four")
    blocks = [box[start : start + size] for start in range(0, len(box), size)]
    found = [stored.data for stored in split_mbox(blocks)]
    assert found == [stored.data for stored in split_mbox([box])]
    assert len(found) == 4 and b"".join(found) == box


def test_memory_does_not_grow_with_the_mailbox():
    message = ENVELOPE + mail("a line of text\n" * 7_000)
    tracemalloc.start()
    count = sum(1 for _ in split_mbox(message for _ in range(300)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 300 and peak < 20 * len(message)

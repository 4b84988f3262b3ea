import gzip
import os
import threading

import pytest

from nbcli.sources import streams
from nbcli.sources.file_walk import File
from nbcli.sources.read import batches, documents_in, stream_pieces
from nbcli.sources.read_options import ReadOptions
from support import mail, records

TABLE = "id,text\n1,明天下午三点开会\n2,see you\n"
BOX = (b"From a@example.org Mon Jan  1 00:00:00 2024\n" + mail("café") + b"\n") * 2
CONTENTS = {
    "table": TABLE.encode(),
    "GBK table": TABLE.encode("gbk"),
    "UTF-16 table": TABLE.encode("utf-16"),
    "gzipped table": gzip.compress(TABLE.encode()),
    "mailbox": BOX,
    "two gzip members": gzip.compress(BOX) * 2,
    "text": "plain café".encode(),
}


@pytest.mark.parametrize("case", CONTENTS)
def test_a_trickle_reads_like_a_file(read, case):
    content = CONTENTS[case]
    trickle = (block for byte in content for block in (bytes([byte]), b""))
    pieces = filter(None, stream_pieces(trickle, File("-", None), ReadOptions()))
    assert [d[1:] for d in documents_in(list(pieces))] == [d[1:] for d in read(content)]


def test_standard_input_is_recognised_like_a_file():
    found = records("tokens", stdin=gzip.compress(BOX))
    assert [record["id"] for record in found] == ["-:1", "-:2"]


@pytest.mark.parametrize("options", [{"lines": True}, {"input_format": "lines"}])
def test_a_line_from_a_slow_pipe_does_not_wait_for_the_next(tmp_path, options):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    answered = threading.Event()
    in_time = []

    def write():
        with open(pipe, "wb", buffering=0) as file:
            file.write(b"first\ncaf\xc3")
            in_time.append(answered.wait(20))
            file.write(b"\xa9\n")

    writer = threading.Thread(target=write)
    writer.start()
    texts = []
    for batch in filter(None, batches([str(pipe)], ReadOptions(**options))):
        texts += [document.text for document in documents_in(batch)]
        answered.set()
    writer.join()
    assert texts == ["first", "café"] and in_time == [True]


def test_only_lf_and_crlf_end_a_line(read):
    found = read("one\r\n\n  \ntwo\u2028still\x0ctwo\nlast", lines=True)
    assert [(d.id.rpartition(":")[2], d.text) for d in found] == [
        ("1", "one"),
        ("4", "two\u2028still\x0ctwo"),
        ("5", "last"),
    ]


def test_a_file_with_only_cr_gets_a_warning(store):
    found, said = store({"old": "one\rtwo\r", "one": "one\r"}, "old", "one", lines=True)
    assert len(found) == 2 and [line[:16] for line in said] == ["old: is one line"]


def test_lines_keep_their_numbers_across_blocks(read):
    count = streams.BLOCK_BYTES // 3
    found = read("".join(f"é{number}\n" for number in range(1, count + 1)), lines=True)
    assert [d.id.rpartition(":")[2] for d in found] == [d.text[1:] for d in found]
    assert len(found) == count


def test_a_cut_off_gzip_file_is_an_error(read):
    assert "damaged gzip file" in read(gzip.compress(BOX)[:-12])[-1].error

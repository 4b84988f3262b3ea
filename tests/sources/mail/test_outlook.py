import struct
import sys

import pytest
from compressed_rtf import compress
from hypothesis import given
from hypothesis import strategies as st

from compound_file import compound_file


def properties(values, table_start=32):
    """By number: a str or bytes, a (type, bytes) pair, or an int."""
    tree = {"__properties_version1.0": bytes(table_start)}
    for key, value in values.items():
        if isinstance(value, int):
            row = struct.pack("<HH4xQ", 3 if value < 1 << 32 else 0x40, key, value)
            tree["__properties_version1.0"] += row
            continue
        if isinstance(value, str):
            value = ("001F", value.encode("utf-16-le"))
        kind, data = value if isinstance(value, tuple) else ("0102", value)
        tree[f"__substg1.0_{key:04X}{kind}"] = data
    return tree


def msg(values, **folders):
    return compound_file(properties(values) | {f"__{name}": tree for name, tree in folders.items()})


HEADER = (
    "From: Ann <ann@example.org>\r\nSubject: prize\r\nX-Mailer: Toy\r\n"
    'Content-Type: multipart/alternative;\r\n\tboundary="own"\r\n\r\n'
)
RECEIVED = msg({0x007D: HEADER, 0x0037: "prize", 0x1000: "one\r\n", 0x1013: b"<p>tw<b>o</b></p>"})


@pytest.mark.parametrize("name", ["saved.msg", "unnamed"])
def test_a_received_mail_keeps_its_header(read, name):
    (found,) = read(RECEIVED, name, for_learning=True)
    assert (found.subject, found.text.split()) == ("prize", ["one", "two"]) and found.identity
    headers = dict(found.headers)
    assert (headers["from"], headers["x-mailer"]) == ("Ann <ann@example.org>", "Toy")
    assert headers["content-type"] == 'multipart/alternative; boundary="own"'


def test_a_mail_that_never_travelled_gets_its_header_from_its_properties(read):
    values = {0x0037: "会议\nTo: x", 0x0C1A: "Ann", 0x0C1F: "/O=EX/CN=ANN", 0x5D01: "a@example.org"}
    values[0x0039] = (11_644_473_600 + 1_700_000_000) * 10**7
    people = {
        f"recip_{kind}": properties({0x0C15: kind, 0x3003: f"{kind}@example.org"}, 8)
        for kind in (1, 2, 3)
    }
    (found,) = read(msg(values, **people), for_learning=True)
    assert (found.subject, found.time) == ("会议 To: x", 1_700_000_000)
    expected = {"from": "Ann <a@example.org>", "to": "1@example.org", "cc": "2@example.org"}
    assert dict(found.headers) == expected


@pytest.mark.parametrize(
    "values",
    [
        {0x1000: ("001E", "główna".encode("cp1250")), 0x3FFD: 1250},
        {0x1013: "<p>główna".encode("iso-8859-2"), 0x3FDE: 28592},
        {0x1009: compress(rb"{\rtf1\ansi\ansicpg1250 g\'b3\'f3wna}")},
    ],
    ids=["code page", "HTML's code page", "only RTF"],
)
def test_bodies(read, values):
    assert read(msg(values))[0].text.split() == ["główna"]


def test_attachments_and_attached_mail(read):
    file = properties({0x3707: "发票 1.pdf", 0x370E: "application/pdf", 0x3701: b"%PDF"}, 8)
    inner = properties({0x0037: "two", 0x1000: ("001E", b"\xb3"), 0x3FFD: 1250}, 24)
    forwarded = properties({0x3701: ("000D", inner)}, 8)
    (found,) = read(msg({0x1000: "one"}, attach_0=file, attach_1=forwarded))
    assert found.text.split() == ["one", "two", "ł"]
    assert {("attachment", "发票 1.pdf"), ("part", "application/pdf")} <= set(found.headers)


def test_another_compound_file_is_refused(read):
    assert "no Outlook message" in read(compound_file({"WordDocument": b"x"}), "a.msg")[0].error


def test_a_missing_library_is_named(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "olefile", None)
    assert "pip install '.[outlook]'" in read(RECEIVED)[0].error


@given(st.integers(8, len(RECEIVED)), st.binary(min_size=1, max_size=8))
def test_damage_gives_a_mail_or_a_message(read, start, junk):
    (found,) = read(RECEIVED[:start] + junk + RECEIVED[start + len(junk) :], "a.msg")
    assert found.error is None or "a.msg: is " in found.error


@pytest.mark.parametrize("place", [44, 64, 72, RECEIVED.index("Root".encode("utf-16-le")) + 120])
def test_a_size_beyond_the_file_is_not_believed(read, place):
    content = RECEIVED[:place] + b"\xff\xff\xff\x7f" + RECEIVED[place + 4 :]
    assert "larger than the file" in read(content)[0].error

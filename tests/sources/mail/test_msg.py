import struct
import sys

import pytest
from compressed_rtf import compress
from hypothesis import given
from hypothesis import strategies as st

from compound_file import compound_file
from nbcli.sources import limits
from nbcli.sources.mail.msg import rtf_text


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
    assert (found.subject, found.text.split()) == ("prize", ["two"]) and found.identity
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


WRAPPED = compress(
    rb"{\rtf1\ansi\ansicpg1252\fromhtml1{\fonttbl{\f0\fswiss Arial;}{\f1\fcharset134 Song;}}"
    rb"{\*\htmltag241 <style>i \{display:none\}</style>}{\*\htmltag84 <a href="
    rb'"https://example.net/">}\htmlrtf {\field{\*\fldinst{HYPERLINK "https://example.net/"}}'
    rb"{\fldrslt\ul only RTF\htmlrtf0 example.org\htmlrtf }\htmlrtf0 \htmlrtf }\htmlrtf0 "
    rb"{\*\htmltag92 </a>} caf\'e9 \htmlrtf{\f1 \htmlrtf0 \'b7\'a2\'c6\'b1\htmlrtf }\htmlrtf0 "
    rb"{\*\htmltag84 <i>}hidden{\*\htmltag92 </i>}}"
)


def test_html_that_is_wrapped_in_rtf_is_read_from_tokenizer_3_on(read):
    content = msg({0x1000: "plain", 0x1009: WRAPPED})
    (found,) = read(content)
    assert found.text.split() == ["example.org", "café", "发票"]
    assert found.links == (("example.org", "https://example.net/"),)
    assert read(content, tokenizer=2)[0].text == "plain"


def test_rtf_that_cannot_be_read_matters_only_if_it_is_the_only_body(read, monkeypatch):
    monkeypatch.setattr(limits, "RTF_BYTES", 20)
    assert read(msg({0x1000: "plain", 0x1009: WRAPPED}))[0].text == "plain"
    assert "limit of 20 bytes of RTF" in read(msg({0x1009: WRAPPED}))[0].error


def test_each_link_in_rtf_gives_its_address():
    link = r'{\field{\*\fldinst{HYPERLINK "http://%s.test"}}{\fldrslt{\ul here}}}'
    text = rtf_text(r"{\rtf1 " + link % "a" + " or " + link % "b" + "}")
    assert text == 'here("http://a.test") or here("http://b.test")'


@pytest.mark.parametrize("filler", [r"\f1\fcharset0 a", r'{\field{\*\fldinst{HYPERLINK "a"'])
def test_endless_font_tables_and_links_come_to_an_end(filler):
    assert rtf_text(r"{\rtf1 text{\fonttbl" + filler * 10_000) == "text"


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

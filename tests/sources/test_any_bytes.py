"""Whatever a reader is given, it ends in documents, error records or an InputError."""

import gzip
import io

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from nbcli.errors import InputError
from nbcli.sources.formats import FORMATS
from nbcli.sources.read import one_message
from support import SAMPLES


def workbook():
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        book.add_worksheet().write_row(0, 0, ["label", "text"])
    return out.getvalue()


MAILS = [path.read_bytes() for path in sorted(SAMPLES.glob("mail/*/*.eml"))]
TABLE = 'id,label,text\n1,spam,"Win, now"\n2,ham,午饭\n3,ham,1.5\n'
VALID = [
    *MAILS,
    b"".join(b"From a@example.org Mon Jan  1 00:00:00 2024\n" + mail for mail in MAILS[:2]),
    TABLE.encode(),
    TABLE.encode("utf-16"),
    gzip.compress(TABLE.encode(), mtime=0),
    b'{"label": "a", "text": "one"}\n{"label": ["b"], "text": null, "more": {}}\n',
    b"__label__a one\n__label__b two\n",
    b'<html><style>.a {color: red}</style><p class="a" style="font-size: 0">one</p>',
    workbook(),
]
FRAGMENTS = [
    *(bytes([byte]) for byte in b'\n\r\t\0 ,;"<>{}[]=:\xff'),
    *(b"\n\n", b"--", b"=?", b"?=", b"=?utf-7?q?+2D0-?=", b"\\ud800", b"\xff\xfe", b"text", b"1"),
    *(b"\nContent-Type: ", b"multipart/mixed; boundary=", b"message/rfc822", b"; name*0*="),
    *(b"; charset=utf-16", b"\nContent-Transfer-Encoding: base64\n"),
]
fragments = st.sampled_from(FRAGMENTS) | st.binary(max_size=8)


@st.composite
def mutations(draw):
    data = draw(st.sampled_from(VALID))
    for _ in range(draw(st.integers(0, 4))):
        start = draw(st.integers(0, len(data)))
        data = data[:start] + draw(fragments) + data[start + draw(st.integers(0, 20)) :]
    return data


contents = st.binary() | st.lists(fragments).map(b"".join) | mutations()
needs = st.fixed_dictionaries(
    {
        "need_labels": st.booleans(),
        "by_columns": st.sampled_from([False, False, True]),
        "keep_rows": st.booleans(),
        "encoding": st.sampled_from([None, None, None, "utf-8", "utf-16", "gbk"]),
    }
)


@pytest.mark.parametrize("input_format", [None, *FORMATS])
@settings(max_examples=120)
@given(contents, needs)
def test_any_bytes_in_any_format(read, input_format, content, options):
    try:
        found = read(content, input_format=input_format, **options)
    except InputError as error:
        assert options["need_labels"] and "input: " in str(error)
        return
    for document in found:
        assert document.error is None or "input: " in document.error
        f"{document.text}{document.subject}{document.label}".encode()


@given(contents)
def test_whatever_has_a_mail_header_gets_read(content):
    assert one_message(b"Message-ID: <1@example.org>\n" + content).error is None

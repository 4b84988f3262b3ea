import base64
import email
import email.policy
from email.message import EmailMessage

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcli.sources.read import one_message
from support import mail

GBK = "明天下午三点在会议室讨论预算"


def typed(content_type, body, transfer="8bit", subject=b"hello"):
    fields = f"Content-Type: {content_type}\nContent-Transfer-Encoding: {transfer}\n\n"
    return b"From: a@example.org\nSubject: " + subject + b"\n" + fields.encode() + body


def multipart(*parts, end=b"--b--\n"):
    body = b"preamble\n" + b"".join(b"--b\n" + part + b"\n" for part in parts) + end
    return typed("multipart/mixed; boundary=b", body)


BODIES = {
    "quoted-printable": (
        typed("text/plain; charset=latin1", b"caf=E9 to= \nday", "quoted-printable"),
        "café today",
    ),
    "base64 without padding": (
        typed("text/plain", base64.b64encode(b"a long sentence " * 4).rstrip(b"="), "base64"),
        "a long sentence " * 4,
    ),
    "base64 with a list's footer": (
        typed("text/plain", base64.b64encode(b"real text!") + b"\n\n-- \nthe list", "base64"),
        "real text! -- the list",
    ),
    "plain text labelled base64": (typed("text/plain", b"Buy it now.", "base64"), "Buy it now."),
    "unknown charset": (typed("text/plain; charset=whatever", GBK.encode("gbk")), GBK),
    "GBK labelled ASCII": (typed("text/plain; charset=us-ascii", GBK.encode("gbk")), GBK),
    "boundary never comes": (typed("multipart/mixed; boundary=b", b"only this"), "only this"),
    "no closing boundary": (multipart(b"\none", b"\ntwo", end=b""), "one two"),
    "part with no header": (multipart(b"Note: one"), "Note: one"),
    "forwarded": (
        multipart(b"\nsee below", b"Content-Type: message/rfc822\n\n" + mail("inner", "topic")),
        "see below topic inner",
    ),
    "attached text": (
        multipart(b"\none", b"Content-Disposition: attachment; filename=a.txt\n\ntwo"),
        "one",
    ),
    "a fold was lost": (
        b"From: a@example.org\nX-Note: one\ntwo\nContent-Type: text/html\n\n<b>bold</b>",
        "bold",
    ),
    "indented line above the header": (b" stray line\n" + mail("body"), "body stray line"),
}


@pytest.mark.parametrize("case", BODIES)
def test_body(case):
    data, text = BODIES[case]
    assert one_message(data).text.split() == text.split()


@pytest.mark.parametrize(
    ("raw", "subject"),
    [
        (b"=?utf-8?Q?caf=C3=A9_au?=\n =?utf-8?Q?_lait?=", "café au lait"),
        (b"=?utf-8?Q?caf=C3?= =?utf-8?Q?=A9?=", "café"),
        (b"Re: =?gb2312?B?" + base64.b64encode(GBK.encode("gbk")) + b"?=", f"Re: {GBK}"),
        (b"=?utf-8?B?bHVuY2g?=", "lunch"),
        (b"=?utf-8?B?bHVuY2ggYXQg", "lunch at"),
        (b"=?utf-8?X?lunch", "=?utf-8?X?lunch"),
        (GBK.encode("gbk"), GBK),
        (b"***SPAM*** lunch", "lunch"),
    ],
)
def test_subject(raw, subject):
    assert one_message(typed("text/plain", b"hi", subject=raw)).subject == subject


def test_an_attachment_gives_its_type_and_name():
    part = b"Content-Type: application/pdf; name*=utf-8''re%C3%A7u.pdf\n\nbytes"
    document = one_message(multipart(part))
    assert {("part", "application/pdf"), ("attachment", "reçu.pdf")} <= set(document.headers)
    assert document.text == ""


ENVELOPE = b"From a@example.org Mon Jan  1 00:00:00 2024\n"
DELIVERIES = {
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "CR": lambda data: data.replace(b"\n", b"\r"),
    "mbox": lambda data: ENVELOPE + data.replace(b"\nFrom ", b"\n>From ") + b"\n",
    "status": lambda data: data.replace(b"\n\n", b"\nStatus: RO\nX-UID: 7\n\n", 1),
    "another filter": lambda data: b"X-Spam-Status: No,\n\tscore=0.1\n" + data,
    "this filter": lambda data: b"X-Nbcli: ham, probability=0.9\n" + data,
    "routing": lambda data: b"Received: by example.org\nReturn-Path: <a@example.org>\n" + data,
}


@pytest.mark.parametrize("delivery", DELIVERIES)
@pytest.mark.parametrize(
    "data",
    [
        mail("Hello.\n\nFrom now on we meet at nine."),
        b"Subject: a bare note\n\nHello.\n",
        multipart(b"Content-Transfer-Encoding: quoted-printable\n\nun=\nbroken\nFrom here"),
    ],
    ids=["plain", "subject only", "multipart"],
)
def test_delivery_changes_nothing_that_is_read(read, data, delivery):
    def content(document):
        return document.text.split(), document.subject, document.headers

    (sent,), (delivered,) = read(data), read(DELIVERIES[delivery](data))
    assert content(delivered) == content(sent)


texts = st.text("ab é中=-.:\n", max_size=100).map(lambda text: text + "\n")


@st.composite
def leaves(draw):
    part = EmailMessage()
    if draw(st.booleans()):
        part.set_content(
            draw(texts),
            charset=draw(st.sampled_from(["utf-8", "gb18030"])),
            cte=draw(st.sampled_from(["8bit", "base64", "quoted-printable"])),
        )
    else:
        part.set_content(draw(st.binary(max_size=30)), "image", "png", filename="a.png")
    return part


def container(parts, subtype):
    whole = EmailMessage()
    if subtype == "rfc822":
        whole.set_content(parts[0])
    else:
        whole["Content-Type"] = f"multipart/{subtype}"
        whole.set_payload(parts)
    return whole


subtypes = st.sampled_from(["mixed", "alternative", "related", "rfc822"])
trees = st.recursive(
    leaves(),
    lambda inner: st.builds(container, st.lists(inner, min_size=1, max_size=3), subtypes),
    max_leaves=5,
)


@given(trees, st.sampled_from(["\n", "\r\n"]))
def test_generated_mail_agrees_with_the_standard_parser(tree, newline):
    data = b"MIME-Version: 1.0" + newline.encode()
    data += tree.as_bytes(policy=email.policy.default.clone(linesep=newline))
    expected = [
        word
        for part in email.message_from_bytes(data).walk()
        if part.get_content_maintype() == "text"
        for word in part.get_payload(decode=True).decode(part.get_content_charset()).split()
    ]
    # Version 2 reads every side of an alternative, as the walk does.
    assert one_message(data, tokenizer=2).text.split() == expected

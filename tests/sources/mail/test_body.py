import base64
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcli.sources.mail.message import read_mail
from nbcli.sources.mail.transfer_encoding import untransfer
from nbcli.sources.read import one_message
from support import mail

SENTENCE = "Your parcel is waiting at the depot, so please collect it before Friday. " * 3
ENCODED = base64.b64encode(SENTENCE.encode())
CHINESE, GREEK = "明天下午三点在会议室讨论预算", "Η συνάντηση μεταφέρθηκε"


def part(content_type, body, more=""):
    return f"Content-Type: {content_type}\n{more}\n".encode() + body


def mixed(*parts, kind="mixed"):
    body = b"".join(b"--b\n" + each + b"\n" for each in parts) + b"--b--\n"
    return part(f"multipart/{kind}; boundary=b", body)


@given(
    st.integers(5, 100), st.integers(0, len(ENCODED)), st.sampled_from([b"", b"!", b" ", b"\xa0"])
)
def test_base64_survives_any_line_length_and_a_stray_character(width, place, stray):
    lines = b"\n".join(re.findall(b".{1,%d}" % width, ENCODED))
    assert untransfer(lines[:place] + stray + lines[place:], b"base64") == SENTENCE.encode()


@pytest.mark.parametrize("footer", [b"--TheListServer--", b"_" * 70, b"http://list.test/leave"])
def test_a_footer_right_below_base64_stays_text(footer):
    found = untransfer(base64.encodebytes(SENTENCE.encode()) + footer, b"base64")
    assert found == SENTENCE.encode() + b"\n" + footer


@pytest.mark.parametrize(
    "text", [b"Hello\n\nsee you", b"Congratulations!\nYou won", b"one\ntwo\nsix\n"]
)
def test_words_that_are_labelled_base64_stay_words(text):
    assert untransfer(text, b"base64") == text


@pytest.mark.parametrize(
    ("parameters", "codec", "text"),
    [
        ("charset=iso-8859-7 (Greek; modern)", "iso-8859-7", GREEK),
        ("(a note) charset = (another) 'iso-8859-7'", "iso-8859-7", GREEK),
        ('charset*0="iso-"; charset*1=8859-7', "iso-8859-7", GREEK),
        ('name="a; charset=koi8-r"; charset=iso-8859-7', "iso-8859-7", GREEK),
        ("charset=iso-8859-1", "utf-8", "déjà"),
        ("charset=iso-8859-1", "gbk", CHINESE),
        ("charset=iso-8859-1", "cp1252", "¯¯¯¯¯¯¯¯ £5 Öl"),
        ("charset=iso-8859-1", "koi8-r", "Встреча перенесена на завтра"),
        ("charset=iso-8859-1", "cp1252", "informação"),
        ("charset=gb2312", "gbk", "系统通知"),  # which is valid UTF-8 too
        ("charset=us-ascii", "iso2022_jp", "明日の会議"),
        ("charset=iso-2022-kr", "iso2022_kr", "내일 회의"),
        ("charset=hz-gb-2312", "hz", CHINESE),
        ("charset=ibm852", "cp852", "Łódź"),
        ("charset=utf-16", "utf-16-be", "\ufeffnoon"),
        ("charset=unicode_escape", "ascii", "a\\x41"),
    ],
)
def test_charsets(parameters, codec, text):
    found = one_message(part(f"text/plain; {parameters}", text.encode(codec)))
    assert found.text == text.removeprefix("\ufeff")


@pytest.mark.parametrize("codec", ["utf-8", "iso-8859-7"])
def test_a_raw_header_is_utf8_or_in_the_charset_of_the_body(codec):
    subject = b"Subject: " + GREEK.encode(codec) + b"\n"
    assert one_message(subject + part("text/plain; charset=iso-8859-7", b"noon")).subject == GREEK


def test_a_page_may_name_its_own_charset():
    page = f'<meta http-equiv=content-type content="text/html; charset=iso-8859-7">{GREEK}'
    assert one_message(part("text/html", page.encode("iso-8859-7"))).text.strip() == GREEK


@pytest.mark.parametrize("charset", ["iso-2022-jp-2", "us-ascii"])
def test_odd_escapes_stop_nothing(charset):
    data = part(f"text/plain; charset={charset}", b"noon \x1b.J\x1bNa \x1b$Bler")
    assert one_message(data).text.startswith("noon")


def test_a_named_encoding_beats_the_label():
    (found,) = read_mail(part("text/plain; charset=utf-8", "é".encode()), "m", None, "cp1252")
    assert found.text == "Ã©"


def test_a_stray_nul_is_dropped(read):
    (found,) = read(mail("pri\0ze") + b"\0\xff\x81\n")
    assert found.text.split()[0] == "prize" and "\0" not in found.text


def test_flowed_lines_lose_their_space_only_if_the_mail_says_so():
    body = b"> par \n> cel is  \nhere\n-- \nAnn"
    assert one_message(part("text/plain; format=flowed", body)).text == body.decode()
    joined = one_message(part('text/plain; format=Flowed; DelSp="Yes"', body)).text
    assert joined == "> parcel is here\n-- \nAnn"


EVENT = (
    b'BEGIN:VCALENDAR\r\nUID:77\r\nSUMMARY;ALTREP="cid:x":Your par\r\n cel\r\n'
    b"DESCRIPTION:is\\nhere\\, now\r\nEND:VCALENDAR"
)


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("text/html", b"Your par<b>cel</b> is here, now"),
        ("application/octet-stream; name=form.HTM", b"<p>Your parcel<p>is here, now"),
        ("application/octet-stream; name=a.eml", mail("is here, now", "[SPAM] Your parcel")),
        ("text/calendar", EVENT),
        ("application/ics", EVENT),
    ],
)
def test_pages_mails_and_invitations_are_read_when_attached(content_type, body):
    found = one_message(mixed(part(content_type, body, "Content-Disposition: attachment\n")))
    assert (" ".join(found.text.split()), found.unread) == ("Your parcel is here, now", ())


ARMOUR = b"-----BEGIN PGP MESSAGE-----\nVersion: 1\n\nhQEMA5x\n=njUN\n-----END PGP MESSAGE-----"
PGP = part("application/pgp-encrypted", b"Version: 1"), part("application/octet-stream", ARMOUR)


@pytest.mark.parametrize(
    ("data", "unread"),
    [
        (mixed(part("image/png; name=a (1).png", b"x")), "a (1).png (image/png)"),
        (
            mixed(part("text/plain", b"x", "Content-Disposition: attachment\n")),
            "a part (text/plain)",
        ),
        (mixed(*PGP, kind="encrypted"), "the encrypted body (PGP)"),
        (part("application/pkcs7-mime; name=smime.p7m", b"x"), "the encrypted body (S/MIME)"),
        (part("text/plain", ARMOUR), "encrypted text (PGP)"),
        (
            b"Saved by the archive\nFrom: a@example.org\n" + part("text/plain", b""),
            "the text above the header",
        ),
    ],
)
def test_what_is_not_read_is_named(data, unread):
    found = one_message(data)
    assert (found.text, found.unread) == ("", (unread,))


def test_a_note_that_quotes_a_mail_is_a_note():
    note = b"Look at this\n\nFrom: a@example.org\nMessage-ID: <1@example.org>\n\nhello"
    assert one_message(note).text == note.decode()


def test_gmail_labels_are_not_read():
    assert one_message(mail("hi", headers="X-Gmail-Labels: Spam\n")) == one_message(mail("hi"))


def alternative(*sides):
    body = b"".join(b"--c\n" + side + b"\n" for side in sides) + b"--c--\n"
    return part("multipart/alternative; boundary=c", body)


def words_of(body, tokenizer=3):
    return one_message(b"MIME-Version: 1.0\n" + body, tokenizer=tokenizer).text.split()


PLAIN, PAGE = part("text/plain", b"plain"), part("text/html", b"<p>page")
AMP = part("text/x-amp-html", b"<style amp4email-boilerplate>body{visibility:hidden}</style><p>amp")
EVENT = part("text/calendar", b"BEGIN:VCALENDAR\nSUMMARY:event")


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        (alternative(PLAIN, PAGE), "page"),
        (alternative(PAGE, PLAIN), "page"),
        (alternative(PAGE, part("text/html", b"last")), "last"),
        (alternative(PLAIN, mixed(PAGE, kind="related")), "page"),
        (alternative(PLAIN, part("text/html", b"<img src=a>&nbsp;")), "plain"),
        (alternative(PLAIN, AMP, PAGE), "page"),
        (alternative(part("text/plain", b""), AMP), "amp"),
        (alternative(PLAIN, PAGE, EVENT), "page event"),
        (alternative(mixed(PLAIN, PLAIN), PAGE), "page"),
        (mixed(PLAIN, alternative(PLAIN, PAGE), PLAIN), "plain page plain"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_side_that_is_shown_is_read(body, shown):
    assert words_of(body) == shown.split()


def test_an_older_model_reads_every_side():
    assert words_of(alternative(PLAIN, PAGE), tokenizer=2) == ["plain", "page"]


def test_a_side_that_is_not_shown_still_tells_its_type():
    assert ("part", "text/plain") in one_message(alternative(PLAIN, PAGE)).headers


def test_an_invitation_gives_its_text_and_not_its_markup():
    lines = b"SUMMARY:caf\xc3\n \xa9 <a@b.test>\nDESCRIPTION:<b>t</b>ea\\ntime<i hidden>no</i>"
    body = part("text/calendar; charset=utf-8", b"BEGIN:VCALENDAR\n" + lines)
    assert words_of(body) == ["café", "<a@b.test>", "tea", "time"]
    assert "<b>t</b>ea" in words_of(body, tokenizer=2)


@pytest.mark.parametrize("name", [b"X-ALT-DESC", b"STYLED-DESCRIPTION;VALUE=TEXT"])
@pytest.mark.parametrize(
    ("plain", "seen"),
    [(b"", "tea, now"), (b"tea\\, now", "tea, now"), (b"cake", "cake tea, now")],
)
def test_an_invitation_described_in_html_is_read_once(name, plain, seen):
    page = b";FMTTYPE=text/html:<html><b>t</b>e\n a\\,\\n now<i hidden>no</i>"
    body = part("text/calendar", b"BEGIN:VCALENDAR\nDESCRIPTION:" + plain + b"\n" + name + page)
    assert words_of(body, tokenizer=4) == seen.split()
    assert words_of(body, tokenizer=3) == plain.decode().replace("\\", "").split()


@pytest.mark.parametrize("line", [b"--b1", b"--b1--", b"--b--1"])
def test_a_line_that_only_starts_like_the_boundary_is_text(line):
    body = mixed(part("text/plain", b"one\n" + line + b"\nContent-Type: image/png\n\ntwo"))
    assert words_of(body) == ["one", line.decode(), "Content-Type:", "image/png", "two"]

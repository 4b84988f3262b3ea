"""A store gives the mail that its owner sees, and says what it left out."""

import plistlib

import pytest

from nbcli.errors import InputError
from support import mail

ENVELOPE = b"From - Mon Jan 01 00:00:00 2024\n"


def box(*mails):
    return b"".join(ENVELOPE + one + b"\n" for one in mails)


def emlx(data, flags=1):
    return b"%-10d\n" % len(data) + data + plistlib.dumps({"flags": flags, "subject": "other"})


def texts(found):
    return [document.error or document.text.strip() for document in found]


@pytest.mark.parametrize(
    ("seen", "deleted"),
    [
        ("X-Mozilla-Status: 0001", "X-Mozilla-Status: 100b"),
        ("X-Mozilla-Status2: 10000000", "X-Mozilla-Status2: 00200000"),
        ("X-Status: AF", "X-Status: AD"),
        ("X-Status: DONE", "x-status: D  "),
        ("X-Evolution: 00000002-0010", "X-Evolution: 00000001-0012"),
        ("X-Mozilla-Status: 0001\nX-Mozilla-Status: 0008", "X-Mozilla-Status: 0008"),
    ],
)
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_deleted_mail_is_counted_and_keeps_its_number(store, seen, deleted, line_end):
    mails = box(mail("gone", headers=deleted + "\n"), mail(deleted, headers=seen + "\n"))
    found, said = store({"Inbox": mails.replace(b"\n", line_end)}, "Inbox")
    assert [document.id for document in found] == ["Inbox:2"]
    assert said == ["Inbox: left out 1 deleted mail"]
    assert texts(store({}, "Inbox:1")[0]) == ["gone"]


def test_a_saved_mail_is_read_whatever_its_flags(store):
    gone = box(mail("gone", headers="X-Status: D\n"))
    assert texts(store({"saved.eml": gone, "Junk": gone}, "saved.eml", "Junk")[0]) == ["gone"]


THUNDERBIRD = {
    "T/Inbox": box(mail("state", headers="X-IMAP: 1704067200 0000000002\n"), mail("one")),
    "T/Inbox.msf": "// index",
    "T/Inbox.mozmsgs/1.wdseml": mail("one"),
    "T/Inbox.sbd/Work": box(mail("two", headers="X-IMAPbase: 1704067200 2\n")),
    "T/Inbox.sbd/Work.msf": "// index",
    "T/Junk": box(mail("three")),
    "T/Junk.msf": "// index",
    "T/Trash": "",
    "T/Trash.msf": "// index",
    "T/msgFilterRules.dat": 'version="9"',
}


def test_thunderbird_gives_one_line_for_all_that_it_left_out(store):
    found, said = store(THUNDERBIRD, "T")
    assert texts(found) == ["one", "two", "three"]
    assert said == ["T: left out 1 internal message, 6 index files"]
    assert store({}, "T/Inbox.msf") == ([], ["T/Inbox.msf: left out 1 index file"])


def test_training_on_thunderbird_learns_nothing_wrong_in_silence(store):
    with pytest.raises(InputError, match="spam=T/Junk ham=T/Inbox"):
        store(THUNDERBIRD, "T", need_labels=True)
    assert "T/Junk: is read as ham" in store({}, "ham=T", need_labels=True)[1][0]
    assert "add T/Inbox.sbd" in store({}, "ham=T/Inbox", need_labels=True)[1][0]
    assert store({}, "spam=T/Junk", need_labels=True)[1] == []


def test_apple_mail_and_its_export(store):
    files = {
        "A/Export.mbox/mbox": box(mail("one")),
        "A/Export.mbox/table_of_contents": b"\0\x0d\xbb\xa0",
        "A/In.mbox/Info.plist": plistlib.dumps({}),
        "A/In.mbox/Data/Attachments/3/2/note.txt": "attached",
        "A/In.mbox/Data/Messages/1.emlx": emlx(mail("two")),
        "A/In.mbox/Data/Messages/1.partial.emlx": emlx(mail("two")),
        "A/In.mbox/Data/Messages/2.emlx": emlx(mail("gone"), flags=8590195715),
        "A/In.mbox/Data/Messages/3.partial.emlx": emlx(mail("three")),
        "A/notes/Attachments/table_of_contents": "four",
    }
    found, said = store(files, "A")
    assert texts(found) == ["one", "two", "three", "four"]
    assert said == ["A: left out 4 index files, 1 deleted mail"]


@pytest.mark.parametrize("name", ["1.emlx", "unnamed"])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_an_emlx_is_the_mail_within_it(read, name, line_end):
    inner = mail("café <?xml in the text")
    (found,) = read(emlx(inner).replace(b"\n", line_end), name, for_learning=True)
    assert found[1:] == read(inner, for_learning=True)[0][1:]


def test_a_note_may_start_with_a_number(read):
    assert read("2024\nGoals: none\n")[0].text == "2024\nGoals: none\n"

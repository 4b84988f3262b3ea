import pytest

from nbcli.errors import InputError
from nbcli.sources.file_walk import File
from nbcli.sources.formats import format_of
from nbcli.sources.read_options import ReadOptions


def kind(content, name="-", **options):
    return format_of(content.encode(), File(name, None), ReadOptions().changed(**options))


@pytest.mark.parametrize(
    "prose",
    [
        "WARNING: your account expires\n",
        "Note: bring cake\nTime: noon\n\nSee you.\n",
        "Subject: lunch\nPlace: the park\n",
        "From the start, this was a bad plan.\nReason: money\n",
        "    An indented start.\nSubject: none\nMood: fine\n",
        "Hello, Ann\nThanks, Bob\n",
        "Questions, comments, concerns\nWrite to us, please.\nWe read everything.\n",
        "Subject, verb, object\nThat is the order, mostly.\n",
        "{braces} are not JSON\n",
        "Lines start with __label__x in that format.\n",
    ],
)
def test_prose_is_one_text(read, prose):
    assert [document.text for document in read(prose)] == [prose]


@pytest.mark.parametrize(
    ("content", "name", "expected"),
    [
        ("From: a@example.org\nX-Other: 1\n\nhi", "-", "mail"),
        ("Subject: lunch\n\nhi", "-", "mail"),
        ("From: Ann\nImportance: high\n\nhi", "saved.eml", "mail"),
        ("no header at all", "saved.eml", "text"),
        ("id,text\n1,hello\n", "-", "csv"),
        ('Export\n\nid;"Message";\n1;"two\nlines";\n', "-", "csv"),
        ("编号\t内容\n1\t你好\n", "-", "csv"),
        ("a,b\n", "t.CSV.gz", "csv"),
        ('{"id": 1}\n{"id": 2, "text": "hi"}\n', "-", "jsonl"),
        ('[\n {"text": "hi"}\n]\n', "rows.json", "jsonl"),
        ("__label__ham hi\n", "t.csv", "fasttext"),
        ("hi there __label__ham\n", "-", "fasttext"),
        ("__label__ham,hi there\n", "t.csv", "csv"),
    ],
)
def test_format(content, name, expected):
    assert kind(content, name) == expected


def test_flags_override_the_content():
    assert kind("id,text\n1,hello\n", input_format="text") == "text"
    assert kind("id,text\n1,hello\n", lines=True) == "lines"
    assert kind("1,hello\n", text_columns=("2",)) == "csv"
    assert kind("id,note\n1,hello\n", known_columns=("note",)) == "csv"


def test_a_mail_without_a_label_cannot_train(read):
    with pytest.raises(InputError, match="is mail with no label; give it one, as in: spam="):
        read("Subject: lunch\n\nhi", need_labels=True)


def test_an_html_file_is_read_in_its_own_charset_and_keeps_its_links(read):
    page = '<meta charset="koi8-r"><a href="http://example.org/">приз</a>'
    (found,) = read(page.encode("koi8-r"), "page.html")
    assert found.text.split() == ["приз"] and found.links == (("приз", "http://example.org/"),)

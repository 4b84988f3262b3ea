from pathlib import Path

from support import mail, record, records, run, write


def test_words_are_normalised_and_header_words_have_a_prefix():
    arguments = "--text", "免费 ＦＲＥＥ", "-", "gone"
    text, letter, lost = records("tokens", *arguments, stdin=mail("body", "Offer"), expect=1)
    assert text == {"id": "text", "tokens": ["免费", "free"]}
    assert {"body", "subject:offer"} <= set(letter["tokens"])
    assert list(lost) == ["id", "error"]


def test_stop_words_are_left_out():
    write(Path("stop.txt"), "prize\n")
    lists = "--stopwords", "english", "--stopwords", "stop.txt"
    assert run("tokens", "--text", "the prize draw", *lists).stdout == b"text\tdraw\n"


def test_tokens_names_what_was_not_read():
    attached = mail("AAAA", headers='Content-Type: image/png; name="a.png"\n')
    assert record("tokens", stdin=attached)["unread"] == ["a.png (image/png)"]
    assert b"not read: a.png" in run("tokens", stdin=attached).stderr

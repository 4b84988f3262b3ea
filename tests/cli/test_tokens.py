from pathlib import Path

from support import mail, records, run, write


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

from collections import Counter

from support import record, run


def test_it_counts_the_documents(model, messages):
    found = record("inspect", "-m", model, "--top", 2)
    assert (found["variant"], found["documents"]) == ("auto", Counter(messages[1]))
    assert found["features"] == sum(found["families"].values())
    assert [len(words) for words in found["telling_words"].values()] == [2, 2]


def test_a_word_is_looked_up_as_it_is_tokenized(model):
    assert list(record("inspect", "-m", model, "--word", "ＰＲＩＺＥ")["words"]) == ["prize"]


def test_csv_has_dotted_keys(model, messages):
    header, *rows = run("inspect", "-m", model, "--format", "csv").stdout.decode().splitlines()
    assert header == "key,value" and f"documents.spam,{messages[1].count('spam')}" in rows

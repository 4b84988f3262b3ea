import pytest

from nbcli.labelling.groups import Groups, without_repeats
from nbcli.sources.document import Document

TOPICS = {"the parcel is late": 9, "XXXX invoice was wrong": 6, "快递 丢失 了": 4}


def test_groups_are_the_topics_named_by_their_words(pool_of):
    texts = [f"{topic} {number}" for topic, size in TOPICS.items() for number in range(size)]
    pool = pool_of([*texts, "zebra"])
    groups = Groups(pool)
    names = [{"parcel", "late"}, {"invoice", "wrong"}, {"快递", "丢失"}, {"other"}]
    assert [set(name.split()) for name in groups.names] == names
    assert [pool.documents[n].text.rpartition(" ")[0] for n in groups.typical] == list(TOPICS)
    new = [Document("", text) for text in ("快递", "an invoice", "zebra", "late again")]
    assert groups.of(new).tolist() == [2, 1, 3, 0]


@pytest.mark.parametrize("texts", [["one"], ["?", "!"], [f"word{n}" for n in range(300)]])
def test_texts_with_nothing_in_common_are_one_group(pool_of, texts):
    groups = Groups(pool_of(texts))
    assert groups.names == ["other"] and not groups.members.any()


def test_a_name_has_one_form_of_each_word():
    words = ["loans", "loan", "reporting", "reported", "card", "care", "地产", "地产商"]
    assert without_repeats(words) == ["loans", "reporting", "card", "care", "地产"]

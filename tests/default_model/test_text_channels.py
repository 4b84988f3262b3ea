import pytest

from nbcli.features.tokenized_fields import Texts
from nbcli.model.counting import features_of
from nbcli.sources.document import Document
from nbcli.training.requested_settings import request_of


def features_by_channel(documents, **given):
    request = request_of(given)
    settings = request.draft()
    return features_of(request.variant.channels(settings), Texts(documents, settings.features))


def keys(document):
    found = features_by_channel([document], char_ngrams="1-5")
    return {name: set(matrix.keys.tolist()) for name, matrix in found.items()}


@pytest.mark.parametrize(
    "text, sizes",
    [
        # two words; two pairs and two edges; 13 n-grams of " go! " and 3 more of " go "
        ("Go! go", {"words": 2, "pairs": 4, "characters": 16}),
        # one word and its two characters; the two edges and the pair of characters
        ("发票", {"words": 3, "pairs": 3}),
        # the number and its length; "7", " 7", "7 " and " 7 "
        ("7", {"words": 2, "pairs": 2, "characters": 4}),
        (" \n", {}),
    ],
)
def test_what_a_text_gives(text, sizes):
    assert {name: len(found) for name, found in keys(Document("", text)).items()} == sizes


def test_numbers_of_one_length_share_a_feature():
    first, same, longer = (keys(Document("", text))["words"] for text in ("123", "456", "4567"))
    assert (len(first & same), len(first & longer)) == (1, 0)


def test_a_word_is_another_feature_in_each_field():
    found = keys(Document("", "prize", subject="prize", headers=(("from", "prize"),)))
    assert not found["words"] & found["subject"] and not found["words"] & found["headers"]


def test_no_feature_spans_two_documents():
    texts = ["免费", "领取 free", "prize"]
    together = features_by_channel([Document("", text) for text in texts], char_ngrams="1-5")
    for name, matrix in together.items():
        apart = [keys(Document("", text)).get(name, set()) for text in texts]
        assert set(matrix.keys.tolist()) == set.union(*apart)


@pytest.mark.parametrize("given, has_them", [({}, True), ({"char_ngrams": 0}, False)])
def test_the_flag_pins_the_subjects_characters_too(given, has_them):
    found = features_by_channel([Document("", subject="prize")], **given)
    assert ("subject characters" in found) == has_them

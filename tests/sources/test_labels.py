import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcli.sources.labels import Spellings, nearest_class, tags_label, tags_of

COMPOSED, APART = "caf\xe9", "cafe\u0301"


def test_labels_that_look_the_same_get_one_spelling():
    written = ["not\xa0spam", " not spam", "Not\u202fspam", APART, COMPOSED, "1", "1.0"]
    spelt = ["not spam", "not spam", "Not spam", COMPOSED, COMPOSED, "1", "1"]
    assert list(map(Spellings(), written)) == spelt


def test_a_models_own_spellings_stay():
    assert list(map(Spellings(["0.0", "1", "1.0"]), ["0", "1.0", "1"])) == ["0.0", "1.0", "1"]
    assert list(map(Spellings([APART, "a\xa0b"]), [COMPOSED, "A b"])) == [APART, "a\xa0b"]
    assert list(map(Spellings([APART, COMPOSED]), [COMPOSED, APART])) == [COMPOSED, APART]


@pytest.mark.parametrize(
    "given",
    [
        *("b;A", "A, b,", "b|A|b", "A；b", "A、b", "__label__b __label__A", "[A, b]"),
        *('["b", "A"]', "['A', 'b']", "['A' 'b']", "('b', 'A')", '{"choices":["A","b"]}'),
        *(["b", " A"], {"A", "b"}, ("A", "b", "")),
    ],
)
def test_tags_as_tools_write_them(given):
    assert tags_label(given) == "A; b"


@pytest.mark.parametrize("given", ["", " ", "[]", "[ ]", ";", []], ids=repr)
def test_no_tags(given):
    assert tags_label(given) == "" and tags_of("") == ()


def test_a_comma_in_a_list_or_in_a_known_tag_parts_nothing():
    assert tags_of(tags_label(["Law, crime", 1.0])) == ("1", "Law, crime")
    assert tags_of(Spellings(["Law, crime"], tags=True)("Law, crime;a,b")) == (
        "a",
        "b",
        "Law, crime",
    )


@given(st.sets(st.text("ab中😀,|'\"\\[] ", min_size=1, max_size=6).map(lambda tag: f"x{tag}x")))
def test_a_list_reads_back_however_it_is_written(tags):
    spell = Spellings(tags=True)
    label = tags_label(tags, spell)
    assert tags_of(label) == tuple(sorted(tags)) and spell(label) == label
    assert tags_label(str(list(tags))) == tags_label(json.dumps(list(tags))) == label


@pytest.mark.parametrize(
    ("label", "nearest"),
    [
        *(("tranfers", "transfers"), ("trasnfers", "transfers"), ("card", "cards")),
        *(("Top up", "top_up"), ("cafe", COMPOSED), ("sapm", "spam")),
        *(("level 2", None), ("ham", None), ("refunds", None), ("差评", None)),
    ],
)
def test_the_class_that_a_label_nearly_is(label, nearest):
    classes = ["cards", "transfers", "top_up", COMPOSED, "level 1", "spam", "好评"]
    assert nearest_class(label, classes) == nearest

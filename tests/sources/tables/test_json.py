import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcli.errors import InputError
from nbcli.sources.tables.json_stream import json_values

ROWS = [("spam", "win a prize"), ("ham", "see you\nsoon"), ("ham", "ok")]
RECORDS = [{"label": label, "text": text} for label, text in ROWS]
COLUMNS = {"label": [label for label, _ in ROWS], "text": [text for _, text in ROWS]}
SHAPES = {
    "array": RECORDS,
    "array of arrays": [("label", "text"), *ROWS],
    "wrapped": {"count": 3, "data": RECORDS},
    "a list per column": COLUMNS,
    "an object per column": {name: dict(enumerate(cells)) for name, cells in COLUMNS.items()},
    "an object per row": dict(enumerate(RECORDS)),
    "names apart": {"columns": ["label", "text"], "index": [0, 1, 2], "data": ROWS},
    "nested": [
        {"user": {"type": "a b c d e f"}, "meta": {"label": label}, "post": {"text": text}}
        for label, text in ROWS
    ],
}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_rows(labelled, shape, indent):
    assert labelled(json.dumps(SHAPES[shape], indent=indent), "t.json") == ROWS


def test_indented_objects_and_pages_follow_one_another(labelled):
    assert labelled("\n".join(json.dumps(each, indent=2) for each in RECORDS), "t") == ROWS
    assert labelled(json.dumps(RECORDS[:2]) + json.dumps(RECORDS[2:]), "t") == ROWS
    with pytest.raises(InputError, match="several JSON arrays"):
        labelled("\n".join(map(json.dumps, ROWS)), "t.jsonl")


def test_an_array_of_texts_is_numbered_from_one(read):
    found = read(json.dumps(["text", "two"]), "t")
    assert [(each.id[-3:], each.text) for each in found] == [("t:1", "text"), ("t:2", "two")]


@pytest.mark.parametrize("text", ['["Hello"] she said', "[1] A footnote", '{"a": 1}'])
def test_text_that_starts_with_a_bracket_stays_text(read, text):
    assert [document.text for document in read(text, "t.txt")] == [text]


def test_a_comment_above_an_array_is_named(labelled):
    with pytest.raises(InputError, match="no comments"):
        labelled("// export\n" + json.dumps(RECORDS, indent=2), "t.json")


def test_dotted_names_reach_into_objects_and_lists(read):
    record = {"text": "top", "a": {"b": {"n": 7, "text": "deep"}}, "turns": [{"say": "x"}] * 2}
    line = json.dumps(record)
    assert read(line, "t.jsonl")[0].text == "top"
    (found,) = read(line, "t.jsonl", text_columns=("A.b.text", "turns.say"), id_column="a.b.n")
    assert (found.id, found.text) == ("7", "deep\nx x")


def test_an_object_with_ever_new_keys_is_one_cell(read):
    lines = (json.dumps({"text": "hi", "seen": {f"user{n}": 1}}) for n in range(300))
    assert read("\n".join(lines), "t.jsonl", keep_rows=True)[0].row.columns == ("text", "seen")


def test_what_is_left_out_is_named(read):
    warnings = []
    lines = '{"text": "hi", "a": {"b": 1}}\n' * 2000 + '{"text": "hi", "a": {"c": 1}}\n' * 2
    read(lines, "t.jsonl", warn=warnings.append)
    read(json.dumps({"title": "Export", "posts": RECORDS}), "t.json", warn=warnings.append)
    late, inner = warnings
    assert late.endswith("on line 2001: a.c") and "not the records in posts" in inner


values = st.recursive(
    st.none() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=5,
)


@given(st.lists(values, max_size=5), st.sampled_from([None, 1]), st.integers(1, 9))
def test_an_array_may_be_cut_into_blocks_anywhere(array, indent, size):
    text = json.dumps(array, indent=indent)
    blocks = ["[\n", *(text[start : start + size] for start in range(1, len(text), size))]
    assert [each.value for each in json_values(blocks)[1]] == array


@pytest.mark.parametrize("nested", [False, True])
def test_keys_of_a_records_own_do_not_all_become_columns(read, nested):
    def own(n):
        return {f"k{n % 30}": {f"i{n}": 1}} if nested else {f"k{n}": 1}

    said, lines = [], (json.dumps({**own(n), "text": f"row {n}"}) for n in range(900))
    found = read("\n".join(lines), "t.jsonl", keep_rows=True, warn=said.append)
    assert [document.text for document in found] == [f"row {n}" for n in range(900)]
    assert len(found[0].row.columns) == 520 and "left out the rarest" in said[0] and not said[1:]


def test_a_wide_record_keeps_all_its_keys(read):
    record = {"text": "wide", **{f"k{n}": n for n in range(900)}}
    assert len(read(json.dumps(record), "t.jsonl", keep_rows=True)[0].row.columns) == 901


@pytest.mark.parametrize("deep", ["[" * 700 + "]" * 700, '{"a":' * 700 + "1" + "}" * 700], ids=len)
@pytest.mark.parametrize("layout", ["{}\n{}\n", "[{},{}]", '{{"data":[{},{}]}}'])
def test_a_record_that_is_too_deep_costs_no_other(read, deep, layout):
    found = read(layout.format(f'{{"text":{deep}}}', '{"text":"fine"}'), "t.json", keep_rows=True)
    assert "past the limit of 100 levels" in found[0].error and found[1].text == "fine"

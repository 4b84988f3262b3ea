import csv
import io
import json

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from nbcli.errors import InputError
from nbcli.sources.tables.column_names import written_names

ROWS = [
    ("spam", "Win a prize, call now"),
    ("ham", 'She said "maybe"; we will see'),
    ("spam", "Cheap loans for you"),
    ("ham", "Meet me at the station"),
    ("ham", "ok"),
]
HEADER = ("label", "text")


def written(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


SAVED = {
    "commas": written([HEADER, *ROWS]),
    "semicolons": written([HEADER, *ROWS], delimiter=";"),
    "bars": written([HEADER, *ROWS], delimiter="|"),
    "tabs": written([HEADER, *ROWS], delimiter="\t"),
    "all quoted": written([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "CR": written([HEADER, *ROWS], lineterminator="\r"),
    "unquoted commas": "".join(f"{label},{text}\n" for label, text in [HEADER, *ROWS]),
    "unquoted tabs, no header": "".join(f"{label}\t{text}\n" for label, text in ROWS),
    "spaces after commas": written([HEADER, *ROWS], quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "separator hint": "sep=;\n" + written([HEADER, *ROWS], delimiter=";"),
    "title": written([("Inbox export", ""), ("Made on", "Monday"), (), HEADER, *ROWS]),
    "blank rows": written([HEADER, ("", ""), *ROWS, (), ("", "")]),
    "spare columns": written([("", *row, "", "") for row in [HEADER, *ROWS]]),
    "repeated header": written([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "no header": written(ROWS),
    "no header, label last": written([row[::-1] for row in ROWS]),
    "unknown names": written([("v1", "v2"), *ROWS]),
    "numbered names": written([(0, 1), *ROWS]),
    "Chinese names": written([("类别", "短信内容"), *ROWS]),
    "row numbers": written([("", *HEADER), *((n, *row) for n, row in enumerate(ROWS))]),
    "JSON lines": "".join(json.dumps(dict(zip(HEADER, row, strict=True))) + "\n" for row in ROWS),
    "fastText": "".join(f"__label__{label} {text}\n" for label, text in ROWS),
}


@pytest.mark.parametrize("case", SAVED)
def test_every_way_of_saving_gives_the_same_rows(labelled, case):
    assert labelled(SAVED[case], "table") == ROWS


@pytest.mark.parametrize("header", [[], [HEADER], [("verdict", "note")]])
@pytest.mark.parametrize(
    "first", [("SPAM", "Claim it today"), ("ham", "question"), ("ham", "text")]
)
def test_a_first_row_is_not_taken_for_a_header(labelled, header, first):
    assert labelled(written([*header, first, *ROWS])) == [first, *ROWS]


@pytest.mark.parametrize("header", [[], [HEADER]])
@pytest.mark.parametrize("rows", [ROWS[:2], [("spam", "win money"), ("ham", "see you")]])
def test_a_table_of_two_rows(labelled, header, rows):
    assert labelled(written([*header, *rows])) == rows


def test_a_title_may_hold_a_column_name(labelled, read):
    title = [("Category", "Inbox"), ("Made on", "Monday"), ()]
    assert labelled(written([*title, HEADER, *ROWS])) == ROWS
    found = read("Subject,Export\nid,day,text\n1,Monday,see you\n", "t.csv")
    assert [document.text for document in found] == ["see you"]


def test_a_later_one_word_text_is_not_a_header(labelled):
    rows = [("good", "a fine film"), ("bad", "a dull film"), ("good", "text")]
    assert labelled(written(rows)) == rows


@pytest.mark.parametrize("header", ["", "text\n"])
def test_one_column_of_prose_keeps_its_commas(read, header):
    texts = ["Hello, how are you", "Win money now", "See you, then"]
    assert [document.text for document in read(header + "\n".join(texts), "t.csv")] == texts


def test_a_column_may_be_called_spam(labelled):
    rows = [(str(int(label == "spam")), text) for label, text in ROWS]
    assert labelled(written([("spam", "sent"), *rows])) == rows


def test_words_for_nothing_are_labels(labelled):
    rows = [(label, "some words") for label in ("NA", "None", "no", "null", "0")]
    assert labelled(written([HEADER, *rows, (" ", "a gap")])) == [*rows, (None, "a gap")]


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("t.csv", 'label,text\na,one\nb,two\n"a, b",three\n', 4),
        ("t.jsonl", '{"label": ["a"], "text": "x"}\n{"label": ["a", "b"], "text": "y"}\n', 2),
        ("t.txt", "__label__a one\n__label__a __label__b two\n", 2),
    ],
)
def test_several_labels_are_refused_by_line(labelled, name, content, line):
    with pytest.raises(InputError, match=f"{name}: line {line} has several labels"):
        labelled(content, name)


def test_a_stray_quote_swallows_no_rows(labelled):
    rows = labelled('label,text\nham,"so it begins\nspam,a 5" nail\nham,the end\n')
    assert rows == [("ham", '"so it begins'), ("spam", 'a 5" nail'), ("ham", "the end")]


def test_ids_are_first_lines_or_a_column(read):
    table = 'ref,text\nA7,"two\nlines"\n\nB9,one\n'
    assert [document.id[-7:] for document in read(table, "t.csv")] == ["t.csv:2", "t.csv:5"]
    assert [document.id for document in read(table, "t.csv", id_column="REF")] == ["A7", "B9"]


def test_columns_by_name_or_number(labelled):
    table = "a,b,c\none,x,two\n"
    assert labelled(table, text_columns=("C", "a"), label_columns=("2",)) == [("x", "two\none")]
    with pytest.raises(InputError, match="has no column d; give --label-column one of: a, b, c"):
        labelled(table, text_columns=("a",), label_columns=("d",))


def test_the_layout_is_reported(labelled):
    layouts = []
    labelled("Export\nTitle,Body,Class\na b,c d,x\n", found_table=layouts.append)
    assert layouts[0][1:5] == (("Title", "Body"), "Class", None, 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,a,b\n" + "one,x,p\ntwo,y,q\n" * 3, r"could be the label \(a, b\)"),
        ("text\none\ntwo\n", "has no label column"),
        ("x,y,label\n1,2,a\n3,4,b\n", "--variant gaussian"),
        ('[{"label": "a", "text": "x"}, {"label": "b", "te', "not valid JSON at record 2"),
    ],
)
def test_an_unclear_table_is_refused(labelled, content, message):
    with pytest.raises(InputError, match=message):
        labelled(content, "table")


def test_a_column_of_flags_could_be_the_label(labelled):
    table = "region,age,renewed\n" + "north,31,0\nsouth,45,1\nsouth,52,1\n" * 2
    with pytest.raises(InputError, match=r"could be the label \(region, renewed\)"):
        labelled(table, by_columns=True)


def test_a_bad_row_is_an_error_of_its_own(read):
    found = read('{"text": "one"}\n{"text": \n{"text": "three"}\n', "t.jsonl")
    assert [document.text for document in found] == ["one", "", "three"]
    assert "line 2 is not one JSON object" in found[1].error
    found = read("text,a,b\none,1,2\none, two,1,2\n", "t.csv")
    assert "line 3 has more cells" in found[1].error


def test_half_an_emoji_in_json_can_be_written_out(labelled):
    assert labelled('{"label": "a", "text": "cut \\ud83d"}', "t.jsonl") == [("a", "cut \ufffd")]


def test_kept_rows_include_empty_ones(read):
    found = read("id,text\n1,one\n,\n3,\n", "t.csv", keep_rows=True)
    assert [document.row.cells for document in found] == [["1", "one"], ["", ""], ["3", ""]]


cells = st.text("ab é中,;|\t\"'\n", max_size=20).map(lambda text: f"x{text}x")


@given(
    st.lists(st.tuples(st.sampled_from(["spam", "ham", "NA"]), cells), min_size=1, max_size=8),
    st.sampled_from(",;|\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.booleans(),
)
def test_a_written_table_reads_back(labelled, rows, separator, quoting, codec, label_last):
    # Split over lines that each hold a tab, a cell could as well be rows with stray quotes.
    assume(separator != "\t" or not any("\t" in text and "\n" in text for _, text in rows))
    order = slice(None, None, -1 if label_last else 1)
    table = written([row[order] for row in [HEADER, *rows]], delimiter=separator, quoting=quoting)
    assert labelled(table.encode(codec)) == rows


def test_every_column_of_a_repeated_name_is_read(read):
    table, layouts = "Comment,Key,Summary,Comment\none,A-1,two,three\n", []
    (found,) = read(table, "t.csv", keep_rows=True, found_table=layouts.append)
    assert found.text == "one\nthree\ntwo" and layouts[0].text_columns == ("Comment", "Summary")
    assert written_names(found.row.columns) == ("Comment", "Key", "Summary", "Comment")
    for option in ("text_columns", "known_columns"):
        assert read(table, "t.csv", **{option: ("Comment",)})[0].text == "one\nthree"
    assert read(table, "t.csv", text_columns=("1", "4"))[0].text == "one\nthree"


@pytest.mark.parametrize(
    ("second", "warned"),
    [
        (("Response ID", "Which kind?", "Tell us more"), True),
        (("", "标签", "内容"), True),
        (("", "Response", "Open-Ended Response"), True),
        (("17", "other", "Tell us more"), False),
        (("first", "ham", "Tell us more"), False),
    ],
)
def test_a_further_header_row_is_named(labelled, second, warned):
    said, rows = [], [(n, *row) for n, row in enumerate(ROWS * 3)]
    labelled(written([("id", *HEADER), second, *rows]), warn=said.append)
    assert any("line 2 looks like a further header row" in line for line in said) == warned

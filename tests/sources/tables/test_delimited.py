import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcli.sources.tables import cell_splitting
from nbcli.sources.tables.cell_splitting import Dialect, Splitter

FILLER = 2_100  # more rows than the dialect is first judged by
PROSE = ["Well done, you won", "Sorry, I am late", "Thanks, see you", "Winner, call, call now"]


def dumped(text, separator):
    """As MySQL's INTO OUTFILE writes a cell."""
    for mark in "\\\n" + ("\t" if separator == "\t" else '"'):
        text = text.replace(mark, "\\" + mark)
    return text if separator == "\t" else f'"{text}"'


@given(
    st.lists(st.text('an ,"\\\t\n\r', max_size=12).map("x{}x".format), min_size=1, max_size=5),
    st.sampled_from(",\t"),
)
def test_a_database_dump_reads_back(labelled, texts, separator):
    rows = "".join(f"{dumped(text, separator)}{separator}spam\n" for text in texts)
    table = f"text{separator}label\n{rows}unlabelled{separator}\\N\n"
    assert labelled(table) == [*(("spam", text) for text in texts), (None, "unlabelled")]


@pytest.mark.parametrize("above", [1, FILLER])
@pytest.mark.parametrize(
    ("separator", "written", "text"),
    [
        (",", r'"say \"yes\", then C:\dir"', r'say "yes", then C:\dir'),
        (",", '"two\nlines, \\"quoted\\""', 'two\nlines, "quoted"'),
        (",", r'"open C:\new\"', "open C:\\new\\"),
        (",", r'"type \n and ""go"""', r'type \n and "go"'),
        ("\t", r"one\ntwo\tthree", "one\ntwo\tthree"),
        ("\t", "one\\\ntwo", "one\ntwo"),
        ("\t", r"open C:\new\table", r"open C:\new\table"),
        ("\t", r"\no \o/", r"\no \o/"),
        ("\t", "oh well :-\\", "oh well :-\\"),
        ("\t", '"two\nlines, ""quoted"""', 'two\nlines, "quoted"'),
        ("\t", '"so it begins', '"so it begins'),
    ],
)
def test_quotes_and_escapes_read_alike_early_and_late(read, above, separator, written, text):
    rows = [("label", "text"), *[("ham", "see you")] * above, ("spam", written), ("ham", 'a 5"')]
    found = read("".join(separator.join(row) + "\n" for row in rows), "t.csv")
    assert [document.text for document in found[above:]] == [text, 'a 5"']
    assert found[-1].id.endswith(f":{above + 3 + written.count(chr(10))}")


@pytest.mark.parametrize("escaped", [False, True])
def test_unbalanced_quotes_have_each_line_read_only_a_few_times(monkeypatch, escaped):
    fed, reader = [], cell_splitting.csv.reader
    monkeypatch.setattr(
        cell_splitting.csv,
        "reader",
        lambda lines, **options: reader((fed.append(0) or line for line in lines), **options),
    )
    rows = list(Splitter(['a,pipe 5","large\n'] * 500).rows(Dialect(",", True, escaped=escaped)))
    assert [row.cells for row in rows] == [["a", 'pipe 5"', '"large']] * 500
    assert len(fed) <= 3 * 500


@given(st.text('a,"\\\n\r ', max_size=40), st.booleans(), st.booleans())
def test_rows_as_written_make_up_the_whole_text(text, quoted, escaped):
    rows = Splitter(cell_splitting.text_lines([text])).rows(Dialect(",", quoted, escaped=escaped))
    assert "".join(row.written for row in rows) == text


@pytest.mark.parametrize("texts", [PROSE, PROSE[:2], [text.replace(", ", ",") for text in PROSE]])
def test_a_comma_in_every_text_makes_no_columns(read, texts):
    assert [document.text for document in read("\n".join(texts), "t.csv")] == texts


def test_one_column_under_a_name_that_was_asked_for(read):
    found = read("\n".join(["remarks", *PROSE]), "t.csv", text_columns=("remarks",))
    assert [document.text for document in found] == PROSE


@pytest.mark.parametrize("keys", [["spam", "ham", "ham", "spam"], ["A1", "A2", "B7", "C9"]])
def test_a_label_or_a_code_before_the_comma_makes_a_column(read, keys):
    texts, warnings = ["win a prize", "see you soon", "call me later", "free cash now"], []
    table = "".join(f"{key}, {text}\n" for key, text in zip(keys, texts, strict=True))
    assert [document.text for document in read(table, "t.csv", warn=warnings.append)] == texts
    assert "add --lines" in warnings[0]


def test_one_number_is_one_class(labelled):
    labels = ["1.0", "0", "1", "0.00", "1.1", "1.10", "10", "01"]
    found = labelled("label,text\n" + "".join(f"{label},some words\n" for label in labels))
    assert [label for label, _ in found] == ["1.0", "0", "1.0", "0", *labels[4:]]

"""Exports of forms, reports and labelling tools: the right column, rows and tags."""

import io
import json
import zipfile

import pytest

from nbcli.errors import InputError

THINGS = "lamp", "desk", "bed", "mat", "rug"
SAID = [f"the {thing} arrived late and nobody answered" for thing in THINGS]


def table(header, row):
    return "\n".join([header, *(row.format(n=n, said=said) for n, said in enumerate(SAID))]) + "\n"


def texts(documents):
    return [document.text for document in documents]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Timestamp,Email,Your view", "2026-01-0{n} 10:00,p{n}@example.org,{said}"),
        ("id,comments,description of fault", "{n},,{said}"),
        ("id,message,details", "{n},2026-01-1{n},{said}"),
    ],
)
def test_content_counts_before_a_name(read, header, row):
    assert texts(read(table(header, row), "t.csv")) == SAID


def test_a_title_is_read_with_its_abstract(read):
    first, *_ = read(table("Title,Year,Abstract", "Study {n},2020,{said}"), "t.csv")
    assert first.text.split("\n") == ["Study 0", SAID[0]]


def test_a_model_s_columns_are_read_again_and_dates_never_stand_in_for_them(read):
    both = table("note,wish", "{said} at all,{said}")
    assert texts(read(both, "t.csv", known_columns=("wish",))) == SAID
    with pytest.raises(InputError, match="no other prose"):
        read(table("id,created", "{n},2026-01-1{n}"), "t.csv", known_columns=("wish",))


def test_a_header_is_found_under_a_long_preface_and_a_footer_is_no_row(read):
    preface = "".join(f"Report line {n}\n" for n in range(40))
    footer = "\nExported on 2026-01-31\nPage 1 of 1\n"
    content = preface + table("id,created,text", "{n},2026-01-1{n},{said}") + footer
    assert [text for text in texts(read(content, "t.csv")) if text] == SAID


def test_a_mark_for_no_answer_is_no_text(read):
    content = table("id,text", "{n},{said}") + "5,(no answer)\n6,(空)\n"
    assert texts(read(content, "t.csv")) == [*SAID, "", ""]


def test_a_tab_after_a_closing_quote_is_passed_over(read):
    assert texts(read(table("id,text,n", '{n},"{said}"\t,1'), "t.csv"))[0].strip() == SAID[0]


def test_a_row_that_its_annotator_turned_down_has_no_label(labelled):
    answers = "accept", "reject", "ignore", "accept", "accept"
    rows = ({"text": s, "label": "late", "answer": a} for s, a in zip(SAID, answers, strict=True))
    found = labelled("\n".join(map(json.dumps, rows)), "t.jsonl")
    assert [text for label, text in found if label] == [SAID[0], *SAID[3:]]


def ods_cell(text, attributes=""):
    opening = f'<table:table-cell office:value-type="string" {attributes}>'
    return f"{opening}<text:p>{text}</text:p></table:table-cell>"


def ods(*rows):
    """A workbook whose table starts at C3, after an empty sheet."""
    margin = '<table:table-cell table:number-columns-repeated="2"/>'
    above = f'<table:table-row table:number-rows-repeated="2">{margin}</table:table-row>'
    lines = "".join(f"<table:table-row>{margin}{row}</table:table-row>" for row in rows)
    urn = "urn:oasis:names:tc:opendocument:xmlns:{0}:1.0"
    spaces = " ".join(f'xmlns:{name}="{urn.format(name)}"' for name in ("office", "table", "text"))
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="Empty">{above}</table:table>'
        f'<table:table table:name="A">{above}{lines}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", content)
    return packed.getvalue()


def test_an_ods_workbook_is_read_with_its_merged_cells(labelled):
    book = ods(
        ods_cell("label") + ods_cell("text"),
        ods_cell("late", 'table:number-rows-spanned="2"') + ods_cell(SAID[0]),
        "<table:covered-table-cell/>" + ods_cell(SAID[1]),
        "<table:table-cell/>" + ods_cell(SAID[2]),
        ods_cell("lost") + ods_cell(SAID[3]),
    )
    found = labelled(book, "t.ods")
    assert found == list(zip(["late", "late", None, "lost"], SAID, strict=False))


@pytest.mark.parametrize(
    ("start", "named"),
    [(b"$FL2@(#) SPSS", "SPSS"), (b"SQLite format 3\0", "SQLite"), (b"TY  - JOUR\n", "references")],
)
def test_what_cannot_be_read_is_named_for_what_it_is(read, start, named):
    (document,) = read(start + b" " * 200, "export")
    assert named in document.error


@pytest.mark.parametrize(
    "content",
    [
        "text,first,second\none,late,broken\ntwo,broken,\nthree,,\n",
        "text,late,broken\none,1,1\ntwo,0,1\nthree,0,0\n",
    ],
)
def test_tags_may_have_several_columns_of_names_or_of_0_and_1(labelled, content):
    found = labelled(content, tags=True, label_columns=("2", "3"))
    assert found == [("broken; late", "one"), ("broken", "two"), ("", "three")]


def test_a_comma_in_brackets_parts_nothing(labelled):
    found = labelled('tags,text\n"money (fees, refunds), late",one\n', tags=True)
    assert found == [("late; money (fees, refunds)", "one")]


@pytest.mark.parametrize(
    ("cell", "tags", "cause"),
    [
        ("a#b", True, "joined by '#'"),
        ("a#b", False, "joined by '#'"),
        ('"[1, 0, 1]"', True, "vector of 0 and 1"),
        ('"{""name"": ""a""}"', True, "scrap of JSON"),
    ],
)
def test_labels_that_are_something_else_are_refused_by_name(labelled, cell, tags, cause):
    with pytest.raises(InputError, match=cause):
        labelled(f"label,text\na,one\nb,two\n{cell},three\n", tags=tags)

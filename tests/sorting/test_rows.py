"""What a person wrote in a sorted sheet reaches the right row of the next one."""

import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nbcli.errors import InputError
from nbcli.render.sort_sheet import SortedSheet
from nbcli.sheets.returned import read_sheet
from nbcli.sheets.waiting import Answer, LabelRow
from nbcli.sorting.matching import LastSheet
from nbcli.sorting.rows import enter_waiting, rows_of, spell_alike
from nbcli.sources.document import Document, Row
from nbcli.sources.read import one_message

SEARCH = "likeliest yes"


def documents(*lines, label=None):
    """Returns the documents of lines of an id, a status and a text."""
    columns = "id", "status", "text"
    return [
        Document(f"t.csv:{number}", cells[2], label, row=Row(columns, cells))
        for number, cells in enumerate((line.split(",") for line in lines), 2)
    ]


@pytest.fixture(scope="module")
def returned(tmp_path_factory):
    """Writes rows as a sheet, makes a person's changes by the rows' places, and reads it back."""
    path = tmp_path_factory.mktemp("sheet") / "sorted.csv"

    def returned(rows, changes=()):
        for row in rows:
            row.verdict = row.label or "guess"
        with path.open("wb") as file:
            SortedSheet(rows, None, ("text",), False).write(file, [], None)
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = [line | {"note": ""} for line in csv.DictReader(file)]
        for place, cells in dict(changes).items():
            lines[place] |= cells
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(lines[0]))
            writer.writeheader()
            writer.writerows(reversed(lines))  # as if the person had sorted them
        return LastSheet(str(path), read_sheet(str(path)))

    return returned


@pytest.mark.parametrize(
    ("lines", "labels"),
    [
        (["1,open,thanks", "2,open,thanks"], ["", "a"]),
        (["2,closed,thanks", "1,closed,thanks"], ["a", ""]),
        (["3,open,thanks", "4,open,thanks"], ["", "", "a"]),
    ],
)
def test_of_equal_texts_the_id_says_which_was_answered(returned, lines, labels):
    first = rows_of(documents("1,open,thanks", "2,open,thanks"), None)
    rows = rows_of(documents(*lines), returned(first, {1: {"label": "a"}}))
    assert [row.label for row in rows] == labels


def test_rows_are_found_again_after_they_were_numbered_anew(returned):
    first = rows_of(documents(*(f"{n},open,text {n}" for n in range(9))), None)
    later = documents(*(f"{n + 1},open,text {n}" for n in range(9)))
    rows = rows_of(later, returned(first, {4: {"label": "a"}}))
    assert [row.label for row in rows] == [*[""] * 4, "a", *[""] * 4]


_LINES = st.lists(st.from_regex("[123],[xy],[abc]", fullmatch=True), min_size=1, max_size=6)


@settings(max_examples=40, deadline=None)
@given(_LINES, _LINES)
def test_every_answer_is_kept_once_and_with_its_text(returned, before, after):
    changes = {place: {"label": f"{line[-1]}{place}"} for place, line in enumerate(before)}
    rows = rows_of(documents(*after), returned(rows_of(documents(*before), None), changes))
    answered = [row for row in rows if row.label]
    assert sorted(r.label for r in answered) == sorted(c["label"] for c in changes.values())
    assert all(row.label[0] == row.document.text for row in answered)
    assert sum(row.in_source for row in rows) == len(after)


@pytest.mark.parametrize(
    ("change", "label"),
    [
        ({}, "newer"),
        ({"label": "mine"}, "mine"),
        ({"verdict": "mine"}, "mine"),
        ({"label": ""}, ""),
    ],
)
def test_the_source_s_label_holds_until_the_person_changes_it(returned, change, label):
    rows = rows_of(documents("1,open,hello", label="older"), None)
    for changes in ({0: change}, {}):
        rows = rows_of(documents("1,open,hello", label="newer"), returned(rows, changes))
        assert rows[0].label == label


def asked(picked, count, marked):
    source = documents(*(f"{n},open,text {n}" for n in range(count)))
    rows = rows_of(source, None)
    for turn, row in enumerate(rows, 1):
        row.picked, row.turn, row.ask = picked, turn, turn * (turn <= marked)
    return source, rows


def test_a_random_row_is_a_fair_sample_only_if_it_was_answered_whatever_its_verdict(returned):
    source, first = asked("random", 4, marked=4)
    rows = rows_of(source, returned(first, {0: {"label": "a"}, 2: {"verdict": "a"}}))
    assert [row.picked for row in rows] == ["random", "skipped", "", ""]
    assert [row.labelled(False).picked for row in rows if row.label] == [False, True]


def test_a_search_counts_answers_below_the_asked_rows_only_up_to_the_first_gap(returned):
    source, first = asked(SEARCH, 6, marked=2)
    last = returned(first, {place: {"label": "no"} for place in (0, 1, 2, 4)})
    assert [row.picked for row in rows_of(source, last)] == [*[SEARCH] * 3, *[""] * 3]
    assert not any(row.picked for row in rows_of([*source, *documents("9,open,new")], last))


def test_answers_from_the_terminal_are_entered_unless_the_sheet_has_a_later_one():
    rows = rows_of(documents("1,,one", "2,,two", "3,,three"), None)
    rows[1].label, rows[2].label = "old", "later"
    texts = "one", "two", "three", "gone"
    enter_waiting(rows, [Answer(LabelRow("typed", text), ("old",)) for text in texts])
    assert [row.label for row in rows] == ["typed", "typed", "later", "typed"]
    assert not rows[3].is_counted


def test_a_class_has_one_spelling_and_unsure_is_no_answer():
    rows = rows_of(documents(*["1,,text"] * 5), None)
    for row, label in zip(rows, ["Late", "late", "FEE", "Unsure", ""], strict=True):
        row.label = label
    spell_alike(rows, ["fee"], tags=False)
    assert [row.answer for row in rows] == ["Late", "Late", "fee", "", ""]
    assert [row.is_set_aside for row in rows[3:]] == [True, False]


def test_an_asked_row_that_was_passed_over_is_set_aside_until_it_is_answered(returned):
    source = documents("1,a,one", "2,a,two", "3,a,three", "4,a,four")
    rows = rows_of(source, None)
    for row, turn, ask in zip(rows, (2, 3, 4, 1), (1, 2, 3, 0), strict=True):
        row.picked, row.turn, row.ask = "random", turn, ask
    rows = rows_of(source, returned(rows, {1: {"label": "x"}}))
    assert [row.is_set_aside for row in rows] == [True, False, False, False]
    first, *_ = rows_of(source, returned(rows, {0: {"label": "x"}}))
    assert first.labelled(False).picked and first.picked == ""


def test_a_gap_among_the_asked_rows_does_not_end_a_search_s_run(returned):
    source = documents("1,a,one", "2,a,two")
    rows = rows_of(source, None)
    for turn, row in enumerate(rows, 1):
        row.picked, row.turn, row.ask = SEARCH, turn, turn
    assert rows_of(source, returned(rows, {1: {"label": "no"}}))[1].picked == SEARCH


def test_a_label_that_became_question_marks_is_refused(returned):
    source = documents("1,a,one")
    with pytest.raises(InputError, match="CSV UTF-8"):
        rows_of(source, returned(rows_of(source, None), {0: {"label": "??"}}))


def test_none_is_an_answer_of_no_tags():
    rows = rows_of(documents("1,a,one", "2,a,two"), None)
    rows[0].label, rows[1].label = "None", "b, a"
    spell_alike(rows, (), tags=True)
    assert [(row.answer, row.labelled(True).label) for row in rows] == [
        ("none", ""),
        ("a; b", "a; b"),
    ]


def test_a_mail_with_only_a_header_is_counted():
    (row,) = rows_of([one_message(b"From: a@example.org\nSubject: hi\n\n", always_mail=True)], None)
    assert row.is_counted


def test_of_equal_texts_the_answered_one_takes_a_correction_from_the_terminal():
    rows = rows_of(documents("1,a,same", "2,a,same"), None)
    rows[1].label = "old"
    enter_waiting(rows, [Answer(LabelRow("new", "same"), ("old",))])
    assert [row.label for row in rows] == ["", "new"]

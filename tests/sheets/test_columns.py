"""Which sheet a header is, and what a row of it says."""

import pytest

from nbcli.sheets.columns import is_hidden, sheet_columns, unused_names

SORTED = "text,label,verdict,probability,reasons,ask,nbcli_wrote,nbcli_picked"
SCORED = "label,reasons,text,verdict,probability,nbcli_wrote"
LABELS = "label,text,best_guess,picked,nbcli_source"


def columns(header):
    return sheet_columns(header.split(","))


@pytest.mark.parametrize(
    ("header", "kind", "own"),
    [
        (SORTED, "sorted", [1, 2, 3, 4, 5, 6, 7]),
        (SCORED, "scored", [3, 4, 5]),
        ("text,Verdict , probability", "scored", [1, 2]),
        ("verdict,text,nbcli_verdict,nbcli_probability", "scored", [2, 3]),
        (LABELS, "labels", [0, 2, 3, 4]),
        ("label,text,best_guess,picked", "labels", [0, 2, 3]),
        ("label,text,nbcli_source", "labels", [0, 2]),
        ("picked,text,verdict,probability,best_guess", "scored", [2, 3, 4]),
        ("label,verdict,probability,reasons,text,nbcli_source", "mistakes", [0, 1, 2, 3, 5]),
    ],
)
def test_a_header_shows_its_kind_and_which_columns_are_nbcli_s(header, kind, own):
    found = columns(header)
    assert (found.kind, sorted(found.places.values())) == (kind, own)


@pytest.mark.parametrize(
    "header",
    ["label,text", "verdict,text,probability", "label,picked", "best_guess,text", "nbcli_source"],
)
def test_a_person_s_own_table_is_no_sheet(header):
    assert columns(header) is None


@pytest.mark.parametrize(
    ("label", "verdict", "wrote", "answer"),
    [
        ("", "a", "a", ""),
        ("", " A ", "a", ""),
        ("", "b", "a", "b"),
        ("a", "a", "a", "a"),
        ("b", "a", "a", "b"),
        ("a", "b", "a", "b"),
        ("c", "b", "a", "c"),
        ("a", "", "a", "a"),
    ],
)
def test_an_answer_is_what_the_person_gave_or_changed(label, verdict, wrote, answer):
    assert columns(SORTED).answer(["text", label, verdict, "", "", "", wrote]) == answer


def test_only_a_random_row_or_the_source_s_own_label_is_a_fair_sample():
    ways = "random", "given", "doubtful", ""
    in_sorted = [columns(SORTED).is_picked([""] * 7 + [how]) for how in ways]
    in_labels = [columns(LABELS).is_picked(["a", "text", "", how]) for how in ways]
    assert (in_sorted, in_labels) == ([False, False, True, True], [False, True, True, False])
    rows = (["", "", "text", verdict, "", "a"] for verdict in "ab")
    assert [*map(columns(SCORED).is_picked, rows)] == [False, True]


def test_added_columns_take_no_name_that_the_table_has():
    added = "verdict", "best_guess"
    assert unused_names(added, ["text"]) == added
    assert unused_names(added, ["Verdict"]) == ("nbcli_verdict", "nbcli_best_guess")
    assert unused_names(added, ["best_guess"]) == ("verdict", "nbcli_best_guess")
    assert [*map(is_hidden, ["nbcli_nbcli_mark", "nbcli_verdict", "mark"])] == [True, False, False]

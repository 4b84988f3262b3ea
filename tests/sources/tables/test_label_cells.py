import csv
import io
import json
from itertools import combinations

import pytest

from nbcli.errors import InputError
from nbcli.sources.labels import Spellings

SETS = [(), *combinations("abcdefgh", 1), *combinations("abcdefgh", 3)][::-1]
TAGGED = [(tags, f"question number {n} of many") for n, tags in enumerate(SETS)]


def sheet(*rows):
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue()


TAG_FILES = {
    "no header.tsv": "".join(f"{';'.join(tags)}\t{text}\n" for tags, text in TAGGED),
    "unknown name.csv": sheet(("about", "text"), *((", ".join(t), text) for t, text in TAGGED)),
    "pandas.csv": sheet(("type", "tags", "text"), *(("x", list(t), text) for t, text in TAGGED)),
    "jira.csv": sheet(("Summary", *["Labels"] * 3), *((text, *t) for t, text in TAGGED)),
    "lists.jsonl": "\n".join(json.dumps({"text": text, "label": t}) for t, text in TAGGED),
    "fasttext.txt": "".join("".join(f"__label__{x} " for x in t) + f"{s}\n" for t, s in TAGGED),
}


@pytest.mark.parametrize("name", TAG_FILES)
def test_every_way_of_saving_tags_gives_the_same_labels(labelled, name):
    assert labelled(TAG_FILES[name], name, tags=True) == [("; ".join(t), s) for t, s in TAGGED]


@pytest.mark.parametrize("name", sorted(TAG_FILES.keys() - {"pandas.csv"}))
def test_without_tags_the_message_names_the_flag(labelled, name):
    with pytest.raises(InputError, match=r"has several labels.*train --tags"):
        labelled(TAG_FILES[name], name)


def test_a_list_is_several_labels_unless_the_model_has_it_as_a_class(labelled):
    table = sheet(("label", "text"), (["a"], "one"), (["a", "urgent"], "two"))
    with pytest.raises(InputError, match="line 3 has several labels"):
        labelled(table)
    assert len(labelled(table, spell_label=Spellings(["['a', 'urgent']"]))) == 2
    with pytest.raises(InputError, match="line 2 has several labels"):
        labelled("label,text\na;b,one\n", spell_label=Spellings("ab"))


@pytest.mark.parametrize(("label", "warned"), [("cards, urgent", 1), ("Law, crime", 0)])
def test_what_may_be_one_name_is_one_class(labelled, label, warned):
    said = []
    table = sheet(("label", "text"), ("cards", "one"), (label, "two"))
    assert labelled(table, warn=said.append)[1][0] == label
    assert sum("line 3 may have several labels" in line for line in said) == warned


@pytest.mark.parametrize(
    "day",
    [
        *("2026-11-0{}", "2026-11-0{}T09:00:00Z", "{}/11/2026", "0{}.11.2026", "2026年11月{}日"),
        *("{}/Nov/26 9:00 AM", "Nov {}, 2026", "Mon, {} Nov 2026", "2026-0{}", "2026110{}"),
    ],
)
def test_dates_are_no_classes(labelled, day):
    rows = [(day.format(1 + n % 3), f"some words here {n}", "ab"[n % 2]) for n in range(30)]
    with pytest.raises(InputError, match="has no label column"):
        labelled(sheet(("created", "text"), *(row[:2] for row in rows)))
    assert labelled(sheet(("created", "text", "queue"), *rows))[0][0] == "a"


def test_a_label_may_start_as_a_month_does(labelled):
    rows = [(f"marketing {n % 2}", f"some words here {n}") for n in range(30)]
    assert labelled(sheet(("queue", "text"), *rows)) == rows


def test_label_studio_exports(labelled):
    rows = [("ab"[n % 2], f"some words here {n}") for n in range(30)]

    def task(n, label, text):
        result = [{"from_name": "kind", "type": "choices", "value": {"choices": [label]}}]
        agreeing = [{"completed_by": 1 + n % 3, "result": result}] * (1 + n % 2)
        return {"id": n, "annotations": agreeing, "data": {"text": text}}

    assert labelled(json.dumps([task(n, *row) for n, row in enumerate(rows)]), "t.json") == rows
    flat = sheet(("annotator", "kind", "text"), *((n % 3, *row) for n, row in enumerate(rows)))
    assert labelled(flat) == rows


def test_a_guessed_column_must_share_a_label_somewhere_in_the_file(labelled):
    table = "{},text\n" + "open,some words\nclosed,other words\n" * 1100
    known = {"expected_labels": ("cards", "pins")}
    for name in ("status", "type"):
        with pytest.raises(InputError, match=f"the column {name} was guessed"):
            labelled(table.format(name), **known)
    assert labelled(table.format("status") + "Cards,more\n", **known)
    assert labelled(table.format("status"), label_columns=("status",), **known)
    assert labelled(table.format("status"), known_label_column="Status", **known)
    assert labelled(table.format("label"), **known)


@pytest.mark.parametrize("own", [("type", "bug"), ("label", "")])
def test_a_scored_sheets_labels_are_its_verdicts(labelled, own):
    header = (own[0], "said", "verdict", "probability", "reasons", "best_guess")
    rows = [(own[1], "hi", "cards", 0.9, "a, b, c, d", "pins"), (own[1], "x", "error", "", "", "")]
    found = labelled(sheet(header, *rows), expected_labels=("cards", "pins"), known_columns=("1",))
    assert [label for label, _ in found] == ["cards", None]


def test_the_sheet_of_label_says_which_rows_were_picked(read):
    rows = [("a", "some words", "b", how) for how in ("random", "uncertain", "")]
    found = read(
        sheet(("label", "text", "best_guess", "picked"), *rows),
        need_labels=True,
        for_learning=True,
    )
    assert [(d.label, d.picked) for d in found] == [("a", False), ("a", True), ("a", False)]

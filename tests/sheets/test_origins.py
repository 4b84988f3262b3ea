"""A row stands for the document that it came from."""

from pathlib import Path

import pytest

from nbcli.sheets import origins
from nbcli.sheets.cells import CELL_CHARACTERS, text_mark
from nbcli.sheets.origins import mark_of, origin_of, sheet_text
from support import mail, write

HEADER = "label,text,nbcli_source,nbcli_mark,nbcli_columns"
CHINESE = "快递 太慢 ok"


def row_of(document, label="spam"):
    return label, sheet_text(document), origin_of(document), mark_of(document)


def test_a_sheets_mails_are_found_in_one_pass_though_they_moved(learned, table, monkeypatch):
    envelope = b"From a@example.org Mon Jan  1 00:00:00 2024\n"
    box = write(Path("a.mbox"), b"\n".join(envelope + mail(f"note {n}") for n in range(4)))
    marks = [*map(mark_of, learned(f"ham={box}")), "mail-0"]
    sheet = table(HEADER, *(f"ham,excerpt,{box}:1,{mark}" for mark in marks[::-1]))
    passes, batches = [], origins.batches
    monkeypatch.setattr(origins, "batches", lambda *given: passes.append(1) or batches(*given))
    gone, *found = learned(sheet)
    assert [d.text.strip() for d in found] == ["note 3", "note 2", "note 1", "note 0"]
    assert "no longer at" in gone.error and len(passes) == 1


def test_a_mail_is_found_from_another_folder_after_its_reader_renamed_it(
    learned, table, monkeypatch
):
    path = write(Path("box/new/17.host"), mail("the whole body " * 200))
    (original,) = learned(f"ham={path}")
    sheet = Path(table(HEADER, row_of(original))).resolve()
    path.rename(write(Path("box/cur/17.host:2,S"), ""))
    monkeypatch.chdir("/")
    (found,) = learned(sheet)
    assert (found.text, found.identity, found.label) == (original.text, original.identity, "spam")


def test_a_page_comes_back_with_its_links_or_else_as_its_cell(learned, table):
    page = write(Path("a.html"), '<html><a href="https://example.org/x">win now</a>')
    (original,) = learned(f"ham={page}")
    sheet = table(HEADER, row_of(original))
    assert learned(sheet)[0].links == original.links != ()
    page.unlink()
    assert [(d.text.strip(), d.links) for d in learned(sheet)] == [("win now", ())]


@pytest.mark.parametrize("mark", ["", text_mark(CHINESE)], ids=["by_line", "by_mark"])
@pytest.mark.parametrize("source", ["in.csv", "in.txt"])
def test_a_text_that_became_question_marks_is_found_again(learned, table, mark, source):
    write(Path("work/in.csv"), f"title,said\nthe first of many words,{CHINESE}\n")
    write(Path("work/in.txt"), f"another line\n{CHINESE}\n")
    line = 7 if mark else 2
    sheet = table(HEADER, f"late,?? ?? ok,{source}:{line},{mark},said", name="work/sheet.csv")
    assert [(d.label, d.text) for d in learned(sheet)] == [("late", CHINESE)]


def test_question_marks_with_no_origin_are_refused_unless_they_were_the_text(learned, table):
    rows = f"a,?? ?? ok,gone.csv:2,{text_mark(CHINESE)}", f"a,???,gone.csv:3,{text_mark('???')}"
    lost, asked, unlabelled = learned(table(HEADER, *rows, ",????,gone.csv:4,text-0"))
    assert "question marks" in lost.error
    assert (asked.text, asked.error, unlabelled.error) == ("???", None, None)


def test_words_that_a_person_took_out_stay_out(learned, table):
    table("text", "is my pin 1234 right?", name="in.csv")
    sheet = table(HEADER, f"pin,is my pin right?,in.csv:2,{text_mark('is my pin 1234 right?')}")
    assert learned(sheet)[0].text == "is my pin right?"


def test_a_text_too_long_for_a_cell_is_learned_whole(learned, table):
    table("text", "word " * CELL_CHARACTERS + "end", name="in.csv")
    (original,) = learned("a=in.csv")
    assert len(sheet_text(original)) == CELL_CHARACTERS
    assert learned(table(HEADER, row_of(original)))[0].text == original.text

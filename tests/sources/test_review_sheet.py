from nbcli.sources import read as reading
from nbcli.sources.mistakes_sheet import mark_of
from support import mail, write


def test_a_sheets_mails_are_found_in_one_pass_though_they_moved(documents, tmp_path, monkeypatch):
    envelope = b"From a@example.org Mon Jan  1 00:00:00 2024\n"
    box = write(tmp_path / "a.mbox", b"\n".join(envelope + mail(f"note {n}") for n in range(4)))
    marks = [*map(mark_of, documents(box, for_learning=True)), "mail-0"]
    rows = "".join(f"ham,excerpt,{box}:1,{mark}\n" for mark in marks[::-1])
    sheet = write(tmp_path / "t.csv", "label,text,nbcli_source,nbcli_mark\n" + rows)
    passes, batches = [], reading.batches
    monkeypatch.setattr(reading, "batches", lambda *given: passes.append(1) or batches(*given))
    gone, *found = documents(sheet, for_learning=True, need_labels=True)
    assert [d.text.strip() for d in found] == ["note 3", "note 2", "note 1", "note 0"]
    assert "no longer at" in gone.error and len(passes) == 1

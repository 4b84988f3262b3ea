import json
import os
from pathlib import Path

import pytest

from support import mail, records, run, sheet_rows, write

SPAM = "Congratulations! You have won a free prize click the link to claim it now"
HAM = "See you at lunch tomorrow I will bring the notes"
ENVELOPE = b"From a@example.org Mon Jan  1 00:00:00 2024\n"


@pytest.fixture
def spam(model):
    def spam(*arguments, **options):
        return run("predict", "-m", model, "--only", "spam", "--print", *arguments, **options)

    return spam


def on_terminal(start, *arguments, stdin):
    screen, terminal = os.openpty()
    start(*arguments, stdout=terminal, stderr=terminal).communicate(stdin.encode(), 60)
    drawn = os.read(screen, 10_000)
    os.close(screen)
    os.close(terminal)
    return drawn.decode()


def test_only_keeps_the_named_verdicts_in_every_format(model):
    arguments = "predict", "-m", model, "--lines", "--only", "SPAM", "--only", "unsure"
    lines = f"{HAM}\n{SPAM}\n§§§\n".encode()
    assert [each["id"] for each in records(*arguments, stdin=lines)] == ["-:2", "-:3"]
    for form in ("tsv", "csv", "table"):
        found = run(*arguments, "--format", form, stdin=lines).stdout
        assert b"-:1" not in found and b"-:2" in found and b"-:3" in found


def test_an_unknown_verdict_gets_the_list(model):
    done = run("predict", "-m", model, "--only", "spma", "--text", HAM, expect=2)
    assert b"choose from ham, spam, unsure" in done.stderr


def test_an_unreadable_input_is_reported_and_matches_nothing(model):
    done = run("predict", "-m", model, "--only", "unsure", "gone", expect=1)
    assert done.stdout == b"" and b"gone" in done.stderr


def test_lines_come_out_as_they_went_in(spam):
    write(Path("a.txt"), f"{HAM}\n  {SPAM}\t\r\n{SPAM}")
    found = spam("--lines", "a.txt", "a.txt", "--text", SPAM).stdout.decode()
    assert found == f"{SPAM}\n" + "\n".join([f"  {SPAM}\t\r\n{SPAM}"] * 2)


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "gb18030"])
def test_rows_come_out_under_their_header_byte_for_byte(spam, codec):
    header, row = "备注;text\r\n", f'=1+1;"{SPAM}\n恭喜您获得大奖"\r\n'
    write(Path("t.csv"), f"{header}明天下午开会;{HAM}\r\n{row}".encode(codec))
    assert spam("t.csv", "t.csv").stdout == (header + row + row).encode(codec)
    spam("t.csv", "-o", "o.csv")
    assert Path("o.csv").read_bytes() == (header + row).encode(codec)


def test_with_no_match_a_table_keeps_its_header_and_an_array_its_brackets(spam):
    assert spam(write(Path("t.csv"), f"id,text\n1,{HAM}\n")).stdout == b"id,text\n"
    assert json.loads(spam(write(Path("t.json"), json.dumps([HAM]))).stdout) == []


def test_an_array_stays_an_array_unless_lines_are_asked_for(spam):
    rows = [{"text": text, "user": {"id": 7}} for text in (SPAM, HAM, SPAM)]
    write(Path("t.json"), json.dumps(rows, indent=2))
    for name in ("o.json", "o.jsonl"):
        spam("t.json", "-o", name)
    assert json.loads(Path("o.json").read_text()) == rows[::2]
    assert list(map(json.loads, Path("o.jsonl").read_text().splitlines())) == rows[::2]


def test_a_named_format_converts_and_a_workbook_prints_as_csv(spam):
    spam(write(Path("t.tsv"), f"id\ttext\n1\t{HAM}\n2\t{SPAM}\n"), "-o", "o.xlsx")
    rows = sheet_rows("o.xlsx")
    assert rows == [["id", "text"], [2, SPAM]]
    assert spam("o.xlsx").stdout.decode() == f"id,text\n2,{SPAM}\n"


def test_mailboxes_join_into_one(spam):
    wanted = ENVELOPE + mail(f"{SPAM}\n>From me", subject="You have won")
    write(Path("a.mbox"), ENVELOPE + mail(HAM) + b"\n" + wanted)
    spam("a.mbox", "a.mbox", "-o", "out.mbox")
    assert Path("out.mbox").read_bytes() == wanted + b"\n" + wanted


def test_files_come_out_as_paths_for_xargs_and_a_piped_mail_whole(spam):
    prize = mail(SPAM, subject="You have won")
    for name, content in {b"a\n\xe9": prize, b"b": HAM, b"c": SPAM}.items():
        write(Path("in", os.fsdecode(name)), content)
    assert spam("in").stdout == b"in/a\n\xe9\0in/c\0"
    assert spam(stdin=prize).stdout == prize


@pytest.mark.parametrize(
    ("other", "cause"), [("note.txt", b"rows and paths"), ("u.csv", b"differ in header")]
)
def test_unlike_sources_are_refused_and_leave_no_file(spam, other, cause):
    write(Path("t.csv"), f"id,text\n1,{SPAM}\n")
    write(Path(other), f"text\n{SPAM}\n")
    assert cause in spam("t.csv", other, "-o", "out", expect=1).stderr
    assert not Path("out").exists()
    assert len(spam("t.csv", other, "--format", "json").stdout.splitlines()) == 2


def test_a_terminal_gets_no_escapes(model, start):
    drawn = on_terminal(start, "predict", "-m", model, "--lines", "--print", stdin="a\x1b]0;b\n")
    assert drawn == "a\\x1b]0;b\r\n"


def test_many_piped_lines_get_a_hint_on_a_terminal_only(model, start):
    arguments, lines = ("predict", "-m", model), f"{HAM}\n" * 9
    assert "9 lines as one document; add --lines" in on_terminal(start, *arguments, stdin=lines)
    for quiet in (HAM, mail(lines).decode()):
        assert "--lines" not in on_terminal(start, *arguments, stdin=quiet)
    assert not run(*arguments, stdin=lines.encode()).stderr

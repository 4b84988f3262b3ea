"""The screen of `label` and `sort`, on a real terminal."""

import csv
import os
import pty
import select
import signal
import termios
from collections import Counter

import pytest

from support import ENVIRONMENT, SAMPLES, record, write

TICKETS = SAMPLES / "tickets.csv"


def rows_of(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def unlabelled(tmp_path):
    return write(tmp_path / "export.csv", TICKETS.read_text().replace("text,label", "text,x", 1))


@pytest.fixture
def terminal(start):
    """Starts a command on a terminal. Returns it, and a function that types and awaits text."""
    screen, own = pty.openpty()
    termios.tcsetwinsize(own, (24, 100))

    def press(keys, awaited):
        os.write(screen, keys.encode())
        shown = b""
        while awaited.encode() not in shown:
            assert select.select([screen], [], [], 60)[0], shown
            shown += os.read(screen, 4096)

    def started(*arguments):
        env = ENVIRONMENT | {"TERM": "xterm", "LC_ALL": "C.UTF-8"}
        process = start(*arguments, stdin=own, stdout=own, env=env)
        press("", "Class:")
        return process, press

    yield started
    os.close(screen)
    os.close(own)


def test_keys_answer_skip_and_go_back(terminal):
    process, press = terminal("label", TICKETS, "-o", "labels.csv")
    press("unsure\r", "no class may be called")
    press("\x15账单\rdelivery\r1\tdeli\r2\x1b[D1\x03", "has 5 labels")
    assert process.wait() == 0
    rows = rows_of("labels.csv")
    assert [row["label"] for row in rows] == ["账单", "delivery", "账单", "", "delivery", "账单"]
    assert rows[3]["picked"] == "skipped"


def test_an_answer_outlives_a_killed_run(terminal):
    process, press = terminal("label", TICKETS, "-o", "labels.xlsx")
    press("billing\r", "✓")
    process.send_signal(signal.SIGKILL)
    process.wait()
    assert record("label", TICKETS, "-o", "labels.xlsx", "--next", 1)["labelled"] == 1
    assert not os.path.exists("labels.xlsx.unsaved")


def test_the_screen_offers_a_group_s_name_and_then_writes_the_sheet(terminal, unlabelled):
    process, press = terminal("sort", unlabelled, "-o", "sorted.csv")
    press("\rdelivery\r\t\x03", "with 2 answers")
    assert process.wait() == 0 and not os.path.exists("sorted.csv.unsaved")
    (row,) = (row for row in rows_of("sorted.csv") if row["label"] not in ("", "delivery"))
    assert set(row["label"].split()) & set(row["text"].lower().split())
    assert Counter(row["nbcli_picked"] for row in rows_of("sorted.csv")) == {
        "typical": 2,
        "skipped": 1,
        "": 117,
    }


def test_an_answer_to_sort_outlives_a_killed_run(terminal, unlabelled):
    process, press = terminal("sort", unlabelled, "-o", "sorted.xlsx")
    press("billing\r", "✓")
    process.send_signal(signal.SIGKILL)
    process.wait()
    assert record("sort", unlabelled, "-o", "sorted.xlsx")["answered"] == 1

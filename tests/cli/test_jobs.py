"""Local workers, as the commands use them."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from support import ENVIRONMENT, SAMPLES, run

LINE = b"claim your free prize\n"


@pytest.fixture
def scoring(start, model, large_table):
    """A run whose workers have scored a burst, and which now waits for more lines."""
    process = start("predict", "-m", model, "--lines", "-j", 2, large_table, "-")
    assert verdict_on(process, 1)
    assert len(process.children()) == 2
    return process


def verdict_on(process, number):
    process.stdin.write(LINE)
    process.stdin.flush()
    return next(line for line in process.stdout if line.startswith(b"-:%d\t" % number))


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def test_results_do_not_depend_on_the_number_of_jobs(large_table):
    results = set()
    for jobs in 1, 2, 3:
        summary = run("train", large_table, "-m", "m.npz", "-j", jobs).stdout
        scores = run("predict", "-m", "m.npz", large_table, "--format", "json", "-j", jobs).stdout
        report = run("evaluate", "-m", "m.npz", large_table, "--format", "json", "-j", jobs).stdout
        results.add((summary, Path("m.npz").read_bytes(), scores, report))
    assert len(results) == 1 and scores.count(b"\n") == 4500


def test_a_small_input_starts_no_workers():
    timed = ENVIRONMENT | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = run("train", SAMPLES / "messages.csv", "-m", "m.npz", "-j", 4, env=timed)
    assert b"numpy" in done.stderr and b"multiprocessing.popen" not in done.stderr


def test_a_slow_producer_gets_each_verdict_before_its_next_line(start, model):
    process = start("predict", "-m", model, "--lines")
    assert all(verdict_on(process, number) for number in (1, 2, 3))
    assert not process.children()


def test_a_file_is_scored_before_the_pipe_after_it_speaks(start, model):
    Path("first.txt").write_bytes(LINE)
    process = start("predict", "-m", model, "--lines", "first.txt", "-")
    assert process.stdout.readline().startswith(b"first.txt:1\tspam\t")


def test_verdicts_stay_prompt_once_a_burst_has_started_workers(scoring):
    assert all(verdict_on(scoring, number) for number in (2, 3))
    assert scoring.communicate(timeout=30) == (b"", b"") and scoring.returncode == 0


@pytest.mark.parametrize(
    "send, stop, code",
    [
        (os.killpg, signal.SIGINT, 130),
        (os.kill, signal.SIGTERM, 143),
        (os.kill, signal.SIGKILL, -signal.SIGKILL),
    ],
)
def test_a_signal_leaves_no_process(scoring, send, stop, code):
    workers = scoring.children()
    send(scoring.pid, stop)
    assert scoring.wait(30) == code
    # The workers share this pipe, so it ends only when they do.
    assert scoring.stderr.read() == b""
    assert stop == signal.SIGKILL or not any(map(is_alive, workers))


def test_a_killed_worker_ends_the_run_with_one_message(start, model, large_table):
    process = start("predict", "-m", model, "--lines", "-j", 2, *[large_table] * 50)
    process.stdout.readline()
    workers = process.children()
    workers[0].kill()
    (said,) = process.communicate(timeout=30)[1].splitlines()
    assert process.returncode == 1 and b"a worker process died" in said and b"--jobs" in said
    assert not any(map(is_alive, workers))


def test_sigterm_leaves_no_half_written_output(start, model):
    os.mkfifo("pipe")
    process = start("predict", "-m", model, "pipe", "-o", "out.csv")
    with open("pipe", "wb"):
        assert len(os.listdir()) == 3
        process.terminate()
        assert process.wait(30) == 143
    assert sorted(os.listdir()) == ["m.npz", "pipe"]


def test_progress_shows_on_a_terminal_and_gives_the_cursor_back(start):
    screen, terminal = os.openpty()
    environment = ENVIRONMENT | {"TERM": "xterm"}
    start("train", SAMPLES / "mail", "-m", "m.npz", stderr=terminal, env=environment)
    os.close(terminal)
    drawn = b""
    with suppress(OSError):
        while block := os.read(screen, 10_000):
            drawn += block
    os.close(screen)
    assert b"Counting" in drawn and drawn.rfind(b"\x1b[?25h") > drawn.rfind(b"\x1b[?25l")


def test_a_command_without_jobs_does_not_advise_them(start, model, large_table):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("one core starts no workers")
    process = start("learn", "-m", model, *[large_table] * 50)
    while process.poll() is None and not (workers := process.children()):
        time.sleep(0.01)
    workers[0].kill()
    said = process.communicate(timeout=60)[1]
    assert b"a worker process died" in said and b"--jobs" not in said

"""What all commands share: help, exit codes, broken streams, a bare environment."""

import json
import os
import shutil
import subprocess
import sys

import pytest

import nbcli
from nbcli.cli import main
from support import ENVIRONMENT, NBCLI, SAMPLES, run, write

PRIZE = SAMPLES / "mail/spam/prize.eml"
WITH_NBCLI = ENVIRONMENT | {"PATH": f"{os.path.dirname(NBCLI)}:{os.environ['PATH']}"}


def shell(line, **environment):
    return subprocess.run(
        ["sh", "-c", line], capture_output=True, text=True, env=WITH_NBCLI | environment
    )


def test_the_module_is_the_program():
    output = subprocess.check_output([sys.executable, "-m", "nbcli", "--version"], text=True)
    assert output == f"nbcli, version {nbcli.__version__}\n"


def test_help_lists_each_command_with_a_whole_sentence():
    listed = run("-h").stdout.decode().partition("Keep a mailbox clean:\n")[2].splitlines()
    lines = [line for line in listed if line.startswith(" ")]
    assert [line.split()[0] for line in lines] == list(main.COMMANDS)
    assert not [line for line in lines if line.endswith("...")]


@pytest.mark.parametrize("command", main.COMMANDS)
def test_help_has_an_example(command, capsys):
    assert main.run([command, "--help"]) == 0
    assert f"Example:\n    nbcli {command} " in capsys.readouterr().out


@pytest.mark.parametrize(
    "line, named",
    [
        ("trian", "trian"),
        ("predict", "--model"),
        ("predict -m m.npz --encoding klingon", "try utf-8"),
        ("predict -m m.npz --threshold 2", "--threshold takes a number from 0 to 1"),
        ("predict -m m.npz --positive eggs", "choose from ham, spam"),
        ("predict -m m.npz -o out.pdf", "add --format"),
        ("predict -m m.npz --keep-columns --format table", "use tsv, csv or json"),
        ("predict -m m.npz -j 2 --scheduler 127.0.0.1:1", "give one"),
        ("train -m new.npz --like m.npz --alpha 2", "leave out --alpha"),
        ("train -m new.npz --column age", "NAME=KIND"),
        ("evaluate -m m.npz --folds 3", "--folds is for cross-validation"),
        ("learn -m m.npz --lock-timeout nan", "seconds"),
        ("tokens -m m.npz --stopwords english", "its own word lists"),
    ],
)
def test_wrong_usage_exits_with_2(model, line, named, capsys, monkeypatch):
    monkeypatch.delenv("NBCLI_MODEL", raising=False)
    assert main.run(line.split()) == 2
    said = capsys.readouterr()
    assert named in said.err and not said.out


@pytest.mark.parametrize(
    "content, cause, fix",
    [
        (None, "No such file", "nbcli train"),
        (b"label,text\n", "not an nbcli model", "give -m"),
        (b"PK\x03\x04 cut short", "damaged", "backup"),
    ],
)
def test_a_bad_model_gets_one_line_with_file_cause_and_fix(tmp_path, content, cause, fix):
    if content:
        write(tmp_path / "bad.npz", content)
    (line,) = run("predict", "-m", "bad.npz", expect=1).stderr.decode().splitlines()
    assert line.startswith("nbcli: bad.npz: ") and cause in line and fix in line


@pytest.mark.parametrize("command", ["predict", "explain", "tokens"])
def test_a_closed_pipe_ends_quietly(model, command):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = subprocess.run(
            [NBCLI, command, "-m", model, PRIZE], stdout=pipe, stderr=subprocess.PIPE
        )
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(
    "line, cause",
    [
        ("nbcli predict -m m.npz --text hi >/dev/full", "No space left"),
        ("nbcli inspect -m m.npz >/dev/full", "No space left"),
        ("nbcli predict -m m.npz --text hi >&-", "Bad file descriptor"),
        (f"ulimit -f 1; nbcli predict -m m.npz {SAMPLES}/messages.csv >out", "File too large"),
    ],
)
def test_output_that_cannot_be_written_is_a_failure(model, line, cause):
    done = shell(line, PYTHONUNBUFFERED="1")
    (said,) = done.stderr.splitlines()
    assert done.returncode == 1 and said.startswith(f"nbcli: standard output: {cause}")


@pytest.mark.parametrize("log", ["2>&-", "2>/dev/full"])
def test_a_broken_log_changes_neither_results_nor_exit_code(model, log):
    done = shell(f"nbcli filter -m gone.npz <{PRIZE} {log}")
    assert (done.returncode, done.stdout) == (75, PRIZE.read_text())


def test_cron_has_no_locale_and_no_home(model, tmp_path):
    write(tmp_path / "中奖.txt", "恭喜您中奖了，点击链接免费领取现金大奖")
    cron = {"LC_ALL": "C", "HOME": "/nonexistent", "NBCLI_MODEL": str(model)}
    done = run("predict", "中奖.txt", "--format", "json", env=cron)
    assert '"id": "中奖.txt"'.encode() in done.stdout and not done.stderr
    assert json.loads(done.stdout)["verdict"] == "spam"
    assert "奖".encode() in run("explain", "中奖.txt", env=cron).stdout


@pytest.mark.parametrize("command", ["predict", "filter"])
def test_one_mail_imports_nothing_heavy(model, command):
    timed = ENVIRONMENT | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = run(
        command, "-m", model, stdin=(SAMPLES / "mail/ham/meeting.eml").read_bytes(), env=timed
    )
    imported = {line.split()[-1].partition(".")[0] for line in done.stderr.decode().splitlines()}
    assert "numpy" in imported
    assert not imported & {"scipy", "rich", "jieba", "rjieba", "filelock", "multiprocessing"}


@pytest.mark.parametrize(
    "name, script",
    [
        (
            "bash",
            'eval "$(_NBCLI_COMPLETE=bash_source nbcli)"; COMP_WORDS=(nbcli predict --keep); '
            'COMP_CWORD=2; _nbcli_completion nbcli; echo "${COMPREPLY[@]}"',
        ),
        (
            "zsh",
            'compdef() { }; _describe() { print -r -- "${(P)3}" }; '
            'eval "$(_NBCLI_COMPLETE=zsh_source nbcli)"; words=(nbcli predict --keep); '
            "CURRENT=3; _nbcli_completion",
        ),
        (
            "fish",
            "source (_NBCLI_COMPLETE=fish_source nbcli | psub); complete -C 'nbcli predict --keep'",
        ),
    ],
    ids=["bash", "zsh", "fish"],
)
def test_shell_completion(name, script, tmp_path):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    output = subprocess.check_output([name, "-c", script], env=WITH_NBCLI | {"HOME": str(tmp_path)})
    assert output.startswith(b"--keep-columns")


def test_a_mistyped_command_gets_a_suggestion():
    assert b"Did you mean 'train'?" in run("trian", expect=2).stderr
    assert b"Did you mean" not in run("xyzzy", expect=2).stderr


def test_the_help_groups_the_commands_and_shows_a_sheet_and_a_mailbox():
    shown = run("--help").stdout.decode()
    assert shown.index("  status ") < shown.index("Sort a sheet:") < shown.index("Change a model:")
    assert "sweep --create" in shown and "sort tickets.xlsx" in shown


def test_a_second_model_gets_a_word(model):
    said = run("predict", "-m", "absent.npz", f"--model={model}", "--text", "a").stderr
    assert b"only the last is used" in said
    assert not run("predict", "-m", model, "--text", "-m").stderr

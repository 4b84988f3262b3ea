import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import nbcli
from nbcli.files import locked
from support import SAMPLES, mail, record, run, write

MAIL = SAMPLES / "mail"
KILLED_AT = """
import os, signal, sys
name, count = sys.argv.pop(1), int(sys.argv.pop(1))
real, calls = getattr(os, name), []
def fatal(*arguments):
    calls.append(name)
    if len(calls) == count:
        os.kill(os.getpid(), signal.SIGKILL)
    return real(*arguments)
setattr(os, name, fatal)
from nbcli.__main__ import main
main()
"""


def size_of(model):
    return sum(nbcli.load(model).documents.values())


def test_a_second_run_writes_nothing_and_a_new_label_moves(model):
    assert run("learn", "-m", "m.npz", MAIL).stdout == b"m.npz: added 6, moved 0, skipped 0\n"
    before = model.stat()
    again = run("learn", "-m", "m.npz", MAIL)
    assert (again.stdout, again.stderr) == (b"m.npz: added 0, moved 0, skipped 6\n", b"")
    assert (model.stat().st_ino, model.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    delivered = b"Status: RO\nX-Nbcli: spam\n" + (MAIL / "spam/prize.eml").read_bytes()
    moved = record("learn", "-m", model, "offers=-", stdin=delivered.replace(b"\n", b"\r\n"))
    assert (moved["added"], moved["moved"], moved["skipped"]) == (0, 1, 0)
    assert nbcli.load(model).documents["offers"] == 1


def test_an_empty_folder_is_a_quiet_night(model):
    os.makedirs("Junk/cur")
    assert not run("learn", "-m", model, "spam=Junk").stderr


def test_twelve_learners_lose_nothing_and_a_reader_never_sees_half_a_file(model, start):
    mails = [write(Path(f"{n}.eml"), mail(f"offer {'x' * n}")) for n in range(1, 13)]
    learners = [start("learn", "-m", model, f"spam={path}") for path in mails]
    sizes = []
    for learner in learners:
        sizes.append(size_of(model))
        assert learner.wait(120) == 0
    assert sizes == sorted(sizes) and size_of(model) == 372


@pytest.mark.parametrize(
    "call, count, size",
    [("fchmod", 2, 360), ("replace", 1, 360), ("fsync", 2, 366)],
    ids=["new file empty", "new file whole", "new file in place"],
)
def test_a_kill_leaves_one_whole_model_and_does_not_block_the_next_run(model, call, count, size):
    command = [sys.executable, "-c", KILLED_AT, call, str(count), "learn", "-m", model, MAIL]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    assert size_of(model) == size
    run("learn", "-m", model, MAIL, "--lock-timeout", 0)
    assert size_of(model) == 366
    assert sorted(os.listdir()) == ["m.npz", "m.npz.history", "m.npz.lock"]


def test_a_full_disk_keeps_the_old_model(model, model_path, small_disk):
    said = run("learn", "-m", "m.npz", MAIL, expect=1, **small_disk).stderr
    assert said.startswith(b"nbcli: m.npz: cannot be written (File too large)")
    assert model.read_bytes() == model_path.read_bytes()
    assert sorted(os.listdir()) == ["m.npz", "m.npz.lock"]


def test_a_link_shares_its_models_lock_which_readers_ignore(model):
    os.symlink(model, "link.npz")
    with locked(str(model)):
        said = run("learn", "-m", "link.npz", MAIL, "--lock-timeout", 0.1, expect=1).stderr
        assert size_of("link.npz") == 360
    assert said.startswith(b"nbcli: link.npz: another nbcli") and b"--lock-timeout" in said
    run("learn", "-m", "link.npz", MAIL)
    assert os.path.islink("link.npz") and size_of(model) == 366


def test_an_outgrown_model_gets_advice():
    nbcli.train(["free prize", "lunch today"], ["spam", "ham"]).save("m.npz")
    advice = b"training again would help"
    assert advice in run("learn", "-m", "m.npz", SAMPLES / "messages.csv").stderr
    assert advice in run("inspect", "-m", "m.npz").stderr


def test_nbsvm_is_refused_with_the_reason():
    nbcli.train(["free prize", "lunch today"], ["spam", "ham"], variant="nbsvm").save("m.npz")
    assert run("learn", "-m", "m.npz", MAIL, expect=1).stderr.startswith(b"nbcli: m.npz: an nbsvm")


def test_a_new_class_is_named_as_it_may_be_a_typing_mistake(model):
    said = run("learn", "-m", "m.npz", "spma=-", stdin=mail("cheap pills")).stdout
    assert said == b"m.npz: added 1, moved 0, skipped 0; new class: spma\n"
    assert record("learn", "-m", "m.npz", "SPAM=-", stdin=mail("cash"))["new_classes"] == []


def test_a_number_joins_its_class_however_it_is_spelt():
    write(Path("a.csv"), "label,text\n1.0,free prize\n0.0,see you\n")
    write(Path("b.csv"), "label,text\n1,win cash\n0,call me\n")
    write(Path("c.csv"), "label,text\n1,cheap loans\n")
    run("train", "a.csv", "b.csv", "-m", "m.npz", "--variant", "multinomial")
    run("learn", "-m", "m.npz", "c.csv")
    assert record("inspect", "-m", "m.npz")["documents"] == {"0.0": 2, "1.0": 3}
    assert record("evaluate", "-m", "m.npz", "b.csv")["accuracy"] == 1


def test_a_guessed_column_of_other_values_changes_nothing(model):
    before = model.read_bytes()
    source = write(Path("t.csv"), "status,body\n" + "open,see you soon\nclosed,win a prize\n" * 3)
    assert b"the column status was guessed" in run("learn", "-m", model, source, expect=1).stderr
    assert model.read_bytes() == before
    learned = record("learn", "-m", model, source, "--label-column", "status")
    assert learned["new_classes"] == ["closed", "open"]


def test_a_mistyped_label_is_pointed_out(model):
    said = run("learn", "-m", "m.npz", "spamm=-", stdin=mail("a prize")).stderr
    assert b"is nearly spam; if they are one, run: nbcli relabel -m m.npz spamm=spam" in said
    assert b"nearly" not in run("learn", "-m", model, "offers=-", stdin=mail("on sale")).stderr


def test_a_label_on_the_command_line_joins_the_class_that_it_looks_like(model):
    run("learn", "-m", model, "cafe\u0301\xa0talk=-", stdin=mail("an espresso"))
    assert not record("learn", "-m", model, "caf\xe9 talk=-", stdin=mail("a latte"))["new_classes"]
    assert nbcli.load(model).documents["caf\xe9 talk"] == 2


def test_a_scored_sheet_goes_back_without_its_unsure_rows(model):
    write(Path("new.csv"), "text\nzzz\nqqq\n")
    limit = "--unsure-below", "1", "--reasons", "3"
    run("predict", "-m", model, "new.csv", "--keep-columns", *limit, "-o", "scored.csv")
    scored = Path("scored.csv")
    scored.write_bytes(scored.read_bytes().replace(b"zzz,unsure", b"zzz,ham"))
    done = run("learn", "-m", "m.npz", scored, "--label-column", "verdict")
    assert done.stdout.startswith(b"m.npz: added 1,")
    assert b"left out 1 with the verdict unsure: scored.csv:3" in done.stderr
    assert b"no class may be" in run("learn", "-m", model, "unsure=new.csv", expect=1).stderr


def test_a_rare_label_that_is_nearly_a_common_one_is_pointed_out():
    labels = ["spam", "ham"] * 10 + ["spamm", "spam.", "ad"]
    rows = [f"{label},words {n}\n" for n, label in enumerate(labels)]
    said = run("learn", "--create", "-m", "m.npz", "-", stdin="".join(rows).encode()).stderr
    assert said.count(b"is nearly") == 1 and b"the rare label spamm is nearly spam;" in said
    documents = record("inspect", "-m", "m.npz")["documents"]
    assert documents == {"ad": 1, "ham": 10, "spam": 11, "spamm": 1}


def test_a_model_s_own_verdicts_are_not_learned(model):
    write(Path("new.csv"), "text\nclaim a free prize\nlunch at noon\n")
    run("predict", "-m", model, "new.csv", "--keep-columns", "-o", "sorted.csv")
    assert record("learn", "-m", model, "sorted.csv")["added"] == 0


def test_an_old_sheet_is_learned_under_the_new_names(model):
    run("relabel", "-m", model, "ham=wanted", "spam=junk")
    write(Path("old.csv"), "status,text\nham,lunch at one\nspam,cheap watches\n")
    done = run("learn", "-m", model, "old.csv")
    assert b"added 2" in done.stdout and b"new class" not in done.stdout
    assert b"ham as wanted, spam as junk" in done.stderr


def test_a_model_that_was_never_calibrated_is_by_documents_that_it_knows():
    sheet = SAMPLES / "messages.csv"
    assert b"never been calibrated" in run("learn", "-m", "new.npz", "--create", sheet).stderr
    found = record("learn", "-m", "new.npz", "--recalibrate", sheet)
    assert (found["recalibrated"], found["why_not_recalibrated"]) == (True, None)
    assert record("inspect", "-m", "new.npz")["calibration"]["documents"] == 360

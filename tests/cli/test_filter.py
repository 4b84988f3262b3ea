import os
from email.header import decode_header
from pathlib import Path

import pytest

import nbcli
from support import ENVIRONMENT, SAMPLES, mail, record, run, write

PRIZE = (SAMPLES / "mail/spam/prize.eml").read_bytes()
ENVELOPE = b"From a@example.org Mon Jan  1 00:00:00 2024\n"


def test_the_header_has_predicts_verdict(model):
    share = record("predict", "-m", model, stdin=PRIZE)["probability"]
    done = run("filter", "-m", model, stdin=PRIZE)
    assert (done.stdout, done.stderr) == (b"X-Nbcli: spam, probability=%.6f\n" % share + PRIZE, b"")


@pytest.mark.parametrize(
    ("labels", "flags", "verdict"),
    [
        (["spam", "ham"], [], b"unsure"),
        (["Junk", "kept"], [], b"unsure"),
        (["spam", "ham"], ["--no-cautious"], b"spam"),
        (["billing", "delivery"], [], b"billing"),
    ],
)
def test_only_a_model_of_spam_is_cautious_by_default(labels, flags, verdict):
    nbcli.train(["prize", "lunch"], labels).save("m.npz")
    marked = run("filter", "-m", "m.npz", *flags, stdin=mail("prize")).stdout
    assert marked.startswith(b"X-Nbcli: " + verdict)


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_only_a_forged_header_is_removed(model, newline):
    clean = ENVELOPE + mail("X-Nbcli: ham") + b"\xff\x00\n\n" + ENVELOPE + b"no line end"
    forged = clean.replace(b"To:", b"X-NBCLI: ham,\n\tprobability=1\nTo:")
    output = run("filter", "-m", model, "--unsure-below", 1, stdin=forged.replace(b"\n", newline))
    envelope, added, rest = output.stdout.split(newline, 2)
    assert added.startswith(b"X-Nbcli: unsure, ") and b"\n" not in added
    assert envelope + newline + rest == clean.replace(b"\n", newline)


@pytest.mark.parametrize("label", ["垃圾", "spam\nBcc: c@example.org"])
def test_a_label_cannot_break_the_header(label):
    nbcli.train(["prize", "lunch"], [label, "ham"], variant="multinomial").save("m.npz")
    added, rest = run("filter", "-m", "m.npz", "--no-cautious", stdin=mail("prize")).stdout.split(
        b"\n", 1
    )
    word = added.decode("ascii").removeprefix("X-Nbcli: ").partition(",")[0]
    assert decode_header(word) == [(label.encode(), "utf-8")] and rest == mail("prize")


@pytest.mark.parametrize(
    "line, named",
    [
        ("", b"--model"),
        ("-m gone.npz", b"gone.npz"),
        ("-m cut.npz", b"damaged"),
        ("-m m.npz --typo", b"--typo"),
        ("-m m.npz --positive eggs", b"eggs"),
    ],
)
def test_a_failure_passes_the_mail_on(model, line, named):
    write(Path("cut.npz"), model.read_bytes()[:999])
    done = run("filter", *line.split(), stdin=PRIZE, expect=75)
    assert done.stdout == PRIZE and named in done.stderr and done.stderr.count(b"\n") == 1


@pytest.mark.parametrize("fault", ["raise ImportError", "import os; os.kill(os.getpid(), 15)"])
def test_a_broken_installation_or_a_signal_passes_the_mail_on(model, tmp_path, fault):
    write(Path("numpy.py"), fault)
    broken = ENVIRONMENT | {"PYTHONPATH": str(tmp_path)}
    assert run("filter", "-m", model, stdin=PRIZE, env=broken, expect=75).stdout == PRIZE


def test_a_mail_that_cannot_be_written_is_to_be_tried_later(model, start):
    with open("/dev/full", "wb") as full:
        process = start("filter", "-m", model, stdout=full)
    assert b"No space left" in process.communicate(PRIZE)[1] and process.returncode == 75


def test_a_mail_that_cannot_be_read_is_to_be_tried_later(model):
    assert not run("filter", "-m", model, preexec_fn=lambda: os.close(0), expect=75).stdout

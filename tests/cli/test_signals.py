import os
import signal
from pathlib import Path

import pytest

from support import ENVIRONMENT, SAMPLES, run, write

PRIZE = (SAMPLES / "mail/spam/prize.eml").read_bytes()
# Has the program signal itself as it imports a module.
SIGNALLER = """
import os, sys
def on(event, arguments):
    if event == "import" and arguments[0] == {module!r}:
        os.kill(os.getpid(), {stop})
sys.addaudithook(on)
"""


def signalled_at(module, stop):
    write(Path("site/sitecustomize.py"), SIGNALLER.format(module=module, stop=int(stop)))
    return ENVIRONMENT | {"PYTHONPATH": os.path.abspath("site")}


@pytest.mark.parametrize("module", ["nbcli.cli", "click", "numpy"])
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_at_any_stage_passes_the_mail_on(model, module, stop):
    done = run("filter", "-m", model, stdin=PRIZE, env=signalled_at(module, stop), expect=75)
    assert done.stdout == PRIZE and b"signal" in done.stderr


def test_a_filter_whose_mail_never_ends_can_still_be_stopped(model, start):
    process = start("filter", "-m", model, env=signalled_at("click", signal.SIGTERM))
    assert process.wait(60) == 75


@pytest.mark.parametrize("module", ["nbcli.cli", "click"])
def test_an_early_signal_stops_any_other_command(model, module):
    environment = signalled_at(module, signal.SIGTERM)
    assert not run("predict", "-m", model, stdin=PRIZE, env=environment, expect=143).stdout


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_hang_up_leaves_no_temporary_file(start, model, name):
    os.mkfifo("pipe")
    environment = ENVIRONMENT | {"TMPDIR": os.getcwd()}
    process = start("predict", "-m", model, "pipe", "-o", name, env=environment)
    with open("pipe", "wb"):
        assert len(os.listdir()) > 2
        process.send_signal(signal.SIGHUP)
        assert process.wait(30) == 129
    assert sorted(os.listdir()) == ["m.npz", "pipe"]


def test_nohup_is_obeyed(model):
    options = {
        "env": signalled_at("numpy", signal.SIGHUP),
        "preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN),
    }
    assert b"\tspam\t" in run("predict", "-m", model, stdin=PRIZE, **options).stdout

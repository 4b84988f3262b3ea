import random
import resource
import subprocess
from contextlib import suppress

import psutil
import pytest

from support import ENVIRONMENT, NBCLI, write


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def model(tmp_path, model_path):
    """A copy of the sample model, as m.npz in the test's folder."""
    return write(tmp_path / "m.npz", model_path.read_bytes())


@pytest.fixture(scope="session")
def large_table(tmp_path_factory, messages):
    """Five batches of labelled rows. Long words fill them without making them slow to score."""
    pick = random.Random(0)
    english = [row for row in zip(*messages, strict=True) if row[0].isascii()]
    rows = (
        f"{label}\t{' '.join(pick.sample(text.split(), 3))} {'x' * 1000}\n".replace('"', "")
        for text, label in pick.choices(english, k=4500)
    )
    return write(tmp_path_factory.mktemp("large") / "large.tsv", "label\ttext\n" + "".join(rows))


@pytest.fixture
def start():
    """Starts the program with pipes, and kills whatever is left of it after the test."""
    started = []

    def start(*arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        options = {"env": ENVIRONMENT, "start_new_session": True, **pipes, **options}
        started.append(psutil.Popen([NBCLI, *map(str, arguments)], **options))
        return started[-1]

    yield start
    for process in started:
        with suppress(psutil.NoSuchProcess, BrokenPipeError), process:
            process.kill()


@pytest.fixture
def small_disk():
    """Options for `run` under which no file can pass 2,000 bytes."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))}

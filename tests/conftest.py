import csv
import signal

import pytest
from hypothesis import HealthCheck, settings

from support import SAMPLES, run

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# Under nohup or in the background these are ignored, and the programs under test would inherit
# that. A handler that does nothing is not inherited.
for stop in (signal.SIGHUP, signal.SIGINT):
    if signal.getsignal(stop) == signal.SIG_IGN:
        signal.signal(stop, lambda *_: None)


@pytest.fixture(scope="session")
def messages():
    """The sample messages: (texts, labels)."""
    with open(SAMPLES / "messages.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [row["text"] for row in rows], [row["label"] for row in rows]


@pytest.fixture(scope="session")
def model_path(tmp_path_factory):
    """The default model of the sample messages. Copy it before changing it."""
    path = tmp_path_factory.mktemp("models") / "messages.npz"
    run("train", SAMPLES / "messages.csv", "-m", path)
    return path

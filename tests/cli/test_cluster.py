"""--scheduler, against a real Dask scheduler with worker processes on the loopback address."""

import logging
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from nbcli.errors import NbcliError
from nbcli.parallel import dask_cluster
from nbcli.parallel.batches import Work
from support import ENVIRONMENT, SAMPLES, run, write

distributed = pytest.importorskip("distributed")
LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
    "silence_logs": logging.CRITICAL,
}
SCHEDULER = f"""
import sys, distributed
cluster = distributed.LocalCluster(n_workers=1, **{LOOPBACK})
print(cluster.scheduler_address, flush=True)
sys.stdin.read()
"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=2, local_directory=folder, **LOOPBACK
        ) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield client


def test_the_results_equal_the_local_ones(client, large_table):
    results = []
    for where in ["-j", 1], ["--scheduler", client.scheduler.address]:
        trained = run("train", large_table, "-m", "m.npz", *where)
        report = run("evaluate", SAMPLES / "messages.csv", "--folds", 2, "--format", "json", *where)
        results.append((Path("m.npz").read_bytes(), trained.stdout, trained.stderr, report.stdout))
    assert results[0] == results[1]


def test_each_worker_gets_the_function_once_and_drops_it_afterwards(client, tmp_path):
    log = str(tmp_path / "arrivals")

    class Doubler:
        def __call__(self, number):
            return 2 * number

        def __getstate__(self):
            return log

        def __setstate__(self, path):
            with open(path, "a") as file:
                print(os.getpid(), file=file)

    work = Work(dask_cluster.Cluster(client, "here"))
    assert list(work.map(Doubler(), range(20), "")) == list(range(0, 40, 2))
    assert sorted(map(int, Path(log).read_text().split())) == sorted(client.run(os.getpid).values())
    assert not any(client.run(lambda: len(dask_cluster._functions)).values())


def test_an_error_in_a_batch_is_raised_as_it_is(client):
    with pytest.raises(ValueError, match="invalid literal"):
        list(Work(dask_cluster.Cluster(client, "here")).map(int, ["1", "x"], ""))


def test_workers_with_another_version_are_refused(client, monkeypatch):
    monkeypatch.setattr(dask_cluster, "__version__", "0.0")
    with pytest.raises(NbcliError, match=r"install nbcli 0\.0 on"):
        list(Work(dask_cluster.Cluster(client, "here")).map(abs, [1], ""))


def test_a_killed_worker_changes_nothing(client, start, model, large_table):
    arguments = "predict", "-m", model, "--lines", *[large_table] * 4
    victim = min(client.run(os.getpid).values())
    process = start(*arguments, "--scheduler", client.scheduler.address, bufsize=0)
    first = process.stdout.readline()  # the rest cannot all be sent until this pipe is read
    os.kill(victim, signal.SIGKILL)
    rest, said = process.communicate(timeout=60)
    assert (process.returncode, said) == (0, b"")
    assert first + rest == run(*arguments).stdout


def test_a_killed_scheduler_is_one_message(start, model, large_table):
    command, pipe = [sys.executable, "-c", SCHEDULER], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True) as own:
        try:
            address = own.stdout.readline().decode().strip()
            process = start(
                "predict", "-m", model, "--lines", *[large_table] * 50, "--scheduler", address
            )
            assert process.stdout.readline()
        finally:
            os.killpg(own.pid, signal.SIGKILL)
    (said,) = process.communicate(timeout=60)[1].decode().splitlines()
    assert process.returncode == 1 and said.startswith(f"nbcli: {address}: lost the connection")


def test_a_cluster_with_no_workers_is_not_waited_for_for_ever(monkeypatch):
    monkeypatch.setattr(dask_cluster, "_WORKER_SECONDS", 0)
    with (
        distributed.LocalCluster(n_workers=0, **LOOPBACK) as local,
        distributed.Client(local, set_as_default=False) as client,
        pytest.raises(NbcliError, match="has no workers"),
    ):
        dask_cluster.Cluster(client, "here")


@pytest.mark.parametrize(
    "scheme, cause",
    [("tcp", "no Dask scheduler"), ("typo", "no Dask scheduler"), ("tls", "needs cert")],
)
def test_an_unreachable_scheduler_is_one_message(model, scheme, cause):
    impatient = ENVIRONMENT | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "200ms"}
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"{scheme}://127.0.0.1:{closed.getsockname()[1]}"
        done = run("predict", "-m", model, "--scheduler", address, env=impatient, expect=1)
    (said,) = done.stderr.decode().splitlines()
    assert said.startswith(f"nbcli: {address}: {cause}")


def test_a_missing_extra_is_named(model, tmp_path):
    write(Path("distributed.py"), "raise ImportError")
    bare = ENVIRONMENT | {"PYTHONPATH": str(tmp_path)}
    done = run("predict", "-m", model, "--scheduler", "127.0.0.1:1", env=bare, expect=1)
    assert b"nbcli[dask]" in done.stderr

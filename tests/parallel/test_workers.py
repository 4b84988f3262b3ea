import os
import signal
import time
from contextlib import contextmanager
from functools import partial
from multiprocessing import active_children
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcli.errors import InputError, NbcliError
from nbcli.parallel import process_pool
from nbcli.parallel.batches import LOCAL, Work
from nbcli.parallel.process_pool import Pool

STREAMS = st.lists(st.none() | st.integers())


class Lazy:
    """An executor that works only when a result is asked for."""

    def __init__(self, in_flight=3, worth_starting_at=3):
        self.in_flight, self.worth_starting_at, self.starts = in_flight, worth_starting_at, 0

    @contextmanager
    def running(self, function):
        self.starts += 1
        yield lambda item: SimpleNamespace(result=partial(function, item))


@given(STREAMS, st.none() | st.builds(Lazy, st.integers(1, 5), st.integers(1, 5)))
def test_results_are_ordered_bounded_and_all_out_at_a_pause(items, executor):
    bound = max(executor.in_flight, executor.worth_starting_at) if executor else 1
    read, results = [], []

    def source():
        for item in items:
            read.extend([] if item is None else [item])
            assert len(read) - len(results) <= bound
            yield item
            assert item is not None or len(results) == len(read)

    for result in Work(executor).map(str, source(), ""):
        results.append(result)  # one at a time, as the source looks at them
    assert results == [str(item) for item in items if item is not None]


@pytest.mark.parametrize("items, starts", [([1, 2], 0), ([1, 2, None] * 9, 0), ([1, 2, 3], 1)])
def test_only_a_backlog_starts_workers(items, starts):
    executor = Lazy()
    list(Work(executor).map(str, items, ""))
    assert executor.starts == starts


def test_progress_is_reported():
    heard = []
    list(LOCAL._replace(progress=lambda *report: heard.append(report)).map(str, "ab", "Stage", 2))
    assert heard == [("Stage", 0, 2), ("Stage", 1, 2), ("Stage", 2, 2)]


def pooled(function, items):
    try:
        return list(Work(Pool(2, eager=True, advice="")).map(function, items, ""))
    finally:
        assert not active_children()


def test_a_pool_works_in_other_processes():
    numbers, workers = zip(*pooled(lambda n: (n, os.getpid()), range(20)), strict=True)
    assert numbers == tuple(range(20))
    assert len(set(workers)) == 2 and os.getpid() not in workers


def test_a_workers_error_is_raised_without_waiting_for_the_others():
    def work(number):
        if number:
            time.sleep(3600)
        raise InputError("bad row")

    with pytest.raises(InputError, match="bad row"):
        pooled(work, range(9))


def test_a_worker_that_dies_while_it_sends_its_result_does_not_hang_the_pool():
    def work(number):
        def half_then_die(pipe, data):
            pipe.sendall(len(data).to_bytes(8) + data[: len(data) // 2])
            os.kill(os.getpid(), signal.SIGKILL)

        process_pool._send = half_then_die
        return bytes(1000)

    with pytest.raises(NbcliError, match="worker process died"):
        pooled(work, range(9))

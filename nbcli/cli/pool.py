"""Where a command's batches run: here, in local worker processes, or on a cluster."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from nbcli.cli.process import keep_freed_memory
from nbcli.errors import NbcliError, SettingsError
from nbcli.workers import Executor, Work

if TYPE_CHECKING:
    from concurrent.futures import Future

_MOST_DEFAULT_JOBS = 16  # past this, the one process that reads is the limit
_function: Callable[[Any], Any]


@contextmanager
def working(
    jobs: int | None = None, scheduler: str | None = None, show_progress: bool = True
) -> Iterator[Work]:
    if jobs and scheduler:
        raise SettingsError("--jobs is for local workers and --scheduler for a cluster; give one")
    keep_freed_memory()
    with ExitStack() as stack:
        executor: Executor | None = None
        if scheduler:
            from nbcli.cli.cluster import cluster

            executor = stack.enter_context(cluster(scheduler))
        elif (count := jobs or min(_allowed_cores(), _MOST_DEFAULT_JOBS)) > 1:
            executor = stack.enter_context(Pool(count, eager=jobs is not None))
        work = Work(executor)
        if show_progress and sys.stderr.isatty():
            from nbcli.render.terminal import progress_bars

            work = work._replace(progress=stack.enter_context(progress_bars()))
        yield work


def _allowed_cores() -> int:
    """By the affinity mask and, in a container, the CPU quota."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    try:
        with open("/sys/fs/cgroup/cpu.max") as file:
            quota, period = map(int, file.read().split())
    except (OSError, ValueError):
        return cores
    return min(cores, -(-quota // period))


class Pool:
    """Forks workers for each map, so that they inherit the model instead of being sent it."""

    def __init__(self, jobs: int, eager: bool) -> None:
        self.jobs, self.in_flight = jobs, 2 * jobs + 1
        self.worth_starting_at = 2 if eager else 4

    def __enter__(self) -> Pool:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: Any
    ) -> None:
        if error is not None and "multiprocessing" in sys.modules:
            _kill_workers()

    @contextmanager
    def running(self, function: Callable[[Any], Any]) -> Iterator[Callable[[Any], Future[Any]]]:
        from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
        from multiprocessing import get_context

        import scipy.sparse  # noqa: F401  (once here, not once in each worker)

        sys.stdout.flush()
        context = get_context("fork" if sys.platform == "linux" else "spawn")
        pool = ProcessPoolExecutor(self.jobs, context, _start_worker, (function,))

        def submit(item: Any) -> Future[Any]:
            # Workers are born with Ctrl-C blocked: it is the parent's to answer.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            try:
                return pool.submit(_call, item)
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)

        try:
            yield submit
        except BrokenProcessPool as error:
            raise NbcliError(
                "a worker process died, perhaps for lack of memory; try again with fewer --jobs"
            ) from error
        pool.shutdown()


def _kill_workers() -> None:
    from multiprocessing import active_children

    for worker in active_children():
        worker.kill()
        worker.join()


def _start_worker(function: Callable[[Any], Any]) -> None:
    from multiprocessing import parent_process
    from threading import Thread

    global _function
    _function = function

    def die_with_parent() -> None:
        if parent := parent_process():
            parent.join()
        os._exit(1)

    Thread(target=die_with_parent, daemon=True).start()


def _call(item: Any) -> Any:
    return _function(item)

"""Runs a command's batches here, in local worker processes, or on a cluster."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

import click

from nbcli.cli.process_setup import keep_freed_memory
from nbcli.errors import NbcliError, SettingsError
from nbcli.parallel.batches import Executor, Work
from nbcli.parallel.process_pool import Pool

_MOST_DEFAULT_JOBS = 16  # past this, the one process that reads is the limit


@contextmanager
def working(
    jobs: int | None = None, scheduler: str | None = None, show_progress: bool = True
) -> Iterator[Work]:
    """Starts the workers and the progress bars that the options ask for, and stops them after."""
    if jobs and scheduler:
        raise SettingsError("--jobs is for local workers and --scheduler for a cluster; give one")
    keep_freed_memory()
    gc.freeze()  # what is loaded by now stays, so no collection need look at it
    with ExitStack() as stack:
        executor: Executor | None = None
        if scheduler:
            from nbcli.parallel.dask_cluster import cluster

            executor = stack.enter_context(cluster(scheduler))
        elif (count := jobs or min(_allowed_cores(), _MOST_DEFAULT_JOBS)) > 1:
            fewer = "fewer --jobs" if _takes_jobs() else "fewer documents at a time"
            pool = Pool(count, eager=jobs is not None, advice=f"try again with {fewer}")
            executor = stack.enter_context(closing(pool))
        work = Work(executor)
        if show_progress and sys.stderr.isatty():
            from nbcli.render.terminal import progress_bars

            work = work._replace(progress=stack.enter_context(progress_bars()))
        try:
            yield work
        except MemoryError as error:
            if not (isinstance(executor, Pool) and _takes_jobs()):
                raise
            raise NbcliError("out of memory; use fewer --jobs or a smaller input") from error


def _takes_jobs() -> bool:
    context = click.get_current_context(silent=True)
    return context is not None and "jobs" in context.params


def _allowed_cores() -> int:
    """Returns the number of cores that the affinity mask and a container's quota allow."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    try:
        with open("/sys/fs/cgroup/cpu.max") as file:
            quota, period = map(int, file.read().split())
    except (OSError, ValueError):
        return cores
    return min(cores, -(-quota // period))

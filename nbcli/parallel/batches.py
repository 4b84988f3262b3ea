"""An ordered, bounded map, in the caller's process or on an executor that it is handed."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from importlib import import_module
from itertools import chain
from typing import Any, NamedTuple, Protocol, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Pending(Protocol):
    """The result of a batch that has been submitted."""

    def result(self) -> Any:
        """Waits for the result and returns it, as a `concurrent.futures.Future` does."""


Submit = Callable[[Any], Pending]


class Executor(Protocol):
    """A pool of processes or a cluster, which runs batches."""

    in_flight: int
    worth_starting_at: int  # fewer batches than this run in the caller's process

    def running(self, function: Callable[[Any], Any]) -> AbstractContextManager[Submit]:
        """Sends `function` to each worker once, and gives a way to submit items to it."""


class Work(NamedTuple):
    """The executor for long work, and the callback that is given (stage, done, total)."""

    executor: Executor | None = None
    progress: Callable[[str, int, int | None], None] = lambda stage, done, total: None

    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item | None],
        stage: str,
        total: int | None = None,
        needed_next: str | None = None,
    ) -> Iterator[Result]:
        """Yields the function's results in the order of `items`.

        An item of None says that the source has paused: all results so far are handed out
        before the next item is awaited. The module `needed_next` is imported while workers run.
        """
        self.progress(stage, 0, total)
        for done, result in enumerate(_ordered(function, iter(items), self.executor), 1):
            self.progress(stage, done, total)
            if done == 1 and needed_next and self.executor:
                import_module(needed_next)
            yield result


LOCAL = Work()


def _ordered(
    function: Callable[[Item], Result], items: Iterator[Item | None], executor: Executor | None
) -> Iterator[Result]:
    waiting: list[Item] = []
    for item in items:
        if item is not None:
            waiting.append(item)
        if executor and len(waiting) >= executor.worth_starting_at:
            yield from _remotely(function, chain(waiting, items), executor)
            return
        if item is None or executor is None:
            yield from map(function, waiting)
            waiting.clear()
    yield from map(function, waiting)


def _remotely(
    function: Callable[[Item], Result], items: Iterator[Item | None], executor: Executor
) -> Iterator[Result]:
    pending: deque[Pending] = deque()
    with executor.running(function) as submit:
        for item in chain(items, [None]):
            if item is not None:
                pending.append(submit(item))
            while pending and (item is None or len(pending) >= executor.in_flight):
                yield pending.popleft().result()

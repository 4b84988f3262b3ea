"""Running batches on a Dask cluster."""

import logging
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from typing import Any

from nbcli import __version__
from nbcli.errors import NbcliError

_WAIT_SECONDS = 10
_functions: dict[str, Callable[[Any], Any]] = {}  # on each worker


@contextmanager
def cluster(address: str) -> Iterator["Cluster"]:
    try:
        from distributed import Client
    except ImportError as error:
        raise NbcliError(
            "--scheduler needs the extra nbcli[dask]; in nbcli's folder, run: pip install '.[dask]'"
        ) from error
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_WAIT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise NbcliError(
            f"{address}: no Dask scheduler answers there; check the address, as in tcp://host:8786"
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_WAIT_SECONDS)
        except TimeoutError as error:
            raise NbcliError(
                f"{address}: the cluster has no workers; start some with `dask worker`"
            ) from error
        yield Cluster(client, address)


class Cluster:
    worth_starting_at = 1

    def __init__(self, client: Any, address: str) -> None:
        self.client, self.address = client, address
        self.in_flight = 2 * sum(client.nthreads().values()) + 1

    @contextmanager
    def running(self, function: Callable[[Any], Any]) -> Iterator[Callable[[Any], Future[Any]]]:
        """The function goes as a plugin, so a worker that joins or restarts gets it too."""
        from distributed import KilledWorker, WorkerPlugin

        name, version = f"nbcli-{uuid.uuid4().hex}", __version__

        class Holder(WorkerPlugin):
            def setup(self, worker: Any) -> None:
                _hold(name, version, function)

            def teardown(self, worker: Any) -> None:
                _release(name)

        try:
            self.client.register_plugin(Holder(), name=name)
            executor = self.client.get_executor(pure=False)
            yield lambda item: executor.submit(_call, name, _Opaque(item))
        except (KilledWorker, CancelledError, ImportError, ConnectionError) as error:
            raise NbcliError(
                f"{self.address}: the cluster failed ({error!r}); "
                f"check that it is up and that its workers have nbcli {version}"
            ) from error
        finally:
            with suppress(Exception):
                self.client.unregister_worker_plugin(name)


class _Opaque:
    """Keeps Dask from searching a batch for tasks of its own."""

    def __init__(self, item: Any) -> None:
        self.item = item


def _hold(name: str, version: str, function: Callable[[Any], Any]) -> None:
    if version != __version__:
        raise ImportError(f"a worker has nbcli {__version__}")
    _functions[name] = function


def _release(name: str) -> None:
    _functions.pop(name, None)


def _call(name: str, batch: _Opaque) -> Any:
    return _functions[name](batch.item)

"""Runs batches on a Dask cluster."""

import logging
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from nbcli.errors import NbcliError, needs_extra
from nbcli.parallel.batches import Submit
from nbcli.version import __version__

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60  # long enough for a cluster to start or replace its workers
_functions: dict[str, Callable[[Any], Any]] = {}  # on each worker


@contextmanager
def cluster(address: str) -> Iterator["Cluster"]:
    """Connects to the scheduler at this address, and gives an executor for its cluster."""
    try:
        import dask
        from distributed import Client, Security
        from distributed.comm import get_address_host_port
    except ImportError as error:
        raise NbcliError(f"--scheduler {needs_extra('dask')}") from error
    logging.disable()  # Dask logs a traceback for each failure that it also raises
    warnings.filterwarnings("ignore", "Sending large graph")
    # The user's own Dask configuration wins over this.
    dask.config.update_defaults(
        {"distributed": {"comm": {"timeouts": {"connect": f"{_CONNECT_SECONDS}s"}}}}
    )
    if address.startswith("tls://") and not Security().tls_ca_file:
        raise NbcliError(
            f"{address}: needs certificates; name them in Dask's setting distributed.comm.tls"
        )
    try:
        get_address_host_port(address)  # Client takes 20 seconds to give up on a malformed one
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise NbcliError(
            f"{address}: no Dask scheduler answers there; check the address, as in tcp://host:8786"
        ) from error
    try:
        yield Cluster(client, address)
    finally:
        with suppress(OSError):
            client.close(timeout=2)


class Cluster:
    """The executor that runs batches on Dask's workers."""

    worth_starting_at = 1

    def __init__(self, client: Any, address: str) -> None:
        self.client, self.address = client, address
        self.in_flight = 2 * self.threads() + 1

    def threads(self) -> int:
        """Returns the workers' threads. It waits a while for one, where Dask would for ever."""
        deadline = time.monotonic() + _WORKER_SECONDS
        with self.failures():
            while not (threads := sum(self.client.nthreads().values())):
                if time.monotonic() > deadline:
                    raise NbcliError(
                        f"{self.address}: the cluster has no workers; start some with `dask worker`"
                    )
                time.sleep(0.2)
        return threads

    @contextmanager
    def failures(self) -> Iterator[None]:
        """Turns Dask's failures into errors that name the fix."""
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker as error:
            raise NbcliError(
                f"{self.address}: workers keep dying on one batch; give them more memory"
            ) from error
        except Exception as error:
            # Dask reports a lost scheduler in many ways, some as a plain Exception.
            if isinstance(error, CancelledError | OSError) or self.client.status != "running":
                raise NbcliError(
                    f"{self.address}: lost the connection to the cluster; "
                    "check that its scheduler is up, and run again"
                ) from error
            if isinstance(cause := error.__cause__ or error, ImportError):
                raise NbcliError(
                    f"{self.address}: the cluster cannot run the work ({cause}); "
                    f"install nbcli {__version__} on its scheduler and workers"
                ) from error
            raise

    @contextmanager
    def running(self, function: Callable[[Any], Any]) -> Iterator[Submit]:
        """Sends the function as a plugin, so that a worker that joins or restarts gets it too."""
        from distributed import WorkerPlugin

        name, version = f"nbcli-{uuid.uuid4().hex}", __version__

        class Holder(WorkerPlugin):
            def setup(self, worker: Any) -> None:
                _hold(name, version, function)

            def teardown(self, worker: Any) -> None:
                _release(name)

        def submit(item: Any) -> _ClusterReply:
            with self.failures():
                return _ClusterReply(
                    self, self.client.submit(_call, name, _Opaque(item), pure=False)
                )

        try:
            with self.failures():
                self.client.register_plugin(Holder(), name=name)
            yield submit
        finally:
            if self.client.status == "running":
                with suppress(Exception):  # whatever ended the map is the better message
                    self.client.unregister_worker_plugin(name)


class _ClusterReply(NamedTuple):
    cluster: Cluster
    future: Any

    def result(self) -> Any:
        with self.cluster.failures():
            while True:
                with suppress(TimeoutError):
                    self.future.exception(timeout=2)
                    return self.future.result()
                self.cluster.threads()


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
    if name not in _functions:
        raise ImportError("a worker that joined later could not load it")
    return _functions[name](batch.item)

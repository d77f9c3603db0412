"""Sends the batches of `workers.map_batches` to a Dask cluster."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, InvalidStateError
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import version
from typing import Any

from geofill.core.errors import GeofillError, InputError
from geofill.runtime.extras import require
from geofill.runtime.workers import using_executor

_PATIENCE_S = 10
_WORKER_PATIENCE_S = 60


@contextmanager
def on_cluster(address: str | None, inputs: Iterable[Any] = ()) -> Iterator[None]:
    """Does nothing without an address. Every worker must see those of `inputs` that are folders, at the same paths."""
    if address is None:
        yield
        return
    with _connect(address) as client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_PATIENCE_S)
        except TimeoutError:
            raise GeofillError(f"the cluster at {address} has no workers") from None
        _check_workers(client, _folders_among(inputs))
        with using_executor(_Cluster(client, address), max(1, sum(client.nthreads().values()))):
            yield


def _folders_among(inputs: Iterable[Any]) -> list[str]:
    return [os.path.realpath(one) for one in inputs if isinstance(one, str | os.PathLike) and os.path.isdir(one)]


def _connect(address: str) -> Any:
    require("distributed", extra="cluster", job="--cluster")
    from distributed import Client
    from distributed.comm.addressing import get_address_host_port, resolve_address

    connect: Any = Client
    try:
        # A client that trips over the address itself does not shut down cleanly.
        get_address_host_port(resolve_address(address))
        return connect(address, timeout=_PATIENCE_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--cluster {address}: no Dask scheduler answers there ({error})") from None


def _check_workers(client: Any, folders: list[str]) -> None:
    """Results are the same as a local run's only with the same code and the same files."""
    for worker, found in client.run(version, "geofill", on_error="return").items():
        if not isinstance(found, OSError) and found != version("geofill"):
            has = f"geofill {found}" if isinstance(found, str) else "no geofill"
            raise GeofillError(f"the worker at {worker} has {has}, and needs geofill {version('geofill')}")
    for folder in folders:
        for worker, seen in client.run(os.path.isdir, folder, on_error="ignore").items():
            if not seen:
                raise GeofillError(f"the worker at {worker} cannot see {folder}; it needs the folder at the same path")


class _Cluster(Executor):
    """Dask itself repeats the work of a worker that dies. What it gives up on fails as it would on this machine."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        if self._client.status != "running":
            raise self._lost()
        # Inside a `partial`, Dask does not look through the arguments for tasks of its own.
        task = self._client.submit(_call, partial(function, *arguments, **options), pure=False)
        future: Future[Any] = Future()
        task.add_done_callback(partial(self._deliver, future))
        future.add_done_callback(lambda done: done.cancelled() and task.release())
        return future

    def _deliver(self, future: Future[Any], task: Any) -> None:
        from distributed import KilledWorker

        with suppress(InvalidStateError):  # cancelled meanwhile
            try:
                future.set_result(task.result())
            except KilledWorker:
                future.set_exception(BrokenExecutor())
            except Exception as error:
                future.set_exception(self._lost() if task.cancelled() else error)

    def _lost(self) -> GeofillError:
        return GeofillError(f"lost the cluster at {self._address}; finished work is kept")


def _call(job: Callable[[], Any]) -> Any:
    return job()

"""Running jobs on a Dask cluster."""

import logging
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from logging.handlers import BufferingHandler
from typing import Any

from distributed import Client, KilledWorker, as_completed, get_client
from distributed.client import FutureCancelledError
from distributed.comm import CommClosedError

from dragpush.errors import DragpushError, notices
from dragpush.execution.partitions import Runner
from dragpush.execution.threads import Item, Result

_PATIENCE = 60  # seconds to wait for a first worker
_listener: ContextVar[logging.Handler | None] = ContextVar("notices", default=None)


@contextmanager
def connected(client: Client | str | None) -> Iterator["Cluster"]:
    """A cluster reached through a client, a scheduler's address, or else the current client."""
    try:
        own = Client(client, set_as_default=False, timeout=10) if isinstance(client, str) else None
        chosen: Client = own or client or get_client()
    except (OSError, ValueError) as error:
        raise DragpushError(
            f"No Dask scheduler answers at {client}."
            if client
            else "There is no Dask client. Make one first, with distributed.Client()."
        ) from error
    try:
        yield Cluster(chosen)
    except KilledWorker as error:
        raise DragpushError(
            "Workers kept dying on one task. Give each more memory, or add more of them."
        ) from error
    except (Exception, FutureCancelledError) as error:
        # Which error a client raises as it loses its scheduler depends on the moment.
        cut_off = isinstance(error, FutureCancelledError | CommClosedError)
        if chosen.status == "running" and not cut_off:
            raise
        raise DragpushError("The connection to the Dask scheduler was lost.") from error
    finally:
        if own:
            own.close()


class Cluster(Runner):
    """Runs each job on the worker that holds its data. If that one dies, Dask uses another."""

    def __init__(self, client: Client) -> None:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise DragpushError("The Dask cluster has no workers.") from None
        self.client, self.workers = client, sorted(client.nthreads())

    def submit(self, worker: int, job: Callable[..., Any], *arguments: Any) -> Any:
        address = self.workers[worker % len(self.workers)]
        return self._submit(job, *arguments, workers=[address], allow_other_workers=True)

    def share(self, value: Any) -> Any:
        # Scattered data would be lost with its worker, but the scheduler keeps a job.
        return self._submit(partial(_same, value))

    def result(self, handle: Any) -> Any:
        return handle.result()

    def map(self, job: Callable[[Item], Result], items: list[Item]) -> Iterator[Result]:
        """Run the job on each item, and give the results in any order, with the job's notices."""
        shared = self.share(job)
        handles = [self._submit(with_notices, shared, item) for item in items]
        for handle in as_completed(handles, loop=self.client.loop):
            yield relay_notices(*handle.result())

    def _submit(self, job: Callable[..., Any], *arguments: Any, **placing: Any) -> Any:
        with warnings.catch_warnings():  # a vocabulary is large, and is meant to be in the graph
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(job, *arguments, pure=False, **placing)


def with_notices(job: Callable[..., Result], *arguments: Any) -> tuple[Result, list[str]]:
    """Run a job, and return its notices too, which would otherwise stay in the worker's log."""
    listener = BufferingHandler(10**6)
    # By context and not by thread, because a job reads its file in a thread of its own.
    token = _listener.set(listener)
    listener.addFilter(lambda _: _listener.get() is listener)
    notices.addHandler(listener)
    try:
        return job(*arguments), list(map(logging.LogRecord.getMessage, listener.buffer))
    finally:
        notices.removeHandler(listener)
        _listener.reset(token)


def relay_notices(result: Result, messages: Iterable[str]) -> Result:
    """Give the user the notices that a job collected on a worker, and return its result."""
    for message in messages:
        notices.warning("%s", message)
    return result


def _same(value: Item) -> Item:
    return value

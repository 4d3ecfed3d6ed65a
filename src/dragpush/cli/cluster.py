"""--scheduler"""

import logging
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from dragpush.errors import DragpushError

if TYPE_CHECKING:
    from dragpush.dask.cluster import Cluster

Scheduler = Annotated[
    str | None,
    Parameter(help="A Dask scheduler, whose workers can read the files.", metavar="ADDRESS"),
]


def cluster_at(address: str | None) -> "AbstractContextManager[Cluster | None]":
    if address is None:
        return nullcontext()
    try:
        from dragpush.dask.cluster import connected
    except ImportError as error:
        raise DragpushError(str(error)) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # it logs tracebacks as it retries
    return connected(address)

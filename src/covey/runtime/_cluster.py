"""Units on the Dask cluster that joblib's ``parallel_config`` names.

joblib's own dispatch sends the data with every call (24 copies for 24 units on two workers), or
else scatters it, and it is lost with the worker that holds it. Here it is the result of a task: a
worker fetches it once, and Dask can make it again.
"""

import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import islice
from typing import Any

import dask
from distributed import KilledWorker, as_completed
from distributed.comm import CommClosedError

from covey._errors import CoveyError
from covey.runtime._versions import numerics
from covey.runtime._workers import WORKER_DIED

# By client and object: a search maps every batch of settings over the same data.
_sent: dict[tuple[str, int], Any] = {}


class _Sealed:
    """Dask searches tuples and dataclasses for futures, and rebuilds them. This it leaves alone."""

    def __init__(self, contents: Any) -> None:
        self.contents = contents


def map_on_cluster(
    backend: Any, work: Callable[[Any, Any], Any], shared: Any, items: Iterator[Any]
) -> Iterator[Any]:
    """Yield ``work(shared, item)`` for each item, in any order."""
    client = backend.client
    running = as_completed(loop=client.loop)
    try:
        data = _send(client, shared)
        while True:
            # Workers may join at any time. One that has a unit waiting keeps its copy of the data.
            room = 2 * max(sum(client.nthreads().values()), 1) - running.count()
            for item in islice(items, max(room, 0)):
                arguments = _Sealed((work, item)), data, numerics()
                running.add(_submit(client, covey_unit, *arguments, **backend.submit_kwargs))
            if running.is_empty():
                return
            yield next(running).result()
    except KilledWorker as error:
        raise CoveyError(WORKER_DIED) from error
    except Exception as error:
        if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
            raise
        raise CoveyError(
            "The connection to the Dask scheduler was lost. Start it and run the same job again; "
            "what the store holds is not repeated."
        ) from error
    finally:
        running.clear()  # Dask cancels a task whose future is dropped


def _send(client: Any, shared: Any) -> Any:
    key = client.id, id(shared)
    if key in _sent:
        return _sent[key]
    data = _submit(client, covey_data, _Sealed(shared))
    with suppress(TypeError):  # a tuple cannot be watched, so it is sent again with the next map
        weakref.finalize(shared, _sent.pop, key, None)
        _sent[key] = data
    return data


def _submit(client: Any, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        return client.submit(function, *arguments, **options | {"pure": False})


# Dask's dashboard shows tasks under the names of these two functions.
def covey_data(data: _Sealed) -> _Sealed:
    return data


def covey_unit(task: _Sealed, data: _Sealed, wanted: dict[str, str]) -> Any:
    for name, version in numerics().items():
        if version != wanted[name]:
            raise CoveyError(
                f"A Dask worker has another version of {name}, {version} and not {wanted[name]}, "
                "so its answers could differ. Install the same versions everywhere."
            )
    work, item = task.contents
    return work(data.contents, item)

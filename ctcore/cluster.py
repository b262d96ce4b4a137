"""Run independent pieces of work here, or on a Dask cluster."""

import logging
import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from functools import partial
from typing import TypeVar

from ctcore.errors import InputError

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_SECONDS = 10
MOST_LOST_WORKERS = 4


def run_each(
    function: Callable[[Shared, Item], Result],
    shared: Shared,
    items: Sequence[Item],
    scheduler: str | None = None,
    local: Callable = map,
) -> Iterator[tuple[int, Result]]:
    """Yield each item's position and `function(shared, item)`, as they finish.

    The function must depend on its arguments alone, since a lost worker's items are run again.
    Without a scheduler, the `local` map runs them.
    """
    if scheduler is None:
        yield from enumerate(local(partial(function, shared), items))
        return
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise InputError(
            "A scheduler needs Dask, which `pip install 'ctcore[cluster]'` adds.",
            options=["scheduler"],
        ) from None
    # It logs tracebacks for a lost scheduler, which is reported below.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler!r} ({error}). Give the address that "
            "`dask scheduler` printed, such as tcp://HOST:8786."
        ) from None
    payload, remaining = pickle.dumps(shared), dict(enumerate(items))
    with client:
        for _ in range(MOST_LOST_WORKERS):
            try:
                # The data goes beside the graph, not in it, and so is lost with its worker.
                client.wait_for_workers(1)
                sent = client.submit(pickle.loads, client.scatter(payload, hash=False), pure=False)
                positions = {
                    client.submit(function, sent, item, pure=False, priority=-position): position
                    for position, item in remaining.items()
                }
                for future in as_completed(list(positions), loop=client.loop):
                    result, position = future.result(), positions.pop(future)
                    del remaining[position]
                    yield position, result
                return
            except Exception as error:
                if client.status != "running":
                    raise InputError(
                        f"The Dask scheduler at {scheduler!r} was lost. Start it, and run again."
                    ) from None
                if isinstance(error, KilledWorker):
                    break
                if not isinstance(error, CancelledError):
                    raise
    raise InputError("One task has killed several workers in turn. Give each worker more memory.")

"""Run independent pieces of work here, or on a Dask cluster."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from ctcore.errors import InputError

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_SECONDS = 10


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
        raise InputError("--scheduler needs Dask: pip install 'ctcore[cluster]'") from None
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler!r} ({error}). Give the address that "
            "`dask scheduler` printed, such as tcp://HOST:8786."
        ) from None
    with client:
        # Scattered data would die with its worker; the scheduler can rebuild a task's result.
        sent = client.submit(pickle.loads, pickle.dumps(shared), pure=False)
        positions = {
            client.submit(function, sent, item, pure=False, priority=-position): position
            for position, item in enumerate(items)
        }
        try:
            for future in as_completed(list(positions), loop=client.loop):
                yield positions.pop(future), future.result()
        except KilledWorker:
            raise InputError(
                "One task has killed several workers in turn. Give each worker more memory."
            ) from None

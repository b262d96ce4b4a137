"""Where training runs, and how many members fit there at once."""

import os
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TypeVar

import psutil
import torch
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from ctcore.errors import InputError
from ctcore.notices import Notice

Result = TypeVar("Result")

CPU = torch.device("cpu")
# A larger stack is no faster on a CPU, and a laptop has other work to do.
CPU_BUDGET = 2**30
SHARE_OF_FREE_MEMORY = 0.6
# More would mostly wait for each other's turn in Python.
MOST_WORKERS = 4
# Each thread makes several copies of the table that it works on, so a larger one gets one thread.
MOST_CELLS_ON_THREADS = 2**23
# What CUDA and cuBLAS say when another program has filled the card, or holds it alone.
CARD_IS_FULL = re.compile(
    r"out of memory|busy or unavailable|CUBLAS_STATUS_(ALLOC_FAILED|NOT_INITIALIZED)"
)


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is CUDA where there is a card that this PyTorch can use, and otherwise the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() and not _unsupported("cuda") else "cpu"
    available = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if ("cuda:0" if name == "cuda" else name) not in available:
        raise InputError(f"There is no device {name!r} here. Use auto or {', '.join(available)}.")
    if name != "cpu" and (fault := _unsupported(name)):
        raise InputError(f"{fault}. Use the CPU, or another PyTorch.", options=["device"])
    return torch.device(name)


def with_fallback(run: Callable[[str], Result], name: str) -> tuple[Result, tuple[Notice, ...]]:
    """`run(device)`, with a notice if `auto` has a GPU and had to use the CPU.

    All work that may run on a GPU goes through here, on the machine that has it.
    """
    if choose_device(name).type == "cpu":
        fault = name == "auto" and torch.cuda.is_available() and _unsupported("cuda")
        return run("cpu"), (_on_cpu(fault),) if fault else ()
    try:
        with _deterministic():
            return run(name), ()
    except RuntimeError as error:
        if not (isinstance(error, torch.OutOfMemoryError) or CARD_IS_FULL.search(str(error))):
            raise
        if name != "auto":
            text = f"{name} ran out of memory, or is taken. Use auto or cpu."
            raise InputError(text, options=["device"]) from None
    # Only now, since the error holds on to the tensors. A full card can refuse even this.
    with suppress(RuntimeError):
        torch.cuda.empty_cache()
    return run("cpu"), (_on_cpu("The GPU ran out of memory, or is taken"),)


def _on_cpu(reason: str) -> Notice:
    return Notice("ran_on_cpu", f"{reason}, so this ran on the CPU.", level="note")


@contextmanager
def _deterministic() -> Iterator[None]:
    """Otherwise CUDA adds gradients up in no fixed order, and a seed does not fix the model."""
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    before = torch.get_deterministic_debug_mode()
    # As use_deterministic_algorithms, which takes seconds to import a compiler that is not used.
    torch.set_deterministic_debug_mode("error")
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(before)


def _unsupported(name: str) -> str | None:
    """Why this PyTorch has no code for the card.

    Machine code (`sm`) runs on later cards of its own generation, and PTX (`compute`) on all later
    ones. Either runs on that card alone if it ends in `a`.
    """
    built = re.findall(r"(sm|compute)_(\d+)(a?)", " ".join(torch.cuda.get_arch_list()))
    major, minor = torch.cuda.get_device_capability(torch.device(name))
    card = 10 * major + minor

    def runs(kind: str, version: int, alone: str) -> bool:
        if alone:
            return version == card
        return version <= card and (kind == "compute" or version // 10 == major)

    if not built or any(runs(kind, int(version), alone) for kind, version, alone in built):
        return None
    versions = sorted({int(version) / 10 for _, version, _ in built})
    return (
        f"The GPU has compute capability {major}.{minor}, and this PyTorch is built for "
        f"{', '.join(map(str, versions))}"
    )


def members_per_stack(device: torch.device, bytes_per_member: int) -> int:
    if device.type == "cuda":
        budget = SHARE_OF_FREE_MEMORY * torch.cuda.mem_get_info(device)[0]
    else:
        budget = min(CPU_BUDGET, SHARE_OF_FREE_MEMORY * psutil.virtual_memory().available)
    return max(int(budget // bytes_per_member), 1)


def has_fast_bfloat16(device: torch.device) -> bool:
    """By that card's own capability. PyTorch's own check asks the current card."""
    return device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8


def n_workers(device: torch.device = CPU) -> int:
    return min(torch.get_num_threads(), MOST_WORKERS) if device.type == "cpu" else 1


def n_workers_on(table: NDArray) -> int:
    """For work on the CPU in which each member copies this table."""
    return n_workers() if table.size <= MOST_CELLS_ON_THREADS else 1


@contextmanager
def thread_pool(n: int) -> Iterator[Callable]:
    """A `map` over so many threads, which share the cores.

    The tensors are too small for the cores to share one operation well.
    """
    n_threads = torch.get_num_threads()
    if n == 1:
        yield map
        return
    try:
        with (
            threadpool_limits(n_threads // n, "blas"),
            ThreadPoolExecutor(n, "member", torch.set_num_threads, (n_threads // n,)) as pool,
        ):
            yield pool.map
    finally:
        torch.set_num_threads(n_threads)

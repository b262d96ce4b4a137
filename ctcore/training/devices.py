"""Where training runs, and how many members fit there at once."""

import psutil
import torch

from ctcore.errors import InputError

# A larger stack is no faster on a CPU, and a laptop has other work to do.
CPU_BUDGET = 2**30
SHARE_OF_FREE_MEMORY = 0.6


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is CUDA where there is one, and otherwise the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    available = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if ("cuda:0" if name == "cuda" else name) not in available:
        raise InputError(f"There is no device {name!r} here. Use auto or {', '.join(available)}.")
    return torch.device(name)


def members_per_stack(device: torch.device, bytes_per_member: int) -> int:
    if device.type == "cuda":
        budget = SHARE_OF_FREE_MEMORY * torch.cuda.mem_get_info(device)[0]
    else:
        budget = min(CPU_BUDGET, SHARE_OF_FREE_MEMORY * psutil.virtual_memory().available)
    return max(int(budget // bytes_per_member), 1)


def has_fast_bfloat16(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)

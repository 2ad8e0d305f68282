"""The one place that chooses the device and the precision of heavy networks."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import torch

from taps3d_core.runtime.pool import run_in_pool


def default_device() -> torch.device:
    """`TAPS3D_DEVICE` if set, else CUDA where there is one, else the CPU."""
    own = f"cuda:{os.environ.get('LOCAL_RANK', 0)}"  # torchrun numbers a machine's processes
    return torch.device(os.environ.get("TAPS3D_DEVICE") or (own if torch.cuda.is_available() else "cpu"))


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32


def autocast(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=fast_dtype(device) == torch.bfloat16)


@contextmanager
def threads_each(count: int = 1) -> Iterator[None]:
    """For a pool of threads that fills the cores by itself, which beats splitting each small operation."""
    threads = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def side_by_side(
    work: Callable[..., object], jobs: Sequence[tuple], label: str | None = None, most: int | None = None
) -> list:
    """`work(*job)` for each job in order, from at `most` so many threads, which share the cores."""
    with threads_each(max(torch.get_num_threads() // max(min(len(jobs), most or len(jobs)), 1), 1)):
        return run_in_pool(work, jobs, label, True, most)

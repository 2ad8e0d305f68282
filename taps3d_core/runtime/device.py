"""The one place that chooses the device and the precision of heavy networks."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, wraps

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from taps3d_core.runtime.pool import run_in_pool

CHOICES = ("nvdiffrast", "kaolin", "compile")


def default_device() -> torch.device:
    """`TAPS3D_DEVICE` if set, else CUDA where there is one, else the CPU."""
    own = f"cuda:{os.environ.get('LOCAL_RANK', 0)}"  # torchrun numbers a machine's processes
    return torch.device(os.environ.get("TAPS3D_DEVICE") or (own if torch.cuda.is_available() else "cpu"))


def chosen() -> set[str]:
    """What `TAPS3D_USE` asks for in place of our own code. Nothing takes over just by being installed."""
    names = set(os.environ.get("TAPS3D_USE", "").replace(",", " ").split())
    if unknown := names.difference(CHOICES):
        raise ValueError(f"TAPS3D_USE names {min(unknown)!r}: choose from {', '.join(CHOICES)}")
    return names


def compiled_if_chosen[**P](function: Callable[P, Tensor]) -> Callable[P, Tensor]:
    """Compiling takes longer than it saves on a few shapes, so it is left to `TAPS3D_USE`."""
    compiled = cache(lambda: torch.compile(function, fullgraph=True, dynamic=True))

    @wraps(function)
    def either(*args: P.args, **kwargs: P.kwargs) -> Tensor:
        return (compiled() if "compile" in chosen() else function)(*args, **kwargs)

    return either


def constant(values: ArrayLike, like: Tensor) -> Tensor:
    """A small table of the type and on the device of `like`. It is uploaded once, since each upload stalls a GPU."""
    table = np.asarray(values, float)
    return _uploaded(table.tobytes(), table.shape, like.dtype, like.device)


@cache
def _uploaded(content: bytes, shape: tuple[int, ...], dtype: torch.dtype, device: torch.device) -> Tensor:
    return torch.tensor(np.frombuffer(content).reshape(shape), dtype=dtype, device=device)


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        abilities: Mapping = getattr(torch.cpu, "get_capabilities", dict)()  # an older torch may not tell
        native = device.type == "cpu" and bool(abilities.get("avx512_bf16"))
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

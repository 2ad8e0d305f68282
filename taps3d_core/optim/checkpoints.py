"""Training loops that go on where they stopped, and end as if they had not."""

import io
import os
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from taps3d_core.runtime.files import Memo, write_whole
from taps3d_core.runtime.pool import progress


def resumable(memo: Memo, label: str, steps: int, *parts: Any) -> Iterator[int]:
    """Yield the numbers of the steps still to do, saving between them all that they change.

    Args:
        parts: the modules, optimisers, tensors, arrays, lists and NumPy generators that the steps change in place.
    """
    path, done, interval = memo.path(label), 0, float(os.environ.get("TAPS3D_CHECKPOINT_SECONDS") or 20)
    parts += (torch.default_generator, *torch.cuda.default_generators)
    if path and path.exists():
        done, states = torch.load(path, "cpu", weights_only=True)
        for part, state in zip(parts, states, strict=False):  # the number of GPUs may have changed
            _restore(part, state)
        print(f"{label}: going on from step {done} of {steps}")
    saved_at = time.monotonic()
    for step in progress(range(done, steps), steps, label if memo.writes else None, "step", done):
        yield step
        if path and memo.writes and (step + 1 == steps or time.monotonic() - saved_at > interval):
            torch.save((step + 1, [_state(part) for part in parts]), file := io.BytesIO())
            write_whole(path, file.getvalue())
            saved_at = time.monotonic()


def _state(part: Any) -> Any:
    match part:
        case torch.nn.Module() | torch.optim.Optimizer():
            return part.state_dict()
        case torch.Generator():
            return part.get_state()
        case np.random.Generator():
            return part.bit_generator.state
        case np.ndarray():
            return part.tolist()
    return part


def _restore(part: Any, state: Any) -> None:
    match part:
        case torch.nn.Module() | torch.optim.Optimizer():
            part.load_state_dict(state)
        case torch.Generator():
            part.set_state(state)
        case np.random.Generator():
            part.bit_generator.state = state
        case torch.Tensor():
            part.detach().copy_(state)
        case _:
            part[:] = state

"""The optimiser and schedule that every from-scratch fit here uses."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from torch import Tensor, nn

from taps3d_core.optim.checkpoints import resumable
from taps3d_core.optim.muon import Muon
from taps3d_core.runtime.files import Memo, write_whole

PATIENCE = 10  # steps in a row without a finite loss
LOOK_EVERY = 100  # steps, since the host must wait for a GPU to read the losses


class Trainer:
    """Muon on a network's hidden weights and Adam on the rest, with a short warm-up and a linear decay to zero.

    Iterate over `run` for the step numbers, and call `step` with each one's loss. `rounds` is Muon's Newton-Schulz
    steps, which can cost more than a small network's gradient.
    """

    def __init__(
        self,
        network: nn.Module,
        hidden: Sequence[Tensor],
        rates: tuple[float, float],
        steps: int,
        label: str,
        rounds: int = 5,
    ) -> None:
        rest = [weight for weight in network.parameters() if weight not in set(hidden)]
        self._muon = Muon(hidden, rates[0], rounds)
        self._adam = torch.optim.Adam(rest, rates[1], betas=(0.9, 0.99), fused=True)
        self._network, self._steps, self._label = network, steps, label
        self._losses, self._done = rest[0].new_zeros(steps), 0

    @property
    def losses(self) -> list[float]:
        return self._losses.tolist()

    @property
    def share(self) -> float:
        """Of the full rates, at this step."""
        return min((self._done + 1) / 30, 1, 1.5 * (1 - self._done / self._steps))

    def add(self, tensor: Tensor, rate: float) -> None:
        self._adam.add_param_group({"params": [tensor], "lr": rate})

    def run(self, memo: Memo, *parts: Any) -> Iterator[int]:
        """The steps still to do. `parts` is whatever else they change, as for `resumable`."""
        parts = (self._network, self._muon, self._adam, self._losses, *parts)
        for step in resumable(memo, self._label, self._steps, *parts):
            self._done = step
            yield step
            if (done := step + 1) >= PATIENCE and (done % LOOK_EVERY == 0 or done == self._steps):
                last = self._losses[done - PATIENCE : done]
                if not last.isfinite().any():
                    raise ValueError(f"{self._label}: the loss stays {float(last[-1])}; lower the learning rate")
        if skipped := int((~self._losses.isfinite()).sum()):
            print(f"{self._label}: skipped {skipped} steps whose loss was not finite")

    def step(self, loss: Tensor) -> None:
        """Take a step on the loss's gradient, or on the weights' present one if the loss is detached."""
        self._losses[self._done] = loss.detach()
        if loss.requires_grad:
            loss.backward()
        for optimizer in (self._muon, self._adam):
            scale_rates(optimizer, self.share)
            step_if(optimizer, self._losses[self._done].isfinite())
            optimizer.zero_grad()


def scale_rates(optimizer: torch.optim.Optimizer, share: float) -> None:
    for group in optimizer.param_groups:
        group["lr"] = share * group.setdefault("initial_lr", group["lr"])


def step_if(optimizer: torch.optim.Optimizer, sound: Tensor) -> None:
    """Step Muon or a fused Adam unless `sound` is false, which the device decides, as under torch's `GradScaler`."""
    vars(optimizer)["found_inf"] = (~sound).float()
    optimizer.step()


def write_curve(curve: pd.DataFrame, path: Path, points: int = 100) -> None:
    """Write a curve averaged down to about this many rows. Counts, which are booleans or integers, are summed."""
    counts = curve.drop(columns="step").select_dtypes(["bool", "integer"])
    groups = curve.groupby(curve.index // max(len(curve) // points, 1))
    rows = groups.agg({name: "sum" if name in counts else "mean" for name in curve}).round(5)
    write_whole(path, rows.to_csv(index=False).encode())

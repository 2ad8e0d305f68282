"""The optimiser and schedule that every from-scratch fit here uses."""

from collections.abc import Iterator, Sequence

import pandas as pd
import torch
from torch import Tensor, nn
from tqdm import trange


class Descent:
    """Muon on a network's hidden weights and Adam on the rest, with a short warm-up and a linear decay to zero.

    Iterate over it for the step numbers, and call `step` with each one's loss.
    """

    def __init__(
        self, network: nn.Module, hidden: Sequence[Tensor], rates: tuple[float, float], steps: int, label: str
    ) -> None:
        self._flat = {weight: weight.detach().flatten(1) for weight in hidden}  # views, as Muon takes only matrices
        rest = [weight for weight in network.parameters() if weight not in self._flat]
        self._muon = torch.optim.Muon(
            self._flat.values(), rates[0], weight_decay=0, momentum=0.9, adjust_lr_fn="match_rms_adamw"
        )
        self._adam = torch.optim.Adam(rest, rates[1], betas=(0.9, 0.99), fused=True)
        self._progress = trange(steps, desc=label, unit="step", mininterval=1)
        self.losses: list[float] = []

    def add(self, tensor: Tensor, rate: float) -> None:
        self._adam.add_param_group({"params": [tensor], "lr": rate})

    def __iter__(self) -> Iterator[int]:
        return iter(self._progress)

    def step(self, loss: Tensor) -> None:
        if not loss.isfinite():
            raise ValueError(f"{self._progress.desc}: the loss is {loss.item()}; lower the learning rate")
        loss.backward()
        for weight, view in self._flat.items():
            view.grad, weight.grad = None if weight.grad is None else weight.grad.flatten(1), None
        share = min((len(self.losses) + 1) / 30, 1, 1.5 * (1 - len(self.losses) / self._progress.total))
        for optimizer in (self._muon, self._adam):
            for group in optimizer.param_groups:
                group["lr"] = share * group.setdefault("initial_lr", group["lr"])
            optimizer.step()
            optimizer.zero_grad()
        self.losses.append(loss.item())
        self._progress.set_postfix(loss=f"{self.losses[-1]:.4f}", refresh=False)


def smoothed(curve: pd.DataFrame, points: int = 100) -> pd.DataFrame:
    """A training curve averaged down to about this many rows."""
    return curve.groupby(curve.index // max(len(curve) // points, 1)).mean().round(5)

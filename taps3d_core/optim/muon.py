"""Muon in the device's fast type. torch's own always works in bfloat16, which most processors can only emulate."""

from collections.abc import Sequence

import torch
from torch import Tensor

from taps3d_core.runtime.device import fast_dtype

MOMENTUM = 0.9
QUINTIC = (3.4445, -4.7750, 2.0315)  # a round maps each singular value s to a s + b s^3 + c s^5


def orthogonalized(matrix: Tensor, rounds: int) -> Tensor:
    """A matrix [M, N] with its singular values brought near 1, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalized(matrix.T, rounds).T
    (a, b, c), matrix = QUINTIC, matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(rounds):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, orthogonalised and scaled to the size of Adam's steps. A weight's first axis is its rows."""

    def __init__(self, weights: Sequence[Tensor], rate: float, rounds: int) -> None:
        super().__init__(weights, {"lr": rate, "rounds": rounds})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,), skipped = self.param_groups, getattr(self, "found_inf", None)  # see `step_if`
        for weight in group["params"]:
            if weight.grad is None:
                continue
            gradient, state = weight.grad.flatten(1), self.state[weight]
            if not state:
                state["mean"] = torch.zeros_like(gradient)
            if skipped is not None:
                gradient = gradient.where(skipped == 0, 0)
            ahead = gradient.lerp(state["mean"].lerp_(gradient, 1 - MOMENTUM), MOMENTUM)
            if skipped is not None:
                ahead *= 1 - skipped
            direction = orthogonalized(ahead.to(fast_dtype(weight.device)), group["rounds"])
            weight.sub_(direction.reshape(weight.shape), alpha=group["lr"] * (0.2 * max(direction.shape) ** 0.5))

"""Steps for a very wide linear layer, taken from its inputs and the gradient of its outputs.

Like shapes have like inputs, so a plain step for one moves all the others. Whitening the inputs parts them. The
weight's own gradient is never formed: a step is one product into the weight, which Adam would pass over many times.
"""

import torch
from torch import Tensor, nn

from taps3d_core.runtime.products import linear

MEMORY = 0.98  # of the running means
DAMPING = 0.05  # the share of the inputs' mean square that is added to every direction's


class WhitenedLayer(nn.Module):
    """Trains a weight [I, O] in place. Its buffers are its running means."""

    moments: Tensor  # [I, I], of the inputs
    squares: Tensor  # [O], of the gradient

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        weight.data = weight.data.T.contiguous().T  # a CPU multiplies twice as fast in this order
        self._rows = weight.data.T
        self.register_buffer("moments", weight.new_zeros(len(weight), len(weight)))
        self.register_buffer("squares", weight.new_zeros(weight.shape[1]))

    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs, self._rows)

    @torch.no_grad()
    def step(self, inputs: Tensor, gradient: Tensor, rate: float, done: int) -> None:
        """Move the outputs of these inputs [B, I] by about `rate`, against a gradient [B, O] that is then spent."""
        share = max(1 - MEMORY, 1 / (done + 1))
        self.moments.addmm_(inputs.T, inputs, beta=1 - share, alpha=share / len(inputs))
        self.squares.lerp_(torch.linalg.vecdot(gradient, gradient, dim=0) / len(inputs), share)
        whitened = torch.linalg.solve_ex(self._damped(DAMPING), inputs.T).result.T
        whitened /= torch.linalg.vecdot(inputs, whitened).mean()
        self._rows.addmm_(gradient.mul_((self.squares + 1e-20).rsqrt()).T, whitened, alpha=-rate)

    @torch.no_grad()
    def round_off(self) -> None:
        """Leave the weight with under 7 bits an entry. Later inputs' entries make up for the errors of earlier ones."""
        factor, weight = (
            torch.linalg.cholesky(self._damped(DAMPING / 5).inverse(), upper=True),
            self._rows.T.contiguous(),
        )
        grain = 2 ** (weight.std() / 8).log2().floor()
        for row in range(len(weight)):
            rounded = (weight[row] / grain).round() * grain
            weight[row:].addr_(factor[row, row:] / factor[row, row], rounded - weight[row])
            self._rows[:, row] = rounded + 0  # which has no negative zeros

    def _damped(self, share: float) -> Tensor:
        return self.moments + torch.diag(share * self.moments.diagonal().mean().expand(len(self.moments)))

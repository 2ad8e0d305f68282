"""A head's output at every vertex of the lattice, for a CPU.

The head's first layer is linear, and vertices lie on a grid. So that layer is applied once to each plane's grid points,
and a vertex costs three additions where it would cost twelve lookups and a matrix product.
"""

import numpy as np
import torch
from numba import njit
from torch import Tensor
from torch.nn import functional as F

from taps3d_core.models.layers import SLOPE


def on_lattice(planes: Tensor, vertices: Tensor, steps: int, bias: Tensor, first: Tensor, last: Tensor) -> Tensor:
    """The head's outputs [V] before its last bias.

    Args:
        planes: [3 C, R, R].
        vertices: [V, 3], on a grid of `steps` a side over -0.5..0.5.
        bias, first, last: the head's weights [H], [C, H] and [H].
    """
    size = planes.shape[1]
    blend = F.relu(1 - (torch.linspace(-0.5, size - 0.5, steps + 1)[:, None] - torch.arange(size)).abs())
    texels = planes.float().unflatten(0, (3, -1)).permute(0, 2, 3, 1).contiguous()
    grids = (blend @ (blend @ texels).flatten(2)).view(3, steps + 1, steps + 1, -1)
    hidden = grids.transpose(1, 2).contiguous() @ first  # vertices run along z, which now lies in order in memory
    return torch.from_numpy(_outputs(hidden.numpy(), vertices.numpy(), bias.detach().numpy(), last.numpy()))


@njit(cache=True, nogil=True, fastmath=True)
def _outputs(hidden: np.ndarray, vertices: np.ndarray, bias: np.ndarray, last: np.ndarray) -> np.ndarray:
    outputs, steps = np.empty(len(vertices), np.float32), hidden.shape[1] - 1
    for n in range(len(vertices)):
        x = np.uint64((vertices[n, 0] + 0.5) * steps + 0.5)
        y = np.uint64((vertices[n, 1] + 0.5) * steps + 0.5)
        z = np.uint64((vertices[n, 2] + 0.5) * steps + 0.5)
        total = np.float32(0)
        for h in range(np.uint64(len(last))):
            value = hidden[0, x, y, h] + hidden[1, y, z, h] + hidden[2, x, z, h] + bias[h]
            total += last[h] * max(value, np.float32(SLOPE) * value)
        outputs[n] = total
    return outputs

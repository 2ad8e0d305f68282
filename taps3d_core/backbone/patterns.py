"""Fits the generator's patterns, by least squares, to what its plain paints leave of the training shapes' colours."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn import functional as F

from taps3d_core.models.compact import CompactGenerator
from taps3d_core.models.generator import Codes
from taps3d_core.models.palette import COLOR, PATTERN
from taps3d_core.models.patterns import PICTURES, on_sides, towards
from taps3d_core.runtime.files import Arrays

OVERLAP = 0.4  # the least cosine at which a side's picture takes a point, so that neighbouring sides agree
MIDDLE = 0.03  # likewise, both halves of the box take the points this near to its middle
ROUNDS, DRAWS = 3, 64
LEVELS = 64  # of a picture from black to white, so that a model compresses well


@torch.enable_grad()
def side_pictures(points: Tensor, normals: Tensor, values: Tensor, size: int) -> Tensor:
    """The pictures [1, 3, PICTURES * size, size] that best give values [N, 3] at points [N, 3] in -0.5..0.5."""
    cosines = torch.cat([normals, -normals], 1)
    rows, side = (cosines > OVERLAP).nonzero().T
    depth = towards(points[rows], side)
    pairs, far = torch.stack([depth > -MIDDLE, depth < MIDDLE], 1).nonzero().T
    rows, side = rows[pairs], side[pairs]
    points, values, weights = points[rows][None], values[rows][None], cosines[rows, side][None, :, None] ** 6
    pictures = values.new_zeros(1, 3, PICTURES, 1)
    for level in (max(size // 8, 1), size):  # the coarse one fills the gaps between points
        stacked = F.interpolate(pictures.view(3, PICTURES, pictures.shape[3], -1), level, mode="bilinear")
        pictures = stacked.reshape(1, 3, -1, level)
        for done in range(ROUNDS):
            found = on_sides(pictures.requires_grad_(), points, side[None], far[None])
            if not done:
                [cover] = torch.autograd.grad(found, pictures, weights.expand_as(found), retain_graph=True)
            [change] = torch.autograd.grad(found, pictures, weights * (values - found.detach()))
            pictures = pictures.detach() + change / (cover + 0.01)
    return pictures


@torch.no_grad()
def fit_patterns(generator: CompactGenerator, shapes: Iterable[tuple[Codes, Arrays]], noise: float) -> None:
    """From the codes and scans of the shapes that have patterns. These hold for forms with this much `noise`."""
    patterns, config = generator.patterns, generator.config
    gram = patterns.mixing.new_zeros(config.hidden, config.hidden)
    # While the basis has a place for each shape, it holds their own pictures. Beyond that, it holds one a hidden unit.
    own = config.patterns < config.hidden
    moments, means = gram.new_zeros(config.patterns, patterns.basis[0].numel()), []
    for row, (codes, scan) in enumerate(shapes):
        points, normals, colors = (
            gram.new_tensor(scan[f"seen_{name}"].astype("f")) for name in ("points", "normals", "colors")
        )
        fields = generator(codes)
        paint = (generator.paint_shares(fields, points[None]) @ fields.paints)[0]
        shown = paint[:, PATTERN][:, 0] > 0.5
        left = (colors / 255 - paint[:, COLOR])[shown]
        picture = side_pictures(points[shown] / fields.box[0], normals[shown] / 127, left, config.pattern_size)
        form = codes.geometry[:, : config.form_dim]
        hidden = generator.hidden(form + noise * torch.randn(DRAWS, config.form_dim).to(form))
        gram.addmm_(hidden.T, hidden, alpha=1 / DRAWS)
        means.append(hidden.mean(0))
        if own:
            moments[row] = (LEVELS * picture.flatten()).round() / LEVELS
        else:
            moments.addr_(means[-1], picture.flatten())
    energy, directions = torch.linalg.eigh(gram)
    whitening = directions / (energy + 1e-4 * energy.mean()).sqrt()
    patterns.mixing.copy_(whitening @ (torch.stack(means) @ whitening).T if own else whitening)
    patterns.basis.copy_((moments if own else whitening.T @ moments).view_as(patterns.basis))

"""Pictures of generated shapes, with gradients: to colour through the texture, and to shape through the outline.

A batch is one mesh and one run of pixels, so the host waits for a GPU a few times a batch, and never once a shape.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from taps3d_core.geometry.tets import Surface
from taps3d_core.render.camera import world_to_clip
from taps3d_core.render.nvdiffrast import Nvdiffrast
from taps3d_core.render.shading import AMBIENT, LIGHTS
from taps3d_core.render.visibility import nearest_faces, outline_edges
from taps3d_core.runtime.device import chosen, constant


def render(
    surface: Surface,
    color: Callable[[Tensor, Tensor], Tensor],
    cameras: Sequence[Sequence[float]] | np.ndarray,
    size: int,
    lit: bool = True,
) -> Tensor:
    """A picture of each mesh from its camera, as premultiplied RGBA [B, 4, size, size].

    As in GET3D, vertices get their gradient from the silhouette alone, not from colour or light.

    Args:
        color: gives the colours [B, N, 3] at each mesh's points [B, N, 3] with their normals.
        lit: false for colours that already hold their light.
    """
    vertices, faces, batch = surface.vertices.detach(), surface.faces, len(cameras)
    matrices = vertices.new_tensor(np.stack([world_to_clip(*camera).T for camera in cameras]))
    clip = torch.baddbmm(matrices[:, 3:], surface.vertices.view(batch, len(vertices) // batch, 3), matrices[:, :3])
    raster = (Nvdiffrast if "nvdiffrast" in chosen() and len(faces) else Raster)(clip, faces, size)

    pixel = raster.covered.flatten().nonzero()[:, 0]
    found = raster.interpolate(torch.cat([vertices, _vertex_normals(vertices, faces)], 1), pixel)
    # Each picture's pixels fill a row, which is as long as the fullest picture needs.
    counts, picture = raster.covered.sum((1, 2)), pixel // size**2
    most = max(int(counts.max()), 1)
    places = picture * most + torch.arange(len(pixel), device=pixel.device) - (counts.cumsum(0) - counts)[picture]
    points, normals = found.new_zeros(batch * most, 6).index_copy_(0, places, found).view(batch, most, 6).chunk(2, 2)
    rgb = color(points, normals := F.normalize(normals, dim=2))
    if lit:
        rgb = rgb * (AMBIENT + (normals @ constant(LIGHTS.T, normals)).relu().sum(2, keepdim=True))
    rgba = F.pad(rgb.flatten(0, 1).index_select(0, places), (0, 1), value=1)
    image = vertices.new_zeros(batch * size**2, 4).index_copy_(0, pixel, rgba)
    return raster.antialias(image).view(batch, size, size, 4).permute(0, 3, 1, 2)


class Raster:
    """What each pixel sees of a `Surface` whose vertices lie at these places [B, V, 4] in clip space."""

    def __init__(self, clip: Tensor, faces: Tensor, size: int) -> None:
        self._clip, self._faces, self._size = clip, faces, size
        self._seen = nearest_faces(clip.detach().float(), faces, size)
        self.covered = self._seen >= 0

    def interpolate(self, values: Tensor, pixel: Tensor) -> Tensor:
        """Vertex values [B * V, C] at covered pixels [N], which are numbered through the batch."""
        corners = _rows(self._faces, self._seen.flatten()[pixel])
        weights = corner_weights(_rows(self._clip.detach().flatten(0, 1), corners), pixel, self._size)
        return (weights[:, :, None] * _rows(values, corners)).sum(1)

    def antialias(self, image: Tensor) -> Tensor:
        """Give the outline's pixels in an image [B * size * size, 4] their coverage, as a function of the vertices.

        nvdiffrast asks only the triangle seen at a pixel for the outline, and finds none when triangles are
        pixel-sized. Here every edge is asked, and the one that reaches furthest towards the empty pixel is the outline.
        """
        size, corners, targets, changes = self._size, self._faces.flatten(), [], []
        column, row = ((self._clip[..., :2] / self._clip[..., 3:] + 1) * size / 2 - 0.5).unbind(2)
        for x, y, masks, strides in ((column, row, self.covered, (1, size)), (row, column, self.covered.mT, (size, 1))):
            edges, x, y = outline_edges(x.detach(), y.detach(), self._faces, masks), x.flatten(), y.flatten()
            picture, line, left = (edges >= 0).nonzero().T
            edge, flipped = edges[picture, line, left], (~masks[picture, line, left]).long()
            a, b = corners[edge], corners[edge - edge % 3 + (edge + 1) % 3]
            inside, outside, rise = left + flipped, left + 1 - flipped, y[b] - y[a]
            beyond_half = (x[a].lerp(x[b], (line - y[a]) / rise) - inside) * (outside - inside) - 0.5
            steep = rise.abs() >= (x[b] - x[a]).abs()  # a shallow edge is counted by the other pass
            start = picture * size * size + line * strides[1]
            targets.append(start + torch.where(beyond_half > 0, outside, inside) * strides[0])
            changes.append((beyond_half * steep)[:, None] * image.index_select(0, start + inside * strides[0]))
        return image.index_add(0, torch.cat(targets), torch.cat(changes))


def corner_weights(clip: Tensor, pixel: Tensor, size: int) -> Tensor:
    """The perspective-correct weights [N, 3] of triangles [N, 3, 4] in clip space, at the centres of pixels [N]."""
    x, y = (
        clip[..., axis] - ((2 * (place % size) + 1) / size - 1)[:, None] * clip[..., 3]
        for axis, place in enumerate((pixel, pixel // size))
    )
    return F.normalize(torch.linalg.cross(x, y).abs() + 1e-20, 1, eps=0)


def _rows(values: Tensor, index: Tensor) -> Tensor:
    """`values[index]`, several times faster on a CPU."""
    return values.index_select(0, index.flatten()).view(*index.shape, values.shape[1])


def _vertex_normals(vertices: Tensor, faces: Tensor) -> Tensor:
    a, b, c = _rows(vertices, faces).unbind(1)
    areas, sums = torch.linalg.cross(b - a, c - a).T.contiguous(), vertices.new_zeros(3, len(vertices))
    for corner in faces.T.long():
        sums.scatter_add_(1, corner.expand(3, -1), areas)
    return F.normalize(sums.T.contiguous())

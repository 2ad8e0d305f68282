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
from taps3d_core.render.shading import AMBIENT, LIGHTS
from taps3d_core.render.visibility import nearest_faces, outline_edges


def render(
    surfaces: Sequence[Surface],
    colors: Sequence[Callable[[Tensor, Tensor], Tensor]],
    cameras: Sequence[Sequence[float]] | np.ndarray,
    size: int,
    lit: bool = True,
) -> Tensor:
    """A picture of each surface, as premultiplied RGBA [B, 4, size, size].

    As in GET3D, vertices get their gradient from the silhouette alone, not from colour or light.

    Args:
        colors: for each surface, a function that gives the colours [N, 3] at points [N, 3] with their normals.
        lit: false for colours that already hold their light.
    """
    vertices = torch.cat([surface.vertices.detach() for surface in surfaces])
    matrices = vertices.new_tensor(np.stack([world_to_clip(*camera) for camera in cameras]))
    clip = torch.cat([s.vertices @ m[:, :3].T + m[:, 3] for s, m in zip(surfaces, matrices, strict=True)])
    starts = np.cumsum([0] + [len(surface.vertices) for surface in surfaces]).tolist()
    each = [surface.faces + start for surface, start in zip(surfaces, starts, strict=False)]
    seen = _joined([nearest_faces(clip.detach().float(), own, size) for own in each], [len(own) for own in each])
    faces, covered = torch.cat(each), (seen >= 0).view(-1, size, size)

    pixel = covered.flatten().nonzero()[:, 0]
    corners = _rows(faces, seen.flatten()[pixel])
    weights = corner_weights(_rows(clip.detach(), corners), pixel, size)[:, :, None]
    points, counts = (weights * _rows(vertices, corners)).sum(1), covered.sum((1, 2)).tolist()
    normals = F.normalize((weights * _rows(_vertex_normals(vertices, faces), corners)).sum(1))
    seen_of_each = zip(colors, points.split(counts), normals.split(counts), strict=True)
    rgb = torch.cat([color(places, directions) for color, places, directions in seen_of_each])
    if lit:
        rgb = rgb * (AMBIENT + (normals @ normals.new_tensor(LIGHTS).T).relu().sum(1, keepdim=True))
    image = vertices.new_zeros(covered.numel(), 4).index_copy_(0, pixel, F.pad(rgb, (0, 1), value=1))
    screen = (clip[:, :2] / clip[:, 3:] + 1) * size / 2 - 0.5
    return antialias(image, screen, each, covered).view(-1, size, size, 4).permute(0, 3, 1, 2)


def corner_weights(clip: Tensor, pixel: Tensor, size: int) -> Tensor:
    """The perspective-correct weights [N, 3] of triangles [N, 3, 4] in clip space, at the centres of pixels [N]."""
    x, y = (
        clip[..., axis] - ((2 * (place % size) + 1) / size - 1)[:, None] * clip[..., 3]
        for axis, place in enumerate((pixel, pixel // size))
    )
    return F.normalize(torch.linalg.cross(x, y).abs() + 1e-20, 1, eps=0)


def antialias(image: Tensor, screen: Tensor, faces: list[Tensor], covered: Tensor) -> Tensor:
    """Give the pixels along the outline their fractional coverage, as a function of the vertices.

    nvdiffrast asks only the triangle seen at a pixel for the outline, and finds none when triangles are pixel-sized, as
    ours are. Here every edge is asked, and the one that reaches furthest towards the empty pixel is the outline.

    Args:
        image: [B * size * size, 4], with alpha 1 where `covered` [B, size, size] and 0 elsewhere.
        screen: [V, 2] column and row of each vertex.
        faces: each picture's, into those vertices.
    """
    size, corners, targets, changes = covered.shape[1], torch.cat(faces).flatten(), [], []
    for (x, y), masks, strides in ((screen.T, covered, (1, size)), (screen.T.flip(0), covered.mT, (size, 1))):
        found = [outline_edges(x.detach(), y.detach(), *picture) for picture in zip(faces, masks, strict=True)]
        edges = _joined(found, [own.numel() for own in faces])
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


def _joined(maps: list[Tensor], counts: list[int]) -> Tensor:
    """Stack maps that each index one of several arrays, or hold -1, so that they index those arrays laid end to end."""
    starts = np.cumsum([0, *counts]).tolist()
    return torch.stack([torch.where(own < 0, own, own + start) for own, start in zip(maps, starts, strict=False)])


def _rows(values: Tensor, index: Tensor) -> Tensor:
    """`values[index]`, several times faster on a CPU."""
    return values.index_select(0, index.flatten()).view(*index.shape, values.shape[1])


def _vertex_normals(vertices: Tensor, faces: Tensor) -> Tensor:
    a, b, c = _rows(vertices, faces).unbind(1)
    areas, sums = torch.linalg.cross(b - a, c - a).T.contiguous(), vertices.new_zeros(3, len(vertices))
    for corner in faces.T.long():
        sums.scatter_add_(1, corner.expand(3, -1), areas)
    return F.normalize(sums.T.contiguous())

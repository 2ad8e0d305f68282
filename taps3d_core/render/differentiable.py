"""Pictures of generated shapes, with gradients: to colour through the texture, and to shape through the outline."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numba import njit
from torch import Tensor

from taps3d_core.geometry.mesh import unit, vertex_normals
from taps3d_core.render.camera import world_to_clip
from taps3d_core.render.raster import interpolate
from taps3d_core.render.raster_cuda import rasterize_tensor
from taps3d_core.render.shading import brightness


def render(
    vertices: Tensor,
    faces: np.ndarray,
    color: Callable[[Tensor], Tensor],
    camera: Sequence[float],
    size: int,
    lit: bool = True,
) -> Tensor:
    """A picture as premultiplied RGBA [4, size, size].

    As in GET3D, vertices get their gradient from the silhouette alone, not from colour or light.

    Args:
        vertices: [V, 3], of a surface wound counter-clockwise.
        color: gives the colours [N, 3] at points [N, 3].
        lit: false for colours that already hold their light.
    """
    matrix = torch.from_numpy(world_to_clip(*camera)).to(vertices)
    clip, positions = vertices @ matrix[:, :3].T + matrix[:, 3], vertices.detach().float().cpu().numpy()
    seen = rasterize_tensor(clip.detach().float(), faces, size)
    rgb = color(torch.from_numpy(interpolate(positions, faces, seen.face, seen.weights)).to(vertices))
    if lit:
        normals = unit(interpolate(vertex_normals(positions, faces), faces, seen.face, seen.weights))
        rgb = rgb * torch.from_numpy(brightness(normals)).to(vertices)[:, None]
    pixel = torch.from_numpy(seen.pixel).long().to(vertices.device)
    image = vertices.new_zeros(size * size, 4).index_put((pixel,), torch.cat([rgb, torch.ones_like(rgb[:, :1])], 1))
    screen = (clip[:, :2] / clip[:, 3:] + 1) * size / 2 - 0.5
    return antialias(image, screen, faces, size).T.unflatten(1, (size, size))


def antialias(image: Tensor, screen: Tensor, faces: np.ndarray, size: int) -> Tensor:
    """Give the pixels along the outline their fractional coverage, as a function of the vertices.

    nvdiffrast asks only the triangle seen at a pixel for the outline, and finds none when triangles are pixel-sized, as
    ours are. Here every edge is asked, and the one that reaches furthest towards the empty pixel is the outline.

    Args:
        image: [size * size, 4], with alpha 0 or 1.
        screen: [V, 2] column and row of each vertex.
    """
    covered = (image[:, 3] > 0).view(size, size).cpu().numpy()
    positions, out = screen.detach().double().cpu().numpy(), image
    for along, across, mask, strides in ((0, 1, covered, (1, size)), (1, 0, covered.T.copy(), (size, 1))):
        found = _outline(positions[:, along].copy(), positions[:, across].copy(), faces, mask)
        line, inside, outside, a, b = torch.from_numpy(found).to(image.device).T
        share = (line - screen[a, across]) / (screen[b, across] - screen[a, across])
        beyond_half = (screen[a, along].lerp(screen[b, along], share) - inside) * (outside - inside) - 0.5
        source, target = (
            line * strides[1] + x * strides[0] for x in (inside, torch.where(beyond_half > 0, outside, inside))
        )
        out = out.index_add(0, target, beyond_half[:, None] * image[source])
    return out


@njit(cache=True, nogil=True)
def _outline(x: np.ndarray, y: np.ndarray, faces: np.ndarray, covered: np.ndarray) -> np.ndarray:
    """Where steep edges bound the rows of `covered`: [N, 5] of row, full column, empty column, the edge's ends."""
    size = len(covered)
    reach = np.full((size, size), -1.0)
    ends = np.zeros((size, size, 2), np.int64)
    for f in range(len(faces)):
        for corner in range(3):
            a, b = faces[f, corner], faces[f, (corner + 1) % 3]
            for row in range(max(int(np.ceil(min(y[a], y[b]))), 0), min(int(np.ceil(max(y[a], y[b]))), size)):
                crossing = x[a] + (row - y[a]) / (y[b] - y[a]) * (x[b] - x[a])
                left = int(np.floor(crossing))
                if 0 <= left < size - 1 and covered[row, left] != covered[row, left + 1]:
                    distance = crossing - left if covered[row, left] else left + 1 - crossing
                    if distance > reach[row, left]:
                        reach[row, left], ends[row, left, 0], ends[row, left, 1] = distance, a, b
    found, count = np.empty(((reach >= 0).sum(), 5), np.int64), 0
    for row, left in np.argwhere(reach >= 0):
        a, b = ends[row, left]
        if abs(y[b] - y[a]) >= abs(x[b] - x[a]):  # a shallow edge is counted by the pass over columns
            flipped = 0 if covered[row, left] else 1
            found[count] = row, left + flipped, left + 1 - flipped, a, b
            count += 1
    return found[:count]

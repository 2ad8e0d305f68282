"""GET3D's tetrahedral lattice, and differentiable marching tetrahedra on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import torch
from numba import njit
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from taps3d_core.runtime.device import constant

A15_RESIDUES = [(0, 0, 2), (2, 2, 0), (0, 1, 0), (0, 3, 0), (2, 0, 1), (2, 0, 3), (1, 2, 2), (3, 2, 2)]


@dataclass(frozen=True)
class Lattice:
    vertices: Tensor  # [V, 3] float32, filling [-0.5, 0.5]^3
    tets: Tensor  # [T, 4] int32, positively oriented
    border: Tensor  # [V] bool, on the cube's faces


class Crossings(NamedTuple):
    """Which way a batch of surfaces runs through a lattice: a `Surface` has a vertex on each edge."""

    edges: Tensor  # [B, E, 2] int32 lattice vertices, the inside one first; rows are padded with zeros
    faces: Tensor  # [F, 3] int32, as a `Surface`'s


class Surface(NamedTuple):
    """A batch of B meshes as one. Each takes an equal run of the vertices, and may leave the end of it unused."""

    vertices: Tensor  # [B * V, 3]
    faces: Tensor  # [F, 3] int32, mesh after mesh, counter-clockwise seen from outside


def joined(rows: Sequence[Tensor], faces: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Each mesh's rows [V, C], padded [B, V, C], and all their faces as those of a `Surface`."""
    padded = pad_sequence(list(rows), batch_first=True)
    return padded, torch.cat([own + n * padded.shape[1] for n, own in enumerate(faces)]).int()


@lru_cache(maxsize=2)
def lattice(resolution: int, device: torch.device | None = None) -> Lattice:
    """The A15 crystal lattice, which uses one in eight points of a grid of this many steps a side."""
    sites = np.zeros((4, 4, 4), bool)
    sites[tuple(np.transpose(A15_RESIDUES))] = True
    steps = np.arange(-1, resolution + 2) % 4
    points = np.argwhere(sites[np.ix_(steps, steps, steps)]) - 1
    index = np.full((resolution + 3,) * 3, -1, np.int32)
    side = (resolution + 1,) * 3
    unique, merged = np.unique(np.ravel_multi_index(points.T, side, "clip"), return_inverse=True)
    index[tuple(points.T + 1)] = merged
    vertices = np.stack(np.unravel_index(unique, side), 1)
    tets = _tile(_cell_tets(), index, vertices)
    border = ((vertices == 0) | (vertices == resolution)).any(1)
    arrays = (vertices / resolution - 0.5).astype(np.float32), tets, border
    return Lattice(*(torch.from_numpy(array).to(device) for array in arrays))


def crossings(tets: Tensor, inside: Tensor) -> Crossings:
    """Triangulate the boundary of the vertices marked in each row of `inside` [B, V]."""
    if not inside.is_cpu:
        return batched_crossings(tets, inside)
    each = [map(torch.from_numpy, _march(tets.numpy(), row, _triangle_table())) for row in inside.numpy()]
    return Crossings(*joined(*zip(*each, strict=True)))


def batched_crossings(tets: Tensor, inside: Tensor) -> Crossings:
    """The same in plain torch, which is what GPUs run: one sort finds the shared edges of the whole batch."""
    (batch, count), table = inside.shape, constant(_triangle_table(), tets)
    a, b, c, d = (inside.index_select(1, corner).byte() for corner in tets.T)
    patterns = a + 2 * b + 4 * c + 8 * d
    shape, tet = (patterns % 15).nonzero().T
    triangles = table[patterns[shape, tet].int()]
    row, slot = (triangles[:, :, 0, 0] >= 0).nonzero().T
    ends = tets[tet[row, None, None], triangles[row, slot]]
    keys, faces = ((shape[row, None] * count + ends[..., 0]) * count + ends[..., 1]).unique(return_inverse=True)
    owner, pairs = keys // count**2, torch.stack([keys // count, keys], 1) % count
    starts = torch.searchsorted(owner, torch.arange(batch + 1, device=keys.device))
    most = int(starts.diff().max())
    places = owner * most + torch.arange(len(keys), device=keys.device) - starts[owner]
    edges = tets.new_zeros(batch * most, 2).index_copy_(0, places, pairs.int())
    return Crossings(edges.view(batch, most, 2), places[faces].int())


def kaolin_surface(points: Tensor, tets: Tensor, sdf: Tensor) -> Surface:
    """Kaolin's marching tetrahedra, from lattice vertices [B, V, 3] and their distances [B, V]."""
    vertices, faces = joined(*import_module("kaolin.ops.conversions").marching_tetrahedra(points, tets.long(), sdf))
    return Surface(vertices.flatten(0, 1), faces)


def distinct(indices: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Each row of indices [B, N] below `count` without its repeats, and where each index is in that row.

    A GPU keeps the repeats, which cost it less than telling the host how many are left.
    """
    if not indices.is_cpu:
        return indices, torch.arange(indices.shape[1], device=indices.device).expand_as(indices)
    rows, places = [], np.empty(indices.shape, np.int64)
    for row, place in zip(indices.numpy(), places, strict=True):
        numbers = np.zeros(count, np.int64)
        numbers[row] = 1
        used = np.flatnonzero(numbers)
        numbers[used] = np.arange(len(used))
        place[:] = numbers[row]
        rows.append(torch.from_numpy(used))
    return pad_sequence(rows, batch_first=True), torch.from_numpy(places)


def surface_vertices(ends: Tensor, sdf: Tensor) -> Tensor:
    """The zero of the distance along each edge [E, 3], from its ends [E, 2, 3] and their distances [E, 2]."""
    (a, b), (inner, outer) = sdf.unbind(1), ends.to(sdf.dtype).unbind(1)
    share = a / (a - b).clamp(min=torch.finfo(sdf.dtype).tiny)
    return inner.lerp(outer, share[:, None])


def _cell_tets() -> np.ndarray:
    """The 46 tets [46, 4, 3] of one period: the sets of four sites all within a squared distance of 6."""
    shifts = 4 * np.array(list(product((-1, 0, 1), repeat=3)))
    sites = np.unique((shifts[:, None] + A15_RESIDUES).reshape(-1, 3), axis=0)
    close = ((sites[:, None] - sites) ** 2).sum(2) <= 6
    tets = []
    for a in np.flatnonzero(((sites >= 0) & (sites < 4)).all(1)):
        for b, c, d in combinations(np.flatnonzero(close[a, a + 1 :]) + a + 1, 3):
            if close[b, c] and close[b, d] and close[c, d]:
                tets.append(sites[[a, b, c, d]])
    return np.array(tets)


@njit(cache=True)
def _tile(cell: np.ndarray, index: np.ndarray, vertices: np.ndarray) -> np.ndarray:
    """Repeat the cell's tets, keep those that still have a volume once clamped to the cube, and orient them."""
    size = len(index)
    cells = size // 4 + 2
    tets, count = np.empty((cells**3 * len(cell), 4), np.int32), 0
    for i, j, k, t in np.ndindex(cells, cells, cells, len(cell)):
        for corner in range(4):
            x, y, z = 4 * i - 3 + cell[t, corner, 0], 4 * j - 3 + cell[t, corner, 1], 4 * k - 3 + cell[t, corner, 2]
            if min(x, y, z) < 0 or max(x, y, z) >= size:
                break
            tets[count, corner] = index[x, y, z]
        else:
            a, b, c, d = tets[count, 0], tets[count, 1], tets[count, 2], tets[count, 3]
            volume = 0
            for p in range(3):
                q, r = (p + 1) % 3, (p + 2) % 3
                volume += (vertices[b, p] - vertices[a, p]) * (
                    (vertices[c, q] - vertices[a, q]) * (vertices[d, r] - vertices[a, r])
                    - (vertices[c, r] - vertices[a, r]) * (vertices[d, q] - vertices[a, q])
                )
            if volume < 0:
                tets[count, 0], tets[count, 1] = b, a
            count += volume != 0
    return tets[:count]


@lru_cache
def _triangle_table() -> np.ndarray:
    """For each of 16 sign patterns, up to two triangles of (inside, outside) corner pairs [16, 2, 3, 2], or -1."""
    corners = np.vstack([np.zeros(3), np.eye(3)])
    table = np.full((16, 2, 3, 2), -1)
    for pattern in range(1, 15):
        edges = np.array([(a, b) for a, b in product(range(4), repeat=2) if pattern >> a & 1 and not pattern >> b & 1])
        for slot, triangle in enumerate([edges] if len(edges) == 3 else [edges[[0, 1, 3]], edges[[0, 3, 2]]]):
            p, q, r = corners[triangle].mean(1)
            outward = corners[triangle[0, 1]] - corners[triangle[0, 0]]
            table[pattern, slot] = triangle if np.cross(q - p, r - p) @ outward > 0 else triangle[::-1]
    return table


@njit(cache=True, nogil=True)
def _march(tets: np.ndarray, inside: np.ndarray, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    patterns, marks = np.empty(len(tets), np.uint8), inside.view(np.uint8)
    crossed, count, corners = np.empty(len(tets) + 1, np.int32), 0, tets.view(np.uint32)
    for t in range(len(tets)):
        a, b, c, d = marks[corners[t, 0]], marks[corners[t, 1]], marks[corners[t, 2]], marks[corners[t, 3]]
        if (a ^ b) | (a ^ c) | (a ^ d):
            patterns[t], crossed[count] = a + 2 * b + 4 * c + 8 * d, t
            count += 1
    faces, face_count = np.empty((2 * count, 3), np.int32), 0
    # A sparse hash table shares the edges with no sort and few mispredicted branches. A free place holds 0, and
    # edge 0 is set to the one sought, so that one test ends the search either way.
    edges, edge_count = np.empty((4 * count + 2, 2), np.uint32), 1
    bits = np.uint64(np.log2(4 * count + 1) + 1)
    places = np.zeros(1 << bits, np.uint32)
    for tet in crossed[:count]:
        pattern = patterns[tet]
        for slot in range(2 if table[pattern, 1, 0, 0] >= 0 else 1):
            for corner in range(3):
                a = corners[tet, np.uint8(table[pattern, slot, corner, 0])]
                b = corners[tet, np.uint8(table[pattern, slot, corner, 1])]
                edges[0, 0], edges[0, 1] = a, b
                place = (a * np.uint64(0x9E3779B97F4A7C15) + b * np.uint64(0xC2B2AE3D27D4EB4F)) >> (
                    np.uint64(64) - bits
                )
                while (edges[places[place], 0] ^ a) | (edges[places[place], 1] ^ b):
                    place = (place + np.uint64(1)) & np.uint64(len(places) - 1)
                new = np.uint32(places[place] == 0)
                edges[edge_count, 0], edges[edge_count, 1] = a, b
                places[place] += new * edge_count
                faces[face_count, corner], edge_count = places[place] - 1, edge_count + int(new)
            face_count += 1
    return edges[1:edge_count].astype(np.int32), faces[:face_count].copy()

"""The parts that readers find in a file, and the one `Mesh` that they make."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from taps3d_core.geometry.mesh import Mesh
from taps3d_core.sources.formats.limits import check_limit
from taps3d_core.sources.formats.materials import UNPAINTED, WHITE, Material
from taps3d_core.sources.formats.polygons import check_indices
from taps3d_core.sources.formats.textures import Texture

DEEPEST = 10_000  # nodes inside one another


@dataclass(frozen=True)
class Part:
    vertices: np.ndarray  # [V, 3]
    faces: np.ndarray  # [F, 3]
    materials: Sequence[Material] = (UNPAINTED,)
    material: np.ndarray | None = None  # [F], into `materials`; None if all faces take the first
    uv: dict[Any, np.ndarray] = field(default_factory=dict)  # each set [F, 3, 2], NaN where a face has none
    tint: np.ndarray | None = None  # [F, 3, 3] sRGB bytes
    poses: np.ndarray = field(default_factory=lambda: np.eye(4)[None])  # [N, 4, 4], one for each copy

    def uv_for(self, texture: Texture, faces: np.ndarray | slice) -> np.ndarray:
        uv = self.uv.get(texture.uv_set, next(iter(self.uv.values()), None))
        return np.full((len(self.faces[faces]), 3, 2), np.nan, np.float32) if uv is None else uv[faces]

    def by_material(self) -> Iterator[tuple[Material, np.ndarray | slice]]:
        groups: Iterable[tuple[int, np.ndarray | slice]] = [(0, slice(None))]
        if self.material is not None:
            order = np.argsort(self.material, kind="stable")
            groups = (
                (self.material[faces[0]], faces)
                for faces in np.split(order, np.flatnonzero(np.diff(self.material[order])) + 1)
            )
        for number, faces in groups:
            paint = self.materials[number]
            is_bare = paint.color is UNPAINTED.color and self.tint is not None
            yield replace(paint, plain=WHITE.plain, color=WHITE.color) if is_bare else paint, faces


def affine(linear: ArrayLike = ((1, 0, 0), (0, 1, 0), (0, 0, 1)), move: ArrayLike = (0, 0, 0)) -> np.ndarray:
    """A matrix [4, 4] for column vectors."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = linear, move
    return matrix


def walk[Node, Pose](
    roots: Iterable[Node], pose: Pose, children: Callable[[Node], Iterable[Node]], posed: Callable[[Node, Pose], Pose]
) -> Iterator[tuple[Node, Pose]]:
    """Each node of a scene with its pose, which `posed` makes from its parent's."""
    waiting, count = [(root, pose, 0) for root in roots][::-1], 0
    while waiting:
        node, pose, depth = waiting.pop()
        if depth > DEEPEST:
            raise ValueError("a node contains itself")
        check_limit((count := count + 1) + len(waiting), "nodes")
        yield node, (pose := posed(node, pose))
        waiting += [(child, pose, depth + 1) for child in children(node)][::-1]


def compacted(items: np.ndarray, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Only the items that are used, and the indices into those."""
    used = np.zeros(len(items), bool)
    used[indices] = True
    if used.all():
        return items, indices.astype(np.int32, copy=False)
    return items[used], (used.cumsum(dtype=np.int32) - 1)[indices]


def assembled(found: Iterable[Part], max_texture: int) -> Mesh:
    """Every copy of every part, in order, with RGBA textures. A mirrored copy is rewound, to keep its sides."""
    parts, count = [], 0
    for part in found:
        check_limit(count := count + len(part.faces) * len(part.poses), "triangles")
        parts += [part] if len(part.faces) and len(part.poses) else []
    if not parts:
        raise ValueError("the file has no triangles")
    starts = np.cumsum([0] + [len(part.faces) for part in parts])
    uv, material, finish, textures = _painted(parts, starts, max_texture)
    pieces, offset = [], 0
    for part, start, end in zip(parts, starts, starts[1:], strict=False):
        check_indices(part.faces, len(part.vertices))
        vertices, faces = compacted(part.vertices, part.faces)
        placed = vertices @ part.poses[:, :3, :3].transpose(0, 2, 1) + part.poses[:, None, :3, 3]
        tint = np.full((len(faces), 3, 3), 255, np.uint8) if part.tint is None else part.tint
        copies = [
            np.repeat(array[None], len(placed), 0)
            for array in (faces, uv[start:end], tint, material[start:end], finish[start:end])
        ]
        copies[0] += (offset + len(vertices) * np.arange(len(placed), dtype=np.int32))[:, None, None]
        mirrored = np.linalg.det(part.poses[:, :3, :3]) < 0
        for corners in copies[:3]:
            corners[mirrored] = corners[mirrored, :, ::-1]
        pieces.append([array.reshape(-1, *array.shape[2:]) for array in (placed, *copies)])
        offset += len(placed) * len(vertices)
    vertices, faces, uv, tint, material, finish = map(_joined, zip(*pieces, strict=True))
    return Mesh(vertices, faces, uv, tint, material, textures, finish)


def _painted(
    parts: list[Part], starts: np.ndarray, max_texture: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, tuple[np.ndarray, ...]]:
    """The UVs, texture numbers and finishes of the parts' faces, and the textures. Each material is baked once."""
    uses = defaultdict(list)
    for part, start in zip(parts, starts, strict=False):
        rows = np.arange(start, start + len(part.faces))
        for paint, faces in part.by_material():
            uses[paint].append((rows[faces], part, faces))
    uv, finish = np.zeros((starts[-1], 3, 2), np.float32), np.empty((starts[-1], 2), np.float32)
    material = np.empty(starts[-1], np.int32)
    textures: dict[tuple, tuple[int, np.ndarray]] = {}  # equal ones are one

    def number(pixels: np.ndarray) -> int:
        return textures.setdefault((pixels.shape, pixels.tobytes()), (len(textures), pixels))[0]

    def mapped(texture: Texture, paint: Material, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        given = _joined([part.uv_for(texture, faces) for _, part, faces in uses[paint]])
        if np.isfinite(given).all():
            return rows, given
        return rows[has_uv := np.isfinite(given).all((1, 2))], given[has_uv]

    for paint, places in uses.items():
        rows = _joined([rows for rows, _, _ in places])
        material[rows], finish[rows] = number(paint.plain.pixels), paint.finish.pixels.mean((0, 1))
        if len((found := mapped(paint.color, paint, rows))[0]):
            pixels, uv[found[0]] = paint.color.baked(found[1], max_texture)
            material[found[0]] = number(pixels)
        if not paint.finish.is_plain and len((found := mapped(paint.finish, paint, rows))[0]):
            finish[found[0]] = paint.finish.on_faces(found[1])
    return uv, material, finish, tuple(pixels for _, pixels in textures.values())


def _joined(arrays: Sequence[np.ndarray]) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

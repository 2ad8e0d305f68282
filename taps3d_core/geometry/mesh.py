"""The one mesh form that every reader produces and every renderer takes."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

LONGEST_SIDE = 0.9  # GET3D's size for cars
BOUNDING_RADIUS = 0.5  # the largest sphere that its cameras see whole
TRUNCATION = 0.04  # distances around a shape are learned up to here, and in this unit
MATTE = (0.7, 0.0)  # the finish of a surface whose file gives none


@dataclass(frozen=True)
class Mesh:
    """Triangles whose colour is their material's texture times a tint. A plain material has a 1 x 1 texture."""

    vertices: np.ndarray  # [V, 3] float32; float64 as read, since a model may lie far from its origin
    faces: np.ndarray  # [F, 3] int32
    uv: np.ndarray  # [F, 3, 2] float32; v = 0 is a texture's bottom row, and textures repeat
    tint: np.ndarray  # [F, 3, 3] uint8, sRGB at each corner
    material: np.ndarray  # [F] int32, into `textures`
    textures: tuple[np.ndarray, ...]  # each [H, W, 3] uint8, sRGB
    finish: np.ndarray  # [F, 2] float32, glTF's roughness and metalness

    @staticmethod
    def painted(
        vertices: np.ndarray,
        faces: np.ndarray,
        texture: np.ndarray,
        uv: np.ndarray | None = None,
        tint: np.ndarray | None = None,
        finish: ArrayLike = MATTE,
    ) -> Mesh:
        """A mesh of one material. `texture` is an image [H, W, 3] or a colour [3]."""
        count = len(faces)
        return Mesh(
            np.ascontiguousarray(vertices, np.float32),
            np.ascontiguousarray(faces, np.int32),
            np.zeros((count, 3, 2), np.float32) if uv is None else np.ascontiguousarray(uv, np.float32),
            np.full((count, 3, 3), 255, np.uint8) if tint is None else np.ascontiguousarray(tint, np.uint8),
            np.zeros(count, np.int32),
            (np.array(texture, np.uint8, ndmin=3),),
            np.broadcast_to(finish, (count, 2)).astype(np.float32),
        )

    @staticmethod
    def join(parts: Sequence[Mesh]) -> Mesh:
        """One mesh from many. Equal textures become one material."""
        textures: dict[tuple, np.ndarray] = {}
        numbers: dict[tuple, int] = {}
        materials = []
        for part in parts:
            keys = [(texture.shape, texture.tobytes()) for texture in part.textures]
            textures.update(zip(keys, part.textures, strict=True))
            materials.append(np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int32)[part.material])
        starts = np.cumsum([0] + [len(part.vertices) for part in parts[:-1]], dtype=np.int32)
        return Mesh(
            np.concatenate([part.vertices for part in parts]),
            np.concatenate([part.faces + start for part, start in zip(parts, starts, strict=True)]),
            np.concatenate([part.uv for part in parts]),
            np.concatenate([part.tint for part in parts]),
            np.concatenate(materials),
            tuple(textures.values()),
            np.concatenate([part.finish for part in parts]),
        )

    @staticmethod
    def from_arrays(arrays: dict[str, np.ndarray]) -> Mesh:
        textures = tuple(arrays[f"texture{index}"] for index in range(sum(name[:7] == "texture" for name in arrays)))
        return Mesh(textures=textures, **{key.name: arrays[key.name] for key in fields(Mesh) if key.name != "textures"})

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {name: value for name, value in vars(self).items() if name != "textures"}
        return arrays | {f"texture{index}": texture for index, texture in enumerate(self.textures)}

    @property
    def bounds(self) -> np.ndarray:
        """Lowest and highest corner [2, 3]."""
        return np.stack([self.vertices.min(0), self.vertices.max(0)])

    def transformed(self, matrix: np.ndarray) -> Mesh:
        """The mesh under a linear map [3, 3] of column vectors."""
        return replace(self, vertices=(self.vertices @ matrix.T).astype(self.vertices.dtype))

    def normalized(self, longest_side: float | None = None) -> Mesh:
        """Centred on its bounding box, with this longest side or else as large as fits."""
        centred = self.vertices - self.bounds.mean(0, dtype=np.float64)
        scale = longest_side / (2 * np.abs(centred).max()) if longest_side else fitting_scale(centred)
        return replace(self, vertices=(centred * scale).astype(np.float32))


def fitting_scale(centred: np.ndarray) -> float:
    """The largest scale at which points [N, 3] fit both the generator's cube and every camera's frame."""
    return min(LONGEST_SIDE / (2 * np.abs(centred).max()), BOUNDING_RADIUS / np.sqrt((centred**2).sum(1).max()))


@njit(cache=True, nogil=True)
def area_vectors(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Each triangle's counter-clockwise normal, as long as its area [F, 3]."""
    areas = np.empty((len(faces), 3), vertices.dtype)
    for f in range(len(faces)):
        a, b, c = faces[f, 0], faces[f, 1], faces[f, 2]
        for axis, (p, q) in enumerate(((1, 2), (2, 0), (0, 1))):
            areas[f, axis] = (
                (vertices[b, p] - vertices[a, p]) * (vertices[c, q] - vertices[a, q])
                - (vertices[b, q] - vertices[a, q]) * (vertices[c, p] - vertices[a, p])
            ) / 2
    return areas


def unit(vectors: np.ndarray) -> np.ndarray:
    """Vectors [..., D] at length one. Zero stays zero."""
    return vectors / np.maximum(np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None], 1e-20)


def vertex_normals(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Area-weighted unit normals [V, 3] of a consistently wound surface."""
    return unit(_sum_at_corners(area_vectors(vertices, faces), faces, len(vertices)))


@njit(cache=True, nogil=True)
def _sum_at_corners(vectors: np.ndarray, faces: np.ndarray, count: int) -> np.ndarray:
    sums = np.zeros((count, 3), np.float32)
    for f in range(len(faces)):
        for corner in range(3):
            for axis in range(3):
                sums[faces[f, corner], axis] += vectors[f, axis]
    return sums

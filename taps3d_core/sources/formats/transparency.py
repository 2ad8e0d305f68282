"""The one rule for transparency.

What is less than a tenth opaque is cut out of the mesh, and everything else is solid. A glass top stays, the gaps in a
wicker seat go, and every picture, mask and scan agrees, because they all see the same triangles.
"""

from dataclasses import replace

import numpy as np

from taps3d_core.geometry.mesh import Mesh

CLEAR = 26  # of 255
SPLIT_BUDGET = 200_000  # triangles that cutting may add to a mesh
# A triangle's four quarters, as weights [4, 3, 3] of its corners.
QUARTERS = (
    np.array([[2, 0, 0], [0, 2, 0], [0, 0, 2], [1, 1, 0], [0, 1, 1], [1, 0, 1]])[
        [[0, 3, 5], [3, 1, 4], [5, 4, 2], [3, 4, 5]]
    ]
    / 2
)


def cut_out(mesh: Mesh) -> Mesh:
    """A mesh with RGBA textures as one with RGB textures, less its clear parts. Triangles on their rims are divided."""
    clear = [texture[..., 3] < CLEAR for texture in mesh.textures]
    mesh = replace(mesh, textures=tuple(texture[..., :3].copy() for texture in mesh.textures))
    if not any(mask.any() for mask in clear):
        return mesh
    # Positions, UVs, tints and finishes [F, 3, 10], which are all divided alike.
    corners = np.concatenate([mesh.vertices[mesh.faces], mesh.uv, mesh.tint, mesh.finish[:, None].repeat(3, 1)], 2)
    material = mesh.material
    budget, kept = SPLIT_BUDGET, []
    while len(corners):
        hole, mixed = np.zeros((2, len(corners)), bool)
        for index in np.unique(material):
            hole[material == index], mixed[material == index] = _survey(
                clear[index], corners[material == index, :, 3:5]
            )
        mixed &= (budget := budget - 3 * mixed.sum()) >= 0
        kept.append((corners[~hole & ~mixed], material[~hole & ~mixed]))
        corners, material = (QUARTERS @ corners[mixed, None]).reshape(-1, 3, 10), material[mixed].repeat(4)
    corners, material = map(np.concatenate, zip(*kept, strict=True))
    return Mesh(
        corners[..., :3].reshape(-1, 3),
        np.arange(3 * len(corners), dtype=np.int32).reshape(-1, 3),
        corners[..., 3:5].astype(np.float32),
        corners[..., 5:8].round().astype(np.uint8),
        material,
        mesh.textures,
        corners[:, 0, 8:].astype(np.float32),
    )


def _survey(clear: np.ndarray, uv: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each triangle [F, 3, 2] is clear at its centre, and whether it is worth dividing to find out more."""
    size = np.array(clear.shape)
    texels = np.stack([1 - uv[..., 1], uv[..., 0]], -1).clip(-1e6, 1e6) * size
    low, centre, high = (np.floor(reduce(texels, 1)).astype(int) for reduce in (np.min, np.mean, np.max))
    span, low = np.minimum(high - low + 1, size), low % size
    sums = np.pad(np.tile(clear, (2, 2)).cumsum(0).cumsum(1), (1, 0))  # tiled, as textures repeat
    (top, left), (bottom, right) = low.T, (low + span).T
    count = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    return clear[tuple((centre % size).T)], (count > 0) & (count < span.prod(1)) & (np.ptp(texels, axis=1).max(1) > 1)

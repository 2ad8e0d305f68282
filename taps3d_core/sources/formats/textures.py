"""Images as textures, and the one rule for transparency.

What is less than a tenth opaque is cut out of the mesh, and everything else is solid. A glass top stays, the gaps in a
wicker seat go, and every picture, mask and scan agrees, because they all see the same triangles.
"""

from dataclasses import replace

import numpy as np
from PIL import Image

from taps3d_core.geometry.materials import to_bytes
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.sources.formats.limits import check_limit

CLEAR = 26  # of 255
SPLIT_BUDGET = 200_000  # triangles that cutting may add to a mesh
# A triangle's four quarters, as weights [4, 3, 3] of its corners.
QUARTERS = (
    np.array([[2, 0, 0], [0, 2, 0], [0, 0, 2], [1, 1, 0], [0, 1, 1], [1, 0, 1]])[
        [[0, 3, 5], [3, 1, 4], [5, 4, 2], [3, 4, 5]]
    ]
    / 2
)
Image.MAX_IMAGE_PIXELS = None  # past Pillow's own limit, trimesh drops a texture in silence. Ours is checked below.


def texture_pixels(image: Image.Image, max_size: int) -> np.ndarray:
    """An image of any mode as sRGB and alpha bytes [H, W, 4], at most `max_size` a side."""
    check_limit(image.width * image.height, "pixels in a texture")
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16 bits to 8 instead of scaling them
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = image.convert("RGBA")
    layers = [image.convert("RGB"), *([image.getchannel("A")] if image.mode == "RGBA" else [])]
    for layer in layers:  # apart, since Pillow would blacken the colours under an alpha of zero
        layer.thumbnail((max_size, max_size))
    return with_opacity(np.dstack([np.asarray(layer) for layer in layers]), 1)


def with_opacity(texture: np.ndarray, opacity: float | np.ndarray) -> np.ndarray:
    """A colour [3] or an image [H, W, 3 or 4] as an RGBA image, its alpha scaled by a number or by values [H, W]."""
    texture = np.array(texture, np.uint8, ndmin=3)
    alpha = texture[..., 3] / 255 if texture.shape[2] == 4 else np.ones(texture.shape[:2])
    return np.dstack([texture[..., :3], to_bytes(alpha * opacity)])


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

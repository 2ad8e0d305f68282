"""GET3D's cameras, and the conventions that all of taps3d shares.

The world is right-handed with +Y up, and objects face +X. A camera looks at the origin from 1.2 away, with no roll.
Rotation 0 puts it on -Z and 90 degrees on -X. Row 0 of an image is its top. Colours are sRGB.
"""

import numpy as np

from taps3d_core.geometry.mesh import unit

DISTANCE = 1.2
FOCAL = 35 / 16
NEAR, FAR = 0.1, 1000.0
MAX_ELEVATION = 30.0
SHOWCASE = (-54.0, 25.0)  # rotation and elevation of the paper's stills

PROJECTION = np.array(
    [
        [FOCAL, 0, 0, 0],
        [0, -FOCAL, 0, 0],
        [0, 0, -(FAR + NEAR) / (FAR - NEAR), -2 * FAR * NEAR / (FAR - NEAR)],
        [0, 0, -1, 0],
    ]
)


def world_to_view(rotation: float, elevation: float) -> np.ndarray:
    """The [4, 4] matrix of the camera at these angles, in degrees."""
    rho, e = np.radians([rotation, elevation])
    back = np.array([-np.cos(e) * np.sin(rho), np.sin(e), -np.cos(e) * np.cos(rho)])
    right = unit(np.array([back[2], 0, -back[0]]))
    matrix = np.eye(4)
    matrix[:3, :3] = right, np.cross(back, right), back
    matrix[2, 3] = -DISTANCE
    return matrix


def world_to_clip(rotation: float, elevation: float) -> np.ndarray:
    return (PROJECTION @ world_to_view(rotation, elevation)).astype(np.float32)


def from_front(rotations: np.ndarray) -> np.ndarray:
    """How many degrees, 0 to 180, each camera stands around from the object's front."""
    return np.abs((rotations - 90) % 360 - 180)


def random_cameras(count: int, rng: np.random.Generator) -> np.ndarray:
    """Rotation and elevation [count, 2], each uniform over GET3D's range.

    Rotations step by the golden angle from a random start, so the first few views already surround the object.
    """
    rotations = (rng.uniform(0, 360) + np.arange(count) * 180 * (3 - np.sqrt(5))) % 360
    return np.stack([rotations, rng.uniform(0, MAX_ELEVATION, count)], 1)

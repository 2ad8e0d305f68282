"""An object's two paintable regions, found from its materials and shape: its body, and what it stands on."""

import numpy as np
from scipy.ndimage import binary_fill_holes

from taps3d_core.render.scanner import Scan

BODY, SUPPORT, OTHER = 0, 1, 2
SAME_PAINT = 0.05  # materials whose mean colours are closer than this are one paint
OWN_PAINT = 0.3  # a point further than this from its material's mean is another paint on the same texture
MAX_CONTRAST = 0.06
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def paints(surface: Scan) -> np.ndarray:
    """Number the points [N] by paint."""
    keys = surface.colors.copy()
    for material in np.unique(surface.material):
        left = np.flatnonzero(surface.material == material)
        while len(left):
            colors = surface.colors[left]
            centre = colors[np.linalg.norm(colors - np.median(colors, 0), axis=1).argmin()]
            near = np.linalg.norm(colors - centre, axis=1) < OWN_PAINT
            keys[left[near]], left = colors[near].mean(0), left[~near]
    _, first, group, counts = np.unique(keys.view("V12")[:, 0], True, True, True)
    by_size = np.argsort(-counts, kind="stable")
    close = np.linalg.norm(keys[first][:, None] - keys[first][by_size], axis=2) < SAME_PAINT
    return by_size[close.argmax(1)][group]


def underside(points: np.ndarray, cells: int = 48) -> float:
    """The height below the object's top platform (a table top, a seat, a car's body) where it becomes narrow."""
    grid = np.histogramdd(points[:, [1, 0, 2]], cells, [(-0.5, 0.5)] * 3)[0] > 0
    area = np.array([binary_fill_holes(layer).sum() for layer in grid])
    platform = np.flatnonzero(area >= 0.6 * area.max())[-1]
    layer = np.flatnonzero(np.append(0, area[:platform]) < 0.35 * area.max())[-1]
    return float(layer / cells - 0.5)


def regions(surface: Scan) -> np.ndarray:
    """BODY, SUPPORT or OTHER for each point [N]. A support painted like the body is split from it by height."""
    paint, low = paints(surface), surface.points[:, 1] < underside(surface.points)
    body = np.bincount(paint[~low]).argmax()
    region = np.where(paint == body, BODY, OTHER).astype(np.int8)
    others = np.bincount(paint[low & (paint != body)], minlength=1)
    if others.max() > 0.2 * low.sum():
        region[paint == others.argmax()] = SUPPORT
    else:
        region[low & (paint == body)] = SUPPORT
    return region


def palette(colors: np.ndarray, region: np.ndarray) -> np.ndarray:
    """Mean colour and contrast [2, 4] of body and support. An object without a support repeats its body's."""
    rows = []
    for part in (BODY, SUPPORT if (region == SUPPORT).any() else BODY):
        rows.append([*colors[region == part].mean(0), min((colors[region == part] @ LUMA).std(), MAX_CONTRAST)])
    return np.array(rows, np.float32)


def grain(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Real textures are finer than the planes' texels, so their contrast is drawn as this one coarse pattern."""
    return 1.2 * np.sin(85 * (x + y) + np.sin(31 * (x + y)))


def painted(points: np.ndarray, paint: np.ndarray) -> np.ndarray:
    """The colours [N, 3] that a palette row [4] gives points [N, 3]."""
    return paint[:3] * (1 + paint[3] * grain(points[:, :1], points[:, 1:2]) / max(paint[:3] @ LUMA, 0.25))

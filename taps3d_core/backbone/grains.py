"""The collection's wood, fabric and other even textures, learned as a few tiles from samples of its paints."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.ndimage import gaussian_filter

from taps3d_core.models.palette import COLOR, GRAINS, LEAST_GRAIN
from taps3d_core.render.shading import LUMA, TILE, TILE_SIDE
from taps3d_core.runtime.files import Arrays

LOUD = 0.07  # of the brightness; such detail is print unless it is very even, as wicker is
PRINTED = 0.15  # and so is any paint whose colours spread this far, such as checks
MOST_SAMPLES = 2000  # that the tiles are learned from


def tileable(image: np.ndarray) -> np.ndarray:
    """A square image less the smooth part that keeps its opposite sides from meeting (Moisan 2011)."""
    jumps = np.zeros_like(image)
    for lines, edges in ((image, jumps), (image.T, jumps.T)):
        edges[0] += lines[-1] - lines[0]
        edges[-1] -= lines[-1] - lines[0]
    waves = np.cos(2 * np.pi * np.fft.fftfreq(len(image)))
    laplacian = 2 * (waves[:, None] + waves) - 4
    laplacian[0, 0] = np.inf
    return image - image.mean() - np.fft.ifft2(np.fft.fft2(jumps) / laplacian).real


def is_even(fine: np.ndarray) -> bool:
    """Whether a sample's fine detail is spread all over it, as a material's is and a label's is not."""
    blocks, strength = fine.reshape(3, TILE // 3, 3, TILE // 3).std((1, 3)), fine.std()
    evenness = 0.7 if strength > LOUD else 0.4
    return bool(
        strength > LEAST_GRAIN and blocks.min() > evenness * blocks.max() and np.median(np.abs(fine)) > 0.35 * strength
    )


def learn_grains(scans: Sequence[Arrays], pattern_size: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """The tiles [2, GRAINS, TILE, TILE] as `Patterns` holds them, and each scan's strengths [P, GRAINS] of them.

    Samples are grouped by their spectra. A tile takes its group's mean spectrum, and its most typical one's layout.
    """

    def fine(image: np.ndarray) -> np.ndarray:
        return image - gaussian_filter(image, 0.6 * TILE / TILE_SIDE / pattern_size, mode="wrap")

    strengths, owners = [np.zeros((len(scan["looks"]), GRAINS), np.float32) for scan in scans], []
    spectra: list[np.ndarray] = []
    for scan, rows in zip(scans, strengths, strict=True):
        for paint in np.flatnonzero(scan["grain"].any((1, 2)) & (scan["spread"] < PRINTED)):
            sample = tileable(scan["grain"][paint].astype(float)) / max(scan["looks"][paint, COLOR] @ LUMA, 0.1)
            if is_even(detail := fine(sample)) and len(spectra) < MOST_SAMPLES:
                owners.append((rows[paint], detail.std()))
                spectra.append(np.fft.fft2(sample / detail.std()))
    tiles = np.zeros((2, GRAINS, TILE, TILE), np.float32)
    if not spectra:
        return tiles, strengths
    power = np.abs(spectra) ** 2
    looks = np.log(gaussian_filter(power, 3, mode="wrap", axes=(1, 2))[:, ::4, ::4] + power.mean() / 100)
    looks = looks.reshape(len(looks), -1)
    groups = fcluster(linkage(looks, "ward"), GRAINS, "maxclust") - 1 if len(looks) > 1 else np.zeros(1, int)
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        typical = members[np.linalg.norm(looks[members] - looks[members].mean(0), axis=1).argmin()]
        tile = np.fft.ifft2(np.sqrt(power[members].mean(0)) * np.exp(1j * np.angle(spectra[typical]))).real
        tiles[:, group] = fine(tile), tile - fine(tile)
    for (row, strength), group in zip(owners, groups, strict=True):
        row[group] = strength
    return tiles, strengths

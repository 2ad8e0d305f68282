"""Colours and textures of the built-in objects."""

from dataclasses import dataclass

import numpy as np

COLORS = {
    "red": (200, 28, 32),
    "orange": (240, 125, 25),
    "yellow": (240, 210, 40),
    "green": (45, 150, 60),
    "blue": (35, 85, 205),
    "purple": (125, 55, 170),
    "pink": (245, 140, 185),
    "brown": (115, 70, 38),
    "black": (42, 42, 44),
    "gray": (132, 134, 138),
    "white": (240, 240, 236),
}
RUBBER = np.array([16, 16, 16])
LEATHER = np.array([60, 38, 26])
GLASS = np.array([38, 62, 80])
STEEL = np.array([178, 181, 186])
IRON = np.array([88, 90, 94])
HEADLIGHT = np.array([255, 246, 205])
TAILLIGHT = np.array([150, 12, 12])


@dataclass(frozen=True)
class Paint:
    color: str
    material: str
    texture: np.ndarray  # [H, W, 3] or [3]


def plain(rng: np.random.Generator, color: str | None = None) -> Paint:
    color = color or str(rng.choice(list(COLORS)))
    base = np.array(COLORS[color], float)
    shift = rng.normal(0, 0.045 * np.ptp(base), 3)  # neutral colours stay neutral
    return Paint(color, "plain", np.clip(base * rng.uniform(0.92, 1.06) + shift, 0, 255))


def wood(rng: np.random.Generator) -> Paint:
    """Wavy grain in a tone between walnut and oak. The texture tiles."""
    v, u = np.mgrid[:128, :128] * 2 * np.pi / 128
    rings = np.sin(7 * v + 0.8 * np.sin(u) + 0.4 * np.sin(3 * u + v))
    grain = 1 + 0.13 * rings + 0.05 * rng.standard_normal((128, 1))
    tone = np.array([105, 66, 38]) + rng.uniform() * np.array([55, 44, 26])
    return Paint("brown", "wood", np.clip(grain[..., None] * tone, 0, 255))


def frame(rng: np.random.Generator, main: Paint) -> Paint:
    """A paint for legs and frames: the main one, wood, metal or another colour."""
    choices = [main, wood(rng), Paint("gray", "metal", STEEL), plain(rng, "black"), plain(rng, "white"), plain(rng)]
    return choices[rng.choice(len(choices), p=[0.25, 0.2, 0.15, 0.2, 0.1, 0.1])]

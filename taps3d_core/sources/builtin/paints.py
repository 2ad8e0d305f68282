"""Colours and textures of the built-in objects."""

from dataclasses import dataclass, replace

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
GLASS = np.array([38, 62, 80])
STEEL = np.array([178, 181, 186])
IRON = np.array([88, 90, 94])
HEADLIGHT = np.array([255, 246, 205])
TAILLIGHT = np.array([150, 12, 12])

FINISHES = {"metal": (0.3, 1.0), "marble": (0.15, 0.0), "leather": (0.45, 0.0), "fabric": (0.95, 0.0)}
TONES = {  # the colours of the materials that do not come in all
    "marble": ["white", "white", "black", "gray", "green"],
    "leather": ["brown", "brown", "black", "red", "white", "green"],
    "metal": ["gray", "gray", "gray", "black", "red", "blue", "yellow"],
}
V, U = (np.mgrid[:128, :128] + 0.5) * 2 * np.pi / 128  # a texture's texels, as angles, so that it tiles


@dataclass(frozen=True)
class Paint:
    color: str
    material: str
    texture: np.ndarray  # [H, W, 3] or [3]
    pattern: str = "plain"


def plain(rng: np.random.Generator, color: str | None = None) -> Paint:
    color = color or str(rng.choice(list(COLORS)))
    base = np.array(COLORS[color], float)
    shift = rng.normal(0, 0.045 * np.ptp(base), 3)  # neutral colours stay neutral
    return Paint(color, "plain", np.clip(base * rng.uniform(0.92, 1.06) + shift, 0, 255))


def wood(rng: np.random.Generator) -> Paint:
    """Wavy grain in a tone between walnut and oak."""
    rings = np.sin(7 * V + 0.8 * np.sin(U) + 0.4 * np.sin(3 * U + V))
    grain = 1 + 0.13 * rings + 0.05 * rng.standard_normal((128, 1))
    tone = np.array([105, 66, 38]) + rng.uniform() * np.array([55, 44, 26])
    return Paint("brown", "wood", np.clip(grain[..., None] * tone, 0, 255))


def made_of(rng: np.random.Generator, material: str) -> Paint:
    """Plain paint, wood, metal, marble, leather or fabric, in a colour that suits it."""
    if material == "wood":
        return wood(rng)
    paint = plain(rng, str(rng.choice(TONES.get(material, list(COLORS)))))
    texture, phase = paint.texture, rng.uniform(0, 2 * np.pi)
    if material == "marble":
        wave = np.sin(U + V + 0.7 * np.sin(2 * V - U + phase) + 0.25 * np.sin(5 * U + 2 * V))
        texture = texture + np.exp(-((wave / 0.22) ** 2))[..., None] * ((135 if texture.min() > 200 else 205) - texture)
    elif material == "leather":
        texture = texture * (1 + 0.05 * np.sin(4 * U + 2 * np.sin(3 * V + phase)) * np.sin(5 * V))[..., None]
    elif material == "fabric":
        texture = texture * (1 + rng.normal(0, 0.025, (128, 1, 1)) + rng.normal(0, 0.025, (128, 1)))
    return Paint(paint.color, material, np.clip(texture, 0, 255))


def patterned(rng: np.random.Generator, ground: Paint, repeats: int) -> Paint:
    """Stripes, checks or dots, `repeats` to the metre. They cover less than the ground, which keeps its name."""
    across, along = (
        np.abs((repeats * angle / (2 * np.pi) + 0.5) % 1 - 0.5) for angle in (U, V)
    )  # from a mark's centre
    marks = {
        "striped": across < 0.18,
        "checked": (np.maximum(across, along) < 0.225) | (np.minimum(across, along) > 0.275),
        "dotted": np.hypot(across, along) < 0.27,
    }
    pattern = str(rng.choice(list(marks)))
    ink = COLORS["black" if ground.color in ("white", "yellow") else "white"]
    return replace(ground, texture=np.where(marks[pattern][..., None], ink, ground.texture), pattern=pattern)


def frame(rng: np.random.Generator, main: Paint) -> Paint:
    """A paint for legs and frames: the main one, wood, metal or another colour."""
    choices = [main, wood(rng), Paint("gray", "metal", STEEL), plain(rng, "black"), plain(rng, "white"), plain(rng)]
    return choices[rng.choice(len(choices), p=[0.1, 0.25, 0.18, 0.2, 0.12, 0.15])]


def accent(rng: np.random.Generator, main: Paint, usual: tuple[str, ...]) -> Paint:
    """A colour other than the main one, and most often one of the `usual`."""
    return plain(rng, str(rng.choice([color for color in (*COLORS, *6 * usual) if color != main.color])))

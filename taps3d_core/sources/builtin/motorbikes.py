"""Motorbikes. Each builder takes a generator, the main paint and the frame's paint."""

import numpy as np
from numpy.random import Generator

from taps3d_core.geometry.mesh import Mesh
from taps3d_core.sources.builtin.paints import GLASS, HEADLIGHT, IRON, LEATHER, RUBBER, STEEL
from taps3d_core.sources.builtin.solids import both_sides, box, hoop, rod, slab

Paint = np.ndarray


def _chassis(x: float, wheel: float, head: tuple[float, float], bars: float, paint: Paint) -> list[Mesh]:
    """Wheels at -x and x, a swing arm, and a fork that rises to the handlebars and lamp at `head`."""
    parts = []
    for axle in (-x, x):
        parts.append(hoop((axle, wheel, 0), wheel - 0.06, (0.06, 0.062), RUBBER))
        parts.append(rod((axle, wheel, -0.028), (axle, wheel, 0.028), wheel - 0.1, STEEL, sides=24))
    lamp, ahead = np.array([head[0] + 0.06, head[1] - 0.14, 0]), np.array([1, 0, 0])
    return [
        *parts,
        rod(lamp, lamp + 0.13 * ahead, 0.095, paint),
        rod(lamp, lamp + 0.15 * ahead, 0.075, HEADLIGHT),
        *both_sides(
            rod((x, wheel, 0.085), (*head, 0.075), 0.032, IRON),
            rod((-x, wheel, 0.09), (-0.1, wheel + 0.06, 0.1), 0.038, paint),
            rod((*head, 0), (head[0] - 0.08, head[1] + 0.04, bars), 0.028, RUBBER),
        ),
    ]


def _drive(rng: Generator, low: float, high: float, tail: float) -> list[Mesh]:
    """An engine between two heights, and its exhaust."""
    exhaust = rod((0, low + 0.06, 0.16), (tail, low + rng.uniform(0.08, 0.25), 0.18), 0.035, STEEL, 1.5)
    return [box((-0.2, 0.26), (low, high), (-0.14, 0.14), IRON, 0.06), exhaust]


def sport_bike(rng: Generator, main: Paint, _frame: Paint) -> list[Mesh]:
    x, wheel, top, tail = (
        rng.uniform(0.66, 0.74),
        rng.uniform(0.29, 0.32),
        rng.uniform(0.9, 0.98),
        rng.uniform(0.88, 1.02),
    )
    wide = rng.uniform(0.12, 0.17)
    fairing = [(0.25, 0.22, 0.08), (-0.05, 0.22, 0.08), (0.05, 0.66, wide), (0.5, top - 0.08, wide), (0.5, 0.7, wide)]
    return [
        *_chassis(x, wheel, (x - 0.3, top + 0.02), 0.32, main),
        *_drive(rng, 0.24, 0.68, -x - 0.1),
        slab(fairing, main, 0.05),
        slab([(0.45, 0.74, wide), (0.45, top, wide - 0.03), (x + 0.14, 0.78, 0.04)], main, 0.05),
        slab([(0.64, top - 0.04, 0.08), (0.44, top + 0.13, 0.06), (0.46, top, 0.1)], GLASS, 0.025),
        slab([(-0.1, 0.74, 0.07), (0.0, top - 0.07, 0.08), (0.28, top - 0.07, 0.1), (0.3, 0.7, 0.1)], main, 0.07),
        slab(
            [
                (-0.1, 0.6, 0.09),
                (-0.1, 0.73, 0.1),
                (-0.5, 0.74, 0.11),
                (-x - 0.18, tail, 0.04),
                (-0.55, tail - 0.08, 0.1),
            ],
            main,
            0.04,
        ),
        slab([(-0.14, 0.78, 0.08), (-0.44, 0.82, 0.1)], LEATHER, 0.045),
        hoop((x, wheel, 0), wheel + 0.02, (0.028, 0.085), main, (50, 140)),
    ]


def cruiser(rng: Generator, main: Paint, _frame: Paint) -> list[Mesh]:
    x, wheel, bars, tank = (
        rng.uniform(0.78, 0.9),
        rng.uniform(0.31, 0.35),
        rng.uniform(1.0, 1.16),
        rng.uniform(0.1, 0.13),
    )
    parts = [
        *_chassis(x, wheel, (x - rng.uniform(0.36, 0.48), bars), 0.4, main),
        *_drive(rng, 0.2, 0.7, -x - 0.2),
        slab([(-0.08, 0.74, 0.02), (0.28, 0.83, 0.07)], main, tank),
        rod((0.2, 0.25, 0), (x - 0.38, bars - 0.16, 0), 0.045, main),
        box((-0.52, -0.15), (0.34, 0.64), (-0.14, 0.14), main, 0.05),
        slab([(-0.2, 0.66, 0.07), (-0.46, 0.66, 0.12), (-0.62, 0.75, 0.09)], LEATHER, 0.05),
        hoop((x, wheel, 0), wheel + 0.02, (0.045, 0.11), main, (45, 175)),
        hoop((-x, wheel, 0), wheel + 0.02, (0.055, 0.14), main, (20, 185)),
    ]
    if rng.random() < 0.5:
        parts += both_sides(box((-x - 0.26, 0.2 - x), (0.4, 0.68), (0.1, 0.28), main, 0.06))
    return parts


def scooter(rng: Generator, main: Paint, _frame: Paint) -> list[Mesh]:
    x, wheel, bars, seat = (
        rng.uniform(0.6, 0.68),
        rng.uniform(0.2, 0.25),
        rng.uniform(1.02, 1.12),
        rng.uniform(0.68, 0.76),
    )
    wide = rng.uniform(0.15, 0.21)
    rump = [(-0.18, 0.32, 0.08), (-0.2, seat - 0.1, 0.06), (-x - 0.05, seat - 0.1, 0.06), (-x - 0.14, 0.44, 0.08)]
    parts = [
        *_chassis(x, wheel, (x - 0.25, bars), 0.32, main),
        slab([*rump, (-x + 0.1, 0.42, wide - 0.05)], main, 0.09),
        box((-0.3, x - 0.28), (0.17, 0.26), (-wide, wide), main, 0.03),
        slab(
            [
                (x - 0.3, 0.24, wide - 0.03),
                (x - 0.2, 0.58, wide),
                (x - 0.24, bars - 0.2, wide - 0.06),
                (x - 0.08, 0.6, 0.04),
            ],
            main,
            0.035,
        ),
        slab([(-0.17, seat + 0.01, 0.06), (-x - 0.04, seat + 0.03, 0.09)], LEATHER, 0.055),
        hoop((x, wheel, 0), wheel + 0.01, (0.055, 0.11), main, (35, 170)),
    ]
    if rng.random() < 0.35:
        parts.append(box((-x - 0.36, -x - 0.04), (seat - 0.06, seat + 0.24), (-0.17, 0.17), main, 0.07))
    return parts


def dirt_bike(rng: Generator, main: Paint, _frame: Paint) -> list[Mesh]:
    x, wheel, seat, lift = (
        rng.uniform(0.7, 0.77),
        rng.uniform(0.33, 0.36),
        rng.uniform(0.88, 0.98),
        rng.uniform(0.03, 0.12),
    )
    return [
        *_chassis(x, wheel, (x - 0.32, seat + 0.24), 0.4, main),
        *_drive(rng, 0.34, 0.72, -x + 0.05),
        slab([(0.1, 0.58, 0.13), (0.4, seat - 0.2, 0.17), (0.4, seat, 0.15), (-0.05, seat - 0.08, 0.1)], main, 0.04),
        slab(
            [(-0.2, 0.56, 0.12), (0, seat - 0.08, 0.1), (-x + 0.02, seat - 0.04, 0.13), (-0.55, 0.74, 0.14)],
            main,
            0.035,
        ),
        slab([(-0.5, seat - 0.03, 0.11), (-x - 0.32, seat + lift, 0.07)], main, 0.03),
        slab([(x - 0.25, seat - 0.1, 0.1), (x, seat - 0.05, 0.11), (x + 0.28, seat - 0.16 + lift, 0.07)], main, 0.028),
        slab([(0.16, seat + 0.01, 0.04), (-0.55, seat, 0.06)], LEATHER, 0.04),
    ]

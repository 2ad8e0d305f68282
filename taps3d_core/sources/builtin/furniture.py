"""Chairs and tables. Each builder takes a generator, the main paint and the frame's paint."""

import numpy as np
from numpy.random import Generator

from taps3d_core.geometry.mesh import Mesh
from taps3d_core.sources.builtin.paints import RUBBER, STEEL
from taps3d_core.sources.builtin.solids import both_sides, box, disc, hoop, rod, slab

Paint = np.ndarray


def four_legs(rng: Generator, x: float, z: float, top: float, radius: float, paint: Paint) -> list[Mesh]:
    """Square and upright, or round, tapered and splayed."""
    turned = rng.random() < 0.5
    splay, taper, sides = (rng.uniform(0, 0.1) * top, 0.75, 12) if turned else (0, 1, 4)
    radius *= 1.15 if turned else 1
    ends = [((s * (x - splay), top, z - splay), (s * x, 0, z)) for s in (-1, 1)]
    return both_sides(*(rod(*leg, radius, paint, taper, sides) for leg in ends))


def radial_legs(count: int, top: tuple, foot: tuple, radius: float, paint: Paint) -> list[Mesh]:
    """Legs around the vertical axis, from (distance, height) `top` to `foot`."""
    angles = (np.arange(count) + 0.5) * 2 * np.pi / count
    spokes = [np.array([np.cos(angle), 1, np.sin(angle)]) for angle in angles]
    return [rod(spoke * (*top, top[0]), spoke * (*foot, foot[0]), radius, paint) for spoke in spokes]


def dining_chair(rng: Generator, main: Paint, frame: Paint) -> list[Mesh]:
    x, z, seat = rng.uniform(0.2, 0.24), rng.uniform(0.2, 0.25), rng.uniform(0.42, 0.48)
    height, lean, leg = rng.uniform(0.4, 0.56), rng.uniform(0.02, 0.1), rng.uniform(0.018, 0.025)
    parts = [box((-x, x), (seat - rng.uniform(0.045, 0.08), seat), (-z, z), main, 0.012)]
    parts += four_legs(rng, x - leg, z - leg, seat - 0.03, leg, frame)

    def back(low: float, high: float, half_width: float) -> Mesh:
        return slab([(leg - x - lean * t, seat + height * t, half_width) for t in (low, high)], main, 0.019)

    style = rng.choice(["panel", "open", "ladder"])
    if style == "panel":
        return [*parts, back(0, 1, z - 0.02)]
    parts += both_sides(rod((leg - x, seat - 0.01, z - leg), (leg - x - lean, seat + height, z - leg), leg, main, 1, 4))
    spans = [(rng.uniform(0.4, 0.65), 1.0)] if style == "open" else [(0.27, 0.34), (0.58, 0.65), (0.89, 1.0)]
    return parts + [back(low, high, z - 0.03) for low, high in spans]


def armchair(rng: Generator, main: Paint, frame: Paint) -> list[Mesh]:
    x, z, feet = rng.uniform(0.33, 0.41), rng.uniform(0.36, 0.46), rng.uniform(0.08, 0.22)
    arm, rest, top = rng.uniform(0.09, 0.18), rng.uniform(0.55, 0.66), rng.uniform(0.78, 1.05)
    soft, lean = rng.uniform(0.025, 0.06), rng.uniform(0.02, 0.12)
    back = [
        (soft - x + dx - lean * t, y, z - arm / 2 - soft) for t, y in ((0, feet + soft), (1, top)) for dx in (0, 0.07)
    ]
    return [
        box((-x, x - 0.02), (feet, 0.34), (0.02 - z, z - 0.02), main, 0.02),
        box((0.12 - x, x + 0.02), (0.33, 0.46), (arm - z, z - arm), main, soft),
        slab(back, main, soft),
        *both_sides(box((-x, x), (feet, rest), (z - arm, z), main, soft)),
        *four_legs(rng, x - 0.06, z - 0.06, feet + 0.02, 0.03, frame),
    ]


def stool(rng: Generator, main: Paint, frame: Paint) -> list[Mesh]:
    radius, top, thick = rng.uniform(0.19, 0.24), rng.uniform(0.42, 0.68), rng.uniform(0.06, 0.1)
    foot, rail = radius * rng.uniform(0.95, 1.15), rng.uniform(0.3, 0.45)
    parts = [disc((top - thick, top - 0.015), radius, main), disc((top - 0.015, top), radius, main, 0.92)]
    parts += radial_legs(4, (0.65 * radius, top - thick / 2), (foot, 0), rng.uniform(0.014, 0.019), frame)
    if top > 0.54:
        ring = hoop((0, 0, rail * top), foot + (0.65 * radius - foot) * rail, (0.011, 0.011), frame)
        parts.append(ring.transformed(np.eye(3)[[0, 2, 1]]))
    return parts


def office_chair(rng: Generator, main: Paint, frame: Paint) -> list[Mesh]:
    x, z, seat = rng.uniform(0.22, 0.26), rng.uniform(0.22, 0.27), rng.uniform(0.46, 0.54)
    top, lean, reach = seat + rng.uniform(0.42, 0.68), rng.uniform(0.03, 0.1), rng.uniform(0.28, 0.33)
    back = [(-x, seat + 0.12, z - 0.05), (-x - lean, top, (z - 0.04) * rng.uniform(0.7, 1))]
    parts = [
        box((-x, x), (seat - 0.09, seat), (-z, z), main, 0.035),
        slab(back, main, 0.035),
        slab([(0.02 - x, seat - 0.06, 0.03), (-x - 0.02, seat + 0.16, 0.03)], frame, 0.02),
        disc((0.08, seat - 0.05), 0.03, frame),
        *radial_legs(5, (0, 0.12), (reach, 0.07), 0.022, frame),
        *radial_legs(5, (reach - 0.01, 0.07), (reach - 0.01, 0), 0.028, RUBBER),
    ]
    if rng.random() < 0.65:
        post = rod((0, seat - 0.06, z - 0.01), (0, seat + 0.19, z + 0.03), 0.02, frame)
        parts += both_sides(post, box((-0.14, 0.15), (seat + 0.17, seat + 0.21), (z, z + 0.06), frame, 0.012))
    return parts


def dining_table(rng: Generator, main: Paint, frame: Paint) -> list[Mesh]:
    x, z, top = rng.uniform(0.38, 0.5), rng.uniform(0.55, 0.9), rng.uniform(0.72, 0.78)
    under, inset = top - rng.uniform(0.045, 0.08), rng.uniform(0.05, 0.11)
    parts = [box((-x, x), (under, top), (-z, z), main, 0.008)]
    if rng.random() < 0.5:
        parts.append(box((inset - x, x - inset), (under - 0.07, under + 0.01), (inset - z, z - inset), main))
    return parts + four_legs(rng, x - inset, z - inset, under + 0.01, rng.uniform(0.03, 0.048), frame)


def round_table(rng: Generator, main: Paint, frame: Paint) -> list[Mesh]:
    radius, top, thick = rng.uniform(0.42, 0.65), rng.uniform(0.55, 0.76), rng.uniform(0.04, 0.07)
    ends = (rng.uniform(0.55, 0.75) * radius, top - thick / 2), (rng.uniform(0.75, 0.9) * radius, 0)
    return [disc((top - thick, top), radius, main), *radial_legs(4, *ends, rng.uniform(0.025, 0.04), frame)]


def pedestal_table(rng: Generator, main: Paint, frame: Paint) -> list[Mesh]:
    radius, top, thick = rng.uniform(0.36, 0.6), rng.uniform(0.68, 0.8), rng.uniform(0.04, 0.07)
    column, base = rng.uniform(0.035, 0.08), radius * rng.uniform(0.45, 0.6)
    return [
        disc((top - thick, top), radius, main),
        disc((0.02, top - thick / 2), column, frame),
        disc((0, 0.03), base, frame),
        disc((0.03, rng.uniform(0.05, 0.16)), base, frame, column / base),
    ]


def desk(rng: Generator, main: Paint, frame: Paint) -> list[Mesh]:
    x, z, top = rng.uniform(0.3, 0.38), rng.uniform(0.6, 0.8), rng.uniform(0.72, 0.77)
    under, width, drawers = top - rng.uniform(0.04, 0.06), rng.uniform(0.32, 0.42), rng.integers(2, 4)
    cabinet = [box((0.02 - x, x - 0.04), (0, under + 0.01), (z - width, z - 0.02), main)]
    for low in np.arange(drawers) * (step := (under - 0.04) / drawers) + 0.05:
        cabinet.append(box((0, x - 0.02), (low, low + step - 0.04), (z - width + 0.03, z - 0.05), frame))
        middle = z - 0.01 - width / 2
        cabinet.append(box((0, x), (low + 0.07, low + 0.1), (middle - 0.06, middle + 0.06), STEEL))
    board = box((-x, x), (under, top), (-z, z), main, 0.006)
    if rng.random() < 0.45:
        return [board, *both_sides(*cabinet)]
    return [board, *cabinet, box((0.02 - x, x - 0.04), (0, under + 0.01), (0.02 - z, 0.07 - z), main)]


def coffee_table(rng: Generator, main: Paint, frame: Paint) -> list[Mesh]:
    x, z, top = rng.uniform(0.27, 0.38), rng.uniform(0.45, 0.62), rng.uniform(0.3, 0.42)
    under, leg = top - rng.uniform(0.035, 0.07), rng.uniform(0.022, 0.036)
    parts = [box((-x, x), (under, top), (-z, z), main, 0.008)]
    if rng.random() < 0.5:
        return parts + four_legs(rng, x - 0.05, z - 0.05, under + 0.01, leg, frame)
    posts = (
        rod((s * (x - 0.04), 0, z - 0.04), (s * (x - 0.04), under + 0.01, z - 0.04), leg, frame, 1, 4) for s in (-1, 1)
    )
    return [*parts, *both_sides(*posts), box((0.03 - x, x - 0.03), (0.09, 0.125), (0.03 - z, z - 0.03), main)]

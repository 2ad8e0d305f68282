"""Motorbikes. Each builder takes a generator, the main paint and the seat's."""

import numpy as np
from numpy.random import Generator

from taps3d_core.geometry.mesh import Mesh
from taps3d_core.sources.builtin.paints import GLASS, HEADLIGHT, IRON, RUBBER, STEEL
from taps3d_core.sources.builtin.solids import Parts, beams, both_sides, box, chain, oval, rod, slab

Paint = np.ndarray


def sport_bike(rng: Generator, main: Paint, seat: Paint) -> Parts:
    x, wheel, top, tail, wide, saddle = rng.uniform(
        (0.64, 0.26, 0.86, 0.8, 0.11, 0.68), (0.78, 0.32, 1.02, 1.05, 0.21, 0.8)
    )
    head, end = x - 0.3, -x - rng.uniform(0, 0.28)
    yield from _chassis(rng, x, (wheel, wheel), (head, top), main, 0.03)
    yield from _engine(rng, 0.22, 0.62, -x)
    yield slab(
        [
            (-0.1, saddle - 0.12, 0.07),
            (0, top - 0.1, 0.07),
            (head - 0.12, top - 0.1, wide - 0.04),
            (head, 0.62, wide - 0.04),
        ],
        main,
        0.07,
    )
    yield slab(
        [(-0.15, 0.42, 0.12), (0, saddle - 0.05, 0.12), (-0.5, saddle - 0.02, 0.12), (-0.42, 0.56, 0.11)], main, 0.04
    )
    yield slab(
        [(-0.48, saddle - 0.08, 0.11), (-0.54, (saddle + tail) / 2, 0.11), (end, tail, 0.05), (end, tail - 0.05, 0.05)],
        main,
        0.04,
    )
    yield slab([(-0.14, saddle + 0.01, 0.09), (-0.46, saddle + 0.04, 0.11)], seat, 0.055)
    if (fairing := rng.random()) < 0.75:
        beak = x + rng.uniform(0.05, 0.22)
        yield "fairing"
        yield slab(
            [(head, 0.7, wide), (head + 0.1, top - 0.02, wide - 0.03), (beak, 0.76, 0.06), (beak, 0.82, 0.06)],
            main,
            0.05,
        )
        yield box((beak - 0.05, beak + 0.06), (0.75, 0.84), (-0.08, 0.08), HEADLIGHT, 0.02)
    if fairing < 0.45:
        yield slab(
            [(head - 0.12, 0.2, 0.13), (-0.15, 0.2, 0.13), (0.05, 0.62, wide), (head + 0.05, 0.72, wide)], main, 0.05
        )
    else:
        yield slab([(head - 0.12, 0.18, 0.13), (-0.15, 0.18, 0.13), (head - 0.1, 0.36, 0.14)], main, 0.04)
    yield from _extras(rng, (0.55, 0.2, 0.15), (head, top), (max(end + 0.12, -x), tail - 0.03), main)


def cruiser(rng: Generator, main: Paint, seat: Paint) -> Parts:
    x, wheel, bars, tank, saddle, rake = rng.uniform(
        (0.76, 0.27, 0.92, 0.1, 0.58, 0.32), (0.95, 0.34, 1.15, 0.16, 0.7, 0.58)
    )
    head, hump = x - rake, 2 * wheel + 0.07
    yield from _chassis(rng, x, (wheel, wheel * rng.uniform(0.85, 1.1)), (head, bars), main, 0.2)
    yield from _engine(rng, 0.18, 0.64, -x - 0.1)
    yield slab([(-0.1, saddle + 0.04, 0.02), (head - 0.14, bars - 0.26, 0.06)], main, tank)
    yield slab([(0.24, 0.22, 0.08), (head + 0.02, bars - 0.2, 0.05)], main, 0.05)
    yield box((0.15 - x, -0.14), (0.22, saddle), (-0.16, 0.16), main, 0.05)
    yield _guard(-x, wheel, (0, rng.uniform(150, 190)), 0.15, main)
    yield from chain(
        [(-0.2, saddle + 0.02, 0.08), (-0.45, saddle + 0.02, 0.14), (0.2 - x, hump + 0.02, 0.1)], seat, 0.055
    )
    if rng.random() < 0.35:
        yield "backrest"
        yield slab([(0.1 - x, hump - 0.04, 0.07), (-x, hump + rng.uniform(0.22, 0.4), 0.06)], seat, 0.04)
    if rng.random() < 0.3:
        yield "fairing"
        yield slab(
            [(head + 0.08, bars - 0.26, 0.16), (head + 0.05, bars, 0.26), (head + 0.14, bars - 0.12, 0.1)], main, 0.045
        )
    yield from _extras(rng, (0.4, 0.5, 0.2), (head, bars), (-x - 0.1, hump - 0.04), main)


def scooter(rng: Generator, main: Paint, seat: Paint) -> Parts:
    x, wheel, bars, saddle, wide, step = rng.uniform(
        (0.56, 0.17, 0.95, 0.62, 0.14, -0.25), (0.72, 0.27, 1.15, 0.8, 0.26, 0)
    )
    head, soft, end = x - 0.22, rng.uniform(0.04, 0.11), -x - rng.uniform(0.05, 0.22)
    yield from _chassis(rng, x, (wheel, wheel), (head, bars), main, 0.05)
    rump = [
        (step, 0.2 + soft, 0.13),
        (step - 0.03, saddle - soft, 0.13),
        (-x, saddle - soft, 0.15),
        (-x, wheel + 0.06 + soft, wide),
    ]
    yield slab(
        [(a, b, c + 0.03 - soft) for a, b, c in (*rump, (end, rng.uniform(0.45, saddle - soft), 0.12))], main, soft
    )
    yield box((step - 0.1, x - wheel - 0.02), (0.15, 0.25), (-wide, wide), main, 0.03)
    shield = [
        (x - wheel - 0.06, 0.22, wide - 0.03),
        (head + 0.03, 0.6, wide),
        (head, bars - 0.2, wide * rng.uniform(0.4, 1)),
    ]
    yield from chain(shield, main, 0.04)
    yield slab([*shield[1:], (x + rng.uniform(-0.1, 0.15), 2 * wheel + 0.1, 0.05)], main, 0.04)
    yield slab(
        [(step - 0.03, saddle + 0.02, 0.07), (-x + rng.uniform(0, 0.2), saddle + rng.uniform(0.02, 0.08), 0.1)],
        seat,
        0.06,
    )
    if rng.random() < 0.25:
        yield "basket"
        yield box((head + 0.04, head + 0.36), (bars - 0.46, bars - 0.24), (-0.17, 0.17), IRON, 0.03)
    yield from _extras(rng, (0.4, 0.15, 0.45), (head, bars), (-x - 0.08, saddle - 0.05), main)


def dirt_bike(rng: Generator, main: Paint, seat: Paint) -> Parts:
    x, wheel, saddle, kick, wide, low = rng.uniform((0.68, 0.29, 0.84, 0, 0.13, 0.28), (0.8, 0.35, 1, 0.16, 0.22, 0.4))
    head, bars = x - 0.3, saddle + rng.uniform(0.14, 0.26)
    yield from _chassis(rng, x, (wheel * rng.uniform(0.88, 1), wheel), (head, bars), main, 0.1, guard=False)
    yield from _engine(rng, low, 0.7, 0.1 - x)
    yield slab(
        [
            (0.1, rng.uniform(0.42, 0.6), 0.14),
            (head - 0.05, 0.58, wide),
            (head - 0.05, saddle + kick / 2, wide - 0.03),
            (-0.05, saddle - 0.08, 0.12),
        ],
        main,
        0.04,
    )
    yield slab(
        [(-0.2, 0.48, 0.13), (0, saddle - 0.08, 0.12), (0.02 - x, saddle - 0.06, 0.14), (-0.55, 0.66, 0.15)],
        main,
        0.035,
    )
    yield slab([(-0.5, saddle - 0.05, 0.12), (-x - rng.uniform(0.1, 0.35), saddle + kick, 0.08)], main, 0.035)
    yield from chain(
        [
            (head, saddle - 0.12, 0.1),
            (x, saddle - 0.06, 0.12),
            (x + rng.uniform(0.15, 0.34), saddle - 0.16 + kick, 0.08),
        ],
        main,
        0.03,
    )
    yield slab([(0.05, saddle + 0.01, 0.06), (-0.55, saddle, 0.08)], seat, 0.05)
    if rng.random() < 0.5:
        yield slab([(head + 0.17, bars - 0.3, 0.1), (head + 0.1, bars + 0.03, 0.15)], main, 0.035)
    yield from _extras(rng, (0.2, 0.3, 0.2), (head, bars), (-x, saddle - 0.03), main)


def _chassis(
    rng: Generator, x: float, wheels: tuple, head: tuple, paint: Paint, rise: float, guard: bool = True
) -> Parts:
    """Wheels at -x and x, a swing arm, and a fork up to `head`, from which the handlebars rise by at most `rise`."""
    tyre, grip, lift = rng.uniform((0.05, 0.26, 0), (0.085, 0.38, rise))
    for axle, radius in zip((-x, x), wheels, strict=True):
        rings = ((radius, 0.5 * tyre), (radius - 0.04, tyre))
        yield slab([(axle + r * a, radius + r * b, w) for a, b in oval(np.arange(24) * 15) for r, w in rings], RUBBER)
        yield rod((axle, radius, -tyre - 0.006), (axle, radius, tyre + 0.006), 0.64 * radius, STEEL, sides=20)
    if guard:
        yield _guard(x, wheels[1], (rng.uniform(10, 60), rng.uniform(130, 180)), tyre + 0.03, paint)
    lamp, ahead = np.array([head[0], head[1] - 0.13, 0]), np.array([1, 0, 0])
    yield rod(lamp, lamp + 0.2 * ahead, 0.105, paint)
    yield rod(lamp, lamp + 0.22 * ahead, 0.08, HEADLIGHT)
    yield from both_sides(
        *beams([(x, wheels[1], tyre + 0.02), (*head, 0.05)], 0.035, paint),
        *beams([(-x, wheels[0], tyre + 0.02), (-0.15, 0.36, 0.09)], 0.04, paint),
        *beams(
            [(*head, 0), (head[0] - 0.03, head[1] + lift, 0.16), (head[0] - 0.1, head[1] + lift, grip)], 0.026, IRON
        ),
    )


def _guard(axle: float, wheel: float, degrees: tuple[float, float], z: float, paint: Paint) -> Mesh:
    """A solid mudguard over a wheel, between two angles from the front."""
    return slab(
        [(axle + (wheel + 0.04) * a, wheel + (wheel + 0.04) * b, z - 0.02) for a, b in oval(np.linspace(*degrees, 9))],
        paint,
        0.025,
    )


def _engine(rng: Generator, low: float, high: float, tail: float) -> Parts:
    """An engine between two heights, and one exhaust or two."""
    yield box((-0.2, 0.26), (low, high), (-0.14, 0.14), IRON, 0.05)
    exhaust = rod((0, low + 0.08, 0.14), (tail, low + rng.uniform(0.08, 0.3), 0.18), 0.04, STEEL, 1.5)
    yield from both_sides(exhaust)[: rng.integers(1, 3)]


def _extras(rng: Generator, chances: tuple, head: tuple, rack: tuple, paint: Paint) -> Parts:
    """By their `chances`, a windscreen at `head`, and panniers beside and a top box upon the point `rack`."""
    (screen, panniers, top_box), (x, y) = rng.random(3) < chances, rack
    half, deep, wide, soft = rng.uniform((0.14, 0.24, 0.27, 0.02), (0.22, 0.34, 0.34, 0.08))
    if screen:
        yield "windscreen"
        yield slab(
            [(head[0] + 0.12, head[1] - 0.05, 0.1), (head[0] + 0.02, head[1] + rng.uniform(0.14, 0.34), wide / 2)],
            GLASS,
            0.026,
        )
    if panniers:
        yield "panniers"
        yield from both_sides(
            box((x + 0.1 - half, x + 0.14 + half), (y - deep - 0.04, y - 0.02), (0.03, wide), paint, soft)
        )
    if top_box:
        yield "top box"
        yield box((x - half - 0.04, x + half - 0.06), (y - 0.03, y + deep), (-half, half), paint, soft)

"""Chairs: a seat, and on it a back, arms and a base that are chosen apart."""

from itertools import pairwise

import numpy as np
from numpy.random import Generator

from taps3d_core.geometry.mesh import Mesh
from taps3d_core.sources.builtin.bases import base
from taps3d_core.sources.builtin.paints import RUBBER
from taps3d_core.sources.builtin.solids import (
    HEXAGON,
    ROUND,
    ROUNDED,
    SQUARE,
    Parts,
    beams,
    both_sides,
    box,
    hull,
    oval,
    plate,
    rod,
    slab,
)

Paint = np.ndarray


def dining_chair(rng: Generator, main: Paint, frame: Paint) -> Parts:
    x, z, seat, thick, r = rng.uniform((0.2, 0.21, 0.38, 0.05, 0.017), (0.25, 0.27, 0.5, 0.1, 0.025))
    yield box((-x, x), (seat - thick, seat), (-z, z), main, float(rng.choice([0.008, 0.022])))
    kinds = "four legs," * 6 + "sled,cantilever,crossed legs,pedestal,rockers"
    yield from base(rng, kinds, x - 0.01, z - 0.01, seat - thick + 0.01, r, frame)
    height, lean = rng.uniform(0.34, 0.66), rng.uniform(0, 0.14)
    yield from _back(rng, (r - x, seat - 0.02), (r - x - lean, seat + height), z - r, r, _either(rng, frame, main))
    if rng.random() < 0.35:
        rise = rng.uniform(0.17, 0.25)
        rear, front = r - x - lean * rise / height, x * rng.uniform(0.1, 0.85)
        path = [
            (rear, seat + rise, 0),
            (rear, seat + rise, z - r),
            (front, seat + rise, z),
            (x - 0.04, seat - 0.02, z - r),
        ]
        yield "arms"
        yield from both_sides(*beams(path, 0.95 * r, _either(rng, frame, main)))


def armchair(rng: Generator, main: Paint, frame: Paint) -> Parts:
    x, z, feet, arm, soft = rng.uniform((0.3, 0.33, 0.07, 0.08, 0.02), (0.42, 0.48, 0.3, 0.19, 0.04))
    seat, lean = max(feet + 0.14, rng.uniform(0.36, 0.48)), rng.uniform(0, 0.22)
    rest, top = seat + rng.uniform(0.12, 0.27), seat + rng.uniform(0.3, 0.75)
    style, trim = rng.choice(["block", "rolled", "sloped", "open", "tub"]), _either(rng, frame, main)
    kinds = "four legs,four legs,sled,plinth" + (",pedestal,pedestal,crossed legs,rockers" if feet > 0.17 else "")
    inset = 0.75 if style == "tub" else 0.9
    yield "arms"
    yield from base(rng, kinds, inset * x, inset * z, feet + 0.02, 0.024, frame)
    if style == "tub":
        plan = (ROUND, ROUNDED)[power := int(rng.integers(2))] * (x, z)
        rim = oval(np.linspace(60, 300, 13), 2 + 2 * power) * (x - 0.04, z - 0.04)
        heights = rest + (top - rest) * np.sin(np.linspace(0, np.pi, 13)) ** 2
        posts = [
            [(a, feet + 0.05, b), (a * (1 + lean), y, b * (1 + lean))] for (a, b), y in zip(rim, heights, strict=True)
        ]
        yield plate(plan, (feet, seat), main, bevel=soft)
        yield from (hull(one + other, main, 0.05) for one, other in pairwise(posts))
        return
    inner = z - arm
    yield box((-x, x - 0.02), (feet, seat - 0.06), (0.01 - z, z - 0.01), main, 0.02)
    yield box((0.1 - x, x + 0.02), (seat - 0.1, seat + 0.02), (-inner, inner), _either(rng, frame, main), soft)
    yield _pad(rng, (0.06 - x, feet + 0.08), (0.06 - x - lean, top), z - arm / 2 - 0.05, rng.uniform(0.05, 0.08), main)
    if style == "open":
        path = [(0.04 - x - lean / 3, rest, inner), (x - 0.06, rest, z - 0.03), (x - 0.1, seat - 0.1, z - 0.03)]
        yield from both_sides(*beams(path, 0.03, frame))
        return
    front, high = x * rng.uniform(0.5, 1) - soft, (rest + top) / 2 if style == "sloped" else rest
    side = [(soft - x, feet + soft), (soft - x - lean / 2, high), (front, feet + soft), (front, 2 * rest - high - 0.02)]
    side[3] = (front, max(side[3][1], seat))
    yield from both_sides(hull([(*point, w) for point in side for w in (inner + soft, z - soft)], trim, soft))
    if style == "rolled":
        yield from both_sides(
            rod((-x - lean / 2, rest, z - arm / 3), (front + 0.05, rest, z - arm / 3), 0.04 + arm / 3, trim)
        )
    if top > seat + 0.5 and rng.random() < 0.6:
        wing = [(0.06 - x - lean, top - 0.04), (0.28 - x - lean, top - 0.1), (0.2 - x, rest), (0.04 - x, rest)]
        yield "wings"
        yield from both_sides(hull([(*point, z - arm / 2) for point in wing], main, 0.04))


def stool(rng: Generator, main: Paint, frame: Paint) -> Parts:
    x, seat, thick, r = rng.uniform((0.19, 0.36, 0.06, 0.013), (0.25, 0.72, 0.17, 0.018))
    plan = (ROUND, ROUND, ROUNDED, SQUARE, HEXAGON)[shape := rng.integers(5)]
    z, inset = x * (rng.uniform(1, 1.4) if shape in (2, 3) else 1), 0.9 if shape == 3 else 0.72
    yield plate(plan * (x, z), (seat - thick, seat), main, rng.uniform(0.95, 1.12), 0.015)
    kinds = "four legs,three legs," * 3 + "pedestal,pedestal,crossed legs,sled,panels"
    yield from base(rng, kinds, inset * x, inset * z, seat - thick + 0.015, r, frame)
    if seat > 0.55 and rng.random() < 0.4:
        yield "backrest"
        yield _pad(rng, (-0.78 * x, seat - 0.02), (-x, seat + rng.uniform(0.1, 0.2)), 0.5 * z, 0.022, main)


def office_chair(rng: Generator, main: Paint, frame: Paint) -> Parts:
    x, z, seat, thick, reach = rng.uniform((0.22, 0.22, 0.42, 0.07, 0.26), (0.28, 0.29, 0.58, 0.14, 0.36))
    gap, top, lean = rng.choice([0, 0.1, 0.17]), seat + rng.uniform(0.36, 0.7), rng.uniform(0.02, 0.16)
    yield plate((ROUNDED, ROUND, SQUARE)[rng.integers(3)] * (x, z), (seat - thick, seat), main, bevel=0.025)
    yield _pad(rng, (-x, seat + gap), (-x - lean, top), z * rng.uniform(0.6, 0.9), rng.uniform(0.028, 0.05), main)
    yield from beams(
        [(0, seat - thick, 0), (-x - 0.03, seat - thick, 0), (-x - 0.03, seat + gap + 0.03, 0)], 0.025, frame
    )
    yield plate(ROUND * rng.uniform(0.028, 0.045), (0.09, seat - 0.05), frame)
    spokes, hub = rng.integers(4, 6), rng.uniform(0.1, 0.2)
    for a, b in reach * oval((np.arange(spokes) + 0.5) * 360 / spokes):
        yield rod((0, hub, 0), (a, 0.075, b), 0.026, frame, 0.8, 4)
        yield hull([(a, 0.036, b), (a, 0.06, b)], RUBBER, 0.036)
    if rng.random() < 0.4:
        yield "headrest"
        yield slab([(-x - lean, top - 0.04, 0.03), (-x - lean, top + 0.1, 0.03)], frame, 0.02)
        yield slab([(0.01 - x - lean, top + rise, 0.5 * z) for rise in (0.12, 0.18)], main, 0.038)
    if rng.random() < 0.65:
        rest, under, out = seat + rng.uniform(0.14, 0.24), seat - thick + 0.01, z + 0.03
        tee = [(0, under, 0), (0, under, out), (0, rest, out), (-0.14, rest, out), (0.16, rest, out)]
        loop = [(0, under, 0), (0, under, out), (0.17, rest, out), (-0.19, rest, out), (0, under, out)]
        yield "arms"
        yield from both_sides(*beams((tee, loop)[rng.integers(2)], 0.02, frame))


def _either(rng: Generator, sometimes: Paint, mostly: Paint) -> Paint:
    return sometimes if rng.random() < 0.25 else mostly


def _pad(rng: Generator, low: tuple, high: tuple, z: float, radius: float, paint: Paint) -> Mesh:
    """A solid back between two points (x, y): straight, flared, tapered, arched or oval."""
    shapes = [
        (1, 1, 1, 1, 1),
        (0.7, 0.85, 1, 1.1, 1.1),
        (1, 1, 0.9, 0.75, 0.65),
        (1, 1, 1, 0.75, 0.35),
        (0.5, 1, 1.1, 0.8, 0.4),
    ]
    rows = zip((0, 0.35, 0.7, 0.92, 1), shapes[rng.integers(len(shapes))], strict=True)
    return slab([(*(np.array(low) + t * np.subtract(high, low)), z * width) for t, width in rows], paint, radius)


def _back(rng: Generator, low: tuple, high: tuple, z: float, r: float, paint: Paint) -> Parts:
    """A dining chair's back between two points (x, y)."""

    def at(t: float, across: float) -> tuple:
        return (*(np.array(low) + t * np.subtract(high, low)), across * z * (1 + t * flare))

    style = str(rng.choice(["solid", "solid", "open", "ladder", "spindle", "splat", "cross", "hoop"]))
    flare, rail = rng.uniform(-0.2, 0.2), rng.uniform(0.75, 0.92)
    yield f"{style} back"
    if style == "solid":
        yield _pad(rng, low, high, z, 1.1 * r, paint)
        return
    if style == "hoop":
        yield from both_sides(
            *beams([at(0, 1), *(at(0.55 + 0.45 * b, a) for a, b in oval(np.linspace(0, 90, 5)))], r, paint)
        )
        yield slab([at(0, 0.15), at(0.93, 0.35)], paint, 0.9 * r)
        return
    yield from both_sides(*beams([at(0, 1), at(float(rng.choice([1, 1, 1.1])), 1)], r, paint))
    spans = {"open": [(rng.uniform(0.35, 0.65), 1.0)], "ladder": [(0.3, 0.37), (0.6, 0.67), (0.9, 1.0)]}
    yield from (slab([at(start, 1), at(end, 1)], paint, 0.9 * r) for start, end in spans.get(style, [(rail, 1)]))
    if style == "splat":
        yield slab([at(0, rng.uniform(0.1, 0.4)), at(rail, rng.uniform(0.2, 0.45))], paint, 0.85 * r)
    for start, end in {"spindle": [(0.5, 0.5), (0.0, 0.0)], "cross": [(1.0, -1.0)]}.get(style, []):
        yield from both_sides(*beams([at(0, start), at(rail, end)], 0.85 * r, paint))

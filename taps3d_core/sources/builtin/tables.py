"""Tables: a top, what hangs under it or stands on it, and a base."""

import numpy as np
from numpy.random import Generator

from taps3d_core.sources.builtin.bases import base
from taps3d_core.sources.builtin.solids import HEXAGON, ROUND, ROUNDED, SQUARE, Parts, both_sides, box, plate

Paint = np.ndarray
# Each plan, with the share of its half sizes within which a base stays under it.
OBLONG, SOFT, OVAL, SIX_SIDED = (SQUARE, 0.95), (ROUNDED, 0.8), (ROUND, 0.68), (HEXAGON, 0.62)


def dining_table(rng: Generator, main: Paint, frame: Paint) -> Parts:
    kinds = "four legs," * 4 + "trestle,trestle,crossed legs,sled,panels"
    yield from _table(
        rng, (OBLONG, OBLONG, SOFT, OVAL), kinds, rng.uniform((0.38, 0.55, 0.7), (0.52, 0.9, 0.8)), main, frame
    )


def round_table(rng: Generator, main: Paint, frame: Paint) -> Parts:
    radius, top = rng.uniform((0.36, 0.5), (0.62, 0.78))
    yield from _table(rng, (OVAL,), "four legs,three legs," * 2 + "crossed legs", (radius, radius, top), main, frame)


def pedestal_table(rng: Generator, main: Paint, frame: Paint) -> Parts:
    radius, top = rng.uniform((0.36, 0.6), (0.6, 0.85))
    yield from _table(rng, (OVAL, OVAL, SOFT, SIX_SIDED, OBLONG), "pedestal", (radius, radius, top), main, frame)


def coffee_table(rng: Generator, main: Paint, frame: Paint) -> Parts:
    kinds = "four legs," * 3 + "three legs,sled,panels,plinth,crossed legs,cantilever"
    size = rng.uniform((0.27, 0.42, 0.32), (0.4, 0.62, 0.46))
    yield from _table(rng, (OBLONG, OBLONG, SOFT, OVAL, SIX_SIDED), kinds, size, main, frame, shelf=0.6)


def desk(rng: Generator, main: Paint, frame: Paint) -> Parts:
    x, z, top, thick, width = rng.uniform((0.28, 0.58, 0.7, 0.045, 0.28), (0.38, 0.8, 0.78, 0.075, 0.46))
    under, sides = top - thick + 0.01, [(1,), (-1,), (-1, 1), ()][rng.integers(4)]
    yield box((-x, x), (top - thick, top), (-z, z), main, 0.008)
    floor = rng.choice([0, 0.25, 0.45])
    if floor or len(sides) < 2:
        yield from base(rng, "four legs,sled,panels,cantilever,trestle", x - 0.02, z - 0.02, under, 0.026, frame)
    for side in sides:
        count = round((under - floor) / 0.24)
        yield "drawers"
        yield box((0.01 - x, x - 0.03), (floor, under), (side * (z - width), side * (z - 0.01)), main)
        for low in floor + 0.04 + np.arange(count) * (step := (under - floor - 0.04) / count):
            yield box(
                (x - 0.05, x - 0.015), (low, low + step - 0.05), (side * (z - width + 0.04), side * (z - 0.05)), frame
            )
    if not floor and len(sides) == 2:
        yield box((0.01 - x, x - 0.03), (0, 0.03), (z - width, z - 0.01), frame)
        yield box((0.01 - x, x - 0.03), (0, 0.03), (width - z, 0.01 - z), frame)
    if rng.random() < 0.35:
        yield box((0.02 - x, 0.065 - x), (rng.uniform(0.2, 0.45), under), (0.03 - z, z - 0.03), main)
    if rng.random() < 0.4:
        high, deep, end = top + rng.uniform(0.14, 0.45), rng.uniform(0.18, 0.3) - x, z * rng.choice([0.6, 1])
        yield "hutch"
        yield box((-x, deep), (high - 0.045, high), (-end, end), main)
        yield from both_sides(box((-x, deep), (top - 0.01, high), (end - 0.045, end), main))


def _table(
    rng: Generator, plans: tuple, kinds: str, size: np.ndarray | tuple, main: Paint, frame: Paint, shelf: float = 0.2
) -> Parts:
    (plan, room), (x, z, top) = plans[rng.integers(len(plans))], size
    thick, r, inset = rng.uniform((0.045, 0.036 * z + 0.002, 0.8), (0.11, 0.06 * z + 0.002, 1))
    under, inset = top - thick, room * inset
    yield plate(plan * (x, z), (under, top), main, bevel=0.012)
    legs = list(base(rng, kinds, x * inset, z * inset, under + 0.015, r, frame))
    yield from legs
    words = {word for word in legs if isinstance(word, str)}
    if rng.random() < 0.4:
        yield plate(plan * (x, z) * rng.uniform(0.78, 0.9), (under - rng.uniform(0.1, 0.2) * top, under + 0.01), main)
    if words <= {"four legs", "sled", "panels", "pedestal"} and rng.random() < shelf:
        low = rng.uniform(0.22, 0.36) * top
        yield "shelf"
        yield plate(plan * (x, z) * (0.6 if "pedestal" in words else inset / room), (low, low + 0.04), main)

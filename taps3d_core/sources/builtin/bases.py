"""What chairs and tables stand on."""

import numpy as np
from numpy.random import Generator

from taps3d_core.sources.builtin.solids import ROUND, SQUARE, Parts, beams, both_sides, box, hull, oval, plate, rod


def base(rng: Generator, kinds: str, x: float, z: float, top: float, radius: float, paint: np.ndarray) -> Parts:
    """One of the comma-joined `kinds`, up to `top`, within half sizes `x` and `z`, of bars `radius` in half width."""
    kind, between, r = str(rng.choice(kinds.split(","))), rng.uniform, radius
    x, z, high = x - r, z - r, top - r / 2
    yield kind
    if kind == "four legs":
        yield from _four_legs(rng, x, z, top, r, paint)
    elif kind == "three legs":
        inner, outer = [(between(0.3, 0.8), between(1.2, 1.5)), (1, between(1, 1.3))][rng.integers(2)]
        rail, joined = between(0.25, 0.55), rng.random() < 0.4
        for a, b in oval(np.arange(3) * 120) * (x, z):
            head, foot = np.array([inner * a, top, inner * b]), np.array([outer * a, 0, outer * b])
            yield rod(head, foot, 1.25 * r, paint, 0.8)
            if joined:
                yield rod((0, rail * top, 0), foot + rail * (head - foot), 0.9 * r, paint)
    elif kind == "pedestal":
        plan, reach = (ROUND, ROUND, SQUARE * 0.85)[rng.integers(3)], between(0.7, 1.15) * min(x, z)
        column, stand = between(1.5 * r, 0.45 * reach + r), str(rng.choice(["plate", "cone", "spokes", "hourglass"]))
        yield plate(plan * column, (2 * r if stand == "spokes" else 0, top), paint)
        if stand == "spokes":
            rise = between(2 * r, 0.4 * top + r)
            for a, b in 1.25 * reach * oval(np.arange(4) * 90 + rng.choice([0, 45])):
                yield from beams([(0, rise, 0), (a, r, b)], r, paint)
            return
        yield plate(plan * reach, (0, 2 * r), paint)
        if stand != "plate":
            yield plate(plan * reach, (2 * r, between(0.25, 0.6) * top + r), paint, column / reach)
        if stand == "hourglass":
            yield plate(plan * column, (0.6 * top, top), paint, 0.8 * min(x, z) / column)
    elif kind == "plinth":
        plan, size = (ROUND, SQUARE)[rng.integers(2)], between(0.55, 0.95)
        yield plate(plan * (x, z) * size, (0, top), paint, between(0.6, 1) / size)
    elif kind == "panels":
        low, wide = x * between(0.5, 1.1), x * between(0.6, 1)
        yield from both_sides(
            hull([(a * w, y, z + b * r) for a, b in SQUARE for w, y in ((low, 0), (wide, top))], paint)
        )
        if rng.random() < 0.6:
            rail = between(0.2, 0.6) * top
            yield box((-r, r), (rail, rail + 0.25 * top), (-z, z), paint)
    else:  # a flat frame at each side, and the point at which a bar may join the two
        lean, rail = between(0.5, 1.1), between(0.2, 0.6) * top
        paths, joint = {
            "sled": ([[(lean * x, high), (x, r), (-x, r), (-lean * x, high)]], (0, r)),
            "cantilever": ([[(-x, high), (x, high), (lean * x, r), (-1.1 * x, r)]], (-1.1 * x, r)),
            "crossed legs": ([[(x, high), (-x, r)], [(-x, high), (x, r)]], (0, (high + r) / 2)),
            "trestle": (
                [[(-x, r), (x, r)], *([(s * lean * x / 3, r), (0, high)] for s in (-1, 1))],
                (0, top - rail / 2),
            ),
            "rockers": ([[(s * x, high), (s * x, r + 0.03)] for s in (-1, 1)], (x, rail)),
        }[kind]
        if kind == "rockers":
            paths.append([(s * x, r + 0.03 * s * s) for s in np.linspace(-1.8, 1.4, 7)])
        for path in paths:
            yield from both_sides(*beams([(*point, z) for point in path], r, paint))
        if kind in ("cantilever", "trestle") or rng.random() < 0.5:
            yield from beams([(*joint, -z), (*joint, z)], 0.9 * r, paint)


def _four_legs(rng: Generator, x: float, z: float, top: float, r: float, paint: np.ndarray) -> Parts:
    style = rng.choice(["square", "splayed", "turned", "bowed"], p=[0.3, 0.35, 0.2, 0.15])
    inset, splay = (rng.uniform(0.6, 0.9), rng.uniform(1.05, 1.25)) if style == "splayed" else (1, 1)
    for side in (-1, 1):
        head, foot = np.array([side * x * inset, top, z * inset]), np.array([side * x * splay, 0, z * splay])
        if style == "bowed":
            knee = np.array([side * (x + 1.5 * r), 0.7 * top, z + r])
            path = np.array([head - (0, r / 2, 0), knee, head * (1, 0.2, 1), (knee[0], r, knee[2])])
            yield from both_sides(*beams(path, r, paint))
        elif style == "square":
            yield from both_sides(rod(head, foot, r, paint, sides=4))
        else:
            yield from both_sides(rod(head, foot, 1.25 * r, paint, 0.75))
        if style == "turned":
            bulb = head * (1, 0.7, 1)
            yield from both_sides(*(rod(bulb, bulb * (1, end, 1), 2 * r, paint, 0.55) for end in (0.3, 1.25)))
    if style != "bowed" and top > 0.3 and rng.random() < 0.55:
        share = rng.uniform(0.2, 0.5)
        a, b = np.array([x, z]) * (splay + share * (inset - splay))
        paths = [[(a, b), (-a, b), (0, b), (0, 0)], [(a, 0), (a, b), (-a, b), (-a, 0)], [(a, b), (-a, -b)]]
        yield "stretchers"
        yield from both_sides(*beams([(u, share * top, v) for u, v in paths[rng.integers(3)]], 0.85 * r, paint))

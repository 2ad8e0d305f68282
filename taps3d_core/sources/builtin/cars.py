"""Cars: a body on wheels, a cabin on its belt line, and extras."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from taps3d_core.geometry.mesh import Mesh
from taps3d_core.sources.builtin.paints import GLASS, HEADLIGHT, IRON, RUBBER, STEEL, TAILLIGHT
from taps3d_core.sources.builtin.solids import Parts, beams, both_sides, box, hull, oval, rod, slab

Paint = np.ndarray
Span = tuple[float, float]


@dataclass(frozen=True)
class Style:
    """The ranges of a sub-type. Places along the car run from -1 at the tail to 1 at the nose."""

    length: Span
    wheel: Span  # radius
    lift: Span  # the floor's height over the wheel's radius
    body: Span  # from the floor to the belt line
    cabin: Span  # from there to the roof
    nose: Span  # the share of the body's height that the bonnet drops
    rear: Span  # where the cabin ends
    front: Span  # and where it starts
    rake: Span  # the rear window's run over its rise
    extras: dict[str, float]  # the chance of each


# fmt: off
SEDAN = Style((4.2, 4.9), (.32, .44), (.5, .9), (.55, .8), (.42, .68), (.05, .35), (-.74, -.55), (.25, .52), (.3, 1.3),
              {"open top": .15, "roof rack": .15, "roof box": .15, "roof sign": .2, "spoiler": .15, "fenders": .3})
SUV = Style((3.9, 4.8), (.42, .6), (.75, 1.2), (.62, .9), (.5, .72), (0, .2), (-.96, -.88), (.2, .5), (0, .6),
            {"open top": .15, "roof rack": .4, "roof box": .3, "bull bar": .5, "spare wheel": .6, "fenders": .25})
PICKUP = Style((4.7, 5.4), (.4, .66), (.7, 1.3), (.62, .85), (.5, .72), (0, .25), (-.35, -.05), (.42, .6), (0, .25),
               {"bed": 1, "cargo": .45, "roll bar": .35, "bull bar": .45, "roof sign": .15, "fenders": .3})
SPORTS = Style((4, 4.7), (.33, .44), (.4, .6), (.5, .68), (.32, .46), (.2, .55), (-.85, -.5), (0, .5), (1, 2.2),
               {"open top": .35, "spoiler": .6, "scoop": .35, "fenders": .4})
VAN = Style((4.2, 5.2), (.34, .48), (.55, .95), (.75, 1.15), (.55, .8), (.05, .4), (-.97, -.94), (.55, .92), (0, .2),
            {"cargo box": .3, "high roof": .3, "roof rack": .35, "bull bar": .2, "spare wheel": .25})
HATCHBACK = Style((3.1, 3.9), (.3, .42), (.5, .9), (.55, .8), (.48, .72), (.1, .42), (-.95, -.86), (.35, .65),
                  (.3, 1.2),
                  {"open top": .12, "roof rack": .2, "roof box": .25, "spoiler": .25, "scoop": .15, "fenders": .3})
# fmt: on
ON_ROOF = ("cargo box", "open top", "high roof", "roof rack", "roof box", "roof sign")  # a car has one at most


def car(style: Style, rng: Generator, main: Paint, accent: Paint) -> Parts:
    length, wheel, lift, body, cabin, drop, rear, front, rake = (
        rng.uniform(*span) for span in list(vars(style).values())[:-1]
    )
    has = [extra for extra, chance in style.extras.items() if rng.random() < chance]
    has = [extra for extra in has if extra not in [top for top in ON_ROOF if top in has][1:]]
    yield from has
    x, z, soft, tuck, taper = rng.uniform((length / 2, 0.85, 0.04, 0, 0.72), (length / 2, 1.02, 0.16, 0.14, 1))
    floor, belt, rear, front = lift * wheel, lift * wheel + body, rear * x, front * x
    flare = rng.uniform(0.2, 0.32) if "fenders" in has else rng.uniform(0.05, 0.13)
    side, chin = z - flare, floor + rng.uniform(0, 0.16) * (1 - drop)
    nose = max(belt - drop * body, chin + 0.28)
    boot = belt - (rng.uniform(0, 0.3) * body if rear > -0.85 * x and "bed" not in has else 0)
    tail = rear if "bed" in has else -x
    sections = [
        (tail, floor if "bed" in has else chin, boot, side),
        (rear, floor, belt, side),
        (front, floor, belt, side),
    ]
    sections += [(0.75 * x, floor, nose, side), (x, chin, nose, taper * side)]
    outline = [
        (np.clip(at, tail + soft, x - soft), y, w - soft)
        for at, low, high, wide in sections
        for y, w in ((low + soft, wide), ((low + high) / 2, wide), (high - soft, wide - tuck))
    ]
    yield slab(outline, main, soft)

    square = rng.random() < 0.4
    for axle, size in (
        (min(x * rng.uniform(0.55, 0.72), x - wheel - 0.1), wheel),
        (-x * rng.uniform(0.5, 0.66), wheel * rng.choice([1, 1, 1.12])),
    ):
        yield from both_sides(*_wheel((axle, size, z - 0.22 - wheel / 4), (0, 0, 0.22 + wheel / 4), size))
        arch = oval(np.linspace(0, 180, 11), 4 if square else 2) * (size + 0.2, size + 0.11) + (axle, size)
        yield from both_sides(hull([(*point, w) for point in arch for w in (side - 0.3, z - 0.03)], main))
        yield rod((axle, size, -side), (axle, size, side), max(0.1, floor - size + 0.08), IRON)

    face, lamps = taper * side - tuck, (nose + chin) / 2 + 0.03
    yield box(
        (x - 0.2, x + 0.02),
        (chin + 0.06, nose - 0.08),
        (-0.42 * face, 0.42 * face),
        (RUBBER, STEEL)[rng.integers(2)],
        0.02,
    )
    round_lamp = rod((x - 0.35, lamps, 0.76 * face), (x + 0.03, lamps, 0.76 * face), 0.14, HEADLIGHT)
    wide_lamp = box((x - 0.3, x + 0.02), (lamps - 0.08, lamps + 0.09), (0.5 * face, face), HEADLIGHT, 0.03)
    yield from both_sides((round_lamp, wide_lamp)[rng.integers(2)])
    yield from both_sides(
        box((-x - 0.02, 0.2 - x), (boot - 0.32, boot - 0.12), (0.5 * side, side - tuck - 0.02), TAILLIGHT, 0.02)
    )
    if rng.random() < 0.5:
        yield from (
            box((end * (x - 0.3), end * (x + 0.1)), (chin - 0.06, chin + 0.1), (-side, side), IRON, 0.05)
            for end in (-1, 1)
        )

    glass = side - tuck - rng.uniform(0.05, 0.14)
    if "cargo box" in has:
        rear = front - rng.uniform(1.2, 1.6)
        yield box((-x, rear + 0.15), (belt - 0.2, belt + cabin + rng.uniform(0.15, 0.55)), (-z, z), main, soft / 2)
    if "open top" in has:
        yield from _cockpit(rng, max(rear, front - 2.3), front, belt, glass, main, accent)
    else:
        yield from _cabin(rng, has, (rear, front), (belt, belt + cabin), rake, glass, main, accent)
    if "bed" in has:
        yield box((-x, rear + soft), (floor, belt - 0.35), (-side, side), main, 0.04)
        yield box((0.1 - x, rear), (belt - 0.4, belt - 0.33), (0.3 - side, side - 0.3), IRON)
        yield box((-x, 0.14 - x), (floor + 0.1, belt), (-side, side), main, 0.04)
        yield from both_sides(box((-x, rear + soft), (floor + 0.1, belt), (side - 0.15, side), main, 0.04))
    if "cargo" in has:
        yield box(
            (0.1 - x, rear - rng.uniform(0, 0.7)),
            (belt - 0.4, belt + rng.uniform(0.2, 0.7)),
            (0.1 - side, side - 0.1),
            accent,
            0.06,
        )
    if "roll bar" in has:
        hump = (rear - 0.2, belt + cabin + 0.08, side - 0.2)
        yield from both_sides(*beams([(*hump[:2], 0), hump, (rear - 1.1, belt - 0.05, side - 0.08)], 0.06, IRON))
    if "spoiler" in has:
        low = boot if rear > -0.86 * x else belt + 0.3 * cabin
        high = low + rng.uniform(0.24, 0.45)
        yield slab(
            [(-x - 0.05, high + 0.06, side - 0.05), (0.35 - x, high, side - 0.05)],
            (main, accent)[rng.integers(2)],
            0.05,
        )
        yield from both_sides(
            box((0.08 - x, 0.32 - x), (boot - 0.2, high + 0.02), (0.5 * side, 0.5 * side + 0.12), main)
        )
    if "scoop" in has:
        yield box((front, front + 0.55 * (x - front)), (nose - 0.1, belt + 0.12), (-0.27, 0.27), accent, 0.05)
    if "bull bar" in has:
        path = [(x - 0.1, chin + 0.05, 0.5), (x + 0.2, chin + 0.05, 0.5), (x + 0.22, nose, 0.45), (x + 0.22, nose, 0)]
        yield from both_sides(*beams(path, 0.06, STEEL))
    if "spare wheel" in has:
        yield from _wheel((0.08 - x, floor + 0.7 * body, 0), (-0.36, 0, 0), min(0.85 * wheel, 0.4))


def _wheel(inner: tuple, width: tuple, radius: float) -> Iterator[Mesh]:
    start, across = np.array(inner), np.array(width)
    yield rod(start, start + across, radius, RUBBER, sides=24)
    yield rod(start + 0.8 * across, start + 1.04 * across, 0.58 * radius, STEEL, sides=16)


def _cabin(
    rng: Generator, has: list[str], x: Span, y: Span, rake: float, z: float, main: Paint, accent: Paint
) -> Parts:
    """A block of glass under a roof and pillars, and what the roof carries."""
    (rear, front), (belt, roof) = x, y
    runs = np.array([rake, rng.uniform(0.15, 0.9) + 0.4 * rake]) * (roof - belt)
    back, brow = (rear, front) + runs * (1, -1) * min(1, 0.62 * (front - rear) / runs.sum())
    narrow, top = z - rng.uniform(0.02, 0.22), accent if rng.random() < 0.42 else main
    feet = np.array([(rear + 0.05, belt - 0.08, z), (front - 0.05, belt - 0.08, z)])
    heads = np.array([(back, roof, narrow), (brow, roof, narrow)])
    middle, dome = (back + brow) / 2, rng.uniform(0.25, 0.45) if "high roof" in has else rng.uniform(0, 0.1)
    crown = [(middle + 0.7 * (end - middle), roof + dome, narrow - 0.15) for end in (back, brow)]
    yield slab([*feet, *heads], GLASS)
    yield slab([*heads, *crown], top, 0.055)
    pillars = list(zip(feet, heads, strict=True))
    for at in np.linspace(back, brow, int((brow - back) / 1.1) + 2)[1:-1]:
        pillars.append((np.array([at, belt - 0.08, z]), np.array([at, roof, narrow])))
    yield from both_sides(*(beams(np.array(pillar) - (0, 0, 0.035), 0.055, main)[0] for pillar in pillars))
    if brow - back > 1.5 and rng.random() < 0.4:  # no windows behind the doors
        doors = brow - rng.uniform(0.7, 0.5 * (brow - back))
        yield slab(
            [(rear + 0.15, *feet[0, 1:]), (back + 0.1, roof, narrow), (doors, roof, narrow), (doors, *feet[0, 1:])],
            main,
            0.03,
        )
    high, half = roof + dome, 0.42 * (brow - back)
    if "roof rack" in has:
        path = [
            (middle - half, roof),
            (middle - half, high + 0.24),
            (middle + half, high + 0.24),
            (middle + half, roof),
        ]
        yield from both_sides(*beams([(*point, narrow - 0.1) for point in path], 0.05, IRON))
        yield from (
            box((at - 0.08, at + 0.08), (high + 0.19, high + 0.29), (0.1 - narrow, narrow - 0.1), IRON)
            for at in (middle - half, middle, middle + half)
        )
    if "roof box" in has:
        lid = high + rng.uniform(0.2, 0.35)
        yield slab(
            [
                (middle - half, high, 0.3),
                (middle + half, high + 0.05, 0.25),
                (middle - half, lid, 0.3),
                (middle, lid, 0.3),
            ],
            IRON,
            0.1,
        )
    if "roof sign" in has:
        yield box((middle - 0.14, middle + 0.14), (high, high + 0.26), (-0.36, 0.36), HEADLIGHT, 0.05)


def _cockpit(rng: Generator, rear: float, front: float, belt: float, z: float, main: Paint, seats: Paint) -> Parts:
    """A windscreen, and a row or two of seats behind it."""
    screen = [
        (front - 0.1, belt - 0.03, z - 0.05),
        (front - rng.uniform(0.2, 0.55), belt + rng.uniform(0.3, 0.45), z - 0.12),
    ]
    yield slab(screen, GLASS, 0.05)
    yield from both_sides(*beams([*screen, (*screen[1][:2], 0)], 0.055, main))
    yield box((rear + 0.15, front - 0.2), (belt - 0.1, belt + 0.015), (0.08 - z, z - 0.08), RUBBER)
    for at in np.arange(front - 1.15, rear + 0.1, -0.8):
        yield from both_sides(box((at - 0.12, at + 0.12), (belt - 0.1, belt + 0.3), (0.08, z - 0.12), seats, 0.07))

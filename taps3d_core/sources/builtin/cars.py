"""Cars: one builder, and the ranges that make each body style."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from taps3d_core.geometry.mesh import Mesh
from taps3d_core.sources.builtin.paints import GLASS, HEADLIGHT, IRON, RUBBER, STEEL, TAILLIGHT
from taps3d_core.sources.builtin.solids import both_sides, box, rod, slab


@dataclass(frozen=True)
class Style:
    length: float
    wheel: float  # radius
    belt: float  # height of the windows' lower edge
    cabin: float  # height of the windows
    nose: float  # how far the bonnet drops
    stations: tuple[float, float, float, float]  # tail -1 to nose 1: rear window, roof's two ends, windscreen
    bed: bool = False
    wing: float = 0  # chance of one


SEDAN = Style(4.6, 0.35, 0.92, 0.48, 0.14, (-0.66, -0.4, 0.14, 0.44))
SUV = Style(4.5, 0.43, 1.18, 0.58, 0.09, (-0.95, -0.86, 0.2, 0.42))
PICKUP = Style(5.2, 0.44, 1.2, 0.6, 0.07, (-0.2, -0.16, 0.26, 0.46), bed=True)
SPORTS = Style(4.4, 0.35, 0.8, 0.36, 0.27, (-0.76, -0.3, 0.02, 0.38), wing=0.7)
VAN = Style(4.8, 0.37, 1.25, 0.75, 0.24, (-0.96, -0.93, 0.52, 0.76))
HATCHBACK = Style(3.7, 0.33, 0.92, 0.54, 0.17, (-0.94, -0.68, 0.14, 0.5))


def car(style: Style, rng: Generator, main: np.ndarray, _frame: np.ndarray) -> list[Mesh]:
    x, wheel, belt, cabin, z = np.array([style.length / 2, style.wheel, style.belt, style.cabin, 0.92]) * rng.uniform(
        0.93, 1.07, 5
    )
    stations = (np.array(style.stations) + rng.uniform(-0.03, 0.03, 4)) * x
    soft, floor, nose = rng.uniform(0.06, 0.12), 0.68 * wheel, belt - style.nose * rng.uniform(0.8, 1.2)
    tail, side = stations[0] if style.bed else soft - x, z - soft
    body = [(tail, floor + soft, side), (tail, belt - soft - 0.03, side), (stations[0] + soft, belt - soft, side)]
    body += [(stations[3], belt - soft, side), (x - 0.35, floor + soft, side), (x - 0.35, nose - soft + 0.05, side)]
    body += [(x - soft, floor + soft, side - 0.12), (x - soft, nose - soft, side - 0.12)]
    body.append((0.68 * x, 2 * wheel + 0.06 - soft, side))  # the wings clear the front wheels
    parts = [slab(body, main, soft), *_cabin(stations, belt, belt + cabin, z, main)]
    if style.bed:
        parts += [
            box((-x, tail), (floor, belt - 0.4), (-z, z), main, 0.04),
            box((0.1 - x, tail - soft), (belt - 0.45, belt - 0.38), (0.12 - z, z - 0.12), IRON),
            box((-x, 0.14 - x), (floor + 0.1, belt), (-z, z), main, 0.04),
            *both_sides(box((-x, tail), (floor + 0.1, belt), (z - 0.15, z), main, 0.04)),
        ]
    if rng.random() < style.wing:
        parts.append(box((-x, 0.38 - x), (belt + 0.14, belt + 0.23), (0.08 - z, z - 0.08), main, 0.03))
        parts += both_sides(box((0.1 - x, 0.3 - x), (belt - 0.1, belt + 0.16), (0.45, 0.57), main))
    for axle in (x * rng.uniform(0.58, 0.64), -x * rng.uniform(0.55, 0.62)):
        parts += both_sides(
            rod((axle, wheel, z - 0.26), (axle, wheel, z + 0.05), wheel, RUBBER, sides=28),
            rod((axle, wheel, z), (axle, wheel, z + 0.06), 0.58 * wheel, STEEL, sides=20),
        )
    parts.append(box((x - 0.2, x + 0.015), (floor + 0.1, nose - 0.1), (-0.36, 0.36), RUBBER))
    return parts + both_sides(
        box((x - 0.25, x + 0.01), (nose - 0.22, nose - 0.05), (0.43, z - 0.14), HEADLIGHT, 0.03),
        box((-x - 0.015, 0.1 - x), (belt - 0.32, belt - 0.14), (0.45, z - 0.06), TAILLIGHT, 0.02),
    )


def _cabin(stations: np.ndarray, belt: float, roof: float, z: float, paint: np.ndarray) -> list[Mesh]:
    """A block of glass under a painted roof and pillars."""
    low, high = z - 0.1, z - 0.24
    corners = [(stations[0], belt - 0.04, low), (stations[1], roof, high)]
    corners += [(stations[3], belt - 0.04, low), (stations[2], roof, high)]
    middle = stations[1:3].mean()
    pillars = [corners[:2], corners[2:], [(middle, belt - 0.04, low), (middle, roof, high)]]
    return [
        slab(corners, GLASS),
        slab([corners[1], corners[3]], paint, 0.05),
        *both_sides(*(rod(start, end, 0.055, paint) for start, end in np.array(pillars) - np.array([0, 0, 0.025]))),
    ]

"""Nearest shapes by Chamfer distance."""

from collections.abc import Sequence

import numpy as np

from taps3d_core.geometry.cloud import Cloud, nearest_outlines, outline
from taps3d_core.runtime.files import Arrays
from taps3d_core.runtime.pool import run_in_pool

DISC = 0.025  # wider than the gaps between observed points, so that two scans of one shape are all but 0 apart
QUERIES, SHORTLIST = 384, 4


class ShapeSet:
    def __init__(self, seen: Sequence[Arrays]) -> None:
        def index(shape: Arrays) -> tuple[Cloud, np.ndarray]:
            return Cloud(shape["points"], shape["normals"], DISC), outline(shape["points"])

        self.clouds, outlines = zip(*run_in_pool(index, [(shape,) for shape in seen], None, threads=True), strict=True)
        self.outlines = np.stack(outlines)

    def nearest(self, rows: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each of `rows`, the nearest of the rows `among`, and its distance. Outlines pick a few to measure."""

        def measure(row: int, others: np.ndarray) -> list[float]:
            return [chamfer(self.clouds[row], self.clouds[other]) for other in others]

        shortlists = among[nearest_outlines(self.outlines[rows], self.outlines[among], SHORTLIST)]
        distances = np.array(run_in_pool(measure, list(zip(rows, shortlists, strict=True)), None, threads=True))
        return shortlists[np.arange(len(rows)), distances.argmin(1)], distances.min(1)


def chamfer(a: Cloud, b: Cloud) -> float:
    """The mean distance from each surface to the other."""
    return float(a.distance(b.points[:QUERIES]).mean() + b.distance(a.points[:QUERIES]).mean()) / 2

"""Nearest shapes by Chamfer distance."""

from collections.abc import Sequence

import numpy as np

from taps3d_core.geometry.cloud import Cloud, nearest_outlines, outline
from taps3d_core.tables import Arrays

DISC = 0.025  # wider than the gaps between observed points, so that two scans of one shape are all but 0 apart
QUERIES, SHORTLIST = 384, 4


class ShapeSet:
    def __init__(self, seen: Sequence[Arrays]) -> None:
        self.clouds = [Cloud(shape["points"], shape["normals"], DISC) for shape in seen]
        self.outlines = np.stack([outline(shape["points"]) for shape in seen])

    def nearest(self, rows: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each of `rows`, the nearest of the rows `among`, and its distance. Outlines pick a few to measure."""
        shortlists = among[nearest_outlines(self.outlines[rows], self.outlines[among], SHORTLIST)]
        distances = np.array(
            [
                [chamfer(self.clouds[row], self.clouds[other]) for other in others]
                for row, others in zip(rows, shortlists, strict=True)
            ]
        )
        return shortlists[np.arange(len(rows)), distances.argmin(1)], distances.min(1)


def chamfer(a: Cloud, b: Cloud) -> float:
    """The mean distance from each surface to the other."""
    return float(a.distance(b.points[:QUERIES]).mean() + b.distance(a.points[:QUERIES]).mean()) / 2

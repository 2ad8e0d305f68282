"""What captions can measure on a mesh, with no image model."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage
from scipy.spatial import KDTree

from taps3d_core.captions.colors import BASIC, basic_terms
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.render.scanner import REACH, VIEWS, Scan, scan
from taps3d_core.runtime.files import Arrays, Memo
from taps3d_core.runtime.parallel import map_shards
from taps3d_core.runtime.seeds import rng_for

POINTS, SIZE = 16_000, 96
CELLS = 16  # a side of the occupancy grid
GRAIN, MARK = 0.012, 0.2  # steps in colour between nearby points: of wood or cloth, and of a pattern


def heights(surface: Scan, side: int) -> np.ndarray:
    """Y [SIZE, SIZE] of the surface seen from above (`side` 1) or from below (-1), and NaN beside the object."""
    depth = surface.depths[(side * VIEWS[:, 2, 1]).argmin()]
    return np.where(np.isfinite(depth), -side * depth * REACH, np.nan)


def count_legs(surface: Scan) -> int:
    """The slim, separate supports that reach the ground, or 0 if it stands on anything else."""
    below = heights(surface, -1)
    below -= np.nanmin(below)
    feet, slim = below < 0.025, below < 0.06
    counts = [ndimage.label(level, np.ones((3, 3)))[1] for level in (feet, slim)]
    return counts[0] if counts[0] == counts[1] and slim.sum() < 0.25 * np.isfinite(below).sum() else 0


def top_outline(surface: Scan) -> np.ndarray:
    """How well [2] a flat top, seen from above, fills its box and the ellipse in that box. Zero with no such top."""
    above = heights(surface, 1)
    top = ndimage.binary_fill_holes(above > np.nanmax(above) - 0.03)
    if top.sum() < max(0.8 * np.isfinite(above).sum(), 100):
        return np.zeros(2)
    top = top[ndimage.find_objects(top.astype(int))[0]]
    x, y = ((np.arange(side) + 0.5) * 2 / side - 1 for side in top.shape)
    ellipse = np.hypot(x[:, None], y) < 1
    return np.array([top.mean(), (top & ellipse).sum() / (top | ellipse).sum()])


def measure_record(object_id: str, arrays: Arrays) -> Arrays:
    """An object's measures. One without a mesh has none.

    Returns:
        `colors` [11]: the share of each basic term on the surface, less its underside, and `base` [11] on its lowest
        fifth. Of the material that covers most: its share `cover`, its `metalness`, and the shares of nearby points
        that differ by a `grain` and by `marks`. The box's `sides` [3], the `top` [2] of `top_outline`, the number of
        `legs`, and the points in each of the box's `cells` [CELLS ** 3].
    """
    if not arrays:
        return {}
    mesh = Mesh.from_arrays(arrays)
    surface, sides = scan(mesh, POINTS, rng_for(object_id), SIZE), np.ptp(mesh.bounds, axis=0) + 1e-3
    places = (surface.points - mesh.bounds[0]) / sides
    shown = np.flatnonzero(surface.normals[:, 1] > -0.5)[:4000]
    terms, material = basic_terms(surface.colors[shown])[:, None] == BASIC, mesh.material[surface.face[shown]]
    main = shown[material == np.bincount(material).argmax()]
    beside = main[KDTree(surface.points[main]).query(surface.points[main], [min(3, len(main))])[1][:, 0]]
    steps, low = np.abs(surface.colors[main] - surface.colors[beside]).max(1), places[shown, 1] < 0.2
    return {
        "colors": terms.mean(0),
        "base": terms[low].sum(0) / max(low.sum(), 1),
        "cover": np.array([len(main) / len(shown)]),
        "metalness": mesh.finish[surface.face[main], 1].mean(keepdims=True),
        "grain": (steps > GRAIN).mean(keepdims=True),
        "marks": (steps > MARK).mean(keepdims=True),
        "sides": sides,
        "top": top_outline(surface),
        "legs": np.array([count_legs(surface)]),
        "cells": np.histogramdd(places.clip(0, 1), CELLS, [(0, 1)] * 3)[0].ravel().astype(np.uint16),
    }


def measure_table(records: Mapping[str, Arrays]) -> pd.DataFrame:
    """`object_id` and a column a measure."""
    rows = [{name: x.item() if x.size == 1 else x for name, x in arrays.items()} for arrays in records.values()]
    return pd.DataFrame(rows).assign(object_id=list(records))


def measured(objects: pd.DataFrame, meshes: Path, recipe: str, memo: Memo) -> pd.DataFrame:
    """The objects with their measures, which the paper's recipe does without."""
    if recipe == "paper":
        return objects
    return objects.merge(measure_table(map_shards(measure_record, meshes, None, memo, "measure")))

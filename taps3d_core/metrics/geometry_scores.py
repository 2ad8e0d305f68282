"""What the judges that need no pictures say of every real and generated shape."""

import numpy as np
import pandas as pd
import torch

from taps3d_core.geometry.mesh import Mesh
from taps3d_core.metrics.chamfer import ShapeSet
from taps3d_core.metrics.judges import main_color, observe, part_colors, stands
from taps3d_core.metrics.pointnet import train_pointnet
from taps3d_core.runtime.files import Memo
from taps3d_core.runtime.pool import run_in_pool
from taps3d_core.runtime.seeds import rng_for
from taps3d_core.runtime.tables import Shards

REAL = ("train", "real")  # the variants that are objects of the collection: its train split, and the held-out one


def verdicts(table: pd.DataFrame, samples: Shards, meshes: Shards, memo: Memo) -> pd.DataFrame:
    """What each shape of a table with `id` and `variant` shows alone. Objects without a mesh get no row."""

    def look_at_real(name: str) -> dict[str, np.ndarray]:
        if not (arrays := meshes[name]):
            return {}
        shape = observe(mesh := Mesh.from_arrays(arrays), rng_for("observe", name))
        return shape | {"sound": np.array([stands(mesh.vertices, shape["points"])])}  # real meshes are loose parts

    def judge(name: str, variant: str) -> tuple:
        if not (shape := memo(name, lambda: look_at_real(name)) if variant in REAL else samples[name]):
            return (None,) * len(columns)
        return shape["points"], shape["normals"], shape["sound"].all(), main_color(shape["colors"]), *part_colors(shape)

    columns = ["points", "normals", "complete", "seen_color", "seen_top", "seen_support"]
    rows = run_in_pool(judge, list(zip(table.id, table.variant, strict=True)), "observe", threads=True)
    return pd.DataFrame(rows, table.index, columns).dropna(subset="complete")


def comparisons(table: pd.DataFrame, pointnet_steps: int, device: torch.device, memo: Memo) -> pd.DataFrame:
    """What the training shapes say of each shape of a table with `verdicts`.

    Sub-types are judged by the nearest training shape's, where the source knows them.
    """
    train, real = (np.flatnonzero(table.variant == variant) for variant in REAL)
    clouds, (labels, names) = np.stack(table.points), pd.factorize(table.category.iloc[train])
    features, guesses = train_pointnet(clouds[train], labels, pointnet_steps, device, memo).judge(clouds)

    shapes = ShapeSet([{"points": row.points, "normals": row.normals} for row in table.itertuples()])
    nearest, distance, nearest_real = np.arange(len(table)), np.zeros(len(table)), np.full(len(table), -1)
    others = np.flatnonzero(table.variant != "train")
    nearest[others], distance[others] = shapes.nearest(others, train)
    for category, places in table.groupby("category").indices.items():
        compared = np.intersect1d(places, np.flatnonzero(table.kind.eq("caption") & table.variant.ne("real")))
        if len(among := real[table.category.iloc[real] == category]) and len(compared):
            nearest_real[compared] = shapes.nearest(compared, among)[0]
    found = {
        "point_features": list(features),
        "seen_category": np.asarray(names)[guesses],
        "seen_subtype": table.subtype.to_numpy()[nearest],
        "train_distance": distance,
        "nearest_real": nearest_real,
    }
    return pd.DataFrame(found, table.index)

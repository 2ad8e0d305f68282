"""What the judges that need no pictures say of every real and generated shape."""

import numpy as np
import pandas as pd
import torch
from tqdm import tqdm

from taps3d_core.geometry.mesh import Mesh
from taps3d_core.metrics.chamfer import ShapeSet
from taps3d_core.metrics.judges import main_color, observe, part_colors, stands
from taps3d_core.metrics.pointnet import train_pointnet
from taps3d_core.seeds import rng_for
from taps3d_core.tables import Shards


def judge_shapes(
    table: pd.DataFrame, samples: Shards, meshes: Shards, pointnet_steps: int, device: torch.device
) -> pd.DataFrame:
    """Add verdicts to a table of shapes with `id`, `category` and `variant`, which for real ones is "train" or "real".

    Sub-types are judged by the nearest training shape's, where the source knows them.
    """
    seen, rows = [], []
    for name, variant in zip(tqdm(table.id, "observe", unit="shape", mininterval=1), table.variant, strict=True):
        if variant in ("train", "real"):  # real meshes are loose parts, so only their standing is judged
            mesh = Mesh.from_arrays(meshes[name])
            shape = observe(mesh, rng_for("observe", name))
            whole, standing = True, stands(mesh.vertices, shape["points"])
        else:
            shape = samples[name]
            whole, standing = shape["sound"]
        seen.append({key: shape[key] for key in ("points", "normals")})
        rows.append((whole and standing, main_color(shape["colors"]), *part_colors(shape)))
    table = table.join(pd.DataFrame(rows, table.index, ["complete", "seen_color", "seen_top", "seen_support"]))

    train, real = (np.flatnonzero(table.variant == variant) for variant in ("train", "real"))
    clouds, (labels, names) = np.stack([shape["points"] for shape in seen]), pd.factorize(table.category.iloc[train])
    features, guesses = train_pointnet(clouds[train], labels, pointnet_steps, device).judge(clouds)
    table = table.assign(point_features=list(features), seen_category=np.asarray(names)[guesses])

    shapes, nearest, distance = ShapeSet(seen), np.arange(len(table)), np.zeros(len(table))
    others, nearest_real = np.flatnonzero(table.variant != "train"), np.full(len(table), -1)
    nearest[others], distance[others] = shapes.nearest(others, train)
    for category, places in table.groupby("category").indices.items():
        compared = np.intersect1d(places, np.flatnonzero(table.kind.eq("caption") & table.variant.ne("real")))
        if len(among := real[table.category.iloc[real] == category]):
            nearest_real[compared] = shapes.nearest(compared, among)[0] if len(compared) else -1
    return table.assign(
        seen_subtype=table.subtype.to_numpy()[nearest], train_distance=distance, nearest_real=nearest_real
    )

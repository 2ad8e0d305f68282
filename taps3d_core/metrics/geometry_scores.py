"""What the judges that need no pictures say of every real and generated shape."""

import numpy as np
import pandas as pd
import torch

from taps3d_core.geometry.mesh import Mesh
from taps3d_core.metrics.chamfer import ShapeSet
from taps3d_core.metrics.completeness import Build, build_of, faults
from taps3d_core.metrics.fidelity import Fidelity, fidelity
from taps3d_core.metrics.judges import main_color, observe, part_colors
from taps3d_core.metrics.likeness import COPY, Forms, Match, form
from taps3d_core.metrics.pointnet import train_pointnet
from taps3d_core.metrics.surface import Visible, bends, flat_share
from taps3d_core.runtime.files import Arrays, Memo
from taps3d_core.runtime.pool import run_in_pool
from taps3d_core.runtime.seeds import rng_for
from taps3d_core.runtime.tables import Shards

REAL = ("train", "real")  # the variants that are objects of the collection: its train split, and the held-out one
ROUGHER, ROUGH_SLACK = 1.5, 6.0  # a sound shape bends at most this many times a real one, and this many degrees more


def evidence(mesh: Mesh, unrepaired: Mesh, rng: np.random.Generator) -> Arrays:
    """All that the judges need of a shape, given also its surface before export. A real object is both."""
    return observe(mesh, rng) | {
        "form": form(mesh, rng),
        "build": np.array(build_of(unrepaired, rng)),
        "triangles": np.array([len(mesh.faces)]),
    }


def verdicts(table: pd.DataFrame, samples: Shards, meshes: Shards, memo: Memo) -> pd.DataFrame:
    """What each shape of a table with `id` and `variant` shows alone. Objects without a mesh get no row."""

    def look_at_real(name: str) -> Arrays:
        if not (arrays := meshes[name]):
            return {}
        mesh = Mesh.from_arrays(arrays)
        return evidence(mesh, mesh, rng_for("observe", name))

    def judge(name: str, variant: str) -> dict:
        shape = memo(name, lambda: look_at_real(name)) if variant in REAL else samples[name]
        if not shape:
            return {}
        angles = bends(Visible(shape["points"], shape["normals"], shape["colors"]))
        top, support = part_colors(shape)
        return {key: shape[key] for key in ("points", "normals", "form", "build")} | {
            "triangles": shape["triangles"].item(),
            "closed": shape["closed"].item() if "closed" in shape else None,
            "flat_share": flat_share(angles),
            "roughness": angles.mean() if len(angles) else 90.0,
            "seen_color": main_color(shape["colors"]),
            "seen_top": top,
            "seen_support": support,
        }

    rows = run_in_pool(judge, list(zip(table.id, table.variant, strict=True)), "observe", threads=True)
    return pd.DataFrame(rows, table.index).dropna(subset="points")


def originality(table: pd.DataFrame) -> pd.DataFrame:
    """For a table with `verdicts`: whether each shape but the training ones is complete, sound, a copy, and new.

    The shapes of each category's name also get the number of `distinct_forms` among the sound ones.
    """
    forms, train = Forms(list(table.form)), np.flatnonzero(table.variant == "train")
    builds, categories, roughness = np.stack(table.build), table.category.to_numpy(), table.roughness.to_numpy()

    def judge(row: int) -> dict:
        peers = train[categories[train] == categories[row]]
        match = forms.nearest(row, train) if len(train) else Match(np.nan, -1, 0, False)
        found = faults(Build(*builds[row]), builds[peers], Build(*builds[match.row]) if match.row in peers else None)
        verdict: dict = {"complete": not found}
        if len(peers):
            usual = max(np.median(roughness[peers]), roughness[match.row])
            if roughness[row] > ROUGHER * usual + ROUGH_SLACK:
                found.append("rough")
            copy = match.likeness >= COPY
            if match.fragment and not copy:
                found.append("a fragment")
            verdict |= {"nearest": table.id.iloc[match.row], "likeness": match.likeness, "turns": match.turns}
            verdict |= {"sound": not found, "copy": copy, "new": not found and not copy}
        return verdict | {"faults": ", ".join(found)}

    rows = np.flatnonzero(table.variant != "train")
    judged = pd.DataFrame(run_in_pool(judge, [(row,) for row in rows], "likeness", threads=True), table.index[rows])
    if "sound" in judged:
        for _, named in table[table.kind == "name"].groupby(["variant", "category"]):
            sound = named.index[judged.sound[named.index].eq(True)]
            judged.loc[named.index, "distinct_forms"] = forms.distinct(table.index.get_indexer(sound))
    return judged


def fidelities(rebuilds: pd.DataFrame, samples: Shards, meshes: Shards) -> pd.DataFrame:
    """Each rebuild against its original, with the measures that `verdicts` lacks."""

    def compare(name: str, original: str) -> Fidelity:
        stored = {key.removeprefix("mesh."): array for key, array in samples[name].items() if key.startswith("mesh.")}
        return fidelity(Mesh.from_arrays(meshes[original]), Mesh.from_arrays(stored))

    found = run_in_pool(compare, list(zip(rebuilds.id, rebuilds.object_id, strict=True)), "rebuilds", threads=True)
    return pd.DataFrame(found, rebuilds.index, Fidelity._fields).drop(columns=["flat_share", "triangles"])


def comparisons(table: pd.DataFrame, pointnet_steps: int, device: torch.device, memo: Memo) -> pd.DataFrame:
    """The category, sub-type and nearest held-out object of each shape of a table with `verdicts`.

    Sub-types are judged by the nearest training shape's, where the source knows them.
    """
    train, real = (np.flatnonzero(table.variant == variant) for variant in REAL)
    clouds, (labels, names) = np.stack(table.points), pd.factorize(table.category.iloc[train])
    features, guesses = train_pointnet(clouds[train], labels, pointnet_steps, device, memo).judge(clouds)

    shapes = ShapeSet([{"points": row.points, "normals": row.normals} for row in table.itertuples()])
    nearest, nearest_real = np.arange(len(table)), np.full(len(table), -1)
    if len(asked := np.flatnonzero(table.subtype.notna() & table.variant.ne("train"))):
        nearest[asked] = shapes.nearest(asked, train)[0]
    for category, places in table.groupby("category").indices.items():
        compared = np.intersect1d(places, np.flatnonzero(table.kind.eq("caption") & table.variant.ne("real")))
        if len(among := real[table.category.iloc[real] == category]) and len(compared):
            nearest_real[compared] = shapes.nearest(compared, among)[0]
    found = {
        "point_features": list(features),
        "seen_category": np.asarray(names)[guesses],
        "seen_subtype": table.subtype.to_numpy()[nearest],
        "nearest_real": nearest_real,
    }
    return pd.DataFrame(found, table.index)

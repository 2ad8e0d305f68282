"""A page that shows what `prepare` read, and what it could not."""

from collections.abc import Mapping
from pathlib import PurePosixPath

import pandas as pd

from taps3d_core.geometry.mesh import Mesh
from taps3d_core.render.camera import SHOWCASE
from taps3d_core.render.contact_sheet import contact_sheet
from taps3d_core.render.views import render_views
from taps3d_core.reports.pages import page, picture, problem_list, split_counts, tag
from taps3d_core.runtime.files import Arrays
from taps3d_core.runtime.seeds import stable_hash
from taps3d_core.sources.collection import Collection
from taps3d_core.sources.names import title

SHOWN, COLUMNS, CELL = 80, 10, 140


def sampled(objects: pd.DataFrame, problems: pd.DataFrame) -> list[str]:
    """The sheet's ids: some with warnings, then a draw from the whole collection, category by category."""
    drawn = objects.sort_values("object_id", key=lambda ids: ids.map(stable_hash))
    warned = drawn[drawn.source.isin(problems.source)][: SHOWN // 4]
    others = drawn.drop(warned.index)
    turns = others.groupby("category").cumcount().sort_values(kind="stable")
    chosen = others.loc[turns.index[: SHOWN - len(warned)]]
    return [*warned.object_id, *chosen.sort_values(["category", "object_id"]).object_id]


def overview(collection: Collection, meshes: Mapping[str, Arrays]) -> bytes:
    objects, problems = collection.objects, collection.problems
    shown = {name: meshes[name] for name in sampled(objects, problems)}
    views = [render_views(Mesh.from_arrays(mesh), [SHOWCASE], CELL)[0] for mesh in shown.values() if mesh]
    parts = [split_counts(objects), problem_list(problems)]
    if views:
        parts += [
            tag("h2", f"{len(views)} of them, as they were read"),
            tag("p", "Some with warnings come first. Each should be upright, and face the lower left."),
            picture(contact_sheet(views, [title(PurePosixPath(name)) for name in shown], COLUMNS), "The objects"),
        ]
    return page(f"{len(objects)} objects", *parts)

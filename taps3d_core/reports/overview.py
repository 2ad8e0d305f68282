"""A page that shows what `prepare` read, and what it could not."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from taps3d_core.geometry.mesh import Mesh
from taps3d_core.render.camera import SHOWCASE
from taps3d_core.render.contact_sheet import contact_sheet
from taps3d_core.render.views import render_views
from taps3d_core.reports.pages import page, picture, split_counts, table, tag
from taps3d_core.runtime.files import Arrays
from taps3d_core.sources.collection import Collection

SHOWN, COLUMNS, CELL = 80, 10, 140


def overview(collection: Collection, meshes: Mapping[str, Arrays]) -> bytes:
    objects, problems = collection.objects, collection.problems
    order = objects.assign(fine=~objects.source.isin(problems.source), turn=objects.groupby("category").cumcount())
    shown = {name: meshes[name] for name in order.sort_values(["fine", "turn"], kind="stable").object_id[:SHOWN]}
    views = [render_views(Mesh.from_arrays(mesh), [SHOWCASE], CELL)[0] for mesh in shown.values() if mesh]
    parts = [split_counts(objects), tag("h2", "Skipped files and warnings")]
    parts.append(table(problems) if len(problems) else tag("p", "None."))
    if views:
        parts += [
            tag("h2", "As they were read"),
            tag("p", "Those with warnings come first. Each should be upright, and face the lower left."),
            picture(contact_sheet(views, [PurePosixPath(name).name for name in shown], COLUMNS), "Some of the objects"),
        ]
    return page(f"{len(objects)} objects", *parts)

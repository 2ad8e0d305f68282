"""A page that shows what `prepare` read, and what it could not."""

import base64
import io
from collections.abc import Mapping
from pathlib import PurePosixPath

from taps3d_core.files import Arrays
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.render.camera import SHOWCASE
from taps3d_core.render.sheets import contact_sheet
from taps3d_core.render.views import render_views
from taps3d_core.sources.collection import Collection

SHOWN, COLUMNS, CELL = 80, 10, 140
PAGE = """<!doctype html>
<meta charset="utf-8"><title>The collection</title>
<style>body {{font: 15px sans-serif; margin: 2em}}
td, th {{padding: .2em 1em; text-align: left}} img {{max-width: 100%}}</style>
<h1>{count} objects</h1>
{counts}
<h2>Skipped files and warnings</h2>
{problems}
{sheet}
"""
SHEET = """<h2>As they were read</h2>
<p>Those with warnings come first. Each should be upright, and face the lower left.</p>
<img alt="Some of the objects" src="data:image/jpeg;base64,{}">"""


def overview(collection: Collection, meshes: Mapping[str, Arrays]) -> str:
    objects, problems = collection.objects, collection.problems
    order = objects.assign(fine=~objects.source.isin(problems.source), turn=objects.groupby("category").cumcount())
    shown = {name: meshes[name] for name in order.sort_values(["fine", "turn"], kind="stable").object_id[:SHOWN]}
    views = [render_views(Mesh.from_arrays(mesh), [SHOWCASE], CELL)[0] for mesh in shown.values() if mesh]
    picture = io.BytesIO()
    if views:
        contact_sheet(views, [PurePosixPath(name).name for name in shown], COLUMNS).save(picture, "jpeg", quality=88)
    return PAGE.format(
        count=len(objects),
        counts=objects.value_counts(["category", "split"]).unstack(fill_value=0).sort_index().to_html(border=0),
        problems=problems.to_html(index=False, border=0) if len(problems) else "<p>None.</p>",
        sheet=SHEET.format(base64.b64encode(picture.getvalue()).decode()) if views else "",
    )

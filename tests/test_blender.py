"""Against Blender itself. These need the `blender` extra, and download Blender on first use."""

import json
import subprocess

import numpy as np
import pytest
from published import CHAIRS, chair, shapenet
from test_meshing import painted_by_position, torus
from test_reading import settings

from taps3d_core.export.formats import export
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.render.blender import SCRIPT, blender_command, blender_views
from taps3d_core.render.dataset import RenderConfig, render_record
from taps3d_core.render.views import render_views, stored_views
from taps3d_core.runtime.tables import Shards
from taps3d_core.sources.builtin.solids import box
from taps3d_core.sources.collection import prepare
from taps3d_core.sources.rendered import new_record

pytest.importorskip("uv")

IMPORT = """
import bpy, json, sys
bpy.ops.wm.read_factory_settings(use_empty=True)
(bpy.ops.import_scene.gltf if sys.argv[1].endswith("glb") else bpy.ops.wm.obj_import)(filepath=sys.argv[1])
[thing] = [thing for thing in bpy.data.objects if thing.type == "MESH"]
shader, mesh = thing.active_material.node_tree.nodes["Principled BSDF"], thing.data
image = shader.inputs["Base Color"].links[0].from_node.image
pixels, size, rows = list(image.pixels), image.size[0], []
for loop in list(mesh.loops)[::50]:
    u, v = mesh.uv_layers[0].data[loop.index].uv
    at = 4 * (int(v * size) * size + int(u * size))
    rows.append([*(thing.matrix_world @ mesh.vertices[loop.vertex_index].co), *pixels[at : at + 3]])
json.dump([image.colorspace_settings.name, shader.inputs["Metallic"].default_value, rows], open(sys.argv[2], "w"))
"""


def test_cycles_and_our_renderer_see_an_asymmetric_mesh_alike():
    mesh = Mesh.join([chair(1), box((0.1, 0.4), (0.1, 0.3), (0.15, 0.4), np.array([20, 20, 220]))])
    cameras = [(-54, 25), (100, 5), (200, 30)]
    cycles, ours = blender_views(mesh, cameras, 224), render_views(mesh, cameras, 224)
    for a, b in zip(cycles[..., 3] > 127, ours[..., 3] > 127, strict=True):
        assert (a & b).sum() / (a | b).sum() > 0.98
    both = (cycles[..., 3] == 255) & (ours[..., 3] == 255)
    both &= np.ptp(ours[..., :3], axis=-1) > 10  # a gray has no strongest channel
    assert (cycles[both][:, :3].argmax(1) == ours[both][:, :3].argmax(1)).mean() > 0.9
    assert (cycles[both][:, :3].max(1) < 10).mean() < 0.002  # the chair has coincident faces


def test_a_shapenet_model_has_the_materials_of_blenders_importer(tmp_path):
    source = shapenet(tmp_path / "ShapeNetCore", 2, 4)
    first, *others = sorted((source / CHAIRS).glob("*/models/*.obj"))
    looks = ["Kd .2 .2 .2\nKs 0 0 0", "Kd .2 .2 .2\nKs 0 0 0\nmap_Kd lost.png", "Kd .2 .2 .2\nKs 0 0 0\nd 0.6"]
    for path, look in zip([first, *others], [*looks, "Kd .2 .2 .2\nKs 1 1 1\nNs 100"], strict=True):
        path.write_text(first.read_text())
        path.with_suffix(".mtl").write_text("".join(f"newmtl m{n}\n{look}\n" for n in range(20)))
    (tmp_path / "train.txt").write_text("\n".join(path.parents[1].name for path in [first, *others]))
    prepare(settings(source, splits=str(tmp_path)), tmp_path / "out")
    records, config = list(Shards(tmp_path / "out").values()), RenderConfig(engine="blender", views=1, size=96, seed=0)
    plain, lost, glassy, shiny = (stored_views(new_record("x", record, config), [0])[0] for record in records)
    [as_srgb] = stored_views(render_record("x", records[0], config), [0])
    both = (plain[..., 3] == 255) & (as_srgb[..., 3] == 255)
    assert both.sum() > 0.95 * max((plain[..., 3] > 127).sum(), (as_srgb[..., 3] > 127).sum())
    assert np.median(plain[both][:, 0]) > 1.3 * np.median(as_srgb[both][:, 0])  # 0.2 as sRGB is 0.03
    assert np.abs(lost.astype(int) - plain).mean() < 0.5
    assert glassy[both][:, 3].mean() < 245 and shiny[both][:, 0].mean() > plain[both][:, 0].mean() + 2


@pytest.mark.parametrize("name", ["a.glb", "my chair.obj"])
def test_blender_imports_the_right_colours(tmp_path, name):
    export(painted_by_position(torus), tmp_path / name)
    (tmp_path / "read.py").write_text(SCRIPT.read_text().split('"""')[0] + IMPORT)
    subprocess.run([*blender_command(tmp_path / "read.py"), tmp_path / name, tmp_path / "seen.json"], check=True)
    space, metallic, rows = json.loads((tmp_path / "seen.json").read_text())
    x, y, z, *colors = np.transpose(rows)
    assert (space, metallic) == ("sRGB", 0)
    np.testing.assert_allclose(colors, np.array([x, z, -y]) + 0.5, atol=0.03)  # Blender has Z up

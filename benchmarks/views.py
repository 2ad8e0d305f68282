"""Dataset views, written to disk. Each renderer has two cores."""

import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import trimesh

from benchmarks import inputs
from benchmarks.timing import SEED, Row, median, once
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.render.blender import blender_command, blender_views
from taps3d_core.render.camera import random_cameras, world_to_view
from taps3d_core.render.dataset import RenderConfig, render_record
from taps3d_core.runtime.files import NO_MEMO
from taps3d_core.runtime.parallel import map_shards
from taps3d_core.runtime.tables import write_shard

CONFIG = RenderConfig(engine="builtin", views=24, size=224, seed=SEED)


def finer(mesh: Mesh, faces: int) -> Mesh:
    plain = trimesh.Trimesh(mesh.vertices, mesh.faces)
    while len(plain.faces) < faces:
        plain = plain.subdivide()
    return Mesh.painted(plain.vertices, plain.faces, np.array([180, 90, 40]))


def views(scratch: Path) -> Iterator[Row]:
    small, cameras = inputs.meshes(16), random_cameras(CONFIG.views, np.random.default_rng(SEED))
    for name, meshes in (("small", small), ("large", {name: finer(mesh, 50_000) for name, mesh in small.items()})):
        (folder := scratch / name).mkdir()
        items, count = list(meshes.items()), len(meshes) * CONFIG.views
        for half in (0, 1):
            own = items[half * len(items) // 2 :][: len(items) // 2]
            write_shard(((key, mesh.to_arrays()) for key, mesh in own), folder / "meshes" / f"{half}.parquet")
        job = partial(render_record, config=CONFIG), folder / "meshes", folder / "views", NO_MEMO, "render"
        ours = median(map_shards, [job] * 3) / count
        work = (
            f"A 224 px view of about {round(np.mean([len(mesh.faces) for mesh in meshes.values()]), -2):,.0f} triangles"
        )

        draw = partial(blender_views, items[0][1], size=CONFIG.size)
        start = median(draw, [(cameras[:1],)])
        cycles = (once(draw, cameras[:13]) - start) / 12
        yield Row(work, ours, "BlenderProc, Cycles, 32 samples", cycles, "100x", "Blender's start is not counted")

        poses = [np.linalg.inv(world_to_view(*camera)) for camera in cameras]
        for index, (_, mesh) in enumerate(sorted(items, key=lambda item: item[0])):
            np.savez(folder / f"{index:02d}.npz", vertices=mesh.vertices, faces=mesh.faces, poses=poses)
        command = [*blender_command(Path(__file__).with_name("pyrender_views.py")), str(folder)]
        runs = [subprocess.Popen([*command, half], stdout=subprocess.PIPE) for half in "01"]
        mesa = np.mean([float(run.communicate()[0]) for run in runs]) / count
        yield Row(work, ours, "pyrender on OSMesa", mesa, "2x", "pyrender draws no textures or antialiasing")

# /// script
# requires-python = "==3.11.*"
# dependencies = ["pyrender==0.1.45", "numpy<2", "pyopengl==3.1.7"]
# [tool.uv]
# override-dependencies = ["pyopengl==3.1.7"]
# ///
"""Writes PNG views of every other scene in a folder with pyrender on Mesa, and prints the seconds that they took."""

import os
import sys
import time
from pathlib import Path

os.environ["PYOPENGL_PLATFORM"] = "osmesa"

import numpy as np
import pyrender
import trimesh
from PIL import Image

folder, half = Path(sys.argv[1]), int(sys.argv[2])
renderer, start = pyrender.OffscreenRenderer(224, 224), 0.0
paths = sorted(folder.glob("*.npz"))[half::2]
for number, path in enumerate([paths[0], *paths]):  # the first compiles the shaders
    start = time.perf_counter() if number == 1 else start
    data, scene = np.load(path), pyrender.Scene(bg_color=[0, 0, 0, 0], ambient_light=[0.5] * 3)
    scene.add(pyrender.Mesh.from_trimesh(trimesh.Trimesh(data["vertices"], data["faces"], process=False)))
    scene.add(pyrender.DirectionalLight(intensity=2))
    camera = scene.add(pyrender.PerspectiveCamera(np.radians(49.13)))
    for index, pose in enumerate(data["poses"]):
        scene.set_pose(camera, pose)
        image, _ = renderer.render(scene, pyrender.RenderFlags.RGBA | pyrender.RenderFlags.SKIP_CULL_FACES)
        Image.fromarray(image).save(folder / f"{path.stem}-{index}.png", compress_level=1)
print(time.perf_counter() - start)

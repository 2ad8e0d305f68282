"""Files in the layouts of ShapeNet, of GET3D's renders and of its checkpoints, none of which may be shipped."""

import json
import shutil
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from taps3d_core.render.camera import random_cameras
from taps3d_core.render.views import render_views
from taps3d_core.sources.builtin.catalog import build

DATA = Path(__file__).parent / "data"
SHAPES = {name: entry["shape"] for name, entry in json.loads((DATA / "get3d-state-dict.json").read_text()).items()}
SNAPSHOT_SHAPES = SHAPES | {
    f"{mapper}.{layer}.{part}": [512, inputs] if part == "weight" else [512]
    for mapper in ("mapping", "mapping_geo")
    for layer, inputs in (("clip_pre_0", 512), ("clip_pre_1", 512), ("clip_affine_0", 1024), ("fc0", 1024))
    for part in ("weight", "bias")
}
CHAIRS = "03001627"
TAXONOMY = [
    {"synsetId": CHAIRS, "name": "chair", "children": ["02738535", "04331277"], "numInstances": 12},
    {"synsetId": "02738535", "name": "armchair", "children": ["03262932"], "numInstances": 3},
    {"synsetId": "03262932", "name": "easy chair,lounge chair", "children": [], "numInstances": 1},
    {"synsetId": "04331277", "name": "straight chair,side chair", "children": [], "numInstances": 3},
    {"synsetId": "02691156", "name": "airplane,aeroplane,plane", "children": [], "numInstances": 0},
]


def save_checkpoint(state, path):
    torch.save({"G": state, "G_ema": state, "D": {}}, path)
    return path


def ball_state(shapes=SHAPES, sign=1):
    """A random generator whose finest noise image is a dome, so that its shapes are balls of about radius 0.25."""
    torch.manual_seed(0)
    state = {name: torch.randn(shape) for name, shape in shapes.items()}
    for name, tensor in state.items():
        if name.startswith("mapping"):
            tensor *= 100 if name.endswith("weight") else 0
        elif name.endswith("affine.bias"):
            tensor.fill_(1)
        elif name.endswith(("bias", "noise_strength", "togeo.weight")):
            tensor.zero_()
        elif name.endswith("affine.weight"):
            tensor *= 0.03 if "sdf" in name or "b256" in name else 0.3
    last, head = "synthesis.generator.tri_plane_synthesis.b256", "synthesis.generator.mlp_synthesis_sdf.layers"
    steps = torch.linspace(-1, 1, 256)
    state[f"{last}.conv1.noise_const"] = 2 - steps**2 - steps[:, None] ** 2
    state[f"{last}.conv1.noise_strength"].fill_(3)
    state[f"{last}.togeo.weight"].fill_(0.01)
    state[f"{head}.0.weight"].fill_(1)
    state[f"{head}.1.weight"].fill_(sign)
    state[f"{head}.1.bias"].fill_(-112 * sign)
    return state


def chair(index):
    return build("chair", index, 0)[0].normalized(0.7)


def write_obj(mesh, path, images):
    path.parent.mkdir(parents=True)
    images.mkdir()
    lines, materials = [f"mtllib {path.stem}.mtl"], []
    lines += [f"v {x} {y} {z}" for x, y, z in mesh.vertices] + [f"vt {u} {v}" for u, v in mesh.uv.reshape(-1, 2)]
    for index, texture in enumerate(mesh.textures):
        Image.fromarray(texture).save(images / f"texture{index}.png")
        materials += [
            f"newmtl m{index}",
            f"map_Kd {'.' if images.parent == path.parent else '..'}/images/texture{index}.png",
        ]
        lines.append(f"usemtl m{index}")
        for face in np.flatnonzero(mesh.material == index):
            lines.append("f " + " ".join(f"{v + 1}/{3 * face + n + 1}" for n, v in enumerate(mesh.faces[face])))
    path.write_text("\n".join(lines))
    path.with_suffix(".mtl").write_text("\n".join(materials))


def model_id(index):
    return f"{index + 1:032x}"


def shapenet(root, version, count, zipped=False):
    for index in range(count):
        folder, mesh = root / CHAIRS / model_id(index), chair(index)
        if version == 1:
            write_obj(mesh, folder / "model.obj", folder / "images")
        else:  # facing -Z, at another size and off centre
            mesh = mesh.transformed(0.8 * np.array([[0, 0, 1], [0, 1, 0], [-1, 0, 0]]))
            mesh.vertices[:] += [0, 0.05, 0.02]
            write_obj(mesh, folder / "models/model_normalized.obj", folder / "images")
    (root / "taxonomy.json").write_text(json.dumps(TAXONOMY))
    if zipped:
        shutil.make_archive(root / CHAIRS, "zip", root, CHAIRS)
        shutil.rmtree(root / CHAIRS)
    return root


def renders(root, count, views=3, size=64):
    for index in range(count):
        pictures, angles = (root / kind / CHAIRS / model_id(index) for kind in ("img", "camera"))
        pictures.mkdir(parents=True)
        angles.mkdir(parents=True)
        cameras = random_cameras(views, np.random.default_rng(index))
        for number, view in enumerate(render_views(chair(index), cameras, size)):
            Image.fromarray(view).save(pictures / f"{number:03d}.png")
        (pictures / "transforms.json").write_text("{}")
        np.save(angles / "rotation.npy", cameras[:, 0])
        np.save(angles / "elevation.npy", cameras[:, 1])
    return root

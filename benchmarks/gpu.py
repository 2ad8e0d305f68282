"""The full-size backbone on the default device. It needs no trained project, and CLIP may have random weights."""

import os
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import open_clip
import torch

from benchmarks import inputs, plain
from benchmarks.generation import glb_row
from benchmarks.timing import Row, median
from benchmarks.training import step_row
from benchmarks.views import finer
from taps3d_core import TextTo3D
from taps3d_core.clip.files import ClipConfig
from taps3d_core.clip.model import Clip
from taps3d_core.mappers.alignment import render_batch
from taps3d_core.render.camera import SHOWCASE, world_to_clip
from taps3d_core.render.differentiable import Raster
from taps3d_core.render.nvdiffrast import Nvdiffrast
from taps3d_core.render.raster import to_clip
from taps3d_core.runtime.device import default_device


def gpu(scratch: Path) -> Iterator[Row]:
    device, config = default_device(), ClipConfig(model=plain.CLIP, pretrained="openai")
    if os.environ.get("HF_HUB_OFFLINE"):
        torch.save(open_clip.create_model(plain.CLIP).state_dict(), scratch / "clip.pt")
        config = ClipConfig(model=plain.CLIP, pretrained=str(scratch / "clip.pt"))
        print("CLIP has random weights")
    model = TextTo3D(inputs.full_size(scratch, device), Clip(config, device, torch.float32))
    with torch.no_grad():
        jobs = [(model.model, model.codes(["a car"], [seed]), np.array([SHOWCASE]), 1024) for seed in range(10)]
        seconds = median(render_batch, jobs)
    yield Row("Codes to a 1024 px rendering", seconds, target="10 ms")
    yield glb_row("Prompt to GLB, 1024 px texture", model, 1024, scratch, "100 ms")
    paper = {"steps": 8 if device.type == "cpu" else 30, "geometry_rate": 0.004, "anchor": 0.0, "size": 1024}
    yield step_row("A step of L_clip + L_img, batch 8, 1024 px", model.model, Clip(config, device), batch=8, **paper)
    if device.type == "cuda":
        mesh = finer(inputs.meshes(4)["car-0"], 50_000)
        clip, faces = (
            torch.tensor(x, device=device) for x in (to_clip(mesh.vertices, world_to_clip(*SHOWCASE)), mesh.faces)
        )
        for size in (224, 1024):
            jobs, work = [(clip[None], faces, size)] * 50, f"Rasterising {len(faces):,} triangles at {size} px"
            theirs = median(Nvdiffrast, jobs) if find_spec("nvdiffrast") else None
            yield Row(work, median(Raster, jobs), "nvdiffrast", theirs, "1x")

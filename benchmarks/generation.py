"""From a prompt to a file, and marching tetrahedra alone."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks import inputs, plain
from benchmarks.timing import SEED, Row, median
from taps3d_core import TextTo3D
from taps3d_core.geometry.tets import Surface, crossings, lattice, surface_vertices

PROMPTS = ["a purple van", "a gray stool", "a pink desk", "a white dirt bike", "a brown sedan", "a blue dining chair"]
LOAD_CLIP = f"import torch, open_clip; open_clip.create_model('{plain.CLIP}', 'openai')"


def glb_row(work: str, model: TextTo3D, size: int | None, scratch: Path, target: str) -> Row:
    jobs, path = [(prompt, SEED + n) for n, prompt in enumerate(PROMPTS)], scratch / "shape.glb"
    model, used = TextTo3D(model.model, model.clip), []  # it remembers no prompt yet

    def ours(prompt: str, seed: int) -> None:
        used.append(shape := model.generate(prompt, seed, texture_size=size))
        shape.export(path, overwrite=True)

    network = plain.clip(model.clip.device, model.clip.config.pretrained)
    seconds = median(ours, jobs)
    alike = [(*job, len(shape.faces), len(shape.texture), path) for job, shape in zip(jobs, used[1:], strict=True)]
    theirs = median(partial(plain.write_glb, model.model, network), alike)
    remark = f"Both give the same triangles (median {np.median([len(x.faces) for x in used]):.0f}) and texture size"
    return Row(work, seconds, "Dense grid, fast-simplification, xatlas, open_clip", theirs, target, remark)


def generation(scratch: Path) -> Iterator[Row]:
    model = TextTo3D.load("data/model")
    yield glb_row("Prompt to GLB, warm", model, None, scratch, "2x, and 0.25 s")
    full = TextTo3D(inputs.full_size(scratch, model.clip.device), model.clip)
    yield glb_row("The same, full-size backbone, 2048 px", full, 2048, scratch, "2x")

    def command(*arguments: str, repeats: int = 5) -> float:
        return median(partial(subprocess.run, check=True, capture_output=True), [(arguments,)] * repeats)

    program = str(Path(sys.executable).with_name("taps3d"))
    generate = program, "generate", PROMPTS[0], "--overwrite", "--out", str(scratch / "new.glb")
    one, loading = command(*generate), command(sys.executable, "-c", LOAD_CLIP)
    yield Row("`taps3d generate`, a new process", one, "Importing open_clip and loading CLIP", loading, "1x")
    yield Row("Each further shape of `--count 41`", (command(*generate, "--count", "41", repeats=2) - one) / 40)
    yield Row("`taps3d --help`", command(program, "--help"), target="0.3 s")


def march(points: torch.Tensor, tets: torch.Tensor, sdf: torch.Tensor) -> Surface:
    edges, faces = crossings(tets, (sdf > 0)[None])
    ends = edges.flatten().long()
    return Surface(
        surface_vertices(points.index_select(0, ends).view(-1, 2, 3), sdf.gather(0, ends).view(-1, 2)), faces
    )


def tetrahedra(_: Path) -> Iterator[Row]:
    for resolution in (90, 128):
        grid = lattice(resolution)
        waves = torch.randn(3, 6, generator=torch.Generator().manual_seed(SEED)) * 12
        sdf = (0.33 - grid.vertices.norm(dim=1) + 0.02 * (grid.vertices @ waves).sin().sum(1)).requires_grad_()

        def step(method: Callable[..., Surface], grid=grid, sdf=sdf) -> None:
            method(grid.vertices, grid.tets, sdf).vertices.square().sum().backward()

        ours, theirs = (median(step, [(method,)] * 15) for method in (march, plain.marching_tetrahedra))
        work = f"Marching tetrahedra and gradient, {len(grid.tets):,} tets"
        yield Row(work, ours, "Plain torch, `unique` over edges", theirs, "5x")

"""The paper's steps in plain PyTorch and the peer libraries, on the same weights as ours.

CPUs have no nvdiffrast, so these borrow our rasteriser and our generators' layers, which only flatters them.
"""

from functools import cache, partial
from pathlib import Path

import numpy as np
import open_clip
import torch
import trimesh
import xatlas
from fast_simplification import simplify
from PIL import Image
from scipy.ndimage import grey_dilation
from torch import Tensor
from torch.nn import functional as F

from taps3d_core.geometry.materials import to_bytes
from taps3d_core.geometry.mesh import area_vectors
from taps3d_core.geometry.tets import Surface, _triangle_table, joined, lattice, surface_vertices
from taps3d_core.models.generator import Fields, Generator
from taps3d_core.models.store import Model
from taps3d_core.prompts.wording import tokens
from taps3d_core.render.differentiable import render
from taps3d_core.render.raster import interpolate, rasterize

CLIP = "ViT-B-32-quickgelu"


@cache
def clip(device: torch.device, weights: str = "openai") -> torch.nn.Module:
    return open_clip.create_model(CLIP, weights, device=device).eval().requires_grad_(False)


def embed_texts(network: torch.nn.Module, texts: list[str]) -> Tensor:
    return network.encode_text(open_clip.tokenize(texts).to(network.logit_scale.device), True)


def embed_images(network: torch.nn.Module, images: Tensor) -> Tensor:
    mean, std = images.new_tensor([open_clip.OPENAI_DATASET_MEAN, open_clip.OPENAI_DATASET_STD])[:, :, None, None]
    return network.encode_image((images - mean) / std, True)


def marching_tetrahedra(points: Tensor, tets: Tensor, sdf: Tensor) -> Surface:
    """The crossed tets' edges, shared by `unique`."""
    patterns = ((sdf > 0)[tets] * 2 ** torch.arange(4, device=sdf.device)).sum(1)
    crossed = (patterns > 0) & (patterns < 15)
    corners = torch.from_numpy(_triangle_table()).to(sdf.device)[patterns[crossed]]
    ends = tets[crossed].gather(1, corners.clamp(min=0).flatten(1)).view_as(corners)[corners[:, :, 0, 0] >= 0].long()
    keys, faces = (ends[..., 0] * len(points) + ends[..., 1]).unique(return_inverse=True)
    edges = torch.stack([keys // len(points), keys % len(points)], 1)
    return Surface(surface_vertices(points[edges], sdf[edges]), faces.int())


def color(generator: Generator, shape: Fields, points: Tensor, normals: Tensor) -> Tensor:
    return generator.color(shape, points[None], normals[None])[0]


def dense_surface(generator: Generator, shape: Fields) -> Surface:
    grid = lattice(generator.resolution, shape.box.device)
    points = grid.vertices * generator.span(shape)
    sdf = generator.sdf(shape, points)[0].masked_fill(grid.border, -1)
    return marching_tetrahedra(generator.deformed(shape, points)[0], grid.tets, sdf)


@torch.no_grad()
def write_glb(
    model: Model, network: torch.nn.Module, prompt: str, seed: int, count: int, size: int, path: Path
) -> None:
    """With `count` triangles and a texture of `size` texels a side."""
    said = model.lexicon.rows([tokens(prompt)]) if model.lexicon else embed_texts(network, [prompt])
    shape = model.generator(model.generator.settled(model.mappers(model.mappers.noise([seed]), said)))
    vertices, faces = simplify(*(x.cpu().numpy() for x in dense_surface(model.generator, shape)), target_count=count)
    source, faces, uv = xatlas.parametrize(vertices, faces)
    faces, flat = faces.astype(np.int32), np.column_stack([2 * uv - 1, np.ones_like(uv)]) * np.float32([1, -1, 0, 1])
    seen = rasterize(flat, faces, size)
    places = (
        interpolate(vertices[source], faces, seen.face, seen.weights),
        area_vectors(vertices[source], faces)[seen.face],
    )
    colors = color(model.generator, shape, *(torch.from_numpy(x).to(shape.box) for x in places))
    texels, covered = np.zeros((size * size, 3), np.uint8), np.zeros((size * size, 1), bool)
    texels[seen.pixel], covered[seen.pixel] = to_bytes(colors.cpu().numpy()), True
    texels, covered = texels.reshape(size, size, 3), covered.reshape(size, size, 1)
    image = Image.fromarray(np.where(covered, texels, grey_dilation(texels, (3, 3, 1))))
    trimesh.Trimesh(
        vertices[source], faces, visual=trimesh.visual.TextureVisuals(uv, image=image), process=False
    ).export(path)


def training_step(
    model: Model, network: torch.nn.Module, captions: list[str], real: Tensor, cameras: np.ndarray, size: int
) -> None:
    """The gradient of Eq. 3, given real views [B, 3, 224, 224] that already have their backgrounds."""
    generator, text = model.generator, embed_texts(network, captions)
    said = model.lexicon.rows(list(map(tokens, captions))) if model.lexicon else text
    shapes = generator(model.mappers(model.mappers.noise(range(len(captions))), said))
    vertices, faces = joined(*zip(*(dense_surface(generator, shape) for shape in shapes.unbind()), strict=True))
    images = render(Surface(vertices.flatten(0, 1), faces), partial(generator.color, shapes), cameras, size)
    fake = embed_images(
        network, F.interpolate(images[:, :3] + (1 - images[:, 3:]) * 0.5, 224, mode="bilinear", antialias=True)
    )
    (2 - (fake * (text + embed_images(network, real))).sum(1).mean()).backward()

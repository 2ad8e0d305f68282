"""What every generator is: two codes give fields, and marching tetrahedra turn those into a differentiable mesh."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from taps3d_core.geometry.mesh import MATTE
from taps3d_core.geometry.tets import Surface, crossings, distinct, kaolin_surface, lattice, surface_vertices

GLTF_AXES = np.array([[0.0, 0, -1], [0, 1, 0], [1, 0, 0]])  # turns a shape that faces +X to face +Z
ON_THE_GROUND = np.array([0.5, 0, 0.5])


class Codes(NamedTuple):
    """The two latents w, each [B, D]. GET3D's network also takes [B, slots, D], to give each layer its own."""

    geometry: Tensor
    texture: Tensor


@dataclass(frozen=True)
class Fields:
    """A batch of shapes, ready to be sampled at points. Every member's first axis is the batch."""

    box: Tensor  # the sides [B, 1, 3] of the centred volume that holds each shape

    def unbind(self) -> list[Self]:
        """Each shape as a batch of one."""
        return [type(self)(*parts) for parts in zip(*(tensor.split(1) for tensor in vars(self).values()), strict=True)]


class Generator[F: Fields](nn.Module):
    """Calling one on `Codes` gives their fields. Points are in the frame of `render/camera.py`."""

    grafts = False  # whether a code can join two forms, and its mappers take an `adventure`
    paints = False  # whether a texture code lists colours, centred on gray
    growth = 0.0  # how far its surfaces lie outside those of the shapes that they stand for
    tolerance = 0.0007  # the error that export may make to save triangles

    def __init__(self, geometry_dim: int, texture_dim: int, resolution: int) -> None:
        super().__init__()
        self.geometry_dim, self.texture_dim, self.resolution = geometry_dim, texture_dim, resolution

    def sdf(self, fields: F, points: Tensor) -> Tensor:
        """Signed distances [B, N], positive inside and of no fixed scale, at points [B, N, 3]."""
        raise NotImplementedError

    def lattice_sdf(self, shapes: F) -> Tensor:
        """The `sdf` [B, V] at every lattice vertex, or at least its sign."""
        raise NotImplementedError

    def color(self, fields: F, points: Tensor, normals: Tensor, anchors: Tensor | None = None) -> Tensor:
        """Colours [B, N, 3], nominally in 0..1, at points of a surface with these normals.

        A generator with paints takes each point's from its anchor [B, N, 3], if those are given.
        """
        raise NotImplementedError

    def finish(self, fields: F, points: Tensor) -> Tensor:
        """Roughness and metalness [B, N, 2]."""
        return points.new_tensor(MATTE).expand(*points.shape[:2], 2)

    def span(self, shape: F) -> Tensor:
        """The sides [B, 1, 3] of the volume that the lattice fills."""
        return shape.box

    def deformed(self, fields: F, points: Tensor) -> Tensor:
        """Where lattice vertices [B, N, 3] move to."""
        return points

    def settled(self, codes: Codes, own_colors: bool = False) -> Codes:
        """A mapper's codes without their slight noise. With `own_colors`, in the collection's colours alone."""
        if own_colors:
            raise ValueError("this model does not record its collection's colours: train it again with this version")
        return codes

    def placement(self, code: Tensor, bounds: np.ndarray) -> np.ndarray:
        """The affine map [3, 4] to the collection's units, axes and pivot, for a geometry code [D] and its bounds."""
        return placed(GLTF_AXES, ON_THE_GROUND, bounds)

    @torch.no_grad()
    def inside(self, fields: F) -> Tensor:
        """Which lattice vertices [B, V] each shape holds. A GAN may have learned either sign, so the border decides."""
        grid = lattice(self.resolution, fields.box.device)
        positive = self.lattice_sdf(fields) > 0
        return positive != (2 * (positive & grid.border).count_nonzero(1) > grid.border.count_nonzero())[:, None]

    def surface(self, fields: F, inside: Tensor, halvings: int = 0) -> Surface:
        """The closed mesh around each row of `inside`, with differentiable vertices. It is empty if the row is.

        Args:
            halvings: how often to halve each crossed edge first. Across a thin sheet, distance is far from linear.
        """
        grid = lattice(self.resolution, inside.device)
        edges, faces = crossings(grid.tets, inside & ~grid.border)
        # Only the ends of crossed edges are evaluated again, with gradients, and each of them once.
        used, ends = distinct(edges.flatten(1), len(grid.vertices))
        points = grid.vertices.index_select(0, used.flatten()).view(*used.shape, 3) * self.span(fields)
        sdf = self.sdf(fields, points).gather(1, ends).view(-1, 2)
        places = self.deformed(fields, points).gather(1, ends[..., None].expand(-1, -1, 3)).view(-1, 2, 3)
        for _ in range(halvings):
            middle = self.sdf(fields, places.mean(1).view(*edges.shape[:2], 3)).reshape(-1, 1)
            moves = (sdf * middle > 0) & (sdf.prod(1, True) < 0)
            sdf, places = middle.where(moves, sdf), places.mean(1, True).where(moves[..., None], places)
        inner, outer = (sdf.abs() + 1e-6).unbind(1)
        return Surface(surface_vertices(places, torch.stack([inner, -outer], 1)), faces)

    def dense_surface(self, fields: F, inside: Tensor) -> Surface:
        """The same by kaolin, from the whole lattice, as GET3D works."""
        grid = lattice(self.resolution, inside.device)
        points = grid.vertices * self.span(fields)
        distances = self.sdf(fields, points).abs() + 1e-6
        return kaolin_surface(
            self.deformed(fields, points), grid.tets, distances.where(inside & ~grid.border, -distances)
        )


def placed(linear: np.ndarray, pivot: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """A linear map [3, 3] as an affine one, about the point that lies at these shares [3] of the bounds [2, 3]."""
    return linear @ np.column_stack([np.eye(3), -(bounds[0] + pivot * (bounds[1] - bounds[0]))])

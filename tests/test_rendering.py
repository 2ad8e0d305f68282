import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import trimesh

from taps3d_core.geometry.materials import png
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.geometry.tets import Surface, crossings, joined, lattice, surface_vertices
from taps3d_core.render.backgrounds import composite, premultiplied, random_backgrounds
from taps3d_core.render.camera import DISTANCE, FOCAL, PROJECTION, world_to_clip, world_to_view
from taps3d_core.render.differentiable import corner_weights, render
from taps3d_core.render.raster import interpolate, rasterize, to_clip
from taps3d_core.render.views import render_views, stored_views, view_record
from taps3d_core.render.visibility import nearest_faces

SQUARE = np.array([[-0.3, -0.3, 0], [-0.3, 0.3, 0], [0.3, 0.3, 0], [0.3, -0.3, 0]])  # its faces below look along -Z
FACES = np.array([[0, 1, 2], [0, 2, 3]])


def disc_area(radius, size):
    """Pixels covered by a sphere at the origin."""
    return np.pi * (FOCAL * radius * size / 2) ** 2 / (DISTANCE**2 - radius**2)


def white(points, _normals=None):
    return torch.ones_like(points)


def draw(vertices, faces, color, camera, size):
    return render(Surface(vertices, torch.as_tensor(faces, device=vertices.device)), color, [camera], size)[0]


def test_camera_conformance():
    vector = np.load(Path(__file__).parent / "data/get3d-conformance.npz")
    views = [
        world_to_view(*camera) for camera in zip(vector["cam_rotation_deg"], vector["cam_elevation_deg"], strict=True)
    ]
    np.testing.assert_allclose(views, vector["cam_world_to_view"], atol=1e-4)
    np.testing.assert_allclose(PROJECTION, vector["cam_projection"], atol=1e-4)


def test_the_rasteriser_agrees_with_ray_casting(device):
    """On CUDA this is the Triton kernel."""
    rng, size, camera = np.random.default_rng(0), 48, (40, 20)
    vertices, faces = rng.uniform(-0.4, 0.4, (60, 3)).astype(np.float32), np.arange(60, dtype=np.int32).reshape(-1, 3)
    seen = rasterize(clip := to_clip(vertices, world_to_clip(*camera)), faces, size)
    on_device = nearest_faces(
        torch.tensor(clip[None], device=device), torch.tensor(faces, device=device), size
    ).flatten()
    to_world = np.linalg.inv(world_to_view(*camera))
    y, x = (2 * np.mgrid[:size, :size].reshape(2, -1) + 1) / size - 1
    eye, rays = to_world[:3, 3], np.stack([x / FOCAL, -y / FOCAL, -np.ones_like(x)], 1) @ to_world[:3, :3].T
    along = np.linalg.inv((vertices[faces] - eye).transpose(0, 2, 1)) @ rays.T  # each ray as a sum of corner rays
    depth = np.where((along >= 0).all(1), 1 / along.sum(1), np.inf)
    expected, found = np.where(np.isfinite(depth.min(0)), depth.argmin(0), -1), np.full(size * size, -1)
    found[seen.pixel] = seen.face
    assert (found == expected).mean() > 0.997 and (on_device.cpu().numpy() == expected).mean() > 0.997
    weights = corner_weights(torch.tensor(clip[faces[seen.face]]), torch.tensor(seen.pixel), size)
    assert np.quantile(np.abs(weights.numpy() - seen.weights), 0.98) < 2e-3
    errors = interpolate(vertices, faces, seen.face, seen.weights) - (
        eye + rays[seen.pixel] * depth.min(0)[seen.pixel, None]
    )
    assert np.quantile(np.abs(errors), 0.98) < 1e-3


def test_the_triton_kernels_agree_with_the_compiled_ones(device):
    """Without a GPU, they run in Triton's interpreter, which has to be chosen before they are imported."""
    pytest.importorskip("triton")
    environment = os.environ | {"TRITON_INTERPRET": str(int(device.type == "cpu"))}
    subprocess.run(
        [sys.executable, Path(__file__).with_name("triton_twins.py"), device.type], env=environment, check=True
    )


def test_a_batch_is_rendered_as_each_of_its_shapes(ball, device):
    box, cameras = trimesh.creation.box([0.7, 0.25, 0.4]), [(0, 0), (70, 10), (40, 30)]
    meshes = (ball.vertices, ball.faces), (ball.vertices[:0], ball.faces[:0]), (box.vertices, box.faces)
    vertices, faces = zip(
        *((torch.tensor(v).float().to(device), torch.tensor(f).to(device)) for v, f in meshes), strict=True
    )
    paints, (padded, all_faces) = torch.eye(3, device=device)[:, None], joined(vertices, faces)
    together = render(Surface(padded.flatten(0, 1), all_faces), lambda x, _: paints + x, cameras, 48)
    for n, picture in enumerate(together):
        alone = draw(vertices[n], faces[n].int(), lambda x, _, n=n: paints[n] + x, cameras[n], 48)
        torch.testing.assert_close(picture, alone)


def test_a_sphere_covers_its_disc_with_soft_edges_and_is_lit_from_above(ball):
    [view] = render_views(ball, [(10, 10)], 128)
    assert view[..., 3].sum() / 255 == pytest.approx(disc_area(0.3, 128), rel=0.005)
    assert len(np.unique(view[..., 3])) == 5
    assert view[36, 64, 0] > 1.3 * view[92, 64, 0]


def test_a_texture_is_seen_the_right_way_round():
    texture = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [0, 0, 0]]]).repeat(8, 0).repeat(8, 1)
    uv = np.array([[1, 0], [1, 1], [0, 1], [0, 0]])  # from -Z, +X is on the left
    [view] = render_views(Mesh.painted(SQUARE, FACES, texture, uv[FACES]), [(0, 0)], 64)
    assert [view[row, column, :3].argmax() for row, column in ((24, 24), (24, 40), (40, 24))] == [0, 1, 2]


@pytest.mark.parametrize("order", [1, -1])
def test_of_coincident_faces_the_one_facing_the_camera_wins(order):
    sides = [Mesh.painted(SQUARE, FACES, [255, 0, 0]), Mesh.painted(SQUARE, FACES[:, ::-1], [0, 0, 255])]
    front, back = render_views(Mesh.join(sides[::order]), [(20, 15), (200, 15)], 64)
    assert front[..., 0].any() and not front[..., 2].any()
    assert back[..., 2].any() and not back[..., 0].any()


def test_views_are_stored_without_loss(ball):
    views = render_views(ball, [(0, 0), (90, 20)], 32)
    np.testing.assert_array_equal(stored_views(view_record(map(png, views), np.zeros((2, 2))), [1, 0]), views[::-1])


def test_both_renderers_draw_the_same_picture(ball, device):
    image = draw(
        torch.tensor(ball.vertices, device=device),
        ball.faces,
        lambda x, _: white(x) * x.new_tensor([200, 20, 20]) / 255,
        (30, 20),
        96,
    )
    assert (image.cpu() - premultiplied(render_views(ball, [(30, 20)], 96))[0]).abs().mean() < 0.003


def test_the_silhouette_gradient_matches_the_closed_form_with_subpixel_triangles(ball, device):
    radius = torch.tensor(0.3, device=device, requires_grad=True)
    area = draw(torch.tensor(ball.vertices, device=device) / 0.3 * radius, ball.faces, white, (30, 20), 48)[3].sum()
    area.backward()
    assert area.item() == pytest.approx(disc_area(0.3, 48), rel=0.01)
    assert radius.grad.item() == pytest.approx((disc_area(0.3001, 48) - disc_area(0.2999, 48)) / 0.0002, rel=0.05)


def test_the_silhouette_gradient_matches_finite_differences():
    torch.manual_seed(0)
    sphere, weights = trimesh.creation.icosphere(1, 0.3), torch.rand(64, 64, dtype=torch.float64)
    faces, vertices = sphere.faces.astype(np.int32), torch.tensor(sphere.vertices, requires_grad=True)
    assert torch.autograd.gradcheck(
        lambda v: (draw(v, faces, white, (33, 21), 64)[3] * weights).sum(), vertices, eps=1e-7, atol=1e-3
    )


def test_a_distance_field_is_fitted_to_masks_alone(device):
    box = trimesh.creation.box([0.7, 0.25, 0.4])
    cameras, grid = [(0, 0), (90, 0), (40, 30), (130, 60), (10, 85)], lattice(32, device)
    masks = premultiplied(render_views(Mesh.painted(box.vertices, box.faces, [0, 0, 0]), cameras, 64))[:, 3].to(device)
    points = grid.vertices
    bumps = torch.exp(-torch.cdist(points, points[::11]).square() / 0.015)
    heights = torch.zeros(bumps.shape[1], device=device, requires_grad=True)
    optimizer, overlaps = torch.optim.Adam([heights], 0.002), []
    for _ in range(80):
        sdf = 0.25 - points.norm(dim=1) + bumps @ heights
        [edges], faces = crossings(grid.tets, (sdf > 0)[None])
        vertices = surface_vertices(points[edges], sdf[edges])
        alpha = torch.stack([draw(vertices, faces, white, camera, 64)[3] for camera in cameras])
        optimizer.zero_grad()
        (alpha - masks).square().mean().backward()
        optimizer.step()
        overlaps.append((torch.minimum(alpha, masks).sum() / torch.maximum(alpha, masks).sum()).item())
    assert overlaps[0] < 0.7 < 0.93 < overlaps[-1]


def test_backgrounds_differ_and_show_only_around_the_object(ball):
    behind = random_backgrounds(12, 64, np.random.default_rng(0))
    assert 0 <= behind.min() < 0.2 and 0.8 < behind.max() <= 1.001
    assert torch.pdist(behind.flatten(1)).min() > 1
    view = premultiplied(render_views(ball, [(0, 0)], 64))
    images = composite(view, behind)
    torch.testing.assert_close(images[:, :, 0], behind[:, :, 0])
    torch.testing.assert_close(images[:, :, 32, 32], view[:, :3, 32, 32].expand(12, 3))

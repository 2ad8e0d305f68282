"""Simplifying, and what the files hold."""

import json
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from test_meshing import extract, painted_by_position, sphere, spring, torus

from taps3d_core.export.formats import export, glb, to_trimesh
from taps3d_core.export.simplify import simplified
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.inference import Shape
from taps3d_core.models.generator import Generator
from taps3d_core.sources.formats.neighbours import Neighbours
from taps3d_core.sources.formats.read import read_mesh

HALF = np.array([0.3, 0.2, 0.25])


def grown_box(points):
    beyond = np.abs(points) - HALF
    return 0.01 - np.linalg.norm(beyond.clip(min=0), axis=1) - beyond.max(1).clip(max=0)


def test_a_grown_box_shrinks_back_to_a_few_faces_and_sharp_corners():
    mesh = trimesh.Trimesh(*simplified(*extract(grown_box, 128), 0.0015, 0.009), process=False)
    assert mesh.is_watertight and len(mesh.faces) < 60
    assert mesh.volume == pytest.approx(np.prod(2 * (HALF + 0.001)), rel=0.01)
    assert mesh.kdtree.query(trimesh.bounds.corners([-HALF, HALF]))[0].max() < 0.008


def test_a_ball_stays_round():
    mesh = trimesh.Trimesh(*simplified(*extract(sphere, 128), 0.001), process=False)
    assert mesh.is_watertight and len(mesh.faces) < 2000
    assert np.abs(sphere(np.vstack([mesh.vertices, mesh.triangles_center]))).max() < 0.004


def test_a_triangle_budget_keeps_the_shape_closed():
    mesh = trimesh.Trimesh(*simplified(*extract(torus), 0.001, budget=500), process=False)
    assert 450 < len(mesh.faces) <= 500 and mesh.is_watertight and mesh.euler_number == 0
    assert mesh.volume == pytest.approx(2 * np.pi**2 * 0.3 * 0.1**2, rel=0.03)


@pytest.mark.parametrize("field", [sphere, torus, spring])
@pytest.mark.parametrize("budget", [12, 41, 90])
def test_small_budgets_keep_the_shapes_extent(field, budget):
    vertices, faces = extract(field)
    few, left = simplified(vertices, faces, 0.001, budget=budget)
    assert budget / 2 <= len(left) <= budget
    assert np.ptp(few, axis=0).max() == pytest.approx(np.ptp(vertices, axis=0).max(), rel=0.5)


def test_normals_split_at_creases_and_nowhere_else(ball):
    cube = trimesh.creation.box()
    sharp, round_one = to_trimesh(Mesh.painted(cube.vertices, cube.faces, [0, 0, 0])), to_trimesh(ball)
    np.testing.assert_allclose(sharp.vertex_normals[sharp.faces] - sharp.face_normals[:, None], 0, atol=1e-6)
    np.testing.assert_allclose(round_one.vertex_normals, round_one.vertices / 0.3, atol=0.02)
    assert (len(sharp.vertices), len(round_one.vertices)) == (24, len(ball.vertices))


@pytest.mark.parametrize("name", ["a.glb", "a.obj"])
def test_finishes_read_back_by_part(tmp_path, name):
    mesh = painted_by_position(torus)
    upper = mesh.vertices[mesh.faces][..., 1].mean(1) > 0
    export(replace(mesh, finish=np.where(upper[:, None], [0.2, 1], [0.8, 0]).astype("f")), tmp_path / name)
    again, _ = read_mesh(tmp_path / name, Neighbours(tmp_path))
    height = again.vertices[again.faces][..., 1].mean(1)
    errors = np.abs(again.finish - np.where(height[:, None] > 0, [0.2, 1], [0.8, 0]))
    assert np.quantile(errors[np.abs(height) > 0.03], 0.998) < 0.01


@pytest.mark.parametrize("unlit", [False, True])
def test_baked_light_is_exported_as_unlit(ball, unlit):
    content = glb(ball, unlit)
    header = json.loads(content[20 : 20 + int.from_bytes(content[12:16], "little")])
    assert ("KHR_materials_unlit" in header["materials"][0].get("extensions", {})) == unlit
    assert ("KHR_materials_unlit" in header.get("extensionsUsed", [])) == unlit


def test_a_model_that_knows_no_collection_stands_on_the_ground_and_faces_gltfs_front():
    arrow = Mesh.painted(np.array([[0.4, 0, 0], [-0.4, -0.1, 0.2], [-0.4, 0.1, -0.2]]), [[0, 1, 2]], [0, 0, 0])
    shape = Shape(arrow, Generator(1, 1, 8).placement(None, arrow.bounds))
    np.testing.assert_allclose(shape.vertices, [[0, 0.1, 0.4], [-0.2, 0, -0.4], [0.2, 0.2, -0.4]], atol=1e-6)

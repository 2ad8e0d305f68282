"""The backbone's targets, against closed forms."""

import numpy as np
import pytest
import trimesh

from taps3d_core.geometry.mesh import Mesh, unit
from taps3d_core.render.scanner import scan
from taps3d_core.scan.distances import TRUNCATION, signed_distances
from taps3d_core.scan.paints import BODY, SUPPORT, find_paints, means
from taps3d_core.sources.builtin.solids import both_sides, box


def scanned(mesh):
    return scan(mesh, 40_000, np.random.default_rng(0), 160)


def table(top, legs):
    posts = (box((x - 0.03, x + 0.03), (-0.25, 0.21), (0.24, 0.3), np.array(legs)) for x in (-0.2, 0.2))
    return Mesh.join([box((-0.25, 0.25), (0.2, 0.25), (-0.33, 0.33), np.array(top)), *both_sides(*posts)])


@pytest.mark.parametrize("damage", ["none", "inside out", "inner walls"])
def test_distances_to_a_grown_sphere(ball, damage):
    flipped, inner = Mesh.painted(ball.vertices, ball.faces[:, ::-1], [0, 0, 0]), ball.transformed(0.9 * np.eye(3))
    mesh = {"none": ball, "inside out": flipped, "inner walls": Mesh.join([ball, inner])}[damage]
    points = np.random.default_rng(1).uniform(-0.4, 0.4, (5000, 3))
    radius, (sdf, slope) = np.linalg.norm(points, axis=1), signed_distances(mesh, scanned(mesh), points, 0.01)
    np.testing.assert_allclose(sdf[radius > 0.3], np.maximum(0.31 - radius, -TRUNCATION)[radius > 0.3], atol=4e-4)
    assert (sdf[radius < 0.299] > 0).all()
    near = (radius > 0.3) & (radius < 0.34)
    np.testing.assert_allclose(slope[near], -unit(points[near]), atol=0.06)


def test_a_sheet_becomes_a_slab_and_an_acute_edge_gets_no_bead():
    sheet = Mesh.painted(np.array([[-0.3, 0, -0.3], [0.3, 0, -0.3], [0, 0, 0.4]]), np.array([[0, 1, 2]]), [0, 0, 0])
    points = np.array([[0, -0.03, 0], [0, -0.005, 0], [0, 0.005, 0], [0, 0.03, 0], [0, 0, 0.42], [0, 0.02, 0.399]])
    sdf, _ = signed_distances(sheet, scanned(sheet), points, 0.01)
    np.testing.assert_allclose(sdf, [-0.02, 0.005, 0.005, -0.02, -0.01, -0.01], atol=1e-6)


@pytest.mark.parametrize("legs", [[20, 20, 20], [200, 30, 30]])
def test_legs_are_the_support_whatever_their_paint(legs):
    surface = scanned(mesh := table([200, 30, 30], legs))
    paint, height = find_paints(mesh, surface), surface.points[:, 1]
    assert (paint[height < 0.17] == SUPPORT).all() and (paint[height > 0.21] == BODY).all()
    np.testing.assert_allclose(means(surface.colors, paint, 2) * 255, [[200, 30, 30], legs], atol=1)


def test_a_palette_texture_gives_a_paint_a_swatch_and_a_photograph_gives_one():
    cube, rng = trimesh.creation.box([0.5] * 3), np.random.default_rng(0)
    sides = np.hstack([cube.face_normals, -cube.face_normals]).argmax(1)
    uv = np.broadcast_to((sides[:, None, None] + 0.5) / 6, (12, 3, 2))
    swatches = 200 * np.array([[[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0.85, 0], [1, 1, 1]]])
    kit = Mesh.painted(cube.vertices, cube.faces, swatches, uv)
    photo = Mesh.painted(cube.vertices, cube.faces, rng.integers(256, size=(64, 64, 3)), rng.random((12, 3, 2)))
    assert len(np.unique(find_paints(kit, scanned(kit)))) == 6
    assert find_paints(photo, scanned(photo)).max() <= SUPPORT

"""The judges of shapes, against closed forms and against shapes that were made to fool them."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh

from taps3d_core.geometry.mesh import Mesh, vertex_normals
from taps3d_core.metrics.fidelity import fidelity
from taps3d_core.metrics.surface import flat_share, visible_surface

WHITE, BLACK, RED = np.array([240, 240, 240]), np.array([25, 25, 25]), np.array([200, 20, 20])
CORNERS = [(-0.26, -0.38), (-0.26, 0.38), (0.26, -0.38), (0.26, 0.38)]


def box(x, y, z, paint=WHITE):
    made = trimesh.creation.box(bounds=np.transpose([x, y, z]))
    return Mesh.painted(made.vertices, made.faces, paint)


def cube(half, paint=WHITE):
    return box(*[(-half, half)] * 3, paint)


def sheet(y, paint, upwards=True):
    corners = np.array([[-0.3, y, -0.3], [-0.3, y, 0.3], [0.3, y, 0.3], [0.3, y, -0.3]])
    return Mesh.painted(corners, np.array([[0, 1, 2], [0, 2, 3]] if upwards else [[2, 1, 0], [3, 2, 0]]), paint)


def table(corners=CORNERS, top=WHITE, legs=BLACK):
    posts = [box((x - 0.02, x + 0.02), (-0.25, 0.21), (z - 0.02, z + 0.02), legs) for x, z in corners]
    return Mesh.join([box((-0.3, 0.3), (0.2, 0.25), (-0.42, 0.42), top), *posts])


def roughened(mesh, height, edge=0.03):
    vertices, faces = trimesh.remesh.subdivide_to_size(mesh.vertices, mesh.faces, edge)
    welded = trimesh.Trimesh(vertices, faces)
    vertices, faces = np.array(welded.vertices, np.float32), np.array(welded.faces, np.int32)
    bumps = np.random.default_rng(0).uniform(-height, height, (len(vertices), 1))
    return Mesh.painted(vertices + bumps * vertex_normals(vertices, faces), faces, WHITE)


def surface(mesh, seed=0):
    return visible_surface(mesh, 4096, np.random.default_rng(seed))


def test_visible_points_go_by_area_and_skip_what_is_hidden():
    seen = surface(Mesh.join([table(), box((-0.2, 0.2), (0.21, 0.24), (-0.3, 0.3), RED)]))
    legs, top = 4 * (4 * 0.04 * 0.45 + 0.04**2), 2 * (0.6 * 0.84 + 0.05 * 1.44) - 4 * 0.04**2
    assert np.mean(seen.colors[:, 0] < 0.5) == pytest.approx(legs / (legs + top), abs=0.02)
    assert not (np.ptp(seen.colors, axis=1) > 0.1).any()
    assert (seen.normals[seen.points[:, 1] > 0.2499, 1] > 0.99).mean() > 0.99


def test_flat_shares_have_their_closed_forms(ball):
    # A pair at distance d straddles an edge of length L with a chance of about d L / area.
    assert flat_share(surface(cube(0.25))) == pytest.approx(1 - 0.02 * 12 * 0.5 / 1.5, abs=0.02)
    assert flat_share(surface(sheet(0, WHITE))) == 1
    assert flat_share(surface(ball)) < 0.2  # 0.02 of its surface turns by 3.8 degrees


def test_a_mesh_is_true_to_itself_however_it_is_wound():
    found = fidelity(replace(table(), faces=table().faces[:, ::-1].copy()), table())
    assert (found.on_surface, found.covered, found.lost_paint, found.triangles) == (1, 1, False, 60)
    assert found.normal_error < 0.01 and found.color_kept == 1 and found.psnr > 58
    assert found.flat_share == pytest.approx(found.original_flat_share, abs=0.02)


def test_distance_angle_and_colour_have_their_closed_forms():
    turn = trimesh.transformations.rotation_matrix(np.radians(5), [1, 0, 0])[:3, :3]
    found = fidelity(sheet(0, WHITE), sheet(0, WHITE - 10).transformed(turn))
    assert found.normal_error == pytest.approx(5, abs=0.01)
    assert found.on_surface == pytest.approx(0.01 / np.sin(np.radians(5)) / 0.3, abs=0.02)
    assert found.psnr == pytest.approx(20 * np.log10(25.5), abs=0.01)
    assert [fidelity(sheet(0, WHITE), sheet(0, WHITE - step)).color_kept for step in (20, 21)] == [1, 0]


def test_a_thin_slab_is_a_true_rebuild_of_a_sheet_with_two_colours():
    slab = Mesh.join([sheet(0.008, WHITE), sheet(-0.008, RED, False)])
    found = fidelity(Mesh.join([sheet(0, WHITE), sheet(0, RED, False)]), slab)
    assert (found.on_surface, found.normal_error, found.flat_share, found.color_kept) == (1, 0, 1, 1)


def test_a_hidden_face_is_no_surface_to_lie_on():
    assert fidelity(Mesh.join([cube(0.25), cube(0.15)]), cube(0.15)).on_surface == 0


def test_a_roughened_rebuild_is_on_the_surface_but_not_flat():
    found = fidelity(cube(0.25), roughened(cube(0.25), 0.004))
    assert found.on_surface == 1 and found.normal_error > 4 and found.flat_share < 0.3 * found.original_flat_share


def test_a_rebuild_that_lost_a_leg_does_not_cover_its_original():
    found = fidelity(table(), table(CORNERS[:3]))
    assert found.on_surface > 0.995 and found.covered == pytest.approx(0.95, abs=0.01)


@pytest.mark.parametrize(("half", "lost"), [(0.11, True), (0.06, False)])
def test_a_lost_paint_counts_from_two_percent(half, lost):
    found = fidelity(Mesh.join([cube(0.25), box((-half, half), (0.24, 0.253), (-half, half), RED)]), cube(0.25))
    assert found.lost_paint == lost
    assert 1 - found.color_kept == pytest.approx((4 * half**2 + 8 * half * 0.003) / 1.5, rel=0.2)

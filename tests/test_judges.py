"""The judges of shapes, against closed forms and against shapes that were made to fool them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import trimesh

from taps3d_core.geometry.mesh import Mesh, vertex_normals
from taps3d_core.metrics.fidelity import fidelity
from taps3d_core.metrics.figures import rebuild_fidelity, share
from taps3d_core.metrics.geometry_scores import evidence, originality, verdicts
from taps3d_core.metrics.judges import is_closed
from taps3d_core.metrics.likeness import TURNS, Forms, form
from taps3d_core.metrics.surface import bends, flat_share, visible_surface
from taps3d_core.runtime.files import NO_MEMO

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
    assert flat_share(bends(surface(cube(0.25)))) == pytest.approx(1 - 0.02 * 12 * 0.5 / 1.5, abs=0.02)
    assert flat_share(bends(surface(sheet(0, WHITE)))) == 1
    assert flat_share(bends(surface(ball))) < 0.2  # 0.02 of its surface turns by 3.8 degrees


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


def chair():
    return Mesh.join([table(), box((-0.3, -0.25), (0.25, 0.9), (-0.42, 0.42))]).normalized()


def pedestal():
    parts = [box((-0.3, 0.3), (0.2, 0.25), (-0.3, 0.3)), box((-0.05, 0.05), (-0.2, 0.2), (-0.05, 0.05))]
    return Mesh.join([*parts, box((-0.2, 0.2), (-0.25, -0.2), (-0.2, 0.2))])


def judged(training, shapes, unrepaired=None, kind="caption"):
    """The verdicts on shapes of a category that has these training meshes."""
    meshes = {f"real{index}": mesh.to_arrays() for index, mesh in enumerate(training)}
    rng = np.random.default_rng(0)
    samples = {f"made{index}": evidence(mesh, unrepaired or mesh, rng) for index, mesh in enumerate(shapes)}
    variants = ["train"] * len(meshes) + ["model"] * len(samples)
    rows = pd.DataFrame({"id": [*meshes, *samples], "variant": variants, "category": "thing"})
    rows["kind"] = np.where(rows.variant == "model", kind, "reference")
    return originality(rows.join(verdicts(rows, samples, meshes, NO_MEMO)))


def test_likeness_has_its_closed_form():
    # In a unit box, the lid is one face of six, less a rim of 0.04 that is near the walls.
    closed = cube(0.25)
    lidless = replace(closed, faces=closed.faces[closed.vertices[closed.faces, 1].min(1) < 0])
    forms = Forms([form(mesh, np.random.default_rng(0)) for mesh in (closed, lidless)])
    assert forms.nearest(0, np.array([1])).likeness == pytest.approx(1 - 0.92**2 / 6, abs=0.02)


def test_a_stretched_turned_and_repainted_copy_is_a_copy(ball):
    copy = chair().transformed(TURNS[1] @ np.diag([0.5, 1.0, 1.3])).normalized()
    copy = replace(copy, textures=tuple(255 - texture for texture in copy.textures))
    [found] = judged([table(), ball, pedestal(), cube(0.2), sheet(0, RED), chair()], [copy]).to_dict("records")
    assert (found["nearest"], found["turns"], found["copy"], found["new"]) == ("real5", 1, True, False)
    assert found["likeness"] > 0.99


def test_another_sound_form_is_new():
    assert list(judged([table(), chair()], [pedestal(), table()]).new) == [True, False]


def test_a_roughened_copy_is_not_new():
    [found] = judged([cube(0.25)], [roughened(cube(0.25), 0.05, 0.08).normalized(0.6)]).to_dict("records")
    assert not found["copy"] and "rough" in found["faults"] and not found["new"]


def test_a_copy_that_lost_a_part_and_still_stands_is_not_new():
    shelved = Mesh.join([table(), box((-0.28, 0.28), (-0.1, -0.07), (-0.4, 0.4))])
    [found] = judged([shelved], [table()]).to_dict("records")
    assert found["complete"] and not found["copy"] and not found["new"]


def test_a_table_needs_all_its_legs_and_nothing_afloat():
    afloat = Mesh.join([table(), box((-0.05, 0.05), (0.0, 0.1), (-0.05, 0.05))])
    hidden = Mesh.join([table(), box((-0.05, 0.05), (0.22, 0.23), (-0.05, 0.05))])
    shapes = [table(), hidden, afloat, table([]), table([]).normalized(), *(table(CORNERS[:n]) for n in (1, 2, 3))]
    found = judged([table(), pedestal()], shapes)
    assert list(found.faults[:3]) == ["", "", "in pieces, floating"]
    assert list(found.complete) == [True] * 2 + [False] * 6 and not found.new.any()


def test_completeness_is_judged_before_repairs():
    loose_leg = Mesh.join([table(CORNERS[:3]), box((0.24, 0.28), (-0.25, 0.18), (0.36, 0.4))])
    assert list(judged([table()], [table()], loose_leg).faults) == ["in pieces"]


def test_grass_may_be_in_pieces_and_a_guitar_may_fall():
    def tuft(*places):
        return Mesh.join([box((x, x + 0.03), (-0.3, 0.3), (z, z + 0.03)) for x, z in places])

    def guitar(lean):
        return Mesh.join([box((0, 0.02), (-0.4, 0.3), (0, 0.02)), box((0, lean), (0.2, 0.4), (-0.1, 0.1))])

    grass, leaning = tuft((-0.2, 0), (0.2, 0.2), (0.1, -0.2)), guitar(0.3)
    assert judged([tuft(*CORNERS)], [grass]).complete.all() and judged([guitar(0.2)], [leaning]).complete.all()
    assert not judged([table()], [grass, leaning]).complete.any()


def test_distinct_forms_leave_out_copies_of_each_other_and_broken_shapes():
    shapes = [table(), table().transformed(np.diag([1.2, 1, 0.7])), pedestal(), chair(), table(CORNERS[:1])]
    assert set(judged([table()], shapes, kind="name").distinct_forms) == {3}


def test_a_hole_is_caught(ball):
    assert is_closed(ball) and not is_closed(replace(ball, faces=ball.faces[1:]))


def test_figures_count_distinct_prompts_and_hold_empty_shapes_against_the_model():
    rows = pd.DataFrame({"variant": "model", "prompt": ["a", "a", "b", "b"], "right": [True, True, False, None]})
    assert share(rows, rows.right) == {"model": {"percent": 50, "n": 4, "prompts": 2}}
    rebuilds = pd.DataFrame([fidelity(table(), table())._asdict(), {}]).assign(variant="rebuild", prompt=None)
    found = rebuild_fidelity(rebuilds)
    assert found["on_surface"]["rebuild"] == found["lost_paint"]["rebuild"] == {"percent": 50, "n": 2}
    assert found["color_psnr_worst_quarter"]["rebuild"]["value"] == 0

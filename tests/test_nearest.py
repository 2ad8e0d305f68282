import numpy as np
import pytest
import trimesh

from taps3d_core.geometry.nearest import TriangleTree
from taps3d_core.render.raster import interpolate


@pytest.mark.parametrize("count", [1, 5, 200])
def test_nearest_points_match_trimeshs_brute_force(count):
    rng = np.random.default_rng(count)
    vertices = (rng.normal(size=(count, 1, 3)) + 0.4 * rng.normal(size=(count, 3, 3))).reshape(-1, 3)
    faces, points = np.arange(3 * count).reshape(-1, 3), rng.normal(size=(300, 3))
    expected, distance, _ = trimesh.proximity.closest_point_naive(trimesh.Trimesh(vertices, faces), points)
    found = TriangleTree(vertices, faces).nearest(points)
    np.testing.assert_allclose(found.distance, distance, atol=1e-5)
    np.testing.assert_allclose(interpolate(vertices, faces, found.face, found.weights), expected, atol=1e-4)


def test_a_face_without_area_is_its_segment_and_the_limit_holds():
    tree = TriangleTree(np.array([[0.0, 0, 0], [1, 0, 0]]), np.array([[0, 1, 1]]))
    found = tree.nearest(np.array([[0.5, 0.2, 0], [0.5, 3, 0]]), 1)
    np.testing.assert_allclose(found.distance, [0.2, 1])
    assert list(found.face) == [0, -1]

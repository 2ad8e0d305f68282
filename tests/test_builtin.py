"""The built-in collection."""

import numpy as np
import pandas as pd
import pytest

from taps3d_core.metrics.likeness import Forms, form
from taps3d_core.sources.builtin.catalog import BUILDERS, build

LENGTHS = {"car": (2.8, 6.5), "chair": (0.3, 1.6), "table": (0.4, 2.8), "motorbike": (1.4, 3)}  # in metres


@pytest.fixture(scope="module", params=BUILDERS)
def made(request):
    """Twelve objects of each of a category's sub-types."""
    built = [build(request.param, index, 0) for index in range(12 * len(BUILDERS[request.param]))]
    return pd.DataFrame([truth | {"mesh": mesh, "category": request.param} for mesh, truth in built])


@pytest.mark.parametrize("category", BUILDERS)
def test_objects_depend_on_their_seed_alone(category):
    first, again, other = (build(category, 3, seed)[0].normalized() for seed in (0, 0, 1))
    np.testing.assert_array_equal(first.vertices, again.vertices)
    assert not np.array_equal(first.bounds, other.bounds)
    assert np.abs(first.vertices).max() <= 0.4501


def test_objects_are_in_metres_and_stand_on_the_ground(made):
    bounds, (least, most) = np.stack([mesh.bounds for mesh in made.mesh]), LENGTHS[made.category[0]]
    longest = np.ptp(bounds, axis=1).max(1)
    assert least < longest.min() and longest.max() < most
    np.testing.assert_allclose(bounds[:, 0, 1], 0, atol=0.02)


def test_a_subtypes_objects_differ_by_more_than_stretching_and_paint(made):
    rng = np.random.default_rng(0)
    for subtype, rows in made.groupby("subtype"):
        forms = Forms([form(mesh.normalized(), rng) for mesh in rows.mesh[:8]])
        assert forms.distinct(np.arange(8)) >= 6, subtype
        assert rows.features.nunique() > 1 and rows.color.nunique() >= 4, subtype


def test_furniture_has_materials_and_patterns_and_metal_has_its_finish():
    built = [build(category, index, 0) for category in ("chair", "table") for index in range(60)]
    truth = pd.DataFrame([truth for _, truth in built])
    assert set(truth.material) == {"plain", "wood", "metal", "marble", "leather", "fabric"}
    assert set(truth.pattern) == {"plain", "striped", "checked", "dotted"}
    assert all(mesh.finish[:, 1].any() for mesh, truth in built if truth["material"] == "metal")

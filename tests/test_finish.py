"""Roughness and metalness, as each format states them."""

import numpy as np
import pytest
from PIL import Image
from test_reading import TRIANGLE
from test_robustness import textured_quad

from taps3d_core.geometry.mesh import MATTE
from taps3d_core.sources.formats.neighbours import Neighbours
from taps3d_core.sources.formats.read import read_mesh


@pytest.mark.parametrize(
    ("material", "finish"),
    [("Kd 1 0 0", MATTE), ("Ks 0 0 0\nNs 30", MATTE), ("Ks 1 1 1\nNs 30", (0.5, 0)), ("Pr 0.2\nPm 1", (0.2, 1))],
)
def test_obj(tmp_path, material, finish):
    (tmp_path / "m.obj").write_text(TRIANGLE)
    (tmp_path / "m.mtl").write_text(f"newmtl a\n{material}\n")
    np.testing.assert_allclose(read_mesh(tmp_path / "m.obj", Neighbours(tmp_path))[0].finish, [finish], atol=1e-6)


@pytest.mark.parametrize(
    ("material", "finish"),
    [
        ({}, (1, 1)),
        ({"roughnessFactor": 0.3, "metallicFactor": 0.0}, (0.3, 0)),
        ({"roughnessFactor": 0.5, "metallicRoughnessTexture": Image.new("RGB", (2, 2), (0, 102, 204))}, (0.2, 0.8)),
    ],
)
def test_gltf(tmp_path, material, finish):
    textured_quad(tmp_path / "a.glb", **material)
    np.testing.assert_allclose(read_mesh(tmp_path / "a.glb", Neighbours(tmp_path))[0].finish, [finish] * 2, atol=1e-6)

"""What the tests of the file formats measure."""

from io import BytesIO

import numpy as np
from PIL import Image

from taps3d_core.geometry.mesh import area_vectors
from taps3d_core.render.shading import Albedo
from taps3d_core.sources.formats.neighbours import Neighbours
from taps3d_core.sources.formats.read import read_mesh

RED, BLUE = [200, 20, 20], [20, 20, 200]
CORNERS = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]


def read(path, content=None, warning=None):
    """The mesh of a file, which must give no warning but this one."""
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    mesh, warnings = read_mesh(path, Neighbours(path.parent))
    assert [warning in text for text in warnings if warning] == [True] if warning else not warnings, warnings
    return mesh


def normals(mesh):
    return area_vectors(mesh.vertices, mesh.faces)


def area(mesh):
    return np.linalg.norm(normals(mesh), axis=1).sum()


def colors(mesh, weights=(1 / 3, 1 / 3, 1 / 3)):
    """Each face's colour at one point, as a list."""
    faces = np.arange(len(mesh.faces), dtype=np.int32)
    return (255 * Albedo(mesh)(faces, np.broadcast_to(weights, (len(faces), 3)).astype("f"))).round().tolist()


def png(pixels):
    Image.fromarray(np.array(pixels, np.uint8)).save(file := BytesIO(), "PNG")
    return file.getvalue()


RED_THEN_BLUE = png([[RED] * 4 + [BLUE] * 4])


def star(rng, count):
    """A concave polygon [count, 2] and its area, by the shoelace formula."""
    angles = (np.arange(count) + rng.uniform(0.1, 0.9, count)) * 2 * np.pi / count
    x, y = rng.uniform(0.05, 1, count) * [np.cos(angles), np.sin(angles)]
    return np.stack([x, y], 1), (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2

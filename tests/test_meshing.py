import numpy as np
import pytest
import torch
import trimesh
from scipy.ndimage import maximum_filter
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from taps3d_core.export.atlas import unwrap
from taps3d_core.export.charts import Charts
from taps3d_core.export.formats import export
from taps3d_core.export.meshing import EmptyShapeError, closed_surface, without_specks
from taps3d_core.geometry.materials import to_bytes
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.geometry.tets import batched_crossings, crossings, lattice, surface_vertices
from taps3d_core.geometry.topology import components, face_neighbours
from taps3d_core.models.generator import Codes
from taps3d_core.models.stylegan import PUBLISHED, StyleGenerator
from taps3d_core.render.differentiable import render
from taps3d_core.render.raster import rasterize
from taps3d_core.render.scanner import scan
from taps3d_core.sources.formats.neighbours import Neighbours
from taps3d_core.sources.formats.read import read_mesh


def extract(field, resolution=64):
    grid = lattice(resolution)
    sdf = torch.tensor(field(grid.vertices.numpy()))
    [edges], faces = crossings(grid.tets, ((sdf > 0) & ~grid.border)[None])
    return surface_vertices(grid.vertices[edges], sdf[edges]).float().numpy(), faces.numpy()


def sphere(points, radius=0.3, centre=0):
    return radius - np.linalg.norm(points - centre, axis=1)


def torus(points):
    return 0.1 - np.hypot(np.hypot(points[:, 0], points[:, 1]) - 0.3, points[:, 2])


def spring(points):
    """Coils that all face up, and lie over each other."""
    turn = (points[:, 1] - np.arctan2(points[:, 2], points[:, 0]) * 0.22 / (2 * np.pi)) % 0.22 - 0.11
    return np.minimum(0.06 - np.hypot(np.hypot(points[:, 0], points[:, 2]) - 0.3, turn), 0.4 - np.abs(points[:, 1]))


def painted_by_position(field):
    vertices, faces = extract(field)
    atlas = unwrap(vertices, faces, 512)
    return Mesh.painted(vertices, faces, to_bytes(atlas.points + 0.5)[atlas.texels], atlas.uv)


def test_the_lattice_is_get3ds_and_fills_the_cube():
    grid = lattice(90)
    assert (len(grid.vertices), len(grid.tets)) == (98_923, 533_115)
    corners = grid.vertices[grid.tets].double().numpy()
    volumes = np.linalg.det(corners[:, 1:] - corners[:, :1]) / 6
    assert volumes.min() > 0
    assert volumes.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("field", "volume", "euler"), [(sphere, 4 / 3 * np.pi * 0.3**3, 2), (torus, 2 * np.pi**2 * 0.3 * 0.1**2, 0)]
)
def test_surfaces_are_closed_and_face_outwards(field, volume, euler):
    mesh = trimesh.Trimesh(*extract(field), process=False)
    assert mesh.is_watertight and mesh.is_winding_consistent
    assert mesh.euler_number == euler
    assert mesh.volume == pytest.approx(volume, rel=0.03)


def test_surface_vertices_are_differentiable():
    torch.manual_seed(0)
    ends, sdf = (
        torch.rand(5, 2, 3, dtype=torch.float64),
        (0.1 + torch.rand(5, 2, dtype=torch.float64)) * torch.tensor([1, -1]),
    )
    assert torch.autograd.gradcheck(surface_vertices, (ends.requires_grad_(), sdf.requires_grad_()))


def test_marching_tetrahedra_match_kaolins():
    conversions, grid = pytest.importorskip("kaolin.ops.conversions"), lattice(64)
    points, sdf = grid.vertices[None], torch.tensor(torus(grid.vertices.numpy()))[None]
    [vertices], [faces] = conversions.marching_tetrahedra(points, grid.tets.long(), sdf)
    ours = trimesh.Trimesh(*extract(torus), process=False)
    assert (len(vertices), len(faces)) == (len(ours.vertices), len(ours.faces))
    assert ours.kdtree.query(vertices)[0].max() < 1e-5


@pytest.mark.parametrize(("gap", "pieces"), [(0.025, 1), (0.06, 2)])
def test_only_pieces_that_nearly_touch_are_joined(monkeypatch, gap, pieces):
    def two_balls(_, points):
        return torch.tensor(
            np.maximum(sphere(points[0].numpy(), 0.2), sphere(points[0].numpy(), 0.1, [0.3 + gap, 0, 0]))
        )[None]

    generator = StyleGenerator(PUBLISHED.model_copy(update={"widths": [4], "deform": False, "lattice": 128}))
    monkeypatch.setattr(generator, "sdf", two_balls)
    monkeypatch.setattr(generator, "lattice_sdf", lambda _: two_balls(_, lattice(128).vertices[None]))
    mesh = trimesh.Trimesh(*closed_surface(generator, generator(Codes(*torch.zeros(2, 1, 512)))), process=False)
    assert mesh.body_count == pieces and mesh.is_watertight
    assert mesh.volume == pytest.approx(4 / 3 * np.pi * (0.2**3 + 0.1**3), rel=0.02)


def test_an_empty_field_is_named_and_renders_as_nothing(monkeypatch):
    generator = StyleGenerator(PUBLISHED.model_copy(update={"widths": [4], "lattice": 16}))
    shape = generator(Codes(torch.zeros(1, 512), torch.zeros(1, 512)))
    monkeypatch.setattr(generator, "inside", lambda _: torch.zeros(1, len(lattice(16).vertices), dtype=bool))
    assert not render(generator.surface(shape, generator.inside(shape)), torch.add, [(0, 0)], 32).any()
    with torch.no_grad(), pytest.raises(EmptyShapeError):
        closed_surface(generator, shape)


def test_crumbs_and_hollows_go_but_large_loose_parts_stay():
    def field(points):
        shell = np.minimum(sphere(points), -sphere(points, 0.15))
        return np.max([shell, sphere(points, 0.022, 0.375), sphere(points, 0.1, -0.33)], 0)

    whole = extract(field)
    assert [trimesh.Trimesh(*mesh, process=False).body_count for mesh in (whole, without_specks(*whole)[:2])] == [4, 2]


@pytest.mark.parametrize("field", [sphere, torus, spring])
def test_the_baked_texture_shows_each_point_its_own_colour(field):
    mesh = painted_by_position(field)
    assert mesh.uv.min() > 0 and mesh.uv.max() < 1
    seen = scan(mesh, 20_000, np.random.default_rng(0), 96)
    assert np.abs(seen.colors - (seen.points + 0.5)).max() < 0.04


@pytest.mark.parametrize("name", ["a.glb", "my chair #2.obj"])
def test_exports_read_back_the_same(tmp_path, name):
    mesh = painted_by_position(torus)
    export(mesh, tmp_path / name)
    again, warnings = read_mesh(tmp_path / name, Neighbours(tmp_path))
    seen = scan(again, 5000, np.random.default_rng(0))
    assert not warnings
    assert np.abs(seen.colors - (seen.points + 0.5)).max() < 0.04
    loaded = trimesh.load_mesh(tmp_path / name, process=False)
    assert loaded.volume > 0
    assert (torus(loaded.vertices + 0.02 * loaded.vertex_normals) < -0.01).all()
    assert getattr(loaded.visual.material, "metallicFactor", 0) == 0


def test_an_obj_does_not_replace_a_picture_of_the_same_name(tmp_path, ball):
    (tmp_path / "a.png").write_text("mine")
    with pytest.raises(FileExistsError, match=r"a\.png"):
        export(ball, tmp_path / "a.obj")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_batched_march_gives_the_compiled_ones_triangles(device):
    grid = lattice(32)
    fields = np.stack([field(grid.vertices.numpy()) for field in (torus, lambda x: sphere(x, 0), spring, sphere)])
    inside = torch.tensor(fields > 1e-6) & ~grid.border
    ours, theirs = batched_crossings(grid.tets.to(device), inside.to(device)), crossings(grid.tets, inside)
    torch.testing.assert_close(ours.edges.flatten(0, 1)[ours.faces].cpu(), theirs.edges.flatten(0, 1)[theirs.faces])
    assert torch.equal(ours.edges.any(2).sum(1).cpu(), theirs.edges.any(2).sum(1))
    assert torch.equal(ours.faces.cpu() // ours.edges.shape[1], theirs.faces // theirs.edges.shape[1])


def test_the_lattices_shortcut_gives_the_heads_own_values():
    torch.manual_seed(0)
    generator = StyleGenerator(PUBLISHED.model_copy(update={"widths": [8, 8, 8], "lattice": 30, "cube": 0.8}))
    for weight in generator.requires_grad_(False).sdf_head.parameters():
        weight.normal_()
    shape = generator(Codes(*torch.randn(2, 1, 512)))
    expected = generator.sdf(shape, 0.8 * lattice(30).vertices[None])
    torch.testing.assert_close(generator.lattice_sdf(shape), expected, atol=1e-4 * expected.abs().max(), rtol=0)


def test_topology_agrees_with_scipy_and_trimesh():
    pairs = np.random.default_rng(0).integers(500, size=(300, 2))
    expected = connected_components(coo_array((np.ones(300), pairs.T), (500, 500)), directed=False)[1]
    np.testing.assert_array_equal(components(pairs, 500), expected)
    vertices, faces = extract(spring, 32)
    theirs = trimesh.Trimesh(vertices, faces, process=False).face_adjacency
    assert sorted(map(sorted, face_neighbours(faces, len(vertices)).tolist())) == sorted(theirs.tolist())


@pytest.mark.parametrize("field", [sphere, torus, spring])
def test_charts_are_padded(field):
    charts, size = Charts(*extract(field)), 1024
    corners = charts.pack(size).corners
    clip = np.column_stack([corners.reshape(-1, 2) * 2 / size - 1, np.ones((corners.size // 2, 2))]).astype("f")
    seen = rasterize(clip, np.arange(len(clip), dtype=np.int32).reshape(-1, 3), size)
    image = np.full(size * size, -1)
    image[seen.pixel] = charts.of[seen.face]
    image = image.reshape(size, size)
    assert (maximum_filter(image, 7) == image)[image >= 0].all()  # no other chart within three texels


@pytest.mark.parametrize("field", [sphere, torus])
def test_charts_fill_half_the_texture(field):
    uv = unwrap(*extract(field), 1024).uv
    assert np.abs(np.linalg.det(uv[:, 1:] - uv[:, :1])).sum() / 2 > 0.5

"""What `TAPS3D_USE` chooses, and what `check` finds out about a GPU.

On CUDA each library is tested itself, if it is installed. On a CPU a stand-in with its signatures tests our calls.
"""

import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import trimesh
from test_alignment import STYLE, model_of
from test_training import FLOW

from taps3d_core.app import checks
from taps3d_core.geometry.tets import Surface, crossings, joined, lattice, surface_vertices
from taps3d_core.mappers.alignment import render_batch
from taps3d_core.metrics.point_sets import chamfer_table
from taps3d_core.models.flow import FlowMapper
from taps3d_core.models.generator import Codes
from taps3d_core.render import visibility
from taps3d_core.render.differentiable import render
from taps3d_core.render.raster import rasterize


def stand_in_rasterize(_context, pos, tri, resolution, ranges, grad_db):
    assert pos.ndim == 2 and tri.dtype == ranges.dtype == torch.int32
    image = torch.zeros(len(ranges), resolution[0] ** 2, 4)
    for picture, (start, count) in zip(image, ranges.tolist(), strict=True):
        seen = rasterize(pos.numpy(), tri[start : start + count].numpy(), resolution[0])
        picture[seen.pixel] = torch.tensor(np.column_stack([seen.weights, seen.face + start + 1])).float()
    return image.view(-1, *resolution, 4), None


def stand_in_interpolate(attr, rast, tri):
    return (rast[..., :3, None] * attr[tri[rast[..., 3].long() - 1]]).sum(3), None


def stand_in_march(vertices, tets, sdf):
    cuts = [crossings(tets.int(), own[None] > 0) for own in sdf]
    each = zip(vertices, sdf, cuts, strict=True)
    return [surface_vertices(x[c.edges[0]], d[c.edges[0]]) for x, d, c in each], [cut.faces.long() for cut in cuts]


def stand_in_chamfer(p1, p2):
    squares = torch.cdist(p1.double(), p2.double()).square()
    return squares.amin(2).mean(1) + squares.amin(1).mean(1)


STAND_INS = {
    "nvdiffrast.torch": SimpleNamespace(
        RasterizeCudaContext=str,
        rasterize=stand_in_rasterize,
        interpolate=stand_in_interpolate,
        antialias=lambda color, rast, pos, tri: color,
    ),
    "kaolin.ops.conversions": SimpleNamespace(marching_tetrahedra=stand_in_march),
    "kaolin.metrics.pointcloud": SimpleNamespace(chamfer_distance=stand_in_chamfer),
}


@pytest.fixture
def ours_and_theirs(device, monkeypatch):
    def both(module, work):
        if device.type == "cuda":
            pytest.importorskip(module)
        else:  # with nothing in the library's place, choosing it must fail and not choosing it must not
            monkeypatch.setitem(sys.modules, module, None)
        monkeypatch.setenv("TAPS3D_DEVICE", device.type)
        ours = work()
        monkeypatch.setenv("TAPS3D_USE", module.split(".")[0])
        if device.type == "cpu":
            with pytest.raises(ImportError):
                work()
            monkeypatch.setitem(sys.modules, module, STAND_INS[module])
        return ours, work()

    return both


def test_nvdiffrast_draws_our_pictures(ours_and_theirs, device):
    meshes = trimesh.creation.icosphere(1, 0.3), trimesh.creation.box([0.7, 0.25, 0.4])
    vertices, faces = joined(
        [torch.tensor(x.vertices).float() for x in meshes], [torch.tensor(x.faces) for x in meshes]
    )
    surface = Surface(vertices.flatten(0, 1).to(device).requires_grad_(), faces.to(device))
    pictures = ours_and_theirs(
        "nvdiffrast.torch", partial(render, surface, lambda x, _: x + 0.5, [(30, 20), (70, 10)], 128)
    )
    assert (pictures[0] - pictures[1]).abs().mean() < 0.002
    if device.type == "cuda":  # the stand-in does not antialias
        ours, theirs = (torch.autograd.grad(x[:, 3].sum(), surface.vertices)[0] for x in pictures)
        assert (ours - theirs).norm() < 0.15 * ours.norm()


def test_kaolin_gives_our_meshes_and_their_gradients(ours_and_theirs, device, monkeypatch):
    model, core = model_of(STYLE).to(device), lattice(16, device).vertices.norm(dim=1) < 0.3
    monkeypatch.setattr(model.generator, "inside", lambda _: torch.stack([core, core.roll(1)]))
    codes = Codes(*torch.randn(2, 2, 8, device=device, requires_grad=True))
    work = partial(render_batch, model, codes, np.array([(30, 20), (70, 10)]), 64)
    pictures = ours_and_theirs("kaolin.ops.conversions", work)
    assert pictures[0][:, 3].mean() > 0.1 and (pictures[0] - pictures[1]).abs().mean() < 0.005
    ours, theirs = (torch.autograd.grad(x[:, 3].sum(), codes.geometry)[0] for x in pictures)
    assert (ours - theirs).norm() < 0.2 * ours.norm()


def test_kaolin_gives_our_chamfer_distances(ours_and_theirs):
    a, b = np.random.default_rng(0).normal(size=(2, 3, 100, 3))
    ours, theirs = ours_and_theirs("kaolin.metrics.pointcloud", lambda: [chamfer_table(a, b), chamfer_table(a)])
    np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-6)


def test_a_flow_compiles_to_one_graph(device, monkeypatch):
    """On a CPU the graph is only traced, which spares the test a C++ compiler."""
    graphs = []
    if device.type == "cpu":
        monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=lambda x, _: graphs.append(x) or x))
    flow, given = FlowMapper(FLOW, 4, 2, 0).to(device), [torch.randn(3, n, device=device) for n in (4, 2, 0)]
    with torch.no_grad():
        plain = flow(*given)
        monkeypatch.setenv("TAPS3D_USE", "compile")
        torch.testing.assert_close(flow(*given), plain, atol=1e-4, rtol=0)
    assert len(graphs) == (device.type == "cpu")


@pytest.mark.parametrize(
    ("use", "found", "message"),
    [
        ("nvdifrast", None, "choose from nvdiffrast, kaolin"),
        ("kaolin", None, "cannot be imported"),
        ("kaolin", SimpleNamespace(), "needs a CUDA device"),
    ],
)
def test_check_refuses_a_choice_that_cannot_work(monkeypatch, use, found, message):
    monkeypatch.setenv("TAPS3D_USE", use)
    monkeypatch.setitem(sys.modules, "kaolin", found)
    with pytest.raises(ValueError, match=message):
        checks.check_device(torch.device("cpu"))


def test_check_explains_a_card_without_kernels_and_triton_without_a_compiler(monkeypatch, capsys):
    def failing(text):
        def fail(*_, **__):
            raise RuntimeError(text)

        return fail

    card, ones, arange = torch.device("cuda:7"), torch.ones, torch.arange
    monkeypatch.setattr(torch, "ones", failing("CUDA error: no kernel image is available\nSearch for"))
    with pytest.raises(ValueError, match=r"no kernel image is available\). A V100"):
        checks.check_device(card)
    monkeypatch.setattr(torch, "ones", lambda *size, device: ones(*size))
    monkeypatch.setattr(torch, "arange", lambda end, device: arange(end))
    monkeypatch.setitem(sys.modules, visibility.TRITON, SimpleNamespace(nearest_faces=failing("no C compiler")))
    checks.check_device(card)
    assert "no C compiler), so training will rasterise on the CPU" in capsys.readouterr().out

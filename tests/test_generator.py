"""The generator at its published size, against GET3D's reference outputs."""

import json
import re
import zlib
from pathlib import Path

import numpy as np
import pytest
import torch

from taps3d_core.models.generator import PUBLISHED, Codes, Generator
from taps3d_core.models.mappers import PaperMapper
from taps3d_core.models.triplane import lookup, lookup_reference

DATA = Path(__file__).parent / "data"
VECTOR = np.load(DATA / "get3d-conformance.npz")
FILL = [
    (r"^mapping.*weight$", 0, 100),
    (r"^mapping", 0, 10),
    (r"affine\.weight$", 0, 0.5),
    (r"affine\.bias$", 1, 0.1),
    (r"to(geo|tex)\.weight$", 0, 0.125),
    (r"(bias|noise_strength)$", 0, 0.1),
    ("", 0, 1),
]


def published_name(name):
    name = re.sub(r"^blocks\.(\d)", lambda found: f"generator.tri_plane_synthesis.b{4 << int(found[1])}", name)
    return "synthesis." + re.sub(r"^(sdf|def|tex)[a-z]*_head", r"generator.mlp_synthesis_\1", name)


def filled(module, rename):
    for name, tensor in module.state_dict().items():
        mean, std = next((mean, std) for pattern, mean, std in FILL if re.search(pattern, rename(name)))
        draws = np.random.RandomState(zlib.crc32((str(VECTOR["salt"]) + rename(name)).encode())).standard_normal(
            tensor.numel()
        )
        tensor.copy_(torch.tensor(mean + std * draws).view(tensor.shape))
    return module.requires_grad_(False)


def check(found, name, tolerance=1e-4):
    np.testing.assert_allclose(found.cpu(), VECTOR[name], atol=tolerance, rtol=0)


def test_synthesis_conformance(device):
    generator = filled(Generator(PUBLISHED.model_copy(update={"cube": float(VECTOR["scale"])})), published_name).to(
        device
    )
    listed = json.loads((DATA / "get3d-state-dict.json").read_text())
    assert {published_name(name): list(tensor.shape) for name, tensor in generator.state_dict().items()} == {
        name: entry["shape"]
        for name, entry in listed.items()
        if name.startswith("synthesis") and "resample_filter" not in name
    }
    slots = (
        np.concatenate([VECTOR[f"w_{part}"][:, None].repeat(count, 1), VECTOR[f"ws_{part}_mixed"][None]])
        for part, count in (("geo", 22), ("tex", 9))
    )
    fields = generator(Codes(*(torch.tensor(w, device=device) for w in slots)))
    points = torch.tensor(VECTOR["points"], device=device).expand(3, -1, -1)
    check(fields.geometry[:, :, ::51, ::51], "planes_geo")
    check(fields.texture[:, :, ::51, ::51], "planes_tex")
    check(generator.sdf(fields, points), "sdf_raw")
    check(generator.deformed(fields, points) - points, "deform", 1e-6)
    check(2 * generator.color(fields, points) - 1, "rgb")


@pytest.mark.parametrize(("prefix", "part"), [("mapping_geo", "geo"), ("mapping", "tex")])
@pytest.mark.parametrize("text_dim", [0, 512])
def test_mapper_conformance(prefix, part, text_dim):
    mapper = filled(
        PaperMapper(512, text_dim),
        lambda name: f"{prefix}.{name.replace('layers.', 'fc').replace('text.', 'clip_pre_')}",
    )
    w = mapper(torch.tensor(VECTOR[f"z_{part}"]), torch.tensor(VECTOR["taps_text"]), None)
    check(w, f"taps_w_{part}" if text_dim else f"w_{part}")


def test_the_compiled_lookup_matches_grid_sample():
    torch.manual_seed(0)
    planes, points, weights = (
        torch.randn(2, 15, 8, 8, requires_grad=True),
        torch.randn(2, 200, 3),
        torch.randn(2, 200, 5),
    )
    fast, slow = lookup(planes, points), lookup_reference(planes, points.clamp(-1, 1))
    torch.testing.assert_close(fast, slow)
    torch.testing.assert_close(*(torch.autograd.grad(features, planes, weights) for features in (fast, slow)))

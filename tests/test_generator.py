"""Published checkpoints, through the real loader, against GET3D's reference outputs."""

import re
import zlib

import numpy as np
import open_clip
import pytest
import torch
import trimesh
from published import DATA, SHAPES, SNAPSHOT_SHAPES, ball_state, save_checkpoint

from taps3d_core import TextTo3D
from taps3d_core.app.cli import main
from taps3d_core.export.meshing import closed_surface
from taps3d_core.models.generator import Codes
from taps3d_core.models.get3d import PublishedConfig, load_published
from taps3d_core.models.mappers import Mappers, Noise
from taps3d_core.models.store import Model
from taps3d_core.models.triplane import lookup, lookup_reference
from taps3d_core.runtime.tables import read_table

VECTOR = np.load(DATA / "get3d-conformance.npz")
NOISE = Noise(torch.tensor(VECTOR["z_geo"]), torch.tensor(VECTOR["z_tex"]))
FILL = [
    (r"w_avg$", 0, 0.5),
    (r"^mapping.*weight$", 0, 100),
    (r"^mapping", 0, 10),
    (r"affine\.weight$", 0, 0.5),
    (r"affine\.bias$", 1, 0.1),
    (r"to(geo|tex)\.weight$", 0, 0.125),
    (r"(bias|noise_strength)$", 0, 0.1),
    ("", 0, 1),
]


def filled(name, shape):
    mean, std = next((mean, std) for pattern, mean, std in FILL if re.search(pattern, name))
    draws = np.random.RandomState(zlib.crc32((str(VECTOR["salt"]) + name).encode())).standard_normal(shape)
    return torch.tensor(mean + std * draws, dtype=torch.float32)


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    state = {name: filled(name, shape) for name, shape in SHAPES.items()}
    return save_checkpoint(state, tmp_path_factory.mktemp("get3d") / "shapenet_chair.pt")


def load(path, truncation=1.0):
    cube = float(VECTOR["scale"])
    return load_published(PublishedConfig(category="chair", checkpoint=str(path), cube=cube, truncation=truncation))


def check(found, name, tolerance=1e-4):
    np.testing.assert_allclose(found.cpu(), VECTOR[name], atol=tolerance, rtol=0)


def test_synthesis_conformance(checkpoint, device):
    generator, seen = load(checkpoint).generator.to(device), []
    for block in generator.blocks[:2]:
        block.conv1.register_forward_hook(lambda _layer, _inputs, x: seen.append(x[:, ::16]))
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
    check(2 * generator.color(fields, points, points) - 1, "rgb")
    head = generator.texture_head.matrices(fields.texture_heads)
    seen.append(generator._decode(fields.texture, points / fields.box, *head))
    for found, name in zip(seen, ("x_b4", "x_b8", "tex_feat"), strict=True):
        check(found, name)


@pytest.mark.parametrize(("truncation", "suffix"), [(1.0, ""), (0.7, "_psi07")])
def test_mapper_conformance_also_once_they_take_text(checkpoint, truncation, suffix):
    backbone = load(checkpoint, truncation)
    conditioned = Mappers(backbone.generator, 512, None, truncation).requires_grad_(False)
    conditioned.start_from(backbone.mappers)
    for mappers in (backbone.mappers, conditioned):
        codes = mappers(NOISE, torch.tensor(VECTOR["taps_text"]))
        check(codes.geometry, f"w_geo{suffix}")
        check(codes.texture, f"w_tex{suffix}")


def test_snapshot_conformance(tmp_path):
    state = {name: filled(name, shape) for name, shape in SNAPSHOT_SHAPES.items()}
    assert len(state) == 229
    codes = load(save_checkpoint(state, tmp_path / "snapshot.pt")).mappers(NOISE, torch.tensor(VECTOR["taps_text"]))
    check(codes.geometry, "taps_w_geo")
    check(codes.texture, "taps_w_tex")


def test_a_snapshot_generates_from_embeddings_of_their_own_length(tmp_path, clip, peer):
    snapshot = save_checkpoint(ball_state(SNAPSHOT_SHAPES), tmp_path / "network-snapshot-000200.pt")
    main(["import", str(snapshot), "--category", "chair", "--out", str(tmp_path / "model")])
    model, texts = TextTo3D(Model.load(tmp_path / "model", clip.device), clip), []
    model.model.mappers.register_forward_pre_hook(lambda _mappers, inputs: texts.append(inputs[1]))
    assert model.generate("a red chair", texture_size=512).to_trimesh().volume > 0.01
    torch.testing.assert_close(texts[0], peer.encode_text(open_clip.tokenize(["a red chair"])), atol=1e-4, rtol=0)


def test_a_field_of_either_sign_gives_the_same_solid(tmp_path):
    volumes = []
    for sign in (1, -1):
        model = load(save_checkpoint(ball_state(sign=sign), tmp_path / "ball.pt"))
        fields = model.generator(model.mappers(model.mappers.noise([0]), None))
        volumes.append(trimesh.Trimesh(*closed_surface(model.generator, fields)).volume)
    assert 0.01 < volumes[0] < 0.2
    assert volumes[1] == pytest.approx(volumes[0], rel=1e-3)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda state, _: state.pop("mapping.w_avg"), "lacks mapping.w_avg"),
        (lambda state, _: state.update(extra=torch.zeros(1)), "unknown tensor extra"),
        (lambda state, _: state.update({"mapping.fc0.weight": torch.zeros(8, 8)}), r"shape \[8, 8\], not \[512, 512\]"),
        (lambda state, _: state.update({"mapping.w_avg": torch.full([512], torch.nan)}), "not finite"),
        (lambda state, folder: state.update(code=Trap(folder / "ran")), "more than tensors"),
    ],
)
def test_other_checkpoints_are_refused(tmp_path, change, message):
    state = {name: torch.zeros([]).expand(shape) for name, shape in SHAPES.items()}
    change(state, tmp_path)
    with pytest.raises(ValueError, match=message):
        load(save_checkpoint(state, tmp_path / "other.pt"))
    assert not (tmp_path / "ran").exists()


def test_missing_and_foreign_files_are_refused(tmp_path):
    with pytest.raises(ValueError, match="there is no file"):
        load(tmp_path / "typo.pt")
    torch.save({"weight": torch.zeros(1)}, tmp_path / "other.pt")
    with pytest.raises(ValueError, match="under G_ema"):
        load(tmp_path / "other.pt")
    with pytest.raises(ValueError, match="give its category"):
        PublishedConfig(category=None, checkpoint="x.pt", cube=None, truncation=1.0)


@pytest.mark.parametrize("folder", [DATA / f"format-{version}" for version in (1, 2, 3, 4, 5)])
def test_what_earlier_formats_stored_opens_whole(folder):
    model, stored = Model.load(folder, torch.device("cpu")), np.load(folder / "outputs.npz")
    text, points = torch.tensor(stored["text"]), torch.tensor(stored["points"])
    fields = model.generator(model.mappers(model.mappers.noise([0, 1]), text, adventure=0.7))
    found = {"sdf": model.generator.sdf(fields, points), "color": model.generator.color(fields, points, points)}
    found |= {"gate": model.gate(text)} if model.gate else {}
    for name in set(stored) - {"text", "points"}:
        np.testing.assert_allclose(found[name], stored[name], atol=1e-4)
    assert list(read_table(DATA / "format-1/captions.parquet")["rank"]) == [1, 2, 3]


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

"""The paper's losses and its training loop."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
import torch
from torch.nn import functional as F
from torch.utils._python_dispatch import TorchDispatchMode

from taps3d_core.geometry.materials import png
from taps3d_core.geometry.mesh import Mesh
from taps3d_core.geometry.tets import lattice
from taps3d_core.mappers import alignment
from taps3d_core.mappers.alignment import AlignConfig, align, anchor_loss, clip_loss, image_loss, pair_losses
from taps3d_core.mappers.lessons import Batch, Lessons
from taps3d_core.mappers.looks import LooksConfig, start_looks, teach_looks
from taps3d_core.metrics.judges import color_names
from taps3d_core.models.compact import CompactConfig
from taps3d_core.models.flow import FlowConfig
from taps3d_core.models.generator import Codes, Fields, Generator
from taps3d_core.models.mappers import Mappers
from taps3d_core.models.store import Model, ModelCard
from taps3d_core.models.stylegan import PUBLISHED
from taps3d_core.models.words import LexiconCard
from taps3d_core.optim.average import MovingAverage
from taps3d_core.optim.trainer import Trainer
from taps3d_core.render.views import render_views, view_record
from taps3d_core.runtime.files import NO_MEMO, Memo

COLORS = {"red": [200, 20, 20], "green": [30, 170, 40], "blue": [20, 50, 210]}
CAPTIONS = pd.DataFrame({"object_id": list(COLORS), "caption": [f"a {name} ball" for name in COLORS], "chance": 1})
STYLE = PUBLISHED.model_copy(update={"widths": [8, 8], "lattice": 16, "geometry_dim": 8, "texture_dim": 8})
SIZES = {"form_dim": 4, "hidden": 8, "planes": 8, "head_width": 8, "paints": 2, "pattern_size": 8, "lattice": 16}
COMPACT = CompactConfig(**SIZES, patterns=1, palette=1, growth=0.01, tolerance=0.001, axes=np.eye(3).tolist())


def config(**changes):
    weights = {"clip_weight": 1.0, "image_weight": 1.0, "anchor": 0.0}
    values = {"steps": 1, "batch": 2, "geometry_rate": 0.001, "texture_rate": 0.001, "backgrounds": True, "size": 64}
    return AlignConfig(**weights | values | {"average": 5000, "first_layer_gain": 1.0, "decay": 0.0} | changes)


class Balls(Generator):
    """A texture code is a colour."""

    paints = True

    def forward(self, codes):
        return Fields(0.5 + 0.1 * codes.texture[:, None, :3].float())

    def span(self, shape):
        return torch.ones_like(shape.box)

    def sdf(self, _fields, points):
        return 0.3 - points.norm(dim=2)

    def lattice_sdf(self, shapes):
        return self.sdf(shapes, lattice(self.resolution).vertices.expand(len(shapes.box), -1, -1))

    def color(self, fields, points, _normals):
        return fields.box.expand_as(points)


def model_of(generator=None):
    """Appendix B's mappers as training finds them: deaf to text."""
    torch.manual_seed(0)
    model = Model(ModelCard(generator=generator or STYLE, flow=None, text_dim=512, clip=None, categories=["ball"]))
    model.generator = model.generator.requires_grad_(False) if generator else Balls(8, 8, 24)
    model.mappers = Mappers(model.generator, 512, None)
    model.mappers.start_from(Mappers(model.generator, 0, None))
    return model


@pytest.fixture
def views(ball):
    cameras = np.array([[0.0, 10], [140, 25]])
    balls = {name: Mesh.painted(ball.vertices, ball.faces, color) for name, color in COLORS.items()}
    return {name: view_record(map(png, render_views(mesh, cameras, 64)), cameras) for name, mesh in balls.items()}


def test_each_loss_has_the_value_worked_by_hand():
    fake, other = torch.tensor([[0.6, 0.8], [1, 0], [0, 1]]), torch.tensor([[0.8, 0.6], [1, 0], [0, -1]])
    for loss in (clip_loss, image_loss):  # the cosines are 0.96, 1 and -1
        assert loss(fake, other).tolist() == pytest.approx([0.04, 0, 2], abs=1e-6)
    codes = Codes(torch.tensor([[1.0, 3]]), torch.tensor([[0.0, 0, 3]]))
    assert anchor_loss(codes, Codes(torch.tensor([[1.0, 1]]), torch.zeros(1, 3))).item() == 4 / 2 + 9 / 3


def test_equation_3_sums_them_over_one_background(monkeypatch):
    """Half of each picture is object, and this CLIP gives a picture's mean colour."""

    class MeanColor:
        size = 2

        def images(self, images):
            return F.normalize(images.mean((2, 3)))

    fake, real, behind = torch.zeros(1, 4, 2, 2), torch.zeros(1, 4, 2, 2), torch.zeros(1, 3, 2, 2)
    fake[:, [0, 3], 0], real[:, [1, 3], 0], behind[:, 2] = 1, 1, 0.75  # red and green, before blue
    monkeypatch.setattr(alignment, "render_batch", lambda *_: fake)
    model, red = model_of(), torch.tensor([[1.0, 0, 0]])
    batch = Batch(0, red, torch.zeros(1, 512), model.mappers.noise([0]), real, behind, np.zeros((1, 2)))
    [terms] = pair_losses(model, model.mappers, MeanColor(), config(clip_weight=2.0), batch, slice(0, 1))
    # The embeddings are (0.8, 0, 0.6) and (0, 0.8, 0.6).
    assert terms.tolist() == pytest.approx([2 * 0.2 + 0.64, 0.2, 0.64, 0, 0], abs=1e-6)


def test_the_average_halves_the_past_every_half_life():
    weight = torch.zeros(1)
    average = MovingAverage([weight], 64, 16)
    weight += 8
    average.update(0)
    assert average.means[0].item() == 8  # early in a run, it has no past
    weight -= 8
    for step in range(1000, 1008):
        average.update(step)
    average.adopt()
    assert weight.item() == pytest.approx(2)


class Hues:
    """Stands in for CLIP, which needs far more steps: it embeds a colour and its name alike."""

    size, device = 32, torch.device("cpu")

    def images(self, images):
        return F.normalize(F.pad(images[:, :, 12:20, 12:20].mean((2, 3)) - 0.3, (0, 509)))

    def texts(self, texts):
        colors = torch.tensor([COLORS[text.split()[1]] for text in texts]) / 255
        return self.images(colors[:, :, None, None].expand(-1, -1, 32, 32))


@pytest.mark.parametrize("without", ["clip_weight", "image_weight"])
def test_either_loss_falls_in_a_short_run_and_teaches_colours(views, without):
    rates = {"geometry_rate": 0.0, "texture_rate": 0.01, "first_layer_gain": 1000.0, "decay": 0.5}
    model, clip, short = model_of(), Hues(), config(steps=40, batch=4, size=32, **rates, **{without: 0.0})
    texts, noise = clip.texts(list(CAPTIONS.caption)).repeat(10, 1), model.mappers.noise(range(30))

    def right():
        colors = model.generator(model.mappers(noise, texts)).box[:, 0].detach().numpy()
        return (color_names(colors) == list(COLORS) * 10).mean()

    assert right() < 0.4
    curve = align(model, clip, CAPTIONS, views, short, False, np.random.default_rng(0), NO_MEMO)
    loss = curve["image" if without == "clip_weight" else "clip"]
    assert right() > 0.9 and loss[-5:].mean() < 0.2 * loss[:3].mean() and not curve.skipped.any()


def test_a_step_is_the_same_whoever_draws_it(clip, views):
    def lessons():
        return Lessons(model_of(), clip, CAPTIONS, views, (3, 4), True, False, np.random.default_rng(0))

    whole, share = lessons().batch(2, slice(0, 4)), lessons().batch(2, slice(1, 3))
    torch.testing.assert_close(whole.part(slice(1, 3)), share.part(slice(1, 3)))
    brightest = whole.real[:, :3].mean((2, 3)).argmax(1)  # each view is its caption's object's
    torch.testing.assert_close(whole.texts, clip.texts(list(CAPTIONS.caption))[brightest], atol=1e-5, rtol=0)


def test_an_interrupted_run_ends_with_the_same_average(clip, views, tmp_path, monkeypatch):
    def run(memo):
        align(
            model := model_of(), clip, CAPTIONS, views, config(steps=3, batch=1), False, np.random.default_rng(0), memo
        )
        return model.mappers.state_dict()

    monkeypatch.setenv("TAPS3D_CHECKPOINT_SECONDS", "-1")
    monkeypatch.setattr("taps3d_core.optim.average.RAMP", 10)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        batch = Lessons.batch
        patch.setattr(Lessons, "batch", lambda self, step, rows: batch(self, step, rows) if step < 2 else 1 / 0)
        run(Memo(tmp_path))
    torch.testing.assert_close(run(Memo(tmp_path)), run(NO_MEMO), atol=0, rtol=0)


def test_l_clip_teaches_a_look_and_changes_no_other_word(clip, views):
    words, flow = ["a", "ball", "blue", "grassy", "red"], FlowConfig(width=32, depth=1, steps=2, guidance=1, restarts=0)
    lists = {"parts": [], "deniable": [], "pictured": [], "loose": {}, "things": {"ball": ["ball"]}}
    card = LexiconCard(words=words, looks=words[2:], by_category={"ball": ["ball"]}, **lists)
    torch.manual_seed(0)
    model = Model(ModelCard(generator=STYLE, flow=flow, text_dim=512, clip=None, categories=["ball"], lexicon=card))
    model.generator = Balls(8, 8, 24)
    model.lexicon.meanings.copy_(clip.texts(words))
    said, noise = model.lexicon.rows([["a", word, "ball"] for word in words[2:]]), model.mappers.noise([0] * 3)
    start_looks(model, ["grassy"])
    before = model.mappers(noise, said).texture.detach()
    assert min((before[1] - before[row]).abs().max() for row in (0, 2)) < 1e-5
    configs, rng = (LooksConfig(words=["grassy"], steps=12, rate=0.5), config()), np.random.default_rng(0)
    teach_looks(model, clip, CAPTIONS.assign(noun="ball"), views, ["grassy"], configs, rng, NO_MEMO)
    change = model.mappers(noise, said).texture.detach() - before
    assert not change[[0, 2]].any() and change[1, 1] > change[1, [0, 2]].mean() + 0.1


class Operations(TorchDispatchMode):
    """Counts what this thread asks of torch. On a GPU, that is its launches and its waits."""

    WAITS = ("_local_scalar_dense", "nonzero", "_unique2", "lift_fresh")  # the last is an upload

    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_dispatch__(self, operation, _types, args=(), kwargs=None):
        self.counts[operation.overloadpacket.__name__] += 1
        return operation(*args, **kwargs or {})


@pytest.mark.parametrize("generator", [STYLE, COMPACT], ids=["published", "compact"])
def test_a_steps_launches_and_waits_do_not_grow_with_the_batch(clip, views, monkeypatch, generator):
    monkeypatch.setattr(torch.Tensor, "is_cpu", False, raising=False)  # so the code takes a GPU's paths
    monkeypatch.setattr("taps3d_core.models.graft.Graft.of", lambda _: None)
    model = model_of(generator)
    core = lattice(16).vertices.norm(dim=1) < 0.3
    inside = model.generator.inside
    monkeypatch.setattr(model.generator, "inside", lambda fields: inside(fields) | core)

    def one_step(batch):
        marks, original = [], Lessons.batch
        with monkeypatch.context() as patch, Operations() as seen:
            patch.setattr(Lessons, "batch", lambda *given: marks.append(seen.counts.copy()) or original(*given))
            align(model, clip, CAPTIONS, views, config(steps=3, batch=batch), False, np.random.default_rng(0), NO_MEMO)
        return marks[2] - marks[1]

    small, large = one_step(2), one_step(4)
    assert small == large and small["grid_sampler_2d_backward"]
    assert sum(small[name] for name in Operations.WAITS) < 35


def test_the_flows_trainer_never_waits_for_its_loss():
    trainer = Trainer(network := torch.nn.Linear(2, 2), [network.weight], (0.1, 0.1), 40, "fit")
    steps = trainer.run(NO_MEMO)
    with Operations() as seen:
        for _ in zip(range(20), steps, strict=False):
            trainer.step(network(torch.ones(2)).square().sum())
    assert seen.counts["_fused_adam_"] == 20 and not seen.counts["_local_scalar_dense"]

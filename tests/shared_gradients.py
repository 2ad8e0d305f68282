"""Saves the gradients of a backbone step and of a step of L_clip + L_img. Run in a project, alone or by torchrun."""

import os
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import nn

from taps3d_core import TextTo3D
from taps3d_core.backbone.forms import Targets, draw_batch, fit_losses
from taps3d_core.mappers.alignment import AlignConfig, pair_losses
from taps3d_core.mappers.lessons import Lessons
from taps3d_core.optim.shared_batch import SharedBatch, process_group
from taps3d_core.runtime import device
from taps3d_core.runtime.tables import Shards

COUNT = 3  # two processes cannot share it evenly
device.fast_dtype = lambda _: torch.float32
torch.manual_seed(0)
loaded, rng = TextTo3D.load("data/model", "cpu"), np.random.default_rng(0)
model, scans, views = loaded.model, Shards(Path("data/scans")), Shards(Path("data/views"))
names, texels = list(scans)[:COUNT], nn.Parameter(torch.randn(COUNT, model.generator.texels.shape[1]))
heads = nn.ModuleList([model.generator.distance_head, model.generator.paint_head])
config = AlignConfig(
    steps=0,
    batch=COUNT,
    geometry_rate=0.0,
    texture_rate=0.0,
    clip_weight=1.0,
    image_weight=1.0,
    anchor=0.0,
    backgrounds=True,
    size=96,
    average=0,
    decay=0.0,
    first_layer_gain=1.0,
)
targets = Targets(*(torch.tensor(np.stack([scans[name][key] for name in names])) for key in Targets._fields))
targets = targets._replace(paint=targets.paint % model.generator.config.paints)
drawn = draw_batch(targets, torch.arange(COUNT), rng)
captions = pd.DataFrame({"object_id": names, "caption": ["a red car", "a table", "a blue chair"], "chance": 1})
batch = Lessons(model, loaded.clip, captions, views, (1, COUNT), True, False, rng).batch(0, slice(0, COUNT))


def gradient(weights, losses):
    if "WORLD_SIZE" in os.environ or sys.argv[2:] == ["threads"]:
        terms = SharedBatch(weights, COUNT, halves=True).backward(losses)
    else:
        (terms := losses(slice(0, COUNT)))[:, 0].mean().backward()
    return terms.detach(), torch.cat([weight.grad.flatten() for weight in weights])


with process_group():
    found = [
        gradient(
            [texels, *heads.requires_grad_().parameters()],
            partial(fit_losses, model.generator, texels, torch.zeros(COUNT, 7), drawn),
        )
    ]
    model.generator.requires_grad_(False)
    losses = partial(pair_losses, model, model.mappers, loaded.clip, config, batch)
    found.append(gradient(list(model.mappers.requires_grad_().parameters()), losses))
torch.save(found, f"{sys.argv[1]}{os.environ.get('RANK', '')}")

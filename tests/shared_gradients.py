"""Saves the gradients of a backbone step and of a step of L_clip + L_img. Run in a project, alone or by torchrun."""

import os
import sys
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn

from taps3d_core import TextTo3D
from taps3d_core.backbone.forms import Targets, draw_batch, fit_losses
from taps3d_core.mappers.alignment import AlignConfig, Batch, pair_losses
from taps3d_core.optim.shared_batch import SharedBatch, process_group
from taps3d_core.runtime import device
from taps3d_core.runtime.tables import Shards

COUNT = 3  # two processes cannot share it evenly
device.fast_dtype = lambda _: torch.float32
torch.manual_seed(0)
loaded, rng = TextTo3D.load("data/model", "cpu"), np.random.default_rng(0)
model, scans, views = loaded.model, Shards(Path("data/scans")), Shards(Path("data/views"))
names, seeds, codes = list(scans)[:COUNT], list(range(COUNT)), nn.Parameter(torch.randn(COUNT, 9))
config = AlignConfig(
    steps=1,
    batch=COUNT,
    geometry_rate=0.0,
    texture_rate=0.0,
    clip_weight=1.0,
    image_weight=1.0,
    anchor=0.0,
    backgrounds=True,
    size=96,
)
targets = Targets(*(torch.tensor(np.stack([scans[name][key] for name in names])) for key in Targets._fields))
targets = targets._replace(paint=targets.paint % model.generator.config.paints)
drawn = draw_batch(targets, torch.arange(COUNT), 0 * codes.detach(), rng)
texts = ["a red car", "a table", "a blue chair"]
words = model.lexicon.rows([text.split() for text in texts])
batch = Batch(names, loaded.clip.texts(texts), words, model.mappers.noise(seeds), seeds)


def gradient(weights, losses):
    if "WORLD_SIZE" in os.environ or sys.argv[2:] == ["threads"]:
        terms = SharedBatch(weights, COUNT, halves=True).backward(losses)
    else:
        (terms := losses(slice(None)))[:, 0].mean().backward()
    return terms.detach(), torch.cat([weight.grad.flatten() for weight in weights])


with process_group():
    found = [
        gradient(
            [codes, *model.generator.requires_grad_().parameters()],
            partial(fit_losses, model.generator, codes, torch.zeros(COUNT, 7), drawn),
        )
    ]
    model.generator.requires_grad_(False)
    losses = partial(pair_losses, model, model.mappers, loaded.clip, views, config, False, batch)
    found.append(gradient(list(model.mappers.requires_grad_().parameters()), losses))
torch.save(found, f"{sys.argv[1]}{os.environ.get('RANK', '')}")

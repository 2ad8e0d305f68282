"""Sizes that cannot work, in params and in model folders."""

import json
import shutil
from pathlib import Path

import pytest
import torch

from taps3d_core.app.checks import Params
from taps3d_core.app.params import default_params, overlay, plain
from taps3d_core.models.store import Model
from taps3d_core.runtime.config import validated


@pytest.mark.parametrize(
    ("change", "key"),
    [
        ({"backbone": {"generator": {"lattice": 4800}}}, "backbone.generator.lattice"),
        ({"scan": {"min_thickness": 25.0}}, "scan.min_thickness"),
        ({"train": {"flow": {"depth": 10**6}}}, "train.flow.depth"),
    ],
)
def test_absurd_params(change, key):
    overlay(values := plain(default_params()), change)
    with pytest.raises(ValueError, match=f"{key}: Input should be less"):
        validated(Params, values)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ([], "not a model's"),
        (None, "not a model's"),
        ({"format_version": "3"}, "not a model's"),
        ({"generator": 5}, "not a model's"),
        ({"text_dim": 10**9}, "sizes in model.json"),
        ({"generator": {"head_width": 10**6}}, "sizes in model.json"),
        ({"generator": {"lattice": 4800}}, "lattice"),
        ({"generator": {"widths": [8] * 10**4}}, "widths"),
        ({"flow": {"steps": 10**9}}, "flow.steps"),
    ],
)
def test_absurd_model_cards(tmp_path, change, message):
    folder = shutil.copytree(Path(__file__).parent / "data/format-3", tmp_path / "model")
    card = change
    if isinstance(change, dict):
        overlay(card := json.loads((folder / "model.json").read_text()), change)
    (folder / "model.json").write_text(json.dumps(card))
    with pytest.raises(ValueError, match=f"cannot load.*{message}"):
        Model.load(folder, torch.device("cpu"))

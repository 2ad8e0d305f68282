"""Give the backbone GET3D's mapping networks, from which each variant of the paper's training starts."""

from pathlib import Path

import torch

from pipeline.stage import params, resuming, run
from taps3d_core.mappers.text_model import TrainConfig, one_pass
from taps3d_core.models.store import Model
from taps3d_core.runtime.device import default_device


def main() -> None:
    steps, backbone = params("train", TrainConfig).distil_steps, Model.load(Path("data/backbone"), default_device())
    torch.manual_seed(0)
    with resuming() as memo:
        one_pass(backbone, steps, memo).save(Path("data/ablations/start"))


if __name__ == "__main__":
    run(main)

"""The PointNet of TreeGAN's FPD (Shu et al. 2019), with the names of its file, cls_model_39.pth."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from taps3d_core.runtime.weights import read_tensors

POINTS = 2048


class Layers(nn.Module):
    def add(self, kind: str, sizes: list[int], first_norm: int, norms: int) -> None:
        for number, (inputs, outputs) in enumerate(zip(sizes, sizes[1:], strict=False), 1):  # noqa: RUF007
            layer = nn.Conv1d(inputs, outputs, 1) if kind == "conv" else nn.Linear(inputs, outputs)
            self.add_module(f"{kind}{number}", layer)
            if number <= norms:
                self.add_module(f"bn{first_norm + number - 1}", nn.BatchNorm1d(outputs))

    def run(self, x: Tensor, *names: str) -> Tensor:
        for name in names:
            x = x.relu() if name == "relu" else self.get_submodule(name)(x)
        return x

    def pooled(self, points: Tensor) -> Tensor:
        """[B, N, 3] to [B, 1024]."""
        return self.run(points.mT, "conv1", "bn1", "relu", "conv2", "bn2", "relu", "conv3", "bn3").amax(2)


class TreeGanPointNet(Layers):
    def __init__(self) -> None:
        super().__init__()
        self.feat, turner = Layers(), Layers()
        self.feat.add_module("stn", turner)
        for encoder in (self.feat, turner):
            encoder.add("conv", [3, 64, 128, 1024], 1, 3)
        turner.add("fc", [1024, 512, 256, 9], 4, 2)
        self.add("fc", [1024, 512, 256, 16], 1, 2)

    @staticmethod
    def load(path: Path, device: torch.device) -> TreeGanPointNet:
        network, state = TreeGanPointNet(), read_tensors(path)
        try:
            network.load_state_dict(dict(state))
        except RuntimeError as error:
            raise ValueError(f"{path} is not TreeGAN's PointNet: {str(error).splitlines()[1].strip()[:200]}") from error
        return network.eval().requires_grad_(False).to(device)

    def forward(self, clouds: Tensor) -> Tensor:
        """Features [B, 1808] of clouds [B, N, 3]: the pooled values, both hidden layers and the logits."""
        turner = self.feat.stn
        assert isinstance(turner, Layers)
        turn = turner.run(turner.pooled(clouds), "relu", "fc1", "bn4", "relu", "fc2", "bn5", "relu", "fc3")
        features = [self.feat.pooled(clouds @ (turn.view(-1, 3, 3) + torch.eye(3).to(turn)))]
        for names in (("fc1", "bn1", "relu"), ("fc2", "bn2", "relu"), ("fc3",)):
            features.append(self.run(features[-1], *names))
        return torch.cat(features, 1)

    def features(self, clouds: np.ndarray) -> np.ndarray:
        batches = torch.tensor(clouds[:, :POINTS], device=next(self.parameters()).device).split(16)
        return torch.cat([self(batch) for batch in batches]).cpu().numpy()

"""A small PointNet, trained on the collection: features for FPD, and a judge of category that does not use CLIP."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from taps3d_core.optim.trainer import Trainer
from taps3d_core.runtime.device import autocast
from taps3d_core.runtime.files import NO_MEMO, Memo

FEATURES, BATCH, TRAINING_POINTS, POINTS = 256, 32, 384, 2048


class PointNet(nn.Module):
    """Also learns to tell the training objects apart, so that its features hold more than the category."""

    def __init__(self, categories: int, objects: int) -> None:
        super().__init__()
        self.points = nn.Sequential(
            nn.Linear(3, 64), nn.ReLU(), nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, FEATURES)
        )
        self.norm = nn.BatchNorm1d(FEATURES, affine=False)
        self.hidden = nn.Sequential(nn.Linear(FEATURES, 128), nn.ReLU())
        self.category, self.identity = nn.Linear(128, categories), nn.Linear(128, objects)

    def forward(self, clouds: Tensor) -> Tensor:
        """Features [B, FEATURES] of clouds [B, N, 3]."""
        with autocast(clouds.device):
            pooled = self.points(4 * clouds).max(1).values
        return self.norm(pooled.float())

    @torch.no_grad()
    def judge(self, clouds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each cloud's features [B, FEATURES] and category number [B]."""
        batches = torch.tensor(clouds[:, :POINTS], device=self.category.weight.device).split(BATCH)
        features = torch.cat([self(batch) for batch in batches])
        return features.cpu().numpy(), self.category(self.hidden(features)).argmax(1).cpu().numpy()


def train_pointnet(
    clouds: np.ndarray, categories: np.ndarray, steps: int, device: torch.device, memo: Memo = NO_MEMO
) -> PointNet:
    """Fit to clouds [N, P, 3] in random order, and their category numbers [N]."""
    network = PointNet(int(categories.max()) + 1, len(clouds)).to(device)
    points, labels = torch.tensor(clouds, device=device), torch.tensor(categories, device=device).long()
    hidden = [weight for weight in (*network.points[2:].parameters(), *network.hidden.parameters()) if weight.ndim == 2]
    trainer = Trainer(network, hidden, (0.01, 0.005), steps, "PointNet")
    for _ in trainer.run(memo):
        rows, chosen = (
            torch.randint(len(clouds), [BATCH], device=device),
            torch.randint(clouds.shape[1], [TRAINING_POINTS], device=device),
        )
        batch = points[rows[:, None], chosen] * (1 + 0.07 * torch.randn(BATCH, 1, 3, device=device))
        hidden_features = network.hidden(network(batch + 0.004 * torch.randn_like(batch)))
        trainer.step(
            F.cross_entropy(network.category(hidden_features), labels[rows])
            + F.cross_entropy(network.identity(hidden_features), rows)
        )
    return network.eval()

import pytest
import torch

from taps3d_core.optim import muon


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.bfloat16, 1e-6), (torch.float32, 0.05)])
@pytest.mark.parametrize("shape", [(12, 40), (40, 12), (8, 4, 3, 3)])
def test_steps_match_torchs_muon(monkeypatch, shape, dtype, tolerance):
    monkeypatch.setattr(muon, "fast_dtype", lambda _: dtype)
    ours, unused, theirs = torch.zeros(shape), torch.zeros(shape), torch.zeros(shape).flatten(1)
    optimizers = (
        muon.Muon([ours, unused], 0.1, 5),
        torch.optim.Muon([theirs], 0.1, weight_decay=0, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
    )
    for gradient in torch.randn(6, *shape, generator=torch.Generator().manual_seed(0)):
        ours.grad, theirs.grad = gradient, gradient.flatten(1).clone()
        for optimizer in optimizers:
            optimizer.step()
    assert (ours.flatten(1) - theirs).norm() < tolerance * theirs.norm()
    assert not unused.any()
